-- A run's files never change, so the final result is a join: `overlay` holds the few cases that labels touch, and
-- `waiting` the ids that await review.

-- name: final
SELECT
    place,
    cases.a_id,
    coalesce(overlay.b_id::TEXT, cases.b_id) AS b_id,
    coalesce(overlay.cluster_id::TEXT, cases.cluster_id) AS cluster_id,
    coalesce(overlay.probability, cases.probability) AS probability,
    gap,
    coalesce(overlay.risk, cases.risk) AS risk,
    coalesce(overlay.decided_by::TEXT, cases.decided_by) AS decided_by,
    if(overlay.a_id IS NULL, cases.weakest_join, overlay.weakest_join) AS weakest_join,
    coalesce(overlay.rank, 1) AS rank,
    best_b_id,
    waits,
    CASE
        WHEN waits THEN 'awaiting review'
        WHEN coalesce(overlay.b_id::TEXT, cases.b_id) <> '' THEN 'linked'
        WHEN overlay.answered AND overlay.decided_by::TEXT = 'clerk' THEN 'confirmed non-match'
        ELSE 'unlinked'
    END AS status
FROM (
    SELECT *, file_row_number AS place, a_id IN (SELECT a_id::TEXT FROM waiting) AS waits
    FROM read_parquet($cases, file_row_number = true)
    UNION ALL BY NAME
    SELECT NULL::TEXT AS cluster_id, NULL::DOUBLE AS weakest_join WHERE false
) AS cases
LEFT JOIN overlay ON overlay.a_id::TEXT = cases.a_id

-- name: cases_of
-- These cases, and those that hold one of these B records.
SELECT * EXCLUDE (file_row_number) FROM read_parquet($cases, file_row_number = true)
WHERE a_id IN (SELECT id::TEXT FROM a_ids) OR b_id IN (SELECT id::TEXT FROM b_ids)
ORDER BY file_row_number;

-- name: candidates_of
SELECT * FROM read_parquet($candidates) WHERE a_id IN (SELECT id::TEXT FROM a_ids) ORDER BY a_id, rank;

-- name: with_further_partners
SELECT DISTINCT a_id AS id FROM read_parquet($candidates)
WHERE rank > 1 AND (probability >= $threshold OR rule = 'always');

-- name: connected
-- Every record that could share a cluster, or compete for a cluster's id, with one of these.
WITH RECURSIVE
    named AS (
        SELECT a_id, known_as FROM (FROM read_parquet($cases) UNION ALL BY NAME SELECT NULL::TEXT AS known_as WHERE false)
        WHERE known_as <> a_id
    ),
    edges AS MATERIALIZED (
        SELECT a_id, b_id FROM read_parquet($candidates) WHERE probability >= $least OR rule = 'always'
        UNION ALL SELECT a_id, known_as FROM named
        UNION ALL SELECT known_as, a_id FROM named
    ),
    reached(id) AS (SELECT id::TEXT FROM a_ids UNION SELECT b_id FROM reached JOIN edges ON a_id = id)
FROM reached;

-- name: listing
-- The final result in numbers alone. It is kept in memory, so that counting, filtering and sorting read no text.
WITH final AS (
    -- include: final
)
SELECT
    place::INTEGER AS place,
    rank::INTEGER AS rank,
    b_id <> '' AS linked,
    waits,
    decided_by = 'clerk' AS by_clerk,
    decided_by = 'rule' AS by_rule,
    probability, gap, risk,
    if(b_id = '' AND best_b_id = '', 0, hash(if(b_id = '', best_b_id, b_id))) AS other,
    hash(cluster_id) AS cluster
FROM final;

-- name: counts
SELECT
    count(*) FILTER (rank = 1) AS records,
    count(*) FILTER (rank = 1 AND linked) AS linked,
    count(DISTINCT if($clusters, cluster, other)) FILTER (linked) AS partners,
    count(*) FILTER (rank = 1 AND waits) AS waiting,
    count(*) FILTER (rank = 1 AND by_clerk) AS by_clerk,
    count(*) FILTER (rank = 2) AS several
FROM listing;

-- name: linked
WITH final AS (
    -- include: final
)
SELECT count(*) FROM final WHERE rank = 1 AND b_id <> '';

-- name: keys
SELECT hash(id) AS key FROM read_parquet($records);

-- name: holding
-- The test on the longest word is the quick one, and leaves few rows for the test on all of them.
SELECT row, key FROM texts
WHERE CASE WHEN contains(search, $longest) THEN
    CASE WHEN len($words::TEXT[]) = 1 THEN true ELSE list_bool_and([contains(search, w) FOR w IN $words::TEXT[]]) END
END;

-- name: matching
SELECT place, rank, cluster, CASE $order WHEN 'risk' THEN -risk WHEN 'gap' THEN gap ELSE place END::DOUBLE AS sort_key
FROM listing
WHERE CASE $show
        WHEN 'linked' THEN linked
        WHEN 'unlinked' THEN NOT linked
        WHEN 'waiting' THEN waits
        WHEN 'clerk' THEN by_clerk
        WHEN 'rule' THEN by_rule
        ELSE true
    END
    AND probability BETWEEN $least AND $most

