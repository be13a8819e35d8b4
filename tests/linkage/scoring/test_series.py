"""Different things that share most of their columns stay apart, and their duplicates are still found."""

import numpy as np
import pandas as pd
import pytest

import erl_core
from erl_core.intake.example import people


def visits(rng, size):
    """A workshop's jobs. Each garage has many, with numbers that run on and prices that recur."""
    garages = [f"{name} Motors Ltd" for name in people(60).a["surname"].unique() if name][:30]
    garage = rng.integers(len(garages), size=size)
    return pd.DataFrame(
        {
            "garage": np.array(garages)[garage],
            "job_no": [f"J{7000 * g + 10_000 + 13 * n}" for n, g in enumerate(garage)],
            "job_date": (np.datetime64("2024-01-01") + rng.integers(600, size=size)).astype(str),
            "amount": np.where(rng.random(size) < 0.4, 40.0 + 5 * garage, rng.uniform(30, 900, size)).round(2),
        }
    ).astype(str)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_partys_documents_are_not_one_and_the_other_reading_is_named(seed):
    table = visits(np.random.default_rng(seed), 600)
    again = table[:40].assign(garage=lambda rows: rows["garage"].str.replace("Motors", "Motor"))
    result = erl_core.dedupe(pd.concat([table, again], ignore_index=True))
    clusters = result.table["cluster_id"].to_numpy()
    assert len(set(clusters[:600])) >= 594
    assert (clusters[:40] == clusters[600:]).mean() >= 0.95
    assert any("one cluster for each “garage”" in note for note in result.notes)
