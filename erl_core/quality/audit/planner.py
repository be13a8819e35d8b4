"""The margin that a number of audit cases will give, and the number that a margin needs.

A margin grows with the error rate, which is what the audit is for. So the first forecast rests on the model's risks,
and each answer that comes in takes over some of their weight.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.quality.audit.design import doubt, turns
from erl_core.quality.audit.estimator import estimate, tally
from erl_core.quality.audit.findings import ERRORS

SMALLEST, LARGEST = 20, 5000
"""The sizes that an audit may have, unless the file is smaller."""
PRIOR_CASES = 4
"""In each stratum, the model's risks count for this many answers."""
AT_EASE = 0.04
"""A model that doubts many of its links is also wrong about some that it is sure of. That share is taken to be what the
links' mean risk exceeds this by."""


@dataclass(frozen=True, eq=False)
class Forecast:
    table: pd.DataFrame
    """Rising numbers of cases, with the margins flr and mmr: half the width of each 95% interval."""

    def margins(self, cases: int) -> tuple[float, float]:
        flr, mmr = (np.interp(cases**-0.5, self._roots, self.table[rate][::-1]) for rate in ("flr", "mmr"))
        return float(flr), float(mmr)

    def cases_for(self, margin: float) -> int | None:
        """The fewest cases that bring both margins within this one, or None if the largest audit does not."""
        cases = np.arange(self.table["cases"].min(), self.table["cases"].max() + 1)
        flr, mmr = (np.interp(cases**-0.5, self._roots, self.table[rate][::-1]) for rate in ("flr", "mmr"))
        enough = cases[np.maximum(flr, mmr) <= margin]
        return int(enough[0]) if len(enough) else None

    @property
    def _roots(self) -> pd.Series:
        """Margins are nearly linear in this."""
        return self.table["cases"][::-1] ** -0.5


def forecast(records: pd.DataFrame, findings: pd.DataFrame | None = None) -> Forecast:
    """For a stratified population and any findings so far. See `design.stratify` and `findings.judge`."""
    strata = tally(records)
    order = turns(strata["records"].to_numpy(), records.groupby("stratum")["need"].sum().to_numpy(), LARGEST)
    kinds = _expected_kinds(records, strata, findings)
    sizes = np.geomspace(min(SMALLEST, len(order)), len(order), 10).round().astype(int)
    rows = []
    for size in np.unique(sizes):
        taken = np.bincount(order[:size])
        expected = estimate(strata, kinds.assign(cases=kinds["share"] * taken[kinds["stratum"]]), draws=2000)
        if expected:
            rows.append({"cases": size, "flr": expected.flr.margin, "mmr": expected.mmr.margin})
    return Forecast(pd.DataFrame(rows).set_index("cases").cummin().reset_index())


def _expected_kinds(records: pd.DataFrame, strata: pd.DataFrame, findings: pd.DataFrame | None) -> pd.DataFrame:
    """Kinds of finding, each with its share of its stratum."""
    linked = records["links"].to_numpy() > 0
    surprise = max(records["risk"] @ linked / max(linked.sum(), 1) - AT_EASE, 0) * linked
    wrong = surprise + (1 - surprise) * doubt(records["risk"])
    chances = pd.DataFrame({"linked": linked, "false": wrong * linked, "missed": wrong * ~linked})
    chances = chances.groupby(records["stratum"].to_numpy()).mean()
    # A falsely linked record has a partner elsewhere about as often as any record has one.
    elsewhere = float(np.clip(linked.mean(), 0.01, 0.99))
    partners = max(1, strata["squares"].sum() / max(1, strata["links"].sum()))
    rows = []
    for stratum, chance in chances.iterrows():
        size = strata.at[stratum, "squares"] / max(1, strata.at[stratum, "links"])
        rows += [
            (stratum, size, 0, 0, chance["linked"] - chance["false"]),
            (stratum, size, size, 0, chance["false"] * (1 - elsewhere)),
            (stratum, size, size, size, chance["false"] * elsewhere),
            (stratum, 0, 0, 0, 1 - chance["linked"] - chance["missed"]),
            (stratum, 0, 0, partners, chance["missed"]),
        ]
    kinds = pd.DataFrame(rows, columns=["stratum", "links", "false", "missed", "share"]).query("share > 1e-9")
    kinds = kinds.assign(false_at_most=kinds["false"], missed_at_most=kinds["missed"])
    if findings is not None:
        answered = findings[["stratum", "links", *ERRORS]].assign(share=1 / PRIOR_CASES)
        kinds = pd.concat([kinds, answered], ignore_index=True)
    return kinds.assign(share=kinds["share"] / kinds.groupby("stratum")["share"].transform("sum"))
