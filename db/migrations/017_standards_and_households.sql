-- The standard spelling of each value. Columns of one name share it, in every source and version of a project.
CREATE TABLE standards (
    project_id TEXT NOT NULL,
    column_name TEXT NOT NULL,
    value TEXT NOT NULL,
    standard TEXT NOT NULL,
    "rows" BIGINT NOT NULL,  -- when it was first seen
    version_id TEXT,  -- where it was first seen, or NULL if it came with a mapping
    is_new BOOLEAN NOT NULL,  -- it was added to an earlier mapping, and nobody has looked at it yet
    undo_to TEXT  -- its standard before the last change, if that touched it
);

-- The projects whose records are also grouped by home.
CREATE TABLE households (
    project_id TEXT PRIMARY KEY,
    address TEXT[] NOT NULL  -- its columns, or none to have them suggested
);
