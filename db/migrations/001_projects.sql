-- No table holds a path: files lie in the project's folder under their row's id, so a workspace can move.
-- Every table that belongs to a project has a project_id column, which is how deleting a project finds its rows.

CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    one_file BOOLEAN NOT NULL,
    settings TEXT NOT NULL,  -- TOML
    a_version TEXT,
    b_version TEXT,  -- with one file, the same as a_version
    run_id TEXT,  -- the run in force
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

CREATE TABLE deleted_projects (id TEXT PRIMARY KEY);

-- One upload, read in one way.
CREATE TABLE versions (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    side TEXT NOT NULL CHECK (side IN ('a', 'b')),
    number INTEGER NOT NULL,
    name TEXT NOT NULL,
    upload_name TEXT NOT NULL,  -- the SHA-256 of the bytes, and the file's extension
    source JSON NOT NULL,
    size BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    reason TEXT NOT NULL,
    a_version TEXT NOT NULL,
    b_version TEXT NOT NULL,
    settings TEXT NOT NULL,  -- TOML
    threshold DOUBLE NOT NULL,
    links BIGINT NOT NULL,
    labels BIGINT NOT NULL,
    seconds DOUBLE NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'done', 'failed', 'cancelled')),
    message TEXT NOT NULL DEFAULT '',
    error TEXT NOT NULL DEFAULT '',  -- the class of the error
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    ended_at TIMESTAMPTZ
);
