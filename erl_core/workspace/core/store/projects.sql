-- name: add
INSERT INTO projects (id, name, settings, created_by) VALUES ($id, $name, $settings, $user);

-- name: with_sources
SELECT p.*, s.name AS source_name, is_unique, version_id
FROM projects p JOIN sources s ON s.project_id = p.id AND NOT removed

-- name: get
-- include: with_sources
WHERE p.id = $id ORDER BY position;

-- name: all
-- include: with_sources
ORDER BY created_at DESC, p.id, position;

-- name: rename
UPDATE projects SET name = $name WHERE id = $id;

-- name: set_settings
UPDATE projects SET settings = $settings WHERE id = $id;

-- name: set_run
UPDATE projects SET run_id = $run WHERE id = $id;

-- name: delete
DELETE FROM projects WHERE id = $id;
INSERT INTO deleted_projects VALUES ($id);

-- name: deleted
SELECT id FROM deleted_projects;

-- name: forget
DELETE FROM deleted_projects WHERE id = $id;

-- name: ids
SELECT id FROM projects;
