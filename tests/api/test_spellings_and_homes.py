"""`standardise`, and `dedupe` with households."""

import pytest

import erl_core


def test_a_mapping_is_a_result_that_prints_is_written_and_can_be_given_back(tmp_path):
    first = erl_core.standardise([{"town": town} for town in ("Leeds", "Leeds", "LEEDS", "York")], "town")
    assert isinstance(first, erl_core.Result)
    assert first.table.to_numpy().tolist() == [["Leeds", 2, "Leeds"], ["LEEDS", 1, "Leeds"], ["York", 1, "York"]]
    assert repr(first).startswith("Grouped 3 values under 2 standards.")
    first.write(tmp_path / "mapping.xlsx")
    for previous in (first, tmp_path / "mapping.xlsx"):
        later = erl_core.standardise([{"town": "york"}], "town", previous=previous).table
        assert later[later["new"]].to_numpy().tolist() == [["york", 1, "York", True]]
    with pytest.raises(erl_core.InputError, match="is a mapping"):
        first.merged()


def test_households_outlast_a_new_threshold(one_file_example):
    result = erl_core.dedupe(one_file_example.a, households=True).with_threshold(0.9)
    assert result.households()["household_id"].tolist() == result.table["household_id"].unique().tolist()
