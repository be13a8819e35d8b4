import numpy as np
import pandas as pd
import pytest

from erl_core.linkage.deciding.merge_risk import MergeRisk


def cases(prefix, alone, clusters, size, join):
    names = [f"{prefix}{n}" for n in range(alone)] + [f"{prefix}c{n}" for n in range(clusters) for _ in range(size)]
    joins = [np.nan] * alone + [join] * clusters * size
    return pd.DataFrame({"a_id": range(len(names)), "cluster_id": names, "weakest_join": joins})


def test_many_weak_joins_are_unsafe_and_the_largest_cluster_is_named():
    risk = MergeRisk.of(cases("x", 10, 20, 2, 0.6)) + MergeRisk.of(cases("y", 9, 1, 17, 0.5))
    assert risk.lost == pytest.approx(20 * 0.4 + 4 * 0.5)
    [note] = risk.notes
    assert "about 20% of the different things" in note
    assert "“yc0”, with 17 records and a weakest join of 50%" in note


def test_sure_joins_and_a_few_weak_ones_among_many_records_are_safe():
    assert MergeRisk.of(cases("x", 0, 100, 5, 0.99)).notes == ()
    assert MergeRisk.of(cases("x", 500, 20, 2, 0.6)).notes == ()


def test_identical_rows_are_no_risk():
    assert MergeRisk.of(cases("x", 0, 20, 3, 0.6).assign(fingerprint=lambda t: t["a_id"] // 3)).lost == 0
