-- name: policy
SELECT policy FROM review_policies WHERE project_id = $project_id;

-- name: set_policy
INSERT OR REPLACE INTO review_policies VALUES ($project_id, $policy);

-- name: state
SELECT p.run_id, if(q.run_id = p.run_id, depth, 0) AS depth, coalesce(q.run_id = p.run_id AND NOT stale, false) AS fresh
FROM projects p LEFT JOIN queues q ON q.project_id = p.id WHERE p.id = $project_id;

-- name: mark_stale
UPDATE queues SET stale = true WHERE project_id = $project_id;

-- name: run_cases
SELECT COLUMNS('^(a_id|gap|risk|review|best_b_id|cluster_id)$') FROM read_parquet($cases) WHERE review OR $everything;

-- name: earlier_cases
-- Whatever the run, these stay in the queue: what was reopened, and what was answered and may need another answer.
SELECT a_id, coalesce(j.origin, 'queue') AS origin, coalesce(r.reason, '') AS reason
FROM (
    SELECT a_id, arg_max(origin, seq) AS origin FROM judgements
    WHERE project_id = $project_id AND purpose = 'review' GROUP BY a_id
) j
FULL JOIN (FROM reopenings WHERE project_id = $project_id) r USING (a_id)
ORDER BY a_id;

-- name: known_cases
SELECT a_id FROM (
    SELECT a_id FROM live_imported_labels WHERE project_id = $project_id AND b_id IS NULL
    UNION
    SELECT a_id FROM live_judgements WHERE project_id = $project_id AND purpose = 'settlement'
) ORDER BY md5(a_id) LIMIT $limit;

-- name: pairs_seen
SELECT a_id, b_id, list_contains(chosen, b_id) AS match
FROM (SELECT a_id, unnest(shown) AS b_id, chosen FROM live_judgements WHERE project_id = $project_id)
UNION ALL
SELECT a_id, b_id, match FROM live_imported_labels WHERE project_id = $project_id AND b_id IS NOT NULL;

-- name: pair_candidates
-- The run's own link is always on the card, even where one-to-one resolving chose a distant candidate.
WITH links AS (SELECT a_id, b_id AS linked FROM read_parquet($cases) SEMI JOIN asked USING (a_id))
SELECT a_id, b_id, probability, false AS member, 0 AS others
FROM read_parquet($candidates) JOIN links USING (a_id)
WHERE rule <> 'never'
QUALIFY row_number() OVER (PARTITION BY a_id ORDER BY b_id = linked DESC, rank) <= $size
ORDER BY a_id, rank;

-- name: cluster_candidates
-- The record's cluster, its least certain members where it is too large for a card, and then the nearest records outside it.
WITH clusters AS (SELECT a_id AS id, cluster_id FROM read_parquet($cases)),
sizes AS (SELECT cluster_id, count(*) AS size FROM clusters GROUP BY cluster_id),
anchors AS (SELECT a_id, cluster_id FROM asked JOIN clusters ON id = a_id),
near AS (SELECT a_id, b_id, probability, rule FROM read_parquet($candidates) SEMI JOIN asked USING (a_id)),
members AS (
    SELECT anchors.a_id, id AS b_id, probability, true AS member, 0 AS others
    FROM anchors JOIN clusters USING (cluster_id) LEFT JOIN near ON near.a_id = anchors.a_id AND b_id = id
    WHERE id <> anchors.a_id
    QUALIFY row_number() OVER (PARTITION BY anchors.a_id ORDER BY probability NULLS LAST, id) <= $most - 2
),
outsiders AS (
    SELECT a_id, b_id, probability, false AS member, size - 1 AS others
    FROM near JOIN anchors USING (a_id) JOIN clusters theirs ON id = b_id JOIN sizes ON sizes.cluster_id = theirs.cluster_id
    WHERE theirs.cluster_id <> anchors.cluster_id AND rule <> 'never'
)
FROM (FROM members UNION ALL FROM outsiders)
WINDOW card AS (PARTITION BY a_id), place AS (card ORDER BY member DESC, probability DESC NULLS LAST, b_id)
QUALIFY row_number() OVER place <= greatest($size, count(*) FILTER (member) OVER card + 2)
ORDER BY a_id, member DESC, probability DESC NULLS LAST, b_id;

