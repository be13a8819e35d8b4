-- name: policy
SELECT policy FROM review_policies WHERE project_id = $project_id;

-- name: set_policy
INSERT OR REPLACE INTO review_policies VALUES ($project_id, $policy);

-- name: state
WITH inputs AS (
    SELECT md5(to_json([
        (SELECT policy::TEXT FROM review_policies WHERE project_id = $project_id),
        (SELECT string_agg(id ORDER BY id) FROM imports WHERE project_id = $project_id AND withdrawn_at IS NULL),
        (SELECT string_agg(clerk ORDER BY clerk) FROM clerks_set_aside WHERE project_id = $project_id),
        (SELECT string_agg(key || created_at ORDER BY key) FROM additions WHERE project_id = $project_id AND cells IS NULL),
        (SELECT string_agg(a_id || seq ORDER BY a_id) FROM reopened_cases WHERE project_id = $project_id),
        (SELECT string_agg(version_id ORDER BY version_id) FROM foreign_versions WHERE project_id = $project_id)
    ])) AS made_from
)
SELECT
    p.run_id, inputs.made_from, if(q.run_id = p.run_id, depth, 0) AS depth,
    coalesce(q.made_from = inputs.made_from AND q.run_id = p.run_id, false) AS fresh,
    coalesce(
        q.made_from = inputs.made_from AND built.a_version = current.a_version AND built.b_version = current.b_version, false
    ) AS usable
FROM inputs, projects p JOIN runs current ON current.id = p.run_id
LEFT JOIN queues q ON q.project_id = p.id LEFT JOIN runs built ON built.id = q.run_id
WHERE p.id = $project_id;

-- name: run_cases
SELECT COLUMNS('^(a_id|b_id|probability|gap|risk|review|best_b_id|cluster_id)$')
FROM read_parquet($cases) WHERE review OR $everything;

-- name: run_holders
SELECT a_id, b_id FROM read_parquet($cases) WHERE b_id IN $b_ids;

-- name: earlier_cases
-- Whatever the run, these stay in the queue: what was reopened, and what was answered and may need another answer.
SELECT a_id, coalesce(j.origin, 'queue') AS origin, coalesce(r.reason, '') AS reason
FROM (
    SELECT a_id, arg_max(origin, seq) AS origin, min(seq) AS began
    FROM judgements ANTI JOIN outdated_judgements USING (id, a_id)
    WHERE project_id = $project_id AND purpose = 'review' GROUP BY a_id
) j
FULL JOIN (FROM reopened_cases WHERE project_id = $project_id) r USING (a_id)
ORDER BY if(r.a_id IS NULL, began, 0), a_id;

-- name: known_cases
SELECT a_id FROM (
    SELECT a_id FROM current_imported_labels WHERE project_id = $project_id AND b_id IS NULL
    UNION
    SELECT a_id FROM current_judgements WHERE project_id = $project_id AND audit_id = '' AND purpose = 'settlement'
) ORDER BY md5(a_id) LIMIT $limit;

-- name: pairs_seen
SELECT a_id, b_id, list_contains(chosen, b_id) AS match
FROM (SELECT a_id, unnest(shown) AS b_id, chosen FROM current_judgements WHERE project_id = $project_id AND audit_id = '')
UNION ALL
SELECT a_id, b_id, match FROM current_imported_labels WHERE project_id = $project_id AND b_id IS NOT NULL;

-- name: pair_candidates
-- The run's own link is always on the card, even where one-to-one resolving chose a distant candidate.
WITH links AS (SELECT a_id, b_id AS linked FROM read_parquet($cases) SEMI JOIN asked USING (a_id))
SELECT a_id, b_id, probability
FROM read_parquet($candidates) JOIN links USING (a_id)
WHERE rule <> 'never'
QUALIFY row_number() OVER (PARTITION BY a_id ORDER BY b_id = linked DESC, rank) <= $size
ORDER BY a_id, rank;

-- name: cluster_candidates
-- The record's cluster, its least certain members where it is too large for a card, and then the nearest records outside it.
WITH clusters AS (SELECT a_id AS id, cluster_id FROM read_parquet($cases)),
anchors AS (SELECT a_id, cluster_id FROM asked JOIN clusters ON id = a_id),
near AS (SELECT a_id, b_id, probability, rule FROM read_parquet($candidates) SEMI JOIN asked USING (a_id)),
members AS (
    SELECT anchors.a_id, id AS b_id, probability, true AS member
    FROM anchors JOIN clusters USING (cluster_id) LEFT JOIN near ON near.a_id = anchors.a_id AND b_id = id
    WHERE id <> anchors.a_id
    QUALIFY row_number() OVER (PARTITION BY anchors.a_id ORDER BY probability NULLS LAST, id) <= $most - 2
),
outsiders AS (
    SELECT a_id, b_id, probability, false AS member
    FROM near JOIN anchors USING (a_id) JOIN clusters theirs ON id = b_id
    WHERE theirs.cluster_id <> anchors.cluster_id AND rule <> 'never'
)
SELECT a_id, b_id, probability FROM (FROM members UNION ALL FROM outsiders)
WINDOW card AS (PARTITION BY a_id), place AS (card ORDER BY member DESC, probability DESC NULLS LAST, b_id)
QUALIFY row_number() OVER place <= greatest($size, count(*) FILTER (member) OVER card + 2)
ORDER BY a_id, member DESC, probability DESC NULLS LAST, b_id;

