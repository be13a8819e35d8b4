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
    bool_or(answers.a_id IS NULL) AS pending
FROM queued_cases q
LEFT JOIN (SELECT DISTINCT project_id, audit_id, look, a_id FROM live_audit_judgements) answers
    USING (project_id, audit_id, look, a_id)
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
