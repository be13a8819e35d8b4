-- A queue names what it was made from, in place of a flag that each change had to set.
ALTER TABLE queues RENAME TO flagged_queues;
CREATE TABLE queues (
    project_id TEXT PRIMARY KEY,
    run_id TEXT NOT NULL,
    depth BIGINT NOT NULL,  -- how far it reaches beyond the cases that the run sent to review
    made_from TEXT NOT NULL  -- a hash of all else that it follows from
);
INSERT INTO queues SELECT project_id, run_id, depth, '' FROM flagged_queues;
DROP TABLE flagged_queues;

-- The records that made the lookup doubtful. They go on the added record's card.
ALTER TABLE additions ADD COLUMN doubts TEXT[] DEFAULT [];
