-- name: changes
-- The cases that two runs decide differently: the first few, each with the totals.
WITH changed AS (
    SELECT
        a_id, new.b_id, old.b_id AS previous_b_id, new.file_row_number AS place,
        CASE WHEN old.b_id = '' THEN 'new' WHEN new.b_id = '' THEN 'withdrawn' ELSE 'changed' END AS change
    FROM read_parquet($after, file_row_number = true) new JOIN read_parquet($before) old USING (a_id)
    WHERE new.b_id <> old.b_id
)
SELECT
    change, a_id, b_id, previous_b_id,
    count(*) FILTER (change = 'new') OVER () AS new,
    count(*) FILTER (change = 'changed') OVER () AS changed,
    count(*) FILTER (change = 'withdrawn') OVER () AS withdrawn
FROM changed ORDER BY place LIMIT $most;

-- name: expected_errors
SELECT coalesce(sum(risk), 0) FROM read_parquet($cases);

-- name: unlearned
-- The labelled cases that the run did not learn from, riskiest first.
SELECT a_id, b_id FROM read_parquet($cases) cases
SEMI JOIN labelled USING (a_id) ANTI JOIN read_parquet($learned_from) learned USING (a_id)
ORDER BY risk DESC, a_id;

-- name: errors_ahead
SELECT coalesce(sum(risk), 0) FROM (
    SELECT risk FROM read_parquet($cases) ANTI JOIN labelled USING (a_id) ORDER BY risk DESC LIMIT $most
);

-- name: routing_cases
WITH near AS (
    SELECT
        a_id, count(*) FILTER (other.probability >= $near_best * best.probability) AS pairs,
        bool_or(other.rule = 'review' AND other.rank = 1) AS by_rule
    FROM read_parquet($candidates) other
    JOIN (SELECT a_id, probability FROM read_parquet($candidates) WHERE rank = 1) best USING (a_id)
    WHERE other.rank <= $most GROUP BY a_id
)
SELECT
    gap, risk, b_id <> '' AS linked, coalesce(pairs, 0)::INTEGER AS pairs, coalesce(by_rule, false) AS by_rule
FROM read_parquet($cases, file_row_number = true) LEFT JOIN near USING (a_id) ORDER BY file_row_number;

-- name: labelled_rows
SELECT file_row_number AS row FROM read_parquet($cases, file_row_number = true) SEMI JOIN labelled USING (a_id);
