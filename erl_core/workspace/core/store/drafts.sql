-- name: keep
DELETE FROM drafts WHERE project_id = $project_id;
INSERT INTO drafts VALUES ($project_id, $run_id, $base_id, $change);

-- name: get
SELECT run_id, base_id, change FROM drafts WHERE project_id = $project_id;

-- name: drop
DELETE FROM drafts WHERE project_id = $project_id;
