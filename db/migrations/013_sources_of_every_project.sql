-- Every project has sources, and every version belongs to one. One file is the source 'a', and two are 'a' and 'b'.
-- A project that makes entities also has the source '', whose versions are tables of all the other sources' records.

-- DuckDB can neither drop a constraint nor alter a table that it has written to, so the tables are made anew.
CREATE TEMP TABLE old_projects AS FROM projects;
CREATE TEMP TABLE old_versions AS FROM versions;
CREATE TEMP TABLE old_sources AS
SELECT s.id, project_id, name, is_unique, a_version, row_number() OVER (ORDER BY s.created_at, s.rowid) AS position
FROM sources s JOIN projects p ON p.id = s.id;
DROP TABLE projects;
DROP TABLE versions;
DROP TABLE sources;

CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    settings TEXT NOT NULL,  -- TOML
    run_id TEXT,  -- the run in force
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

CREATE TABLE sources (
    project_id TEXT NOT NULL,
    name TEXT NOT NULL,
    position INTEGER NOT NULL,
    is_unique BOOLEAN NOT NULL,  -- no duplicates are looked for in it
    version_id TEXT,  -- the version that the next run uses
    removed BOOLEAN NOT NULL DEFAULT false  -- it stays for the runs that had it
);

-- One upload, read in one way.
CREATE TABLE versions (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    source_name TEXT NOT NULL,
    number INTEGER NOT NULL,
    name TEXT NOT NULL,
    upload_name TEXT NOT NULL,  -- the SHA-256 of the bytes, and the file's extension
    source JSON NOT NULL,  -- how it was read and prepared
    size BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- The versions that a table of all records was made of.
CREATE TABLE parts (project_id TEXT NOT NULL, stack_id TEXT NOT NULL, version_id TEXT NOT NULL);

INSERT INTO projects
SELECT id, name, settings, run_id, created_by, created_at FROM old_projects ANTI JOIN old_sources USING (id);

INSERT INTO sources (project_id, name, position, is_unique, version_id)
SELECT id, if(many_files, '', 'a'), 0, NOT one_file, a_version FROM old_projects ANTI JOIN old_sources USING (id)
UNION ALL
SELECT id, 'b', 1, true, b_version FROM old_projects WHERE NOT one_file
UNION ALL
SELECT project_id, name, position, is_unique, a_version FROM old_sources;

INSERT INTO versions
SELECT
    v.id, coalesce(s.project_id, v.project_id), coalesce(s.name, if(p.many_files, '', side)),
    number, v.name, upload_name, source, size, v.created_by, v.created_at
FROM old_versions v JOIN old_projects p ON p.id = v.project_id LEFT JOIN old_sources s ON s.id = v.project_id;

INSERT INTO parts
SELECT s.project_id, s.version_id, v.id
FROM stacks s JOIN versions v ON v.project_id = s.project_id AND contains(s.stamp, '"' || v.id || '"');

DROP TABLE stacks;
DROP TABLE old_projects;
DROP TABLE old_versions;
DROP TABLE old_sources;
