-- name: is_checked
SELECT a_version = $a_version AND b_version = $b_version FROM checked_versions WHERE project_id = $project_id;

-- name: set
INSERT OR REPLACE INTO checked_versions VALUES ($project_id, $a_version, $b_version);
DELETE FROM foreign_versions WHERE project_id = $project_id;
INSERT INTO foreign_versions SELECT $project_id, unnest($foreign::TEXT[]);
DELETE FROM reopened_cases WHERE project_id = $project_id;
INSERT INTO reopened_cases (project_id, a_id, reason, seq) SELECT $project_id, a_id, reason, seq FROM cases, next_seq;
