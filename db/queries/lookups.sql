-- name: add_token
INSERT INTO tokens (id, project_id, name, token_hash, columns, also_matches, may_add, per_minute, created_by)
VALUES ($id, $project_id, $name, $token_hash, $columns, $also_matches, $may_add, $per_minute, $user);

-- name: tokens
SELECT * EXCLUDE (revoked_by, revoked_at) FROM tokens WHERE revoked_at IS NULL ORDER BY created_at, id;

-- name: revoke_token
UPDATE tokens SET revoked_by = $user, revoked_at = now()
WHERE id = $id AND project_id = $project_id AND revoked_at IS NULL;

-- name: set_also_matches
UPDATE tokens SET also_matches = $columns WHERE id = $id AND project_id = $project_id;

-- name: has_answers
SELECT EXISTS (FROM judgements WHERE project_id = $project_id) OR EXISTS (FROM imports WHERE project_id = $project_id);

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
