"""Cluster ids from one month to the next, without a workspace."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import erl_core
from erl_core.entities.cluster_ids import named


def ids_of(table):
    return table.set_index("id")["cluster_id"]


def test_a_cluster_is_named_after_its_lowest_id():
    ids = pd.Index(["r10", "r9", "b|7", "a|100", "x", "20", "3"], dtype="str")
    assert list(named(ids, np.array([0, 0, 2, 2, 4, 5, 5]))) == ["r9", "r9", "a|100", "a|100", "x", "3", "3"]


def test_the_order_of_the_rows_changes_no_id(one_file_example):
    table = one_file_example.a
    labels = pd.DataFrame({"a_id": ["r200"], "b_id": "r30", "label": 1})
    for known in (None, labels):
        first, second = (ids_of(erl_core.dedupe(rows, labels=known).table) for rows in (table, table[::-1]))
        assert first.duplicated().sum() > 30 and first.to_dict() == second.to_dict()


def test_new_rows_with_lower_ids_take_the_previous_ids(command, one_file_example):
    table = one_file_example.a
    earlier = erl_core.dedupe(table)
    before = ids_of(earlier.table)
    copy = before.index[before != before.index][0]
    earlier.table.assign(cluster_id=before.mask(before.index == copy, copy).array).to_csv("march.csv", index=False)
    later = pd.concat([table[:5].assign(id=[f"a{n}" for n in range(5)]), table])
    later.to_csv("rows.csv", index=False)
    status, _, err = command("dedupe rows.csv --previous march.csv --out april.csv --merged merged.csv")
    assert status == 0, err
    after = ids_of(pd.read_csv("april.csv", dtype=str))
    assert list(after[:5]) == list(before[:5]) and (after[before.index] == before).mean() > 0.97
    retired = pd.read_csv("april-retired.csv", dtype=str)
    assert {copy, before[copy]} in [{*row} for row in retired[["retired_id", "cluster_id"]].to_numpy()]
    assert set(pd.read_csv("merged.csv", dtype=str)["cluster_id"]) == set(after)
    assert list(ids_of(erl_core.dedupe(later, previous=earlier).table)[:5]) == list(before[:5])


@pytest.mark.parametrize(
    ("previous", "options", "message"),
    [
        ("id,cluster_id\n1,1\n2,1", "--row-numbers", "rows.csv has no id column"),
        ("id,cluster_id\nx,x", "", "none of these records"),
        ("a_id,b_id\n1,1", "", "needs the columns id and cluster_id"),
        ("cluster_id,surviving_id,records,id\n1,1,2,1", "", "holds merged records"),
        ("id,cluster_id\n1,1", "--merged old.csv", "would be overwritten"),
        ("id,cluster_id\n1,1", "--engine spark", "--previous needs the local engine"),
    ],
)
def test_ids_that_cannot_be_kept_are_refused(command, previous, options, message):
    Path("rows.csv").write_text("id,name\n1,Ann Lee\n2,Bo Li\n")
    Path("old.csv").write_text(previous)
    status, _, err = command(f"dedupe rows.csv --previous old.csv --out new.csv {options}")
    assert (status, message in err, Path("new.csv").exists()) == (2, True, False)


def test_the_previous_result_is_not_written_over(tmp_path):
    (tmp_path / "old.csv").write_text("id,cluster_id\n1,1\n")
    result = erl_core.dedupe(
        pd.DataFrame({"id": ["1", "2"], "name": ["Ann Lee", "Bo Li"]}), previous=tmp_path / "old.csv"
    )
    with pytest.raises(erl_core.InputError, match="one of the input files"):
        result.write(tmp_path / "old.csv")
