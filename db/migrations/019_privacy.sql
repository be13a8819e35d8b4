-- A record that was erased. Of its id only a keyed hash stays, by which a later upload is checked.
CREATE TABLE erasures (
    id TEXT NOT NULL,  -- shared by the records that were erased together
    project_id TEXT NOT NULL,
    source_name TEXT NOT NULL,
    hash_key TEXT NOT NULL,  -- random, and the same throughout a project
    id_hash TEXT  -- NULL for a row number, which names someone else in the next file
);

ALTER TABLE signoffs ADD COLUMN redacted_at TIMESTAMPTZ;

-- The age past which a project's runs and versions are removed, if nothing needs them.
CREATE TABLE retentions (project_id TEXT PRIMARY KEY, days INTEGER NOT NULL);

CREATE TABLE accesses (
    project_id TEXT NOT NULL,
    who TEXT NOT NULL,
    action TEXT NOT NULL,
    what TEXT NOT NULL,  -- in erlink's own words: never a value, an id or what was typed
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);
