-- name: add
INSERT INTO judgements VALUES
-- include: judgement
;

-- name: add_to_audit
INSERT INTO audit_judgements VALUES
-- include: judgement
;

-- name: judgement
(
    $id, (FROM next_seq), $project_id, $audit_id, $look, $a_id, $clerk, $purpose, $verdict, $replaces, $origin, $shown,
    $chosen, $fields, $scores_shown, $note, $seconds, $a_version, $b_version, now()
)

-- name: get
SELECT * EXCLUDE (seq) FROM all_judgements
WHERE id = $id AND project_id = $project_id AND clerk = $clerk AND verdict IN ('answered', 'unsure') LIMIT 1;

-- name: own
SELECT * EXCLUDE (seq) FROM all_standing_judgements
WHERE project_id = $project_id AND clerk = $clerk AND purpose IN $purposes AND ($id IS NULL OR id = $id)
ORDER BY seq DESC LIMIT $limit OFFSET $offset;

-- name: of_case
SELECT * EXCLUDE (seq) FROM all_live_judgements
WHERE project_id = $project_id AND audit_id = $audit_id AND look = $look AND a_id = $a_id ORDER BY seq;

-- name: add_corrections
INSERT INTO judgements BY NAME
SELECT
    $id AS id, (FROM next_seq) AS seq, $project_id AS project_id, a_id, $user AS clerk, 'correction' AS purpose,
    'answered' AS verdict, list(b_id ORDER BY b_id) AS shown,
    coalesce(list(b_id ORDER BY b_id) FILTER (match), []) AS chosen, $note AS note,
    $a_version AS a_version, $b_version AS b_version
FROM pairs GROUP BY a_id;

-- name: undo_corrections
INSERT INTO judgements BY NAME
SELECT
    $id AS id, (FROM next_seq) AS seq, project_id, a_id, $user AS clerk, purpose, 'undone' AS verdict,
    $batch AS replaces, a_version, b_version
FROM standing_judgements WHERE id = $batch AND project_id = $project_id AND purpose = 'correction';

-- name: corrections
SELECT id AS batch, clerk, created_at, note, count(*) AS cases
FROM standing_judgements WHERE project_id = $project_id AND purpose = 'correction'
GROUP BY ALL ORDER BY max(seq) DESC;

-- name: reopen
INSERT INTO judgements BY NAME
SELECT
    $id AS id, (FROM next_seq) AS seq, $project_id AS project_id, a_id, $user AS clerk, 'reopening' AS purpose,
    'reopened' AS verdict, reason AS note, $a_version AS a_version, $b_version AS b_version
FROM cases;
DELETE FROM leases WHERE project_id = $project_id AND audit_id = '' AND a_id IN (SELECT a_id FROM cases);

-- name: history
-- Every event on a project or on one case, oldest first, with whether it counts today.
WITH events AS (
    SELECT
        j.*,
        CASE
            WHEN j.verdict IN ('undone', 'reopened') THEN ''
            WHEN standing.id IS NULL THEN 'superseded'
            WHEN live.id IS NOT NULL THEN 'in force'
            WHEN j.purpose = 'known' THEN 'check only'
            ELSE 'set aside'
        END AS status
    FROM all_judgements j
    LEFT JOIN all_standing_judgements standing USING (id, a_id)
    LEFT JOIN all_live_judgements live USING (id, a_id)
    WHERE j.project_id = $project_id AND ($with_audits OR j.audit_id = '') AND ($a_id IS NULL OR j.a_id = $a_id)
    UNION ALL BY NAME
    SELECT
        i.id, i.seq, l.a_id, '' AS audit_id, i.created_by AS clerk, 'import' AS purpose, 'answered' AS verdict,
        i.origin, i.name AS note, i.created_at, []::TEXT[] AS fields, false AS scores_shown,
        coalesce(list(b_id ORDER BY b_id) FILTER (b_id IS NOT NULL), []) AS shown,
        coalesce(list(b_id ORDER BY b_id) FILTER (match), []) AS chosen,
        if(bool_or(i.withdrawn_at IS NOT NULL OR r.seq > i.seq), 'superseded', 'in force') AS status
    FROM imported_labels l
    JOIN imports i ON i.id = l.import_id
    LEFT JOIN reopenings r ON r.project_id = l.project_id AND r.a_id = l.a_id
    WHERE l.project_id = $project_id AND ($a_id IS NULL OR l.a_id = $a_id)
    GROUP BY ALL
)
SELECT
    e.id, a_id, e.created_at, clerk, if(audit_id = '', purpose, 'audit ' || purpose) AS purpose,
    CASE WHEN verdict <> 'answered' THEN verdict WHEN len(chosen) > 0 THEN 'match' ELSE 'no match' END AS answer,
    array_to_string(chosen, ' | ') AS chosen, array_to_string(shown, ' | ') AS shown, status, note,
    round(seconds, 1) AS seconds, origin, array_to_string(fields, ' | ') AS fields_shown, scores_shown,
    a.number AS a_version, b.number AS b_version, coalesce(replaces, '') AS replaces
FROM events e LEFT JOIN versions a ON a.id = e.a_version LEFT JOIN versions b ON b.id = e.b_version
ORDER BY seq, a_id;

-- name: set_aside
INSERT INTO set_asides (project_id, clerk, created_by)
SELECT $project_id, $clerk, $user
WHERE $clerk NOT IN (SELECT clerk FROM clerks_set_aside WHERE project_id = $project_id);
DELETE FROM leases WHERE project_id = $project_id AND clerk = $clerk AND desk = 'review';

-- name: restore
UPDATE set_asides SET restored_by = $user, restored_at = now()
WHERE project_id = $project_id AND clerk = $clerk AND restored_at IS NULL;

-- name: clerks_set_aside
SELECT clerk FROM clerks_set_aside WHERE project_id = $project_id;

-- name: unknown_ids
SELECT id FROM ids ANTI JOIN read_parquet($records) USING (id) ORDER BY id LIMIT 1;
