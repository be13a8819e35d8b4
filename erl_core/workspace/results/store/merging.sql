-- name: overrides
SELECT record_id, column_name AS "column", value, seen FROM merge_overrides
WHERE project_id = $project_id ORDER BY created_at;

-- name: clear_override
DELETE FROM merge_overrides
WHERE project_id = $project_id AND column_name = $column AND record_id IN (SELECT unnest($members::TEXT[]));

-- name: add_override
INSERT INTO merge_overrides (project_id, record_id, column_name, value, seen, created_by)
VALUES ($project_id, $record_id, $column, $value, $seen, $user);

-- name: address
SELECT address FROM households WHERE project_id = $project_id;

-- name: set_address
DELETE FROM households WHERE project_id = $project_id;
INSERT INTO households SELECT $project_id, $address::TEXT[] WHERE $address::TEXT[] IS NOT NULL;
