-- name: add
INSERT INTO audits (id, project_id, number, run_id, a_version, b_version, seed, created_by)
SELECT $id, $project_id, count(*) + 1, $run_id, $a_version, $b_version, $seed, $user
FROM audits WHERE project_id = $project_id;

-- name: latest
SELECT audits.*, (SELECT count(*) FROM audit_sample WHERE audit_id = audits.id) AS size
FROM audits WHERE project_id = $project_id ORDER BY number DESC LIMIT 1;

-- name: release
UPDATE audits SET released_by = $user, released_at = now() WHERE id = $id;

-- name: add_sample
-- A larger sample raises the inclusion probability of the cases that were already in it.
UPDATE audit_sample SET inclusion = drawn.inclusion
FROM (SELECT DISTINCT stratum, inclusion FROM added) AS drawn
WHERE audit_id = $id AND audit_sample.stratum = drawn.stratum;
INSERT INTO audit_sample SELECT $project_id, $id, a_id, row, stratum, position, inclusion FROM added;

-- name: sample
SELECT a_id, row, stratum, position, inclusion FROM audit_sample WHERE audit_id = $id ORDER BY position;