-- name: cards
-- Each asked case that is in the file, with its candidates in the order of `shown`.
SELECT asked.*, a.row AS a_row, coalesce(cards.candidates, '[]') AS candidates
FROM asked
JOIN read_parquet($a_records) a ON a.id = asked.a_id
LEFT JOIN (
    SELECT a_id, to_json(list({id: b_id, row: b.row, probability: probability} ORDER BY place))::TEXT AS candidates
    FROM shown JOIN read_parquet($b_records) b ON b.id = b_id GROUP BY a_id
) cards USING (a_id);

-- name: clear
DELETE FROM queued_cases WHERE project_id = $project_id AND audit_id = '';

-- name: mark_built
INSERT OR REPLACE INTO queues VALUES ($project_id, $run_id, $depth, $made_from);

-- name: add
INSERT INTO queued_cases BY NAME
SELECT $project_id AS project_id, $audit_id AS audit_id, $a_version AS a_version, $b_version AS b_version, * FROM cards;

-- name: entries
-- In the order to ask: audits first. Imported labels decide a case when they name a partner or reject its best candidate.
WITH imported AS (
    SELECT '' AS audit_id, a_id, bool_or(b_id IS NULL) AS complete, bool_or(match) AS matched, list(b_id) AS listed
    FROM current_imported_labels WHERE project_id = $project_id GROUP BY a_id
)
SELECT
    audit_id, look, a_id, wanted,
    CASE
        WHEN listed IS NULL THEN ''
        WHEN complete THEN 'complete'
        WHEN matched OR list_contains(listed, candidates->>'$[0].id') THEN 'decisive'
        ELSE ''
    END AS imported
FROM queued_cases LEFT JOIN imported USING (audit_id, a_id)
WHERE project_id = $project_id ORDER BY audit_id = '', position;

-- name: answers
SELECT id, audit_id, look, a_id, clerk, purpose, verdict FROM current_judgements WHERE project_id = $project_id;

-- name: clerks
SELECT name FROM members JOIN accounts USING (name) WHERE project_id = $project_id AND enabled AND role = 'clerk';

-- name: case
SELECT audit_id, look, a_id, origin, reason, a_version, b_version, a_row, candidates
FROM queued_cases WHERE a_id = $a_id AND project_id = $project_id AND audit_id = $audit_id AND look = $look;

-- name: seen_by
SELECT a_id FROM all_judgements WHERE project_id = $project_id AND clerk = $clerk;

-- name: audit_disputes
SELECT audit_id, look, a_id FROM audit_doubts
SEMI JOIN (FROM queued_cases WHERE wanted) USING (project_id, audit_id, look, a_id)
WHERE project_id = $project_id ORDER BY audit_id, a_id, look;

-- name: unsure
SELECT a_id FROM current_judgements WHERE project_id = $project_id AND audit_id = ''
GROUP BY a_id
HAVING max(seq) FILTER (verdict = 'unsure') > coalesce(max(if(purpose = 'review', renews - 1, seq)), 0)
EXCEPT
SELECT a_id FROM current_imported_labels WHERE project_id = $project_id AND (b_id IS NULL OR match);

-- name: notes
SELECT clerk, audit_id, look, a_id, note FROM draft_notes WHERE project_id = $project_id;

-- name: set_note
DELETE FROM draft_notes
WHERE project_id = $project_id AND clerk = $clerk AND audit_id = $audit_id AND look = $look AND a_id = $a_id;
INSERT INTO draft_notes (project_id, clerk, audit_id, look, a_id, note)
SELECT $project_id, $clerk, $audit_id, $look, $a_id, $note WHERE $note <> '';

-- name: skips
SELECT clerk, audit_id, look, a_id FROM skips WHERE project_id = $project_id GROUP BY ALL ORDER BY max(created_at);

-- name: skip
INSERT INTO skips (project_id, clerk, audit_id, look, a_id) VALUES ($project_id, $clerk, $audit_id, $look, $a_id);
