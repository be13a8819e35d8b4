-- name: add
INSERT INTO erasures VALUES ($id, $project_id, $source_name, $hash_key, $id_hash);

-- name: all
SELECT * FROM erasures WHERE project_id = $project_id;
