from pathlib import Path

import pandas as pd
import pytest


def test_dedupe_writes_the_merged_records_and_the_retired_ids(command, one_file_example):
    donors = one_file_example.a.assign(gifts="0.10", visits="1")
    donors.to_csv("donors.csv", index=False)
    Path("settings.toml").write_text('[[merge]]\ncolumn = "visits"\nkeep = "sum"\n')
    status, _, err = command("dedupe donors.csv --out clusters.csv --merged merged.csv --config settings.toml")
    assert status == 0, err
    clusters, merged, retired = (
        pd.read_csv(f"{name}.csv", dtype=str) for name in ("clusters", "merged", "merged-retired")
    )
    assert sorted(merged["id"]) == sorted(set(clusters["cluster_id"]))
    assert len(merged) < 250
    assert (set(merged["gifts"]), list(merged["visits"])) == ({"0.10"}, list(merged["records"]))
    assert sorted([*merged["id"], *retired["retired_id"]]) == sorted(donors["id"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--merged donors.csv", "would be overwritten"),
        ("--merged clusters.csv", "would overwrite each other"),
        ("--merged merged.csv --engine spark", "--merged needs the local engine"),
        ("--newest-by seen", "--newest-by needs --merged"),
    ],
)
def test_a_merge_that_cannot_be_made_writes_nothing(command, options, message):
    Path("donors.csv").write_text("id,name\n1,Ann\n")
    status, _, err = command(f"dedupe donors.csv --out clusters.csv {options}")
    assert (status, message in err) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["donors.csv"]


def test_the_command_counts_the_rows_with_a_conflict(command):
    Path("donors.csv").write_text("id,name,died\n1,Ann Lee,yes\n2,Ann Lee,no\n3,Bo Li,no\n")
    Path("labels.csv").write_text("a_id,b_id\n1,2\n3,\n")
    err = command("dedupe donors.csv --out clusters.csv --merged merged.csv --labels labels.csv")[2]
    assert "1 of the 2 merged records has a conflict: died (1)." in err
    assert pd.read_csv("merged.csv").fillna("")["conflicts"].tolist() == ["died: no | yes", ""]


def test_a_merge_by_a_column_without_dates_warns(command):
    Path("donors.csv").write_text("id,name,town\n1,Ann Lee,Ayr\n2,Ann Lee,Ayr\n")
    err = command("dedupe donors.csv --out clusters.csv --merged merged.csv --newest-by town")[2]
    assert "Warning: “town” holds no date" in err
