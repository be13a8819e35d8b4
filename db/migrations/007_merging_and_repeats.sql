-- The analyst's value for one column of the cluster that holds a record.
CREATE TABLE merge_overrides (
    project_id TEXT NOT NULL,
    record_id TEXT NOT NULL,
    column_name TEXT NOT NULL,
    value TEXT NOT NULL,
    seen TEXT NOT NULL,  -- a hash of the values that it replaced
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- The first run on new versions of the files. The links as they stood before it are in repeats/RUN_ID.parquet.
CREATE TABLE repeats (
    project_id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    previous_run_id TEXT NOT NULL,
    a_version TEXT NOT NULL,
    b_version TEXT NOT NULL,
    notes TEXT[] NOT NULL,
    warnings TEXT[] NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);
