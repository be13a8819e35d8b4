-- What decides whether an audit case is answered twice. No clerk is shown any of it.
CREATE TABLE audit_checks (
    project_id TEXT NOT NULL,
    audit_id TEXT NOT NULL,
    a_id TEXT NOT NULL,
    links TEXT[] NOT NULL,  -- the run's, when the case was drawn
    anyway BOOLEAN NOT NULL  -- asked again even if the answer agrees with them
);

-- Cases for which a manager has asked for a second answer.
CREATE TABLE audit_rechecks (project_id TEXT NOT NULL, audit_id TEXT NOT NULL, a_id TEXT NOT NULL);

-- How often the strata were split to enlarge the audit for one group. Each time gives a new file of the order.
ALTER TABLE audits ADD COLUMN splits INTEGER DEFAULT 0;

-- 'all' records or only those 'named', as an analyst said. NULL while nobody was asked.
ALTER TABLE truths ADD COLUMN covers TEXT;
