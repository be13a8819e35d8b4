-- name: add
INSERT INTO projects (id, name, one_file, many_files, settings, created_by)
VALUES ($id, $name, $one_file, $many_files, $settings, $user);

-- name: get
SELECT * FROM projects WHERE id = $id;

-- name: all
SELECT * FROM projects WHERE id NOT IN (SELECT id FROM sources) ORDER BY created_at DESC;

-- name: rename
UPDATE projects SET name = $name WHERE id = $id;

-- name: set_settings
UPDATE projects SET settings = $settings WHERE id = $id;

-- name: set_version
UPDATE projects
SET a_version = if($side = 'a', $version, a_version), b_version = if($side = 'b' OR one_file, $version, b_version)
WHERE id = $id;

-- name: set_run
UPDATE projects SET run_id = $run WHERE id = $id;

-- name: delete
DELETE FROM projects WHERE id = $id;
INSERT INTO deleted_projects VALUES ($id);

-- name: deleted
SELECT id FROM deleted_projects;
