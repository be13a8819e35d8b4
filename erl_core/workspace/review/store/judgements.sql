-- name: add
INSERT INTO judgements BY NAME
-- include: judgement
;

-- name: add_to_audit
INSERT INTO audit_judgements BY NAME
-- include: judgement
;

-- name: judgement
-- Each field of a `Judgement` goes to the column of its name.
SELECT
    unnest($answer), (FROM next_seq) AS seq, now() AS created_at,
    (SELECT max(seq) FROM reopened_cases WHERE project_id = $project_id AND a_id = $a_id AND $audit_id = '') AS renews

-- name: get
SELECT * EXCLUDE (seq, renews) FROM all_judgements
WHERE id = $id AND project_id = $project_id AND clerk = $clerk AND verdict IN ('answered', 'unsure') LIMIT 1;

-- name: own
SELECT * EXCLUDE (seq, renews) FROM all_standing_judgements ANTI JOIN outdated_judgements USING (id, a_id)
WHERE project_id = $project_id AND clerk = $clerk AND purpose IN $purposes AND ($id IS NULL OR id = $id)
ORDER BY seq DESC LIMIT $limit OFFSET $offset;

-- name: of_case
SELECT * EXCLUDE (seq, renews) FROM current_judgements
WHERE project_id = $project_id AND audit_id = $audit_id AND look = $look AND a_id = $a_id ORDER BY seq;

-- name: add_corrections
INSERT INTO judgements BY NAME
SELECT
    $id AS id, (FROM next_seq) AS seq, $project_id AS project_id, a_id, $user AS clerk, 'correction' AS purpose,
    'answered' AS verdict, list(b_id ORDER BY b_id) AS shown,
    coalesce(list(b_id ORDER BY b_id) FILTER (match), []) AS chosen, $note AS note, $origin AS origin,
    $a_version AS a_version, $b_version AS b_version
FROM pairs GROUP BY a_id;

-- name: undo_corrections
INSERT INTO judgements BY NAME
SELECT
    $id AS id, (FROM next_seq) AS seq, project_id, a_id, $user AS clerk, purpose, 'undone' AS verdict,
    $batch AS replaces, a_version, b_version
FROM standing_judgements WHERE id = $batch AND project_id = $project_id AND purpose = 'correction';

-- name: corrections
-- The notes of a batch are alike, but for that of an erased record, which sorts first.
SELECT id AS batch, clerk, created_at, max(note) AS note, count(*) AS cases
FROM standing_judgements WHERE project_id = $project_id AND purpose = 'correction'
GROUP BY ALL ORDER BY max(seq) DESC;

-- name: history
-- Every event on a project or on one case, oldest first. `standings` has how the answers that count have fared.
WITH events AS (
    SELECT
        j.*,
        CASE
            WHEN j.verdict IN ('undone', 'reopened') THEN ''
            WHEN standing.id IS NULL THEN 'superseded'
            WHEN live.id IS NOT NULL THEN if(j.audit_id = '', NULL, 'in force')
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
        i.origin, i.name AS note, i.created_at, i.a_version, i.b_version,
        []::TEXT[] AS fields, false AS scores_shown,
        coalesce(list(b_id ORDER BY b_id) FILTER (b_id IS NOT NULL), []) AS shown,
        coalesce(list(b_id ORDER BY b_id) FILTER (match), []) AS chosen,
        if(i.withdrawn_at IS NULL, NULL, 'superseded') AS status
    FROM imported_labels l
    JOIN imports i ON i.id = l.import_id
    WHERE l.project_id = $project_id AND ($a_id IS NULL OR l.a_id = $a_id)
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT seq - 0.5 AS seq, a_id, created_at, 'reopening' AS purpose, 'reopened' AS verdict, reason AS note, '' AS status
    FROM reopened_cases WHERE project_id = $project_id AND ($a_id IS NULL OR a_id = $a_id)
    UNION ALL BY NAME
    SELECT a_id, audit_id, created_at, clerk, 'note' AS purpose, 'note only' AS verdict, note, '' AS status
    FROM draft_notes WHERE project_id = $project_id AND ($with_audits OR audit_id = '') AND ($a_id IS NULL OR a_id = $a_id)
),
-- In an audit, the last settlement of a case overrules the clerks who chose otherwise.
audit_rulings AS (
    SELECT audit_id, look, a_id, arg_max(chosen, seq) AS settled FROM live_audit_judgements
    WHERE project_id = $project_id AND purpose = 'settlement' GROUP BY ALL
)
SELECT
    e.id, a_id, e.created_at, clerk, if(audit_id <> '', 'audit ' || purpose, purpose) AS purpose,
    CASE WHEN verdict <> 'answered' THEN verdict WHEN len(chosen) > 0 THEN 'match' ELSE 'no match' END AS answer,
    array_to_string(chosen, ' | ') AS chosen, array_to_string(shown, ' | ') AS shown,
    CASE
        WHEN status = 'in force' AND settled IS NOT NULL THEN
            CASE WHEN verdict = 'unsure' THEN 'settled' WHEN chosen = settled THEN status ELSE 'overruled' END
        WHEN status = 'in force' AND (audit_id, look, a_id) IN (SELECT (audit_id, look, a_id) FROM audit_doubts)
            THEN 'in dispute'
        WHEN status IS NOT NULL THEN status
        WHEN e.a_version IN (SELECT version_id FROM foreign_versions)
            OR e.b_version IN (SELECT version_id FROM foreign_versions) THEN 'of other records'
        WHEN verdict = 'unsure' THEN if(list_contains($unsure::TEXT[], a_id), 'in dispute', 'settled')
        ELSE coalesce(standing::TEXT, 'in force')
    END AS status,
    note,
    round(seconds, 1) AS seconds, origin, array_to_string(fields, ' | ') AS fields_shown, scores_shown,
    a.number AS a_version, b.number AS b_version, coalesce(replaces, '') AS replaces,
    array_to_string([one.a_id || if(one.match, ' = ', ' ≠ ') || one.b_id FOR one IN further], ' | ') AS further
FROM events e LEFT JOIN audit_rulings USING (audit_id, look, a_id)
LEFT JOIN standings ON answer::TEXT = e.id AND case_id::TEXT = a_id
LEFT JOIN versions a ON a.id = e.a_version LEFT JOIN versions b ON b.id = e.b_version
ORDER BY seq NULLS LAST, a_id;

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
