-- name: stamp
SELECT stamp FROM entity_stamps WHERE project_id = $project_id;

-- name: given_out
SELECT record, entity_id FROM entity_ids WHERE project_id = $project_id;

-- name: give_out
-- `moved` has the records whose id is new or differs. One that has left its source has none.
DELETE FROM entity_ids WHERE project_id = $project_id AND record IN (SELECT record::TEXT FROM moved);
INSERT INTO entity_ids SELECT $project_id, record::TEXT, entity_id::TEXT FROM moved WHERE entity_id::TEXT <> '';
DELETE FROM entity_stamps WHERE project_id = $project_id;
INSERT INTO entity_stamps VALUES ($project_id, $stamp);
INSERT INTO entity_changes (project_id, seq, change, before, after, records, cause)
SELECT
    $project_id, (SELECT coalesce(max(seq), 0) + 1 FROM entity_changes WHERE project_id = $project_id),
    change::TEXT, before::TEXT, after::TEXT, records, $cause
FROM changes;

-- name: changes
SELECT created_at, change, before, after, records, cause FROM entity_changes
WHERE project_id = $project_id AND ($entity_id::TEXT IS NULL OR $entity_id IN (before, after))
ORDER BY seq DESC, before;

-- name: retired
-- Each id that is out of use, with the one in use that it leads to, or none.
WITH RECURSIVE
    ended AS MATERIALIZED (
        SELECT before, arg_max(after, seq) AS after, max(seq) AS seq FROM entity_changes
        WHERE project_id = $project_id AND change <> 'split'
            AND before NOT IN (SELECT entity_id FROM entity_ids WHERE project_id = $project_id)
        GROUP BY before
    ),
    followed(retired_id, entity_id, seq) AS (
        FROM ended
        UNION ALL
        SELECT retired_id, after, ended.seq FROM followed JOIN ended ON before = entity_id AND ended.seq > followed.seq
    )
SELECT retired_id, arg_max(entity_id, seq) AS entity_id FROM followed GROUP BY retired_id ORDER BY retired_id;
