-- Append-only: changing, undoing and reopening all add a row. The views below say which rows are in force.
CREATE TABLE judgements (
    id TEXT NOT NULL,  -- the lease that was answered, or the batch of a bulk change
    seq BIGINT NOT NULL,  -- orders judgements and imports, whatever the clock does
    project_id TEXT NOT NULL,
    audit_id TEXT NOT NULL DEFAULT '' CHECK (audit_id = ''),
    look INTEGER NOT NULL DEFAULT 0,
    a_id TEXT NOT NULL,
    clerk TEXT NOT NULL,
    purpose TEXT NOT NULL,  -- review, known, settlement, correction or reopening
    verdict TEXT NOT NULL,  -- answered, unsure, undone or reopened
    replaces TEXT,  -- the id of the judgement on this case that it changes or undoes
    origin TEXT NOT NULL DEFAULT 'queue',
    shown TEXT[] NOT NULL DEFAULT [],
    chosen TEXT[] NOT NULL DEFAULT [],  -- sorted
    fields TEXT[] NOT NULL DEFAULT [],  -- those on the card
    scores_shown BOOLEAN NOT NULL DEFAULT false,
    note TEXT NOT NULL DEFAULT '',
    seconds DOUBLE,
    a_version TEXT NOT NULL,  -- versions never change, so these two fix the values that were shown
    b_version TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- The same columns, in a table that no view of labels reads.
CREATE TABLE audit_judgements (
    id TEXT NOT NULL,
    seq BIGINT NOT NULL,
    project_id TEXT NOT NULL,
    audit_id TEXT NOT NULL CHECK (audit_id <> ''),
    look INTEGER NOT NULL,  -- 1, and higher when a later run links the record to one that was not on the card
    a_id TEXT NOT NULL,
    clerk TEXT NOT NULL,
    purpose TEXT NOT NULL,
    verdict TEXT NOT NULL,
    replaces TEXT,
    origin TEXT NOT NULL DEFAULT 'sample',
    shown TEXT[] NOT NULL DEFAULT [],
    chosen TEXT[] NOT NULL DEFAULT [],
    fields TEXT[] NOT NULL DEFAULT [],
    scores_shown BOOLEAN NOT NULL DEFAULT false,
    note TEXT NOT NULL DEFAULT '',
    seconds DOUBLE,
    a_version TEXT NOT NULL,
    b_version TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

-- A file of labels, or an audit released for training.
CREATE TABLE imports (
    id TEXT PRIMARY KEY,
    seq BIGINT NOT NULL,
    project_id TEXT NOT NULL,
    name TEXT NOT NULL,
    origin TEXT NOT NULL,
    records BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    withdrawn_by TEXT,
    withdrawn_at TIMESTAMPTZ
);

CREATE TABLE imported_labels (
    import_id TEXT NOT NULL,
    project_id TEXT NOT NULL,
    a_id TEXT NOT NULL,
    b_id TEXT,  -- NULL says that this import lists every partner of the A record
    match BOOLEAN
);

-- Each time that a manager set a clerk's answers aside.
CREATE TABLE set_asides (
    project_id TEXT NOT NULL,
    clerk TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    restored_by TEXT,
    restored_at TIMESTAMPTZ
);

CREATE TABLE review_policies (project_id TEXT PRIMARY KEY, policy JSON NOT NULL);

-- What the queue was built from. A queue that is stale, or not of the run in force, is built again when next needed.
CREATE TABLE queues (
    project_id TEXT PRIMARY KEY,
    run_id TEXT NOT NULL,
    depth BIGINT NOT NULL,  -- how far it reaches beyond the cases that the run sent to review
    stale BOOLEAN NOT NULL
);

CREATE TABLE queued_cases (
    project_id TEXT NOT NULL,
    audit_id TEXT NOT NULL,  -- '' outside audits
    look INTEGER NOT NULL,
    a_id TEXT NOT NULL,
    position BIGINT NOT NULL,
    origin TEXT NOT NULL,
    reason TEXT NOT NULL DEFAULT '',  -- why it was reopened
    wanted BOOLEAN NOT NULL DEFAULT true,  -- false for a known case, and in a closed audit
    a_version TEXT NOT NULL,
    b_version TEXT NOT NULL,
    a_row INTEGER NOT NULL,
    candidates JSON NOT NULL
);

-- The card in front of each clerk. It holds the whole case, so a new run does not disturb it.
CREATE TABLE leases (
    project_id TEXT NOT NULL,
    clerk TEXT NOT NULL,
    desk TEXT NOT NULL,  -- review or disputes
    audit_id TEXT NOT NULL,
    a_id TEXT NOT NULL,
    lease JSON NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE skips (
    project_id TEXT NOT NULL,
    clerk TEXT NOT NULL,
    audit_id TEXT NOT NULL,
    look INTEGER NOT NULL,
    a_id TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now()
);

CREATE VIEW all_judgements AS FROM judgements UNION ALL FROM audit_judgements;

CREATE VIEW next_seq AS
SELECT 1 + greatest(
    0, (SELECT max(seq) FROM judgements), (SELECT max(seq) FROM audit_judgements), (SELECT max(seq) FROM imports)
) AS seq;

CREATE VIEW reopenings AS
SELECT project_id, a_id, max(seq) AS seq, arg_max(note, seq) AS reason
FROM judgements WHERE verdict = 'reopened' GROUP BY ALL;

CREATE VIEW clerks_set_aside AS SELECT project_id, clerk FROM set_asides WHERE restored_at IS NULL;

-- Neither changed, undone nor reopened. Those of a clerk who is set aside are still here.
CREATE VIEW standing_judgements AS
SELECT j.* FROM judgements j
ANTI JOIN (FROM judgements WHERE replaces IS NOT NULL) later ON later.replaces = j.id
ANTI JOIN reopenings r ON r.project_id = j.project_id AND r.a_id = j.a_id AND r.seq > j.seq
WHERE j.verdict IN ('answered', 'unsure');

CREATE VIEW standing_audit_judgements AS
SELECT j.* FROM audit_judgements j
ANTI JOIN (FROM audit_judgements WHERE replaces IS NOT NULL) later ON later.replaces = j.id
WHERE j.verdict IN ('answered', 'unsure');

CREATE VIEW all_standing_judgements AS FROM standing_judgements UNION ALL FROM standing_audit_judgements;

-- Those that count. An answer on a known case only measures the clerk.
CREATE VIEW live_judgements AS
SELECT j.* FROM standing_judgements j
ANTI JOIN clerks_set_aside s ON s.project_id = j.project_id AND s.clerk = j.clerk AND j.purpose = 'review'
WHERE j.purpose <> 'known';

CREATE VIEW live_audit_judgements AS
SELECT j.* FROM standing_audit_judgements j
ANTI JOIN clerks_set_aside s ON s.project_id = j.project_id AND s.clerk = j.clerk AND j.purpose = 'review';

CREATE VIEW all_live_judgements AS FROM live_judgements UNION ALL FROM live_audit_judgements;

CREATE VIEW live_imported_labels AS
SELECT l.*, i.seq, i.origin FROM imported_labels l JOIN imports i ON i.id = l.import_id
ANTI JOIN reopenings r ON r.project_id = l.project_id AND r.a_id = l.a_id AND r.seq > i.seq
WHERE i.withdrawn_at IS NULL;

-- A case is in doubt when a clerk is unsure or two clerks differ. Its clerks' answers then give no label.
CREATE VIEW doubts AS
SELECT project_id, a_id FROM live_judgements WHERE purpose = 'review'
GROUP BY ALL HAVING bool_or(verdict = 'unsure') OR count(DISTINCT chosen) > 1;

CREATE VIEW audit_doubts AS
SELECT project_id, audit_id, look, a_id FROM live_audit_judgements
GROUP BY ALL HAVING NOT bool_or(purpose = 'settlement') AND (bool_or(verdict = 'unsure') OR count(DISTINCT chosen) > 1);

-- The doubts that nobody has ruled on.
CREATE VIEW disputes AS
SELECT project_id, '' AS audit_id, 0 AS look, a_id FROM doubts
ANTI JOIN (FROM live_judgements WHERE purpose <> 'review') USING (project_id, a_id)
ANTI JOIN (FROM live_imported_labels WHERE b_id IS NULL OR match) USING (project_id, a_id)
UNION ALL
FROM audit_doubts SEMI JOIN (FROM queued_cases WHERE wanted) USING (project_id, audit_id, look, a_id);
