"""How far the linked records differ from the unlinked ones."""

import numpy as np
import pandas as pd

NOTABLE = 0.1
"""By convention, a smaller standardised difference is taken for none."""


def standardised_difference(linked: pd.Series, unlinked: pd.Series) -> pd.Series:
    """Of two shares: (p − q) / √((p(1 − p) + q(1 − q)) / 2). NaN where one is unknown, or they are 0 and 1.

    >>> standardised_difference(pd.Series([0.5, 0.0]), pd.Series([0.1, 0.0])).round(2).tolist()
    [0.97, 0.0]
    """
    spread = np.sqrt((linked * (1 - linked) + unlinked * (1 - unlinked)) / 2)
    return ((linked - unlinked) / spread.where(spread > 0)).mask(linked == unlinked, 0.0)


def with_balance(groups: pd.DataFrame) -> pd.DataFrame:
    """From each group's `records` and `linked`: its share of the linked and of the unlinked, and their difference."""
    counts = groups["linked"], groups["records"] - groups["linked"]
    linked, unlinked = (count / (count.sum() or np.nan) for count in counts)
    difference = standardised_difference(linked, unlinked)
    return groups.assign(share_linked=linked, share_unlinked=unlinked, standardised_difference=difference)
