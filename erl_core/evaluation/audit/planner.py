"""The margin that a number of audit cases will give, the number that a margin needs, and the answers that it takes.

A margin grows with the error rate, which is what the audit is for. Until a pilot is in, that rate is the model's word,
so the forecast is a range: from a model that is better than it says to one that is far too sure of itself.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats, Rows
from erl_core.evaluation.audit.design import doubt, turns
from erl_core.evaluation.audit.estimator import RATES, Tally, estimates, tally
from erl_core.evaluation.audit.findings import ERRORS
from erl_core.evaluation.audit.slips import expected_answers

SMALLEST, LARGEST = 20, 5000
"""The sizes that an audit may have, unless the file is smaller."""
PILOT = 50
PRIOR_CASES = 1
"""In each stratum, the model's risks count for this many answers."""
GUESSES = {"_low": (0.2, 0.0), "": (1.0, 0.0), "_high": (3.0, 0.15)}
"""For each end of the range: a factor on the model's odds of an error, and a share of errors that it cannot see."""


class Span(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Forecast:
    table: pd.DataFrame
    """Rising numbers of cases, with the answers that they take and the margins flr and mmr: half the width of each 95%
    interval. Each of the three has a _low and a _high, which are equal to it after the pilot."""
    piloted: bool

    def span(self, figure: str, cases: int) -> Span:
        """Of "flr", "mmr" or "answers"."""
        return Span(*(float(self._at(figure + end, np.array(cases))) for end in ("_low", "_high")))

    def margins(self, cases: int) -> tuple[float, float]:
        """The best guesses."""
        return float(self._at("flr", np.array(cases))), float(self._at("mmr", np.array(cases)))

    def cases_for(self, margin: float, end: str = "") -> int | None:
        """The fewest cases that bring both margins within this one, or None if the largest audit does not."""
        cases = np.arange(self.table["cases"].min(), self.table["cases"].max() + 1)
        enough = cases[np.maximum(self._at(f"flr{end}", cases), self._at(f"mmr{end}", cases)) <= margin]
        return int(enough[0]) if len(enough) else None

    def _at(self, column: str, cases: Rows) -> Floats:
        """Answers are nearly linear in the number of cases, and margins in one over its root."""
        power = 1 if column.startswith("answers") else -0.5
        known = self.table["cases"] ** power
        return np.interp(cases**power, known.sort_values(), self.table[column].iloc[known.argsort()])


def forecast(records: pd.DataFrame, findings: pd.DataFrame | None = None, order: Rows | None = None) -> Forecast:
    """For a stratified population and any findings so far. `order` is the stratum of each case, if it is drawn."""
    strata = tally(records)
    if order is None:
        order = turns(np.bincount(records["stratum"]), records.groupby("stratum")["need"].sum().to_numpy(), LARGEST)
    sizes = np.unique(np.geomspace(min(SMALLEST, len(order)), min(LARGEST, len(order)), 12).round().astype(int))
    taken = np.array([np.bincount(order[:size], minlength=strata.records.shape[2]) for size in sizes])
    piloted = findings is not None and len(findings) >= min(PILOT, len(records))
    guesses = {
        end: _expected(strata, _kinds(records, strata, findings, *guess), taken)
        for end, guess in GUESSES.items()
        if not (piloted and end)
    }
    table = {"cases": sizes}
    for figure in (*RATES, "answers"):
        spread = np.array([guess[figure] for guess in guesses.values()])
        table |= {figure: guesses[""][figure], f"{figure}_low": spread.min(0), f"{figure}_high": spread.max(0)}
    return Forecast(pd.DataFrame(table), piloted)


def _expected(strata: Tally, kinds: pd.DataFrame, taken: Rows) -> dict[str, Floats]:
    """The margins and the answers of audits that take these numbers from each stratum, and find just what is due."""
    cases = taken[:, kinds["stratum"]] * kinds["share"].to_numpy()
    found = pd.concat([kinds] * len(taken)).assign(cases=cases.ravel(), domain=np.arange(cases.size) // len(kinds))
    table = estimates(strata.repeated(len(taken)), found[found["cases"] > 0])
    margins = {rate: ((table[f"{rate}_high"] - table[f"{rate}_low"]) / 2).fillna(0).cummin() for rate in RATES}
    wrong = cases @ (kinds["false"] + kinds["missed"] > 0).to_numpy()
    answers = np.array([expected_answers(*both) for both in zip(taken.sum(axis=1), wrong, strict=True)])
    return {rate: margin.to_numpy().round(8) for rate, margin in margins.items()} | {"answers": answers}


def _kinds(
    records: pd.DataFrame, strata: Tally, findings: pd.DataFrame | None, odds: float, blind: float
) -> pd.DataFrame:
    """Kinds of finding, each with its share of its stratum."""
    linked, chance = records["links"].to_numpy() > 0, doubt(records["risk"])
    wrong = blind + (1 - blind) * odds * chance / (1 + (odds - 1) * chance)
    count = strata.records.shape[2]
    false, missed = (np.bincount(records["stratum"], wrong * side, count) for side in (linked, ~linked))
    (unlinked, with_links), links = strata.records[0], strata.links[0, 1]
    # A falsely linked record has a partner elsewhere about as often as any record has one.
    elsewhere = float(np.clip(linked.mean(), 0.01, 0.99))
    size, partners = links / with_links.clip(1), max(1, strata.squares.sum() / max(1, links.sum()))
    kinds = pd.concat(
        pd.DataFrame({"stratum": np.arange(count), "links": made, "false": bad, "missed": lost, "share": share})
        for made, bad, lost, share in (
            (size, 0, 0, with_links - false),
            (size, size, 0, false * (1 - elsewhere)),
            (size, size, size, false * elsewhere),
            (0, 0, 0, unlinked - missed),
            (0, 0, partners, missed),
        )
    ).query("share > 1e-9")
    kinds = _as_shares(kinds.assign(false_at_most=kinds["false"], missed_at_most=kinds["missed"]))
    if findings is None:
        return kinds
    answered = findings[["stratum", "links", *ERRORS]].value_counts().div(PRIOR_CASES).reset_index(name="share")
    return _as_shares(pd.concat([kinds, answered]))


def _as_shares(kinds: pd.DataFrame) -> pd.DataFrame:
    kinds = kinds.reset_index(drop=True)
    return kinds.assign(share=kinds["share"] / kinds.groupby("stratum")["share"].transform("sum"))
