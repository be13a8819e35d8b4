-- A project with many sources is a one-file project whose file is the table of all their records.
ALTER TABLE projects ADD COLUMN many_files BOOLEAN DEFAULT false;

-- Each source is a project of its own, which holds its versions and how they are read, and is never listed or linked.
CREATE TABLE sources (
    id TEXT NOT NULL,  -- that project's
    project_id TEXT NOT NULL,
    is_unique BOOLEAN NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- The version that the sources were last put together as.
CREATE TABLE stacks (project_id TEXT NOT NULL, stamp TEXT NOT NULL, version_id TEXT NOT NULL);

-- The ids as they were last given out, and under which run and labels.
CREATE TABLE entity_ids (project_id TEXT NOT NULL, record TEXT NOT NULL, entity_id TEXT NOT NULL);
CREATE TABLE entity_stamps (project_id TEXT NOT NULL, stamp TEXT NOT NULL);

CREATE TABLE entity_changes (
    project_id TEXT NOT NULL,
    seq BIGINT NOT NULL,
    change TEXT NOT NULL CHECK (change IN ('joined', 'split', 'gone')),
    before TEXT NOT NULL,
    after TEXT NOT NULL,
    records BIGINT NOT NULL,
    cause TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);
