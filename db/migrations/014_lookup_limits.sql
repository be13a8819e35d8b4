-- The columns that a token may match on, besides those that it sees.
ALTER TABLE tokens ADD COLUMN also_matches TEXT[] DEFAULT [];

-- The records of a version that came by lookup, and that no upload has held. The next version takes them over.
CREATE TABLE added_records (project_id TEXT NOT NULL, version_id TEXT NOT NULL, record_id TEXT NOT NULL);
