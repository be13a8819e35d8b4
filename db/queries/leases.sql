-- name: all
SELECT clerk, desk, lease, expires_at FROM leases WHERE project_id = $project_id;

-- name: release
DELETE FROM leases WHERE project_id = $project_id AND clerk = $clerk AND desk = $desk;

-- name: add
INSERT INTO leases VALUES ($project_id, $clerk, $desk, $audit_id, $a_id, $lease, $expires_at);
