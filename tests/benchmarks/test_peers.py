"""Every tool in the comparison of peers is scored by one rule, and one that fails is reported as such."""

import sys

import pandas as pd
import pytest

from benchmarks.peers import attempt
from benchmarks.peers.scoring import best_f1, rates_at
from corpora.tasks import Task


def scored(*rows):
    return pd.DataFrame(rows, columns=["a_id", "b_id", "score"])


def task_of(a, b, *matches):
    tables = (None if ids is None else pd.DataFrame({"id": list(ids)}) for ids in (a, b))
    return Task(*tables, pd.DataFrame(map(tuple, matches), columns=["a_id", "b_id"]))


def test_of_two_files_a_record_keeps_its_best_partner_only():
    task = task_of("abc", "xyz", "ax", "by")
    pairs = scored(("a", "y", 0.6), ("a", "x", 0.9), ("b", "y", 0.3), ("c", "z", 0.1))
    assert rates_at(pairs, task, 0.5) == pytest.approx({"f1": 2 / 3, "flr": 0})
    assert rates_at(pairs, task, 0) == pytest.approx({"f1": 4 / 5, "flr": 1 / 3})
    assert best_f1(pairs, task) == 1


def test_in_one_file_pairs_are_chained_into_clusters():
    task = task_of("abcd", None, "ab", "ac", "bc")
    pairs = scored(("a", "b", 0.9), ("c", "b", 0.9), ("c", "d", 0.6))
    assert rates_at(pairs, task, 0.7) == {"f1": 1, "flr": 0}
    assert rates_at(pairs, task, 0.5) == pytest.approx({"f1": 2 / 3, "flr": 1 / 2})


@pytest.mark.parametrize(
    ("code", "failure"), [("pass", ""), ("raise ValueError", "failed"), ("while True: pass", "over 1 s")]
)
def test_a_tool_that_fails_or_runs_too_long_is_named(tmp_path, code, failure):
    assert attempt([sys.executable, "-S", "-c", code], tmp_path / "pairs.csv", 1, {})["failure"] == failure
