-- name: add
INSERT INTO accesses (project_id, who, action, what) VALUES ($project_id, $who, $action, $what);

-- name: all
SELECT created_at AS time, who, action, what FROM accesses WHERE project_id = $project_id
ORDER BY created_at DESC LIMIT $most;
