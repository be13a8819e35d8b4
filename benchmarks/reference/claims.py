"""The claims about Abt-Buy that were published in words only."""

from collections.abc import Mapping

import pandas as pd

ALMOST_NONE = 0.02
"""Our reading of "almost free of errors", for FLR and for MMR."""


def check(methods: pd.DataFrame, q4: Mapping[str, float] | None) -> pd.DataFrame:
    """Each claim with whether it held and the figures. `methods` has flr and mmr, indexed by method."""

    def lower(rate: str, first: str, second: str) -> dict[str, object]:
        claim = f"{first} has a lower {rate.upper()} than {second}"
        if not {first, second} <= set(methods.index):
            return {"claim": claim, "held": None, "figures": "not run"}
        x, y = methods.loc[[first, second], rate]
        return {"claim": claim, "held": bool(x < y), "figures": f"{x:.3f} against {y:.3f}"}

    claims = [lower(rate, f"cosine-{s}", f"jw-{s}") for s in ("mec", "logistic") for rate in ("flr", "mmr")]
    for comparison in ("jw", "cosine"):
        logistic, mec = f"{comparison}-logistic", f"{comparison}-mec"
        claims += [lower("flr", logistic, mec), lower("mmr", mec, logistic)]
    last = {
        "claim": f"Q4 is almost free of errors (both rates at most {ALMOST_NONE})",
        "held": None,
        "figures": "not run",
    }
    if q4:
        figures = f"{q4['flr']:.3f} / {q4['mmr']:.3f} for {q4['method']} at k = {q4['k']}"
        last |= {"held": bool(max(q4["flr"], q4["mmr"]) <= ALMOST_NONE), "figures": figures}
    return pd.DataFrame([*claims, last])
