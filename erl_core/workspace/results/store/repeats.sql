-- name: add
INSERT INTO repeats (project_id, run_id, previous_run_id, a_version, b_version, notes, warnings)
VALUES ($project_id, $run_id, $previous_run_id, $a_version, $b_version, $notes, $warnings);

-- name: of_versions
SELECT run_id, previous_run_id, notes, warnings, created_at FROM repeats
WHERE project_id = $project_id AND a_version = $a_version AND b_version = $b_version;

-- name: of_uploads
-- Reading the same uploads in another way makes new versions, but no new repeat.
WITH uploads AS (SELECT id, upload_name FROM versions WHERE project_id = $project_id)
SELECT run_id, previous_run_id, notes, warnings, created_at
FROM repeats JOIN uploads AS a ON a.id = a_version JOIN uploads AS b ON b.id = b_version
WHERE a.upload_name = (SELECT upload_name FROM uploads WHERE id = $a_version)
    AND b.upload_name = (SELECT upload_name FROM uploads WHERE id = $b_version)
ORDER BY a_version = $a_version AND b_version = $b_version DESC, created_at DESC;
