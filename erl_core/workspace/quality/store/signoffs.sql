-- name: add
INSERT INTO signoffs (id, project_id, name, run_number, summary, sha256, created_by, result)
VALUES ($id, $project_id, $name, $run_number, $summary, $sha256, $user, $result);

-- name: withdraw
UPDATE signoffs SET withdrawn_by = $user, withdrawn_at = now(), withdrawn_because = $reason
WHERE id = $id AND project_id = $project_id AND withdrawn_at IS NULL;

-- name: all
SELECT * FROM signoffs WHERE project_id = $project_id ORDER BY created_at DESC;

-- name: targets
SELECT flr, mmr FROM targets WHERE project_id = $project_id;

-- name: set_targets
INSERT OR REPLACE INTO targets (project_id, flr, mmr) VALUES ($project_id, $flr, $mmr);

-- name: effort
SELECT
    count(DISTINCT a_id) FILTER (purpose = 'review') AS cases_reviewed,
    count(*) FILTER (purpose = 'review') AS answers,
    count(*) FILTER (purpose = 'review' AND verdict = 'unsure') AS unsure,
    count(DISTINCT a_id) FILTER (purpose = 'settlement') AS cases_settled,
    count(DISTINCT a_id) FILTER (purpose = 'correction') AS cases_corrected,
    count(DISTINCT clerk) FILTER (purpose = 'review') AS clerks,
    round(coalesce(sum(seconds), 0) / 60, 1) AS minutes,
    (SELECT count(DISTINCT a_id) FROM live_imported_labels WHERE project_id = $project_id) AS records_imported
FROM live_judgements WHERE project_id = $project_id;
