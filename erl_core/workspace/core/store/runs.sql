-- name: add
INSERT INTO runs
    (id, project_id, number, reason, a_version, b_version, settings, threshold, links, labels, seconds, created_by)
SELECT
    $id, $project_id, coalesce(max(number), 0) + 1, $reason, $a_version, $b_version, $settings, $threshold,
    (SELECT count(*) FROM read_parquet($cases) WHERE b_id <> ''), $labels, $seconds, $user
FROM runs WHERE project_id = $project_id;

-- name: get
SELECT * FROM runs WHERE id = $id AND project_id = $project_id;

-- name: all
SELECT * FROM runs WHERE project_id = $project_id ORDER BY number DESC;
