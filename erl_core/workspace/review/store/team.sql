-- name: pace
-- A card that stayed open for longer than $longest seconds is taken for a break, and counts as that long.
SELECT
    clerk, count(*) AS cases, 3600 * count(*) / greatest(sum(least(seconds, $longest)), 1) AS cases_an_hour,
    median(seconds) AS median_seconds, avg((verdict = 'unsure')::INTEGER) AS unsure,
    max(created_at) > now() - to_seconds($longest) AS at_work
FROM all_standing_judgements
WHERE project_id = $project_id AND purpose IN ('review', 'known')
GROUP BY clerk ORDER BY clerk;

-- name: double_reviews
-- An answer is coded by the places of its choices on the first clerk's card, so that cases share their categories.
WITH answers AS (
    SELECT a_id, clerk, chosen, first(shown) OVER (PARTITION BY a_id ORDER BY seq) AS card
    FROM standing_judgements j ANTI JOIN outdated_judgements USING (id, a_id)
    WHERE project_id = $project_id AND purpose = 'review' AND verdict = 'answered' AND seq >= (
        SELECT coalesce(max(renews), 0) FROM standing_judgements WHERE project_id = $project_id AND a_id = j.a_id
    )
    QUALIFY count(*) OVER (PARTITION BY a_id) > 1
)
SELECT a_id, clerk, list_sort([coalesce(list_position(card, b_id)::TEXT, 'found ' || b_id) FOR b_id IN chosen])::TEXT AS code
FROM answers;

-- name: known_answers
SELECT a_id, clerk, verdict, shown, chosen FROM standing_judgements WHERE project_id = $project_id AND purpose = 'known';

-- name: recent_cases
SELECT a_id FROM all_judgements WHERE project_id = $project_id GROUP BY a_id ORDER BY max(seq) DESC, a_id LIMIT $limit;

-- name: seconds_an_answer
SELECT median(seconds) FROM live_judgements
WHERE project_id = $project_id AND purpose = 'review' AND seconds > 0 HAVING count(*) >= 10;
