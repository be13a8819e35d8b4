-- name: run_holders
SELECT a_id, b_id FROM read_parquet($cases) WHERE b_id IN $b_ids;
