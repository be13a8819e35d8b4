-- name: add
INSERT INTO versions (id, project_id, source_name, number, name, upload_name, source, size, created_by, numbering)
SELECT
    $id, $project_id, $source_name, coalesce(max(number), 0) + 1, $name, $upload_name, $source, $size, $user, $numbering
FROM versions WHERE project_id = $project_id AND source_name = $source_name;
INSERT INTO added_records SELECT $project_id, $id, unnest($added::TEXT[]);

-- name: get
SELECT * FROM versions WHERE id = $id AND project_id = $project_id;

-- name: all
SELECT * FROM versions WHERE project_id = $project_id ORDER BY source_name, number DESC;

-- name: parts
SELECT version_id FROM parts WHERE stack_id = $id;

-- name: set_parts
DELETE FROM parts WHERE stack_id = $id;
INSERT INTO parts SELECT $project_id, $id, unnest($parts::TEXT[]);

-- name: rows_of_ids
SELECT id, row FROM read_parquet($records) WHERE id IN (SELECT unnest($ids::TEXT[]));

-- name: at_rows
SELECT * EXCLUDE (search) FROM read_parquet($records) WHERE row IN $rows ORDER BY row;

-- name: rows_with_words
-- The test on the longest word is the quick one, and leaves few rows for the test on all of them.
SELECT row
FROM read_parquet($records)
WHERE CASE WHEN contains(search, $longest) THEN
    list_bool_and([
        contains(array_to_string(list_select(string_split(search, chr(31)), $places::INTEGER[]), ' '), word)
        FOR word IN $words::TEXT[]
    ])
END
LIMIT $limit;

-- name: rows_most_alike
-- Of all the rows with these words, those that hold the most letters' worth of the pieces.
SELECT row FROM (
    SELECT row, array_to_string(list_select(string_split(search, chr(31)), $places::INTEGER[]), ' ') AS text
    FROM read_parquet($records) WHERE contains(search, $longest)
)
WHERE list_bool_and([contains(text, word) FOR word IN $words::TEXT[]])
ORDER BY list_sum([len(piece) FOR piece IN $pieces::TEXT[] IF contains(text, piece)]) DESC NULLS LAST, row
LIMIT $limit;
