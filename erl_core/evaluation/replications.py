"""Means over repeated splits, with their Monte Carlo standard errors."""

from collections.abc import Sequence

import pandas as pd


def over_splits(
    rows: pd.DataFrame, by: Sequence[str], rates: Sequence[str], others: Sequence[str] = ()
) -> pd.DataFrame:
    """For each group: the number of splits, the mean of each rate with its MCSE, and the mean of each other column.

    The MCSE is the sample standard deviation over the root of the number of splits: 0.1 / √3 for 0.1, 0.2 and 0.3.
    With one split there is none.
    """
    groups = rows.astype(dict.fromkeys([*rates, *others], float)).groupby(list(by), sort=False)
    table = groups.size().to_frame("splits")
    for rate in rates:
        table[rate], table[f"{rate}_mcse"] = groups[rate].mean(), groups[rate].sem()
    return table.join(groups[list(others)].mean()).reset_index()
