-- name: all
SELECT clerk, desk, lease, expires_at FROM leases WHERE project_id = $project_id;

-- name: release
DELETE FROM leases WHERE project_id = $project_id AND clerk = $clerk AND desk = $desk;

-- name: withdraw_outdated
-- An answer to a card of earlier versions would come too late to be checked against what has changed in them.
DELETE FROM leases
WHERE project_id = $project_id AND desk = 'review' AND audit_id = '' AND (lease->>'replaces') IS NULL
    AND [lease->>'$.case.a_version', lease->>'$.case.b_version'] <> [$a_version, $b_version];

-- name: add
INSERT INTO leases VALUES ($project_id, $clerk, $desk, $audit_id, $a_id, $lease, $expires_at);
