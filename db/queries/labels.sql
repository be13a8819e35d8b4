-- name: pairs
-- Rulings (settlements, corrections and imports) beat clerks, and a later ruling beats an earlier one.
-- An import that lists all of a record's partners also rejects every partner claimed before it or by a clerk.
WITH judged AS (
    SELECT a_id, unnest(shown) AS b_id, chosen, origin, purpose <> 'review' AS ruling, seq
    FROM live_judgements j
    ANTI JOIN doubts d ON d.project_id = j.project_id AND d.a_id = j.a_id AND j.purpose = 'review'
    WHERE j.project_id = $project_id
),
imported AS (FROM live_imported_labels WHERE project_id = $project_id),
claims AS (
    SELECT a_id, b_id, list_contains(chosen, b_id) AS match, origin, ruling, seq FROM judged
    UNION ALL
    SELECT a_id, b_id, match, origin, true, seq FROM imported WHERE b_id IS NOT NULL
),
complete AS (SELECT a_id, max(seq) AS seq FROM imported WHERE b_id IS NULL GROUP BY a_id)
SELECT a_id, b_id, match AND (complete.seq IS NULL OR ruling AND claims.seq >= complete.seq) AS match, origin
FROM claims LEFT JOIN complete USING (a_id)
QUALIFY row_number() OVER (
    PARTITION BY if($one_file, least(a_id, b_id), a_id), if($one_file, greatest(a_id, b_id), b_id)
    ORDER BY ruling DESC, claims.seq DESC, a_id
) = 1
ORDER BY a_id, b_id;

-- name: complete
SELECT DISTINCT a_id FROM live_imported_labels WHERE project_id = $project_id AND b_id IS NULL ORDER BY a_id;

-- name: stamp
SELECT concat_ws(
    '-',
    (SELECT count(*) FROM judgements WHERE project_id = $project_id),
    (SELECT count(*) + count(withdrawn_at) FROM imports WHERE project_id = $project_id),
    (SELECT count(*) + count(restored_at) FROM set_asides WHERE project_id = $project_id)
);

-- name: add_import
INSERT INTO imports (id, seq, project_id, name, origin, records, created_by)
SELECT $id, seq, $project_id, $name, $origin, $records, $user FROM next_seq;
INSERT INTO imported_labels
SELECT $id, $project_id, a_id, b_id, match FROM pairs
UNION ALL
SELECT $id, $project_id, a_id, NULL, NULL FROM complete;

-- name: imports
SELECT id, name, origin, records, created_by, created_at
FROM imports WHERE project_id = $project_id AND withdrawn_at IS NULL ORDER BY seq DESC;

-- name: withdraw_import
UPDATE imports SET withdrawn_by = $user, withdrawn_at = now()
WHERE id = $id AND project_id = $project_id AND withdrawn_at IS NULL;
