-- name: add
DELETE FROM additions WHERE project_id = $project_id AND key = $key;
INSERT INTO additions (project_id, key, a_id, cells, token_id, doubts)
VALUES ($project_id, $key, $a_id, $cells, $token_id, $doubts);

-- name: additions
SELECT key, a_id, cells, problem, doubts FROM additions WHERE project_id = $project_id ORDER BY created_at, a_id;

-- name: settle
UPDATE additions SET cells = NULL WHERE project_id = $project_id AND list_contains($keys, key);

-- name: held
SELECT key FROM additions
WHERE project_id = $project_id AND cells IS NOT NULL AND problem = '' AND a_id IN (SELECT id FROM read_parquet($records));

-- name: refuse
UPDATE additions SET problem = $problem
WHERE project_id = $project_id AND cells IS NOT NULL AND problem = '' AND created_at <= $sent_by;

-- name: added_records
SELECT record_id FROM added_records WHERE version_id = $version_id ORDER BY record_id;

-- name: waiting_projects
SELECT DISTINCT project_id FROM additions WHERE cells IS NOT NULL AND problem = '';
