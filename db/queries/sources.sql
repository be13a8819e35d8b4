-- name: add
-- A source that was removed comes back as it was.
UPDATE sources SET removed = false WHERE project_id = $project_id AND name = $name;
INSERT INTO sources (project_id, name, position, is_unique)
SELECT $project_id, $name, coalesce(max(position) + 1, 0), $is_unique
FROM sources WHERE project_id = $project_id HAVING count(*) FILTER (name = $name) = 0;

-- name: set_unique
UPDATE sources SET is_unique = $is_unique WHERE project_id = $project_id AND name = $name;

-- name: set_version
UPDATE sources SET version_id = $version_id, removed = false WHERE project_id = $project_id AND name = $name;

-- name: remove
UPDATE sources SET removed = true WHERE project_id = $project_id AND name = $name;

-- name: is_stacked
SELECT count(*) > 0 FROM parts JOIN versions v ON v.id = version_id
WHERE v.project_id = $project_id AND source_name = $name;

-- name: delete
DELETE FROM sources WHERE project_id = $project_id AND name = $name;
DELETE FROM versions WHERE project_id = $project_id AND source_name = $name;
