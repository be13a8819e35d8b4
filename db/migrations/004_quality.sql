-- Truth and audits only ever measure. They stand apart from the labels, and nothing that links reads them.

-- The true pairs lie in truth/ID.parquet in the project's folder.
CREATE TABLE truths (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    name TEXT NOT NULL,
    a_version TEXT NOT NULL,
    b_version TEXT NOT NULL,
    pairs BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- Every A record's stratum and place in the random order lie in audits/ID.parquet, in file order.
CREATE TABLE audits (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    run_id TEXT NOT NULL,  -- the run that gave the strata
    a_version TEXT NOT NULL,
    b_version TEXT NOT NULL,
    seed BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    released_by TEXT,
    released_at TIMESTAMPTZ
);

-- The records drawn so far. Their cards and answers are kept with the rest of the clerks' work.
CREATE TABLE audit_sample (
    project_id TEXT NOT NULL,
    audit_id TEXT NOT NULL,
    a_id TEXT NOT NULL,
    row INTEGER NOT NULL,
    stratum INTEGER NOT NULL,
    position INTEGER NOT NULL,
    inclusion DOUBLE NOT NULL
);

CREATE TABLE targets (
    project_id TEXT PRIMARY KEY,
    flr DOUBLE,
    mmr DOUBLE
);

-- The frozen download is signoffs/ID.zip.
CREATE TABLE signoffs (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    name TEXT NOT NULL,
    run_number INTEGER NOT NULL,
    summary TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);
