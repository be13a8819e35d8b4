-- name: has_answers
SELECT EXISTS (FROM judgements WHERE project_id = $project_id) OR EXISTS (FROM imports WHERE project_id = $project_id);