-- name: page_of_links
WITH matching AS NOT MATERIALIZED (
    -- include: matching
)
SELECT place, rank, (SELECT count(*) FROM matching) AS total
FROM matching ORDER BY sort_key, place, rank LIMIT $limit OFFSET $offset;

-- name: page_of_clusters
-- The records of a cluster stay together, where the first of them would stand.
WITH
    matching AS NOT MATERIALIZED (
        -- include: matching
    ),
    leading_clusters AS (
        SELECT cluster, min(sort_key) AS cluster_key FROM matching GROUP BY cluster
        ORDER BY cluster_key, cluster LIMIT $limit + $offset
    )
SELECT place, rank, (SELECT count(*) FROM matching) AS total
FROM matching JOIN leading_clusters USING (cluster)
ORDER BY cluster_key, cluster, place LIMIT $limit OFFSET $offset;

-- name: at_places
WITH final AS (
    -- include: final
)
FROM final WHERE place IN $places;

-- name: of_records
WITH final AS (
    -- include: final
)
FROM final WHERE a_id IN $a_ids ORDER BY place, rank;

-- name: of_clusters
WITH final AS (
    -- include: final
)
FROM final WHERE cluster_id IN $cluster_ids ORDER BY place;

-- name: true_candidates
SELECT a_id, b_id, block_rank FROM read_parquet($candidates)
SEMI JOIN (SELECT a_id::TEXT AS a_id, b_id::TEXT AS b_id FROM partners) USING (a_id, b_id)
WHERE block_rank > 0;

-- name: deepest
SELECT coalesce(max(block_rank), 1) FROM read_parquet($candidates);

-- name: crossing
-- The cases that the model decides whose best probability lies between two thresholds, nearest the new one first.
SELECT place, rank, count(*) OVER () AS total
FROM listing
WHERE rank = 1 AND NOT (by_clerk OR by_rule) AND other <> 0
    AND if(linked, probability < $new AND $new > $old, probability >= $new AND probability < $old)
ORDER BY abs(probability - $new), place
LIMIT $limit;

-- name: export
WITH final AS (
    -- include: final
)
SELECT final.* EXCLUDE (place, best_b_id, waits), COLUMNS(lambda name: name IN $columns)
FROM final
JOIN (SELECT COLUMNS('(.*)') AS 'in_a_\1' FROM read_parquet($a)) ON in_a_id = a_id
LEFT JOIN (SELECT COLUMNS('(.*)') AS 'in_b_\1' FROM read_parquet($b)) ON in_b_id = b_id
WHERE rank = 1 OR $all_partners
ORDER BY place, rank;

-- name: unlinked_a
WITH final AS (
    -- include: final
)
SELECT id, status, COLUMNS(lambda name: name IN $columns)
FROM read_parquet($records) JOIN final ON id = a_id
WHERE b_id = ''
ORDER BY row;

-- name: unlinked_b
WITH final AS (
    -- include: final
)
SELECT
    id,
    if(id IN (SELECT best_b_id FROM final WHERE status = 'awaiting review'), 'awaiting review', 'unlinked') AS status,
    COLUMNS(lambda name: name IN $columns)
FROM read_parquet($records) ANTI JOIN final ON id = b_id
ORDER BY row;

-- name: clusters
WITH final AS (
    -- include: final
)
SELECT a_id AS id, cluster_id FROM final ORDER BY place;

-- name: weakest_joins
WITH final AS (
    -- include: final
)
SELECT cluster_id, min(weakest_join) AS weakest_join FROM final WHERE weakest_join IS NOT NULL GROUP BY cluster_id;

-- name: pairs
-- With one file, a link runs from a record to the id of its cluster.
WITH final AS (
    -- include: final
)
SELECT place, a_id, coalesce(cluster_id, b_id) AS b_id FROM final
QUALIFY if(cluster_id IS NULL, final.b_id <> '', count(*) OVER (PARTITION BY cluster_id) > 1)

-- name: differences
-- The links that only one of the final result and an earlier one has.
WITH now AS (
    -- include: pairs
)
SELECT a_id, b_id, now.place IS NOT NULL AS is_now
FROM now FULL JOIN read_parquet($before) AS before USING (a_id, b_id)
WHERE (now.place IS NULL OR before.place IS NULL)
    -- The record that gave a cluster its id is no link of its own, until it leaves the file and the cluster goes on.
    AND NOT ($clusters AND a_id = b_id AND (
        a_id IN (SELECT a_id FROM read_parquet($cases)) OR b_id NOT IN (SELECT b_id FROM now)
    ))
ORDER BY coalesce(now.place, before.place), b_id;

-- name: statuses
WITH final AS (
    -- include: final
)
SELECT a_id, status, decided_by FROM final WHERE rank = 1 AND a_id IN (SELECT id::TEXT FROM a_ids);

-- name: holder
WITH final AS (
    -- include: final
)
SELECT a_id FROM final WHERE b_id = $b_id LIMIT 1;
