-- name: claims
-- What `claims.weigh` takes. case_id is the record whose card, or row of a file, made the claim.
WITH judged AS (FROM live_judgements WHERE project_id = $project_id AND verdict = 'answered'),
reviews AS (FROM judged WHERE purpose = 'review'),
-- "No match" also denies what another review of the same case found, so their order makes no difference. In one file,
-- a record that another card has joined starts with those partners, and keeping them is no disagreement.
unseen AS (
    SELECT own.id, a_id, list_distinct(flatten(list([one FOR one IN other.chosen IF one NOT IN own.shown]))) AS found
    FROM reviews own JOIN reviews other USING (a_id, a_version, b_version)
    WHERE own.chosen = [] AND other.chosen <> [] AND own.renews IS NOT DISTINCT FROM other.renews
        AND NOT (a_version = b_version AND a_id IN (SELECT unnest(chosen) FROM judged))
    GROUP BY ALL
),
said AS (
    SELECT *, unnest(list_concat(
        [{a_id: a_id, b_id: one, match: list_contains(chosen, one)} FOR one IN list_concat(shown, found)], further
    )) AS claim
    FROM judged LEFT JOIN unseen USING (id, a_id)
)
SELECT
    id AS answer, a_id AS case_id, claim.a_id AS a_id, claim.b_id AS b_id, claim.match AS match, origin, seq,
    if(purpose = 'review', coalesce(renews, 0), seq) AS overrules, a_version, b_version, clerk, note, 0 AS row
FROM said
UNION ALL
SELECT
    import_id, a_id, a_id, coalesce(b_id, ''), coalesce(match, false), origin, seq, seq, a_version, b_version,
    created_by, name, coalesce(row, 0)
FROM live_imported_labels WHERE project_id = $project_id

-- name: all_claims
FROM (
    -- include: claims
) ORDER BY a_id, b_id, seq, row;

-- name: claims_around
-- Those on these records, and on all that a chain of matches leads to.
WITH RECURSIVE
    claims AS MATERIALIZED (
        -- include: claims
    ),
    edges AS MATERIALIZED (SELECT a_id, b_id FROM claims WHERE match UNION SELECT b_id, a_id FROM claims WHERE match),
    reached(id) AS (SELECT unnest($ids::TEXT[]) UNION SELECT b_id FROM reached JOIN edges ON a_id = id)
FROM claims WHERE a_id IN (FROM reached) OR b_id IN (FROM reached) ORDER BY a_id, b_id, seq, row;

-- name: any_claim_on
SELECT EXISTS (
    FROM (
        -- include: claims
    ) WHERE list_contains($ids, a_id) OR list_contains($ids, b_id)
);

-- name: stamp
SELECT concat_ws(
    '-',
    (SELECT bit_xor(hash(id)) FROM (SELECT DISTINCT id FROM judgements WHERE project_id = $project_id)),
    (SELECT count(*) + count(withdrawn_at) FROM imports WHERE project_id = $project_id),
    (SELECT count(*) + count(restored_at) FROM set_asides WHERE project_id = $project_id)
);

-- name: add_import
INSERT INTO imports (id, seq, project_id, name, origin, records, created_by, a_version, b_version)
SELECT $id, seq, $project_id, $name, $origin, $records, $user, $a_version, $b_version FROM next_seq;
INSERT INTO imported_labels
SELECT $id, $project_id, a_id, b_id, match, row FROM pairs
UNION ALL
SELECT $id, $project_id, a_id, NULL, NULL, NULL FROM complete;

-- name: imports
SELECT id, name, origin, records, created_by, created_at
FROM imports WHERE project_id = $project_id AND withdrawn_at IS NULL ORDER BY seq DESC;

-- name: withdraw_import
UPDATE imports SET withdrawn_by = $user, withdrawn_at = now()
WHERE id = $id AND project_id = $project_id AND withdrawn_at IS NULL;

-- name: absent
SELECT id::TEXT AS id FROM ids EXCEPT SELECT id FROM read_parquet($records) WHERE id IN (SELECT id::TEXT FROM ids);
