-- name: add
DELETE FROM quick_checks WHERE project_id = $project_id;
INSERT INTO quick_checks (project_id, run_id, a_ids) VALUES ($project_id, $run_id, $a_ids);

-- name: get
-- New files end a check, since its cases may be gone.
SELECT a_ids, c.open AND was.a_version = is_now.a_version AND was.b_version = is_now.b_version AS open, finding, answers
FROM quick_checks c JOIN projects p ON p.id = c.project_id
JOIN runs was ON was.id = c.run_id JOIN runs is_now ON is_now.id = p.run_id
WHERE c.project_id = $project_id;

-- name: set_finding
UPDATE quick_checks SET finding = $finding, answers = $answers WHERE project_id = $project_id;

-- name: close
UPDATE quick_checks SET open = false WHERE project_id = $project_id;

-- name: candidates
-- Those of a random sample of the cases that nobody has answered.
SELECT a_id, b_id, probability FROM read_parquet($candidates)
SEMI JOIN (
    SELECT a_id FROM read_parquet($cases) ANTI JOIN labelled USING (a_id)
    ANTI JOIN (FROM current_judgements WHERE project_id = $project_id) USING (a_id)
    ORDER BY hash(a_id) LIMIT $most
) USING (a_id)
WHERE rule = '' AND (rank = 1 OR $one_file);
