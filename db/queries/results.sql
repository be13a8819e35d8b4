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
    coalesce(overlay.rank, 1) AS rank,
    best_b_id,
    CASE
        WHEN cases.a_id IN (SELECT a_id::TEXT FROM waiting) THEN 'awaiting review'
        WHEN coalesce(overlay.b_id::TEXT, cases.b_id) <> '' THEN 'linked'
        WHEN overlay.answered AND overlay.decided_by::TEXT = 'clerk' THEN 'confirmed non-match'
        ELSE 'unlinked'
    END AS status
FROM (
    SELECT *, file_row_number AS place FROM read_parquet($cases, file_row_number = true)
    UNION ALL BY NAME
    SELECT NULL::TEXT AS cluster_id WHERE false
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

-- name: counts
WITH final AS (
    -- include: final
)
SELECT
    count(*) FILTER (rank = 1) AS records,
    count(*) FILTER (rank = 1 AND b_id <> '') AS linked,
    count(DISTINCT coalesce(cluster_id, b_id)) FILTER (b_id <> '') AS partners,
    count(*) FILTER (rank = 1 AND status = 'awaiting review') AS waiting,
    count(*) FILTER (rank = 1 AND decided_by = 'clerk') AS by_clerk
FROM final;

-- name: page
WITH
    final AS (
        -- include: final
    ),
    found_in_a AS (
        SELECT id FROM read_parquet($a)
        WHERE CASE WHEN contains(search, $longest) THEN list_bool_and([contains(search, w) FOR w IN $words::TEXT[]]) END
    ),
    found_in_b AS (
        SELECT id FROM read_parquet($b)
        WHERE CASE WHEN contains(search, $longest) THEN list_bool_and([contains(search, w) FOR w IN $words::TEXT[]]) END
    ),
    shown AS (SELECT *, if(b_id = '', best_b_id, b_id) AS other_id FROM final),
    matching AS (
        FROM shown
        WHERE CASE $show
                WHEN 'linked' THEN b_id <> ''
                WHEN 'unlinked' THEN b_id = ''
                WHEN 'waiting' THEN status = 'awaiting review'
                ELSE $show IN ('all', decided_by)
            END
            AND probability BETWEEN $least AND $most
            AND ($longest = '' OR a_id IN (FROM found_in_a) OR other_id IN (FROM found_in_b))
    ),
    keyed AS (
        SELECT *, CASE $order WHEN 'risk' THEN -risk WHEN 'gap' THEN gap ELSE place END::DOUBLE AS sort_key FROM matching
    ),
    -- The records of a cluster stay together, where the first of them would stand.
    clusters AS (SELECT cluster_id, min(sort_key) AS cluster_key FROM keyed WHERE $one_file GROUP BY cluster_id)
SELECT * EXCLUDE (sort_key, cluster_key), (SELECT count(*) FROM keyed) AS total
FROM keyed LEFT JOIN clusters USING (cluster_id)
ORDER BY coalesce(cluster_key, sort_key), cluster_id, place, rank
LIMIT $limit OFFSET $offset;

-- name: of_records
-- With one file, also the other records of their clusters.
WITH final AS (
    -- include: final
)
FROM final
WHERE a_id IN (SELECT id::TEXT FROM a_ids)
    OR cluster_id IN (SELECT cluster_id FROM final WHERE a_id IN (SELECT id::TEXT FROM a_ids))
ORDER BY place, rank;

-- name: histogram
SELECT
    measure,
    least(floor(value * $bins), $bins - 1)::INTEGER AS bin,
    count(*) FILTER (linked) AS linked,
    count(*) FILTER (NOT linked) AS unlinked
FROM (SELECT b_id <> '' AS linked, probability::DOUBLE AS probability, gap::DOUBLE AS gap FROM read_parquet($cases))
UNPIVOT (value FOR measure IN (probability, gap))
GROUP BY ALL
ORDER BY ALL;

-- name: quartile_examples
-- Cases at even steps through each quartile, with its size and cut-offs.
WITH
    ordered AS (
        SELECT
            a_id, b_id, best_b_id, probability, gap,
            ntile(4) OVER by_gap AS quartile, row_number() OVER by_gap AS position
        FROM read_parquet($cases, file_row_number = true)
        WINDOW by_gap AS (ORDER BY gap, file_row_number)
    ),
    quartiles AS (
        SELECT min(position) AS low, count(*) AS cases, min(gap) AS gap_from, max(gap) AS gap_to
        FROM ordered GROUP BY quartile
    ),
    wanted AS (
        SELECT DISTINCT low + floor((step + 0.5) * cases / $each)::BIGINT AS position, cases, gap_from, gap_to
        FROM quartiles, range($each) AS steps(step)
    )
SELECT quartile, cases, gap_from, gap_to, a_id, b_id, if(b_id = '', best_b_id, b_id) AS other_id, probability, gap
FROM ordered JOIN wanted USING (position)
ORDER BY position;

-- name: crossing
-- The cases that the model decides whose best probability lies between two thresholds, nearest the new one first.
WITH final AS (
    -- include: final
)
SELECT *, if(b_id = '', best_b_id, b_id) AS other_id, count(*) OVER () AS total
FROM final
WHERE rank = 1 AND decided_by NOT IN ('clerk', 'rule') AND best_b_id <> ''
    AND if(b_id = '', probability >= $new AND probability < $old, probability < $new AND $new > $old)
ORDER BY abs(probability - $new), place
LIMIT $limit;

-- name: export
WITH final AS (
    -- include: final
)
SELECT final.* EXCLUDE (place, best_b_id), COLUMNS(lambda name: name IN $columns)
FROM final
JOIN (SELECT COLUMNS('(.*)') AS 'in_a_\1' FROM read_parquet($a)) ON in_a_id = a_id
LEFT JOIN (SELECT COLUMNS('(.*)') AS 'in_b_\1' FROM read_parquet($b)) ON in_b_id = b_id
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

-- name: pairs
-- With one file, a link runs from a record to the id of its cluster.
WITH final AS (
    -- include: final
)
SELECT place, a_id, coalesce(cluster_id, b_id) AS b_id FROM final
WHERE if(cluster_id IS NULL, final.b_id <> '', cluster_id <> a_id)

-- name: differences
-- The links that only one of the final result and an earlier one has.
WITH now AS (
    -- include: pairs
)
SELECT a_id, b_id, now.place IS NOT NULL AS is_now
FROM now FULL JOIN read_parquet($before) AS before USING (a_id, b_id)
WHERE now.place IS NULL OR before.place IS NULL
ORDER BY coalesce(now.place, before.place), b_id;

-- name: absent
SELECT id::TEXT AS id FROM ids WHERE id::TEXT NOT IN (SELECT id FROM read_parquet($records));

-- name: holder
WITH final AS (
    -- include: final
)
SELECT a_id FROM final WHERE b_id = $b_id LIMIT 1;
