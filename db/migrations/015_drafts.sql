-- A run that waits for a person to put it in force. A project has at most one.
CREATE TABLE drafts (
    project_id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    base_id TEXT NOT NULL,  -- the run that was in force when it was made
    change JSON NOT NULL  -- what else comes into force with it
);

-- Until now, a refresh waited when it was the newest run, and the project had its files but not the run.
INSERT INTO drafts
WITH next_files AS (
    SELECT project_id, arg_min(version_id, name) AS a_version, arg_max(version_id, name) AS b_version
    FROM sources WHERE name = '' OR project_id NOT IN (SELECT project_id FROM sources WHERE name = '')
    GROUP BY project_id
)
SELECT p.id, newest.id, p.run_id, '{"reason": "refresh", "waits": "always"}'
FROM (FROM runs QUALIFY number = max(number) OVER (PARTITION BY project_id)) AS newest
JOIN next_files USING (project_id, a_version, b_version)
JOIN projects p ON p.id = newest.project_id
JOIN runs base ON base.id = p.run_id
WHERE newest.reason = 'refresh' AND (base.a_version <> newest.a_version OR base.b_version <> newest.b_version);

-- Versions of a source have the same numbering for as long as their ids name the same records.
ALTER TABLE versions ADD COLUMN numbering TEXT DEFAULT '';

-- Columns that an analyst took out of the download.
CREATE TABLE left_out_columns (project_id TEXT NOT NULL, side TEXT NOT NULL, name TEXT NOT NULL);

-- The tables of databases that a project's results were written to.
CREATE TABLE written_tables (project_id TEXT NOT NULL, place TEXT NOT NULL);
