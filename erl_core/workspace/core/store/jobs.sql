-- name: add
INSERT INTO jobs (id, project_id, kind, title, created_by) VALUES ($id, $project_id, $kind, $title, $user);

-- name: get
SELECT * FROM jobs WHERE id = $id AND project_id = $project_id;

-- name: latest
SELECT * FROM jobs WHERE project_id = $project_id AND (kind = $lane) = $background ORDER BY created_at DESC LIMIT 1;

-- name: end
UPDATE jobs SET state = $state, message = $message, error = $error, ended_at = now()
WHERE id = $id AND state = 'running';

-- name: fail_running
UPDATE jobs SET state = 'failed', message = $message, ended_at = now() WHERE state = 'running';
