-- name: get
-- `lost` is true once the lease has run out and somebody else holds the case.
SELECT mine.lease, mine.expires_at <= now() AND count(theirs.id) > 0 AS lost
FROM leases mine
LEFT JOIN (FROM leases WHERE clerk <> $clerk AND expires_at > now()) theirs USING (project_id, audit_id, look, a_id)
WHERE mine.project_id = $project_id AND mine.clerk = $clerk AND mine.desk = $desk
GROUP BY mine.lease, mine.expires_at;

-- name: release
DELETE FROM leases WHERE project_id = $project_id AND clerk = $clerk AND desk = $desk;

-- name: add
INSERT INTO leases
VALUES ($id, $project_id, $clerk, $desk, $audit_id, $look, $a_id, $lease, now() + to_minutes($minutes::INTEGER));
