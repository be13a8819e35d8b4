-- name: columns
SELECT DISTINCT column_name FROM standards WHERE project_id = $project_id ORDER BY ALL;

-- name: all
SELECT value, "rows", standard, is_new AS new, undo_to IS NOT NULL AS changed FROM standards
WHERE project_id = $project_id AND column_name = $column;

-- name: add
INSERT INTO standards
SELECT $project_id, $column, value, standard, "rows", $version_id, new, NULL FROM added
WHERE value NOT IN (SELECT value FROM standards WHERE project_id = $project_id AND column_name = $column);

-- name: change
UPDATE standards SET undo_to = NULL WHERE project_id = $project_id AND column_name = $column AND undo_to IS NOT NULL;
UPDATE standards SET undo_to = standards.standard, standard = changes.standard FROM changes
WHERE project_id = $project_id AND column_name = $column AND standards.value = changes.value;

-- name: undo
UPDATE standards SET standard = undo_to, undo_to = NULL
WHERE project_id = $project_id AND column_name = $column AND undo_to IS NOT NULL;

-- name: accept
UPDATE standards SET is_new = false WHERE project_id = $project_id AND column_name = $column AND is_new;

-- name: forget
DELETE FROM standards WHERE project_id = $project_id AND column_name = $column;
