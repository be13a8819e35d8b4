-- A comparison of methods. Its tables lie in the project's folder once it has finished.
CREATE TABLE experiments (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    plan JSON NOT NULL,
    source TEXT NOT NULL CHECK (source IN ('truth', 'sample', 'import')),
    records BIGINT NOT NULL,  -- the labelled A records
    a_version TEXT NOT NULL,
    b_version TEXT NOT NULL,
    settings TEXT NOT NULL,  -- TOML
    finished BOOLEAN NOT NULL DEFAULT false,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);
