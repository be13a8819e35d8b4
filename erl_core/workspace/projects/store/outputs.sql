-- name: left_out
SELECT name FROM left_out_columns WHERE project_id = $project_id AND side = $side;

-- name: leave_out
DELETE FROM left_out_columns WHERE project_id = $project_id AND side = $side;
INSERT INTO left_out_columns SELECT $project_id, $side, unnest($names::TEXT[]);

-- name: other_writer
SELECT project_id FROM written_tables WHERE place = $place AND project_id <> $project_id;

-- name: set_writer
DELETE FROM written_tables WHERE place = $place;
INSERT INTO written_tables VALUES ($project_id, $place);
