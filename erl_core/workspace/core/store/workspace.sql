-- name: configure
SET GLOBAL TimeZone = 'UTC';
SET GLOBAL parquet_metadata_cache = true;

-- name: create_ledger
CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY, applied_at TIMESTAMPTZ NOT NULL DEFAULT now());

-- name: ledger
SELECT name FROM migrations;

-- name: record_migration
INSERT INTO migrations (name) VALUES ($name);

-- name: project_deletions
SELECT format('DELETE FROM "{}" WHERE project_id = $1', table_name) AS statement
FROM duckdb_columns() JOIN duckdb_tables() USING (database_name, schema_name, table_name)
WHERE column_name = 'project_id' AND database_name = current_database();

-- name: attachment
SELECT format('ATTACH ''{}'' AS snapshot', replace($path, '''', ''''''));

-- name: copy
COPY FROM DATABASE erlink TO snapshot;
CHECKPOINT snapshot;
DETACH snapshot;
