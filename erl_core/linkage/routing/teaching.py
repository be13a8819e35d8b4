"""The cases whose answers teach most."""

import numpy as np
import pandas as pd

from erl_core.domain.stages import Rows


def in_turns(order: Rows, cases: pd.DataFrame) -> Rows:
    """The kinds of hard case take turns, each with its hardest first. Twenty of a kind teach little more than five."""
    probability, gap, risk = (cases[name].to_numpy()[order] for name in ("probability", "gap", "risk"))
    linked, contested = (cases["b_id"] != "").to_numpy()[order], gap < probability / 2
    kinds = pd.Series(linked + 2 * contested + 4 * (risk < 0.25))
    return order[np.argsort(kinds.groupby(kinds).cumcount().to_numpy(), kind="stable")]
