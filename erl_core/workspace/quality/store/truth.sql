-- name: add
INSERT INTO truths (id, project_id, name, a_version, b_version, pairs, created_by)
VALUES ($id, $project_id, $name, $a_version, $b_version, $pairs, $user);

-- name: get
SELECT * FROM truths WHERE project_id = $project_id;

-- name: remove
DELETE FROM truths WHERE project_id = $project_id;

-- name: set_covers
UPDATE truths SET covers = $covers WHERE project_id = $project_id;
