-- name: add
DELETE FROM additions WHERE project_id = $project_id AND key = $key;
INSERT INTO additions (project_id, key, a_id, cells, token_id) VALUES ($project_id, $key, $a_id, $cells, $token_id);

-- name: additions
SELECT key, a_id, cells, problem FROM additions WHERE project_id = $project_id ORDER BY created_at, a_id;

-- name: settle
UPDATE additions SET problem = $problem, cells = if($problem = '', NULL, cells)
WHERE project_id = $project_id AND list_contains($keys, key);

-- name: added_records
SELECT record_id FROM added_records WHERE version_id = $version_id ORDER BY record_id;

-- name: waiting_projects
SELECT DISTINCT project_id FROM additions WHERE cells IS NOT NULL AND problem = '';
