-- What an answer says of pairs that its own record is no part of: the other groups of its card, or a partner it took.
ALTER TABLE judgements ADD COLUMN further STRUCT(a_id TEXT, b_id TEXT, match BOOLEAN)[] DEFAULT [];
ALTER TABLE audit_judgements ADD COLUMN further STRUCT(a_id TEXT, b_id TEXT, match BOOLEAN)[] DEFAULT [];
-- On a reopened case, the seq of the reopening. The answer overrules what was said before that.
ALTER TABLE judgements ADD COLUMN renews BIGINT;
ALTER TABLE audit_judgements ADD COLUMN renews BIGINT;

ALTER TABLE imports ADD COLUMN a_version TEXT;
ALTER TABLE imports ADD COLUMN b_version TEXT;
ALTER TABLE imported_labels ADD COLUMN row INTEGER;  -- in the file, where it is known

ALTER TABLE signoffs ADD COLUMN result TEXT;  -- stands for the run and the answers that were signed
ALTER TABLE signoffs ADD COLUMN withdrawn_by TEXT;
ALTER TABLE signoffs ADD COLUMN withdrawn_at TIMESTAMPTZ;
ALTER TABLE signoffs ADD COLUMN withdrawn_because TEXT;

-- A note that was written on a card and not yet saved with an answer.
CREATE TABLE draft_notes (
    project_id TEXT NOT NULL,
    clerk TEXT NOT NULL,
    audit_id TEXT NOT NULL,
    look INTEGER NOT NULL,
    a_id TEXT NOT NULL,
    note TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- These three follow from the answers and the versions in force, and are written anew whenever those versions change.
CREATE TABLE checked_versions (project_id TEXT PRIMARY KEY, a_version TEXT NOT NULL, b_version TEXT NOT NULL);

-- Versions in which an id means another record than it does now.
CREATE TABLE foreign_versions (project_id TEXT NOT NULL, version_id TEXT NOT NULL);

-- Cases to ask again. Their answers count until a person gives another.
CREATE TABLE reopened_cases (
    project_id TEXT NOT NULL,
    a_id TEXT NOT NULL,
    reason TEXT NOT NULL,
    seq BIGINT NOT NULL,  -- answers from this one on came after the reopening
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- The judgements with the verdict 'reopened' stay in the history, and no longer cancel anything.
UPDATE judgements j SET renews = (
    SELECT max(r.seq) FROM judgements r
    WHERE r.verdict = 'reopened' AND r.project_id = j.project_id AND r.a_id = j.a_id AND r.seq < j.seq
) WHERE purpose = 'review';

UPDATE imports i SET
    a_version = (
        SELECT arg_max(v.id, v.number) FROM versions v
        WHERE v.project_id = i.project_id AND v.side = 'a' AND (v.created_at <= i.created_at OR v.number = 1)
    ),
    b_version = (
        SELECT arg_max(v.id, v.number) FROM versions v JOIN projects p ON p.id = v.project_id
        WHERE v.project_id = i.project_id AND v.side = if(p.one_file, 'a', 'b')
            AND (v.created_at <= i.created_at OR v.number = 1)
    );

-- Cards of one file are now made of groups.
DELETE FROM leases WHERE audit_id = '' AND project_id IN (SELECT id FROM projects WHERE one_file);

DROP VIEW disputes;
DROP VIEW doubts;
DROP VIEW reopenings;

CREATE OR REPLACE VIEW all_judgements AS FROM judgements UNION ALL FROM audit_judgements;

-- Neither changed nor undone. Those of a clerk who is set aside are still here.
CREATE OR REPLACE VIEW standing_judgements AS
SELECT j.* FROM judgements j
ANTI JOIN (FROM judgements WHERE replaces IS NOT NULL) later ON later.replaces = j.id
WHERE j.verdict IN ('answered', 'unsure');

CREATE OR REPLACE VIEW standing_audit_judgements AS
SELECT j.* FROM audit_judgements j
ANTI JOIN (FROM audit_judgements WHERE replaces IS NOT NULL) later ON later.replaces = j.id
WHERE j.verdict IN ('answered', 'unsure');

CREATE OR REPLACE VIEW all_standing_judgements AS FROM standing_judgements UNION ALL FROM standing_audit_judgements;

CREATE OR REPLACE VIEW live_judgements AS
SELECT j.* FROM standing_judgements j
ANTI JOIN clerks_set_aside s ON s.project_id = j.project_id AND s.clerk = j.clerk AND j.purpose = 'review'
WHERE j.purpose <> 'known';

CREATE OR REPLACE VIEW live_audit_judgements AS
SELECT j.* FROM standing_audit_judgements j
ANTI JOIN clerks_set_aside s ON s.project_id = j.project_id AND s.clerk = j.clerk AND j.purpose = 'review';

CREATE OR REPLACE VIEW all_live_judgements AS FROM live_judgements UNION ALL FROM live_audit_judgements;

CREATE OR REPLACE VIEW live_imported_labels AS
SELECT l.*, i.seq, i.origin, i.a_version, i.b_version, i.name, i.created_by
FROM imported_labels l JOIN imports i ON i.id = l.import_id WHERE i.withdrawn_at IS NULL;

-- An answer is outdated when its case was reopened after it, or when it is about other records. The queue ignores it.
CREATE VIEW outdated_judgements AS
SELECT j.id, j.a_id FROM judgements j LEFT JOIN reopened_cases r USING (project_id, a_id)
WHERE r.seq > j.seq
    OR j.a_version IN (SELECT version_id FROM foreign_versions) OR j.b_version IN (SELECT version_id FROM foreign_versions);

CREATE VIEW current_judgements AS FROM all_live_judgements ANTI JOIN outdated_judgements USING (id, a_id);

CREATE VIEW current_imported_labels AS
SELECT l.* FROM live_imported_labels l LEFT JOIN reopened_cases r USING (project_id, a_id)
WHERE l.seq >= coalesce(r.seq, 0)
    AND l.a_version NOT IN (SELECT version_id FROM foreign_versions)
    AND l.b_version NOT IN (SELECT version_id FROM foreign_versions);
