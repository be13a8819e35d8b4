"""How far clerks agree, beyond what chance would give."""

import pandas as pd


def krippendorff_alpha(units: pd.Series, values: pd.Series) -> float | None:
    """Alpha for nominal values, given one row for each answer. 1 is full agreement and 0 is chance.

    Units with a single answer are left out. None when no unit has two answers, or when every answer is the same, so
    that chance alone would explain the agreement.
    """
    counts = pd.crosstab(units.to_numpy(), values.to_numpy()).to_numpy()
    counts = counts[counts.sum(axis=1) > 1]
    in_unit, of_value = counts.sum(axis=1), counts.sum(axis=0)
    total = in_unit.sum()
    expected = total**2 - (of_value**2).sum()
    if not expected:
        return None
    observed = ((in_unit**2 - (counts**2).sum(axis=1)) / (in_unit - 1)).sum()
    return float(1 - (total - 1) * observed / expected)
