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

-- name: removed
SELECT project_id, name FROM sources WHERE removed;

-- name: holding
-- A source's own versions, and the tables of all records that any of them is part of.
WITH own AS (SELECT id FROM versions WHERE project_id = $project_id AND source_name = $name)
FROM own UNION SELECT stack_id FROM parts WHERE version_id IN (FROM own)

-- name: is_used
SELECT count(*) > 0 FROM (
    SELECT a_version FROM runs UNION ALL SELECT a_version FROM truths
    UNION ALL SELECT a_version FROM imports UNION ALL SELECT a_version FROM experiments
) WHERE a_version IN (
-- include: holding
);

-- name: delete
DELETE FROM versions WHERE id IN (
-- include: holding
);
DELETE FROM parts WHERE project_id = $project_id AND stack_id NOT IN (SELECT id FROM versions);
DELETE FROM added_records WHERE project_id = $project_id AND version_id NOT IN (SELECT id FROM versions);
DELETE FROM standards WHERE project_id = $project_id AND version_id NOT IN (SELECT id FROM versions);
DELETE FROM sources WHERE project_id = $project_id AND name = $name;
UPDATE sources SET version_id = (SELECT a_version FROM runs JOIN projects p ON run_id = runs.id WHERE p.id = $project_id)
WHERE project_id = $project_id AND name = '' AND version_id NOT IN (SELECT id FROM versions);