-- name: cards
-- Each asked case that is in the file, with its candidates in the order of `shown`.
SELECT asked.*, a.row AS a_row, coalesce(cards.candidates, '[]') AS candidates
FROM asked
JOIN read_parquet($a_records) a ON a.id = asked.a_id
LEFT JOIN (
    SELECT a_id, to_json(list(
        {id: b_id, row: b.row, probability: probability, member: member, others: others} ORDER BY place
    ))::TEXT AS candidates
    FROM shown JOIN read_parquet($b_records) b ON b.id = b_id GROUP BY a_id
) cards USING (a_id);

-- name: clear
DELETE FROM queued_cases WHERE project_id = $project_id AND audit_id = '';
INSERT OR REPLACE INTO queues VALUES ($project_id, $run_id, $depth, false);

-- name: add
INSERT INTO queued_cases BY NAME
SELECT $project_id AS project_id, $audit_id AS audit_id, $a_version AS a_version, $b_version AS b_version, * FROM cards;

-- name: recount
-- Bring one case, or all of them, into line with the judgements. A hash picks the cases for a second review.
WITH live AS MATERIALIZED (
    SELECT audit_id, look, a_id, clerk, purpose, verdict FROM all_live_judgements
    WHERE project_id = $project_id AND ($a_id IS NULL OR a_id = $a_id)
),
answers AS (
    SELECT
        audit_id, look, a_id, min(clerk) AS clerk, bool_or(purpose = 'settlement') AS settled,
        count(*) = 1 AND bool_and(purpose = 'review' AND verdict = 'answered') AS single
    FROM live GROUP BY ALL
),
across AS (SELECT a_id, audit_id = '' AS ordinary, min(clerk) AS clerk FROM live GROUP BY ALL),
imported AS (
    SELECT '' AS audit_id, a_id, bool_or(b_id IS NULL) AS complete, bool_or(match) AS matched, list(b_id) AS listed
    FROM live_imported_labels WHERE project_id = $project_id AND ($a_id IS NULL OR a_id = $a_id) GROUP BY a_id
),
counted AS (
    SELECT
        q.rowid AS id,
        CASE
            WHEN q.audit_id = '' AND (complete OR settled) THEN 'known'
            WHEN NOT wanted OR matched OR list_contains(listed, candidates->>'$[0].id') THEN 'nothing'
            WHEN answers.a_id IS NULL THEN 'first'
            WHEN q.audit_id = '' AND single AND md5_number_lower('second' || q.a_id) % 1000 < 1000 * $second_share
                THEN 'second'
            ELSE 'nothing'
        END AS needs,
        coalesce(answers.clerk, '') AS first_clerk,
        coalesce(across.clerk, '') AS other_clerk
    FROM queued_cases q
    LEFT JOIN answers USING (audit_id, look, a_id)
    LEFT JOIN imported USING (audit_id, a_id)
    LEFT JOIN across ON across.a_id = q.a_id AND across.ordinary = (q.audit_id <> '')
    WHERE project_id = $project_id AND ($a_id IS NULL OR q.a_id = $a_id)
)
UPDATE queued_cases q SET needs = c.needs, first_clerk = c.first_clerk, other_clerk = c.other_clerk
FROM counted c
WHERE q.rowid = c.id AND (q.needs, q.first_clerk, q.other_clerk) <> (c.needs, c.first_clerk, c.other_clerk);

