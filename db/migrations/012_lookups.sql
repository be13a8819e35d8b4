-- What a program shows to look records up in one project. A revoked token stays, so that its additions keep their origin.
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    name TEXT NOT NULL,
    token_hash TEXT NOT NULL,  -- SHA-256, so that a backup lets nobody in
    columns TEXT[] NOT NULL,  -- those of B that it sees
    may_add BOOLEAN NOT NULL,
    per_minute INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    revoked_by TEXT,
    revoked_at TIMESTAMPTZ
);

-- Doubtful records that a caller has handed to the clerks.
CREATE TABLE additions (
    project_id TEXT NOT NULL,
    key TEXT NOT NULL,  -- a hash of the record as it was sent
    a_id TEXT NOT NULL,
    cells JSON,  -- NULL once file A holds the record
    problem TEXT NOT NULL DEFAULT '',  -- why it could not be appended
    token_id TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);
