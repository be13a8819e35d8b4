-- name: text_columns
-- Of every table that belongs to a project.
SELECT table_name, list(column_name) AS columns, list(column_name) FILTER (data_type = 'JSON') AS documents
FROM duckdb_columns() JOIN duckdb_tables() USING (database_name, schema_name, table_name)
WHERE database_name = current_database() AND regexp_matches(data_type, 'VARCHAR|JSON')
GROUP BY table_name HAVING table_name = 'projects' OR bool_or(column_name = 'project_id')
ORDER BY table_name;

-- name: ends
-- The versions of all that has an id, and files or rows of its own.
SELECT id, a_version, b_version FROM runs WHERE project_id = $project_id
UNION ALL SELECT id, a_version, b_version FROM audits WHERE project_id = $project_id
UNION ALL SELECT id, a_version, b_version FROM truths WHERE project_id = $project_id
UNION ALL SELECT id, a_version, b_version FROM imports WHERE project_id = $project_id
UNION ALL SELECT id, a_version, b_version FROM experiments WHERE project_id = $project_id
UNION ALL SELECT id, id, id FROM versions WHERE project_id = $project_id
UNION ALL
SELECT s.id, a_version, b_version FROM signoffs s JOIN runs r ON r.project_id = s.project_id AND number = run_number
WHERE s.project_id = $project_id
UNION ALL
SELECT 'repeats/' || run_id, r.a_version, r.b_version FROM repeats JOIN runs r ON r.id = previous_run_id
WHERE r.project_id = $project_id;

-- name: set_upload
UPDATE versions SET upload_name = $name WHERE id = $id;

-- name: redact_signoff
UPDATE signoffs SET sha256 = $sha256, redacted_at = now() WHERE id = $id;

-- name: retentions
SELECT project_id, days FROM retentions;

-- name: set_retention
DELETE FROM retentions WHERE project_id = $project_id;
INSERT INTO retentions SELECT $project_id, $days WHERE $days::INTEGER IS NOT NULL;

-- name: keep_added
DELETE FROM added_records WHERE version_id = $id;
INSERT INTO added_records SELECT $project_id, $id, unnest($added::TEXT[]);

-- name: remove
DELETE FROM runs WHERE project_id = $project_id AND list_contains($ids, id);
DELETE FROM versions WHERE project_id = $project_id AND list_contains($ids, id);
DELETE FROM leases WHERE project_id = $project_id
    AND list_has_any($ids, [lease ->> '$.case.a_version', lease ->> '$.case.b_version']);

-- name: repeats
SELECT run_id FROM repeats WHERE project_id = $project_id;
