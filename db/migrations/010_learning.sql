-- Only new projects learn in the background without being asked to.
INSERT OR IGNORE INTO review_policies SELECT id, '{}' FROM projects;
UPDATE review_policies SET policy = json_merge_patch(policy, '{"learn": false}');

-- A project's latest quick check.
CREATE TABLE quick_checks (
    project_id TEXT NOT NULL,
    run_id TEXT NOT NULL,  -- the run that it checks
    a_ids TEXT[] NOT NULL,  -- in the order to ask
    open BOOLEAN NOT NULL DEFAULT true,
    finding JSON,
    answers TEXT  -- stands for the answers from which the finding was worked out
);
