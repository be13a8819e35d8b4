-- name: add
INSERT INTO projects (id, name, one_file, settings, created_by) VALUES ($id, $name, true, $settings, $user);
INSERT INTO sources (id, project_id, is_unique) VALUES ($id, $project_id, false);

-- name: all
SELECT id, name, is_unique, a_version FROM sources JOIN projects USING (id)
WHERE project_id = $project_id ORDER BY sources.created_at, sources.rowid;

-- name: set_unique
UPDATE sources SET is_unique = $is_unique WHERE id = $id;

-- name: remove
DELETE FROM sources WHERE id = $id;

-- name: stack
SELECT stamp, version_id FROM stacks WHERE project_id = $project_id;

-- name: set_stack
DELETE FROM stacks WHERE project_id = $project_id;
INSERT INTO stacks VALUES ($project_id, $stamp, $version_id);
