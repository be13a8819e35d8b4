import subprocess
from decimal import Decimal

import pandas as pd

from tests.harness.server import ERLINK


def dedupe(folder, *options):
    command = [*ERLINK, "dedupe", "donors.csv", "--out", "clusters.csv", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_dedupe_writes_the_merged_records_and_the_retired_ids(tmp_path, one_file_example):
    donors = one_file_example.a.assign(gifts="0.10", visits="1")
    donors.to_csv(tmp_path / "donors.csv", index=False)
    (tmp_path / "settings.toml").write_text('[[merge]]\ncolumn = "visits"\nkeep = "sum"\n')
    done = dedupe(tmp_path, "--merged", "merged.csv", "--config", "settings.toml")
    assert done.returncode == 0, done.stderr
    clusters, merged, retired = (
        pd.read_csv(tmp_path / f"{name}.csv", dtype=str) for name in ("clusters", "merged", "merged-retired")
    )
    assert sorted(merged["id"]) == sorted(set(clusters["cluster_id"]))
    assert len(merged) < 250
    assert (sum(map(Decimal, merged["gifts"])), list(merged["visits"])) == (30, list(merged["records"]))
    assert sorted([*merged["id"], *retired["retired_id"]]) == sorted(donors["id"])


def test_the_merged_file_overwrites_neither_the_input_nor_the_clusters(tmp_path):
    (tmp_path / "donors.csv").write_text("id,name\n1,Ann\n")
    for target, words in (("donors.csv", "would be overwritten"), ("clusters.csv", "would overwrite each other")):
        done = dedupe(tmp_path, "--merged", target)
        assert (done.returncode, words in done.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["donors.csv"]
