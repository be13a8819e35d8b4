-- name: add
INSERT INTO audits (id, project_id, number, run_id, a_version, b_version, seed, created_by)
SELECT $id, $project_id, count(*) + 1, $run_id, $a_version, $b_version, $seed, $user
FROM audits WHERE project_id = $project_id;

-- name: latest
SELECT audits.*, (SELECT count(*) FROM audit_sample WHERE audit_id = audits.id) AS size
FROM audits WHERE project_id = $project_id ORDER BY number DESC LIMIT 1;

-- name: release
UPDATE audits SET released_by = $user, released_at = now() WHERE id = $id;

-- name: split
UPDATE audits SET splits = splits + 1 WHERE id = $id;

-- name: set_sample
DELETE FROM audit_sample WHERE audit_id = $id;
INSERT INTO audit_sample SELECT $project_id, $id, a_id, row, stratum, position, inclusion FROM cases;

-- name: remove
DELETE FROM audits WHERE id = $id;
DELETE FROM audit_sample WHERE audit_id = $id;
DELETE FROM audit_checks WHERE audit_id = $id;
DELETE FROM audit_rechecks WHERE audit_id = $id;
DELETE FROM queued_cases WHERE audit_id = $id;
DELETE FROM leases WHERE audit_id = $id;
DELETE FROM skips WHERE audit_id = $id;

-- name: answered_before
SELECT count(DISTINCT a_id) FROM audit_judgements WHERE audit_id = $id AND created_at < $moment;

-- name: sample
SELECT a_id, row, stratum, position, inclusion FROM audit_sample WHERE audit_id = $id ORDER BY position;
