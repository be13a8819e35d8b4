-- name: add
-- A project has at most one unfinished experiment. Its finished trials stay in the cache, so nothing is lost here.
DELETE FROM experiments WHERE project_id = $project_id AND NOT finished;
INSERT INTO experiments (id, project_id, number, plan, source, records, a_version, b_version, settings, created_by)
SELECT $id, $project_id, count(*) + 1, $plan, $source, $records, $a_version, $b_version, $settings, $user
FROM experiments WHERE project_id = $project_id;

-- name: finish
UPDATE experiments SET finished = true WHERE id = $id AND project_id = $project_id;

-- name: all
SELECT * FROM experiments WHERE project_id = $project_id ORDER BY number DESC;