-- name: colleague
colleague AS (
    SELECT count(*) > 0 FROM members JOIN accounts USING (name)
    WHERE project_id = $project_id AND enabled AND role = 'clerk' AND name <> $clerk
        AND name NOT IN (SELECT clerk FROM clerks_set_aside WHERE project_id = $project_id)
)

-- name: next
-- Audits go first, and a skipped case last. A record that this clerk saw in an audit, or saw before it was audited,
-- is left for a colleague where there is one.
WITH
-- include: colleague
, best AS (
    SELECT q.rowid AS id
    FROM queued_cases q
    ANTI JOIN (FROM leases WHERE expires_at > now()) USING (project_id, audit_id, look, a_id)
    LEFT JOIN (FROM skips WHERE clerk = $clerk) skipped USING (project_id, audit_id, a_id)
    WHERE project_id = $project_id AND needs IN ('first', 'second') AND first_clerk <> $clerk
        AND (other_clerk <> $clerk OR NOT (FROM colleague))
    ORDER BY skipped.created_at NULLS FIRST, audit_id = '', position
    LIMIT 1
)
SELECT audit_id, look, a_id, origin, reason, a_version, b_version, a_row, candidates
FROM queued_cases WHERE rowid = (FROM best);

-- name: next_known
SELECT audit_id, look, a_id, origin, '' AS reason, a_version, b_version, a_row, candidates
FROM queued_cases
ANTI JOIN (FROM leases WHERE expires_at > now()) USING (project_id, audit_id, look, a_id)
ANTI JOIN (FROM all_judgements WHERE clerk = $clerk) USING (project_id, a_id)
ANTI JOIN (FROM skips WHERE clerk = $clerk) USING (project_id, a_id)
WHERE project_id = $project_id AND needs = 'known'
ORDER BY random() LIMIT 1;

-- name: case
SELECT audit_id, look, a_id, origin, reason, a_version, b_version, a_row, candidates, wanted, needs, first_clerk
FROM queued_cases WHERE project_id = $project_id AND audit_id = $audit_id AND look = $look AND a_id = $a_id;

-- name: disputes_left
SELECT count(*) FROM disputes WHERE project_id = $project_id;

-- name: left_for
WITH
-- include: colleague
SELECT count(*) FROM queued_cases
WHERE project_id = $project_id AND needs IN ('first', 'second') AND first_clerk <> $clerk
    AND (other_clerk <> $clerk OR NOT (FROM colleague));

-- name: progress
SELECT
    count(*) FILTER (needs = 'first') AS first,
    count(*) FILTER (needs = 'second') AS second,
    count(*) FILTER (needs = 'first' AND audit_id <> '') AS audit,
    count(*) FILTER (first_clerk <> '') AS done,
    (SELECT count(*) FROM disputes WHERE project_id = $project_id) AS disputes
FROM queued_cases WHERE project_id = $project_id;

-- name: awaiting
SELECT a_id FROM queued_cases WHERE project_id = $project_id AND audit_id = '' AND needs = 'first'
UNION
SELECT a_id FROM disputes WHERE project_id = $project_id AND audit_id = '';

-- name: next_dispute
SELECT audit_id, look, a_id FROM disputes
ANTI JOIN (FROM leases WHERE expires_at > now()) USING (project_id, audit_id, look, a_id)
LEFT JOIN (FROM skips WHERE clerk = $clerk) skipped USING (project_id, audit_id, a_id)
WHERE project_id = $project_id ORDER BY skipped.created_at NULLS FIRST, audit_id, a_id LIMIT 1;

-- name: is_disputed
SELECT count(*) > 0 FROM disputes
WHERE project_id = $project_id AND audit_id = $audit_id AND look = $look AND a_id = $a_id;

-- name: skip
DELETE FROM skips WHERE project_id = $project_id AND clerk = $clerk AND audit_id = $audit_id AND a_id = $a_id;
INSERT INTO skips (project_id, clerk, audit_id, a_id) VALUES ($project_id, $clerk, $audit_id, $a_id);
