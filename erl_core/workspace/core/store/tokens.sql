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
