-- name: looks_so_far
SELECT a_id, max(look) AS look, max(position) AS position
FROM queued_cases WHERE project_id = $project_id AND audit_id = $audit_id GROUP BY a_id;

-- name: asked
SELECT a_id, unnest(if(candidates::TEXT = '[]', [''], candidates->>'$[*].id')) AS b_id
FROM queued_cases WHERE project_id = $project_id AND audit_id = $audit_id ORDER BY position;

-- name: states
SELECT
    a_id,
    CASE
        WHEN bool_or(look = 1 AND answers.a_id IS NULL) THEN 'waiting'
        WHEN bool_or(doubt.a_id IS NOT NULL) THEN 'unsure'
        ELSE 'answered'
    END AS state,
    bool_or(answers.a_id IS NULL) AS pending,
    coalesce(sum(given), 0)::INTEGER AS answers,
    bool_and(coalesce(given > 1 OR settled, false)) AS confirmed,
    bool_or(coalesce(split, false)) AS split
FROM queued_cases q
LEFT JOIN (
    SELECT
        project_id, audit_id, look, a_id, count(*) FILTER (purpose = 'review') AS given,
        bool_or(purpose = 'settlement') AS settled,
        count(DISTINCT chosen) FILTER (purpose = 'review' AND verdict = 'answered') > 1 AS split
    FROM live_audit_judgements GROUP BY ALL
) answers USING (project_id, audit_id, look, a_id)
LEFT JOIN audit_doubts doubt USING (project_id, audit_id, look, a_id)
WHERE project_id = $project_id AND audit_id = $audit_id
GROUP BY a_id ORDER BY min(position);

-- name: looks
SELECT a_id, b_id, list_contains(chosen, b_id) AS match
FROM (
    SELECT a_id, unnest(shown) AS b_id, chosen, purpose, seq FROM live_audit_judgements
    WHERE project_id = $project_id AND audit_id = $audit_id
)
QUALIFY row_number() OVER (PARTITION BY a_id, b_id ORDER BY purpose = 'settlement' DESC, seq DESC) = 1
ORDER BY a_id, b_id;

-- name: close
UPDATE queued_cases SET wanted = false WHERE project_id = $project_id AND audit_id = $audit_id;
DELETE FROM leases WHERE project_id = $project_id AND audit_id = $audit_id;

-- name: add_checks
INSERT INTO audit_checks
SELECT $project_id, $audit_id, a_id, coalesce(list(b_id ORDER BY b_id) FILTER (b_id IS NOT NULL), []), any_value(anyway)
FROM checks LEFT JOIN links USING (a_id) GROUP BY a_id;

-- name: add_rechecks
INSERT INTO audit_rechecks SELECT $project_id, $audit_id, a_id FROM cases;

-- name: second_answers
-- The cases that call for one, in the order of their first answers. With two files, any one partner is enough.
WITH firsts AS (
    SELECT audit_id, look, a_id, arg_min(chosen, seq) AS chosen, min(seq) AS seq
    FROM live_audit_judgements WHERE project_id = $project_id GROUP BY ALL
),
checks AS (
    SELECT c.*, 1 AS look, count(*) OVER (PARTITION BY audit_id) AS size, a_version = b_version AS one_file
    FROM audit_checks c JOIN audits ON audits.id = audit_id WHERE c.project_id = $project_id
)
SELECT audit_id, look, a_id, size, row_number() OVER (PARTITION BY audit_id ORDER BY seq) AS turn
FROM firsts JOIN checks USING (audit_id, look, a_id)
WHERE anyway OR NOT list_has_all(chosen, links) OR (NOT list_has_all(links, chosen) AND (one_file OR links = []))
UNION ALL
SELECT audit_id, look, a_id, 0, 0 FROM firsts SEMI JOIN audit_rechecks USING (audit_id, a_id);
