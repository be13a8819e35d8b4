"""FLR and MMR, with 95% intervals, from an audit's findings. With one file they are 1 - precision and 1 - recall.

The number of links is known, and the audited records are known, so only the errors among the others are uncertain.
Those are simulated stratum by stratum from the Dirichlet posterior of what was found. Errors are rare, and a sample
that holds none would claim certainty; so each limit is computed as if part of one more case had gone against it, in
the stratum where that matters most. The model's probabilities play no part.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats

DRAWS = 4000
CAUTION = 0.5
"""The part of a case that is added, as in Jeffreys's interval. A whole one gives the wider, exact binomial interval."""


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2


@dataclass(frozen=True)
class Estimate:
    links: int
    flr: Interval
    mmr: Interval

    def flat(self) -> dict[str, float]:
        """As a row of a table: links, flr, flr_low, flr_high, and the same for mmr."""
        row: dict[str, float] = {"links": self.links}
        for name, rate in (("flr", self.flr), ("mmr", self.mmr)):
            row |= {name: rate.value, f"{name}_low": rate.low, f"{name}_high": rate.high}
        return row


@dataclass(frozen=True, eq=False)
class Stratum:
    """What was found in one stratum, and what is left unaudited."""

    errors: Floats
    """A row for each kind of finding: its false links and its missed matches."""
    cases: Floats
    """How many audited records are of each kind."""
    rest: int
    room: Floats
    """The most false links and missed matches that the rest could hold."""
    error: Floats
    """The errors of one typical record that is wholly wrong."""

    @property
    def found(self) -> Floats:
        return self.cases @ self.errors

    @property
    def mean(self) -> Floats:
        return self.found / self.cases.sum()

    @property
    def weight(self) -> float:
        """How many unaudited records each audited one stands for."""
        return self.rest / (self.cases.sum() + CAUTION)


def estimate(strata: pd.DataFrame, findings: pd.DataFrame, draws: int = DRAWS) -> Estimate | None:
    """None until every stratum has a finding. See `tally` for strata, and `judge` for findings.

    A finding stands for one record, or for as many as its `cases` column says.
    If the 50 audited of 1,000 links are all correct, FLR is 0, and between 0 and 5.6%.
    """
    if not set(strata.index) <= set(findings["stratum"]):
        return None
    least = _strata(strata, findings, ["false", "missed"])
    most = _strata(strata, findings, ["false_at_most", "missed_at_most"])
    return intervals(least, most, int(strata["links"].sum()), draws)


def tally(records: pd.DataFrame) -> pd.DataFrame:
    """For each stratum: records; and of those that are `inside` (all, by default), members, links and links squared.

    Marking a group as inside, and zeroing the findings of all other records, gives the rates of that group.
    """
    inside = records.get("inside", pd.Series(True, records.index))
    links = records["links"].astype(np.int64) * inside
    sums = pd.DataFrame({"records": 1, "members": inside, "links": links, "squares": links**2})
    return sums.groupby(records["stratum"]).sum()


def intervals(least: list[Stratum], most: list[Stratum], links: int, draws: int = DRAWS) -> Estimate:
    """The lower limits take every doubtful record as right and the upper as wrong; the estimate lies halfway."""
    random = np.random.default_rng(0)
    lows, highs = ([_simulate(stratum, random, draws) for stratum in side] for side in (least, most))
    value = _rates(np.sum([_expected(stratum) for stratum in (*least, *most)], axis=0) / 2, links)
    limits = []
    for rate in (0, 1):
        down = int(np.argmax([s.weight * s.mean[rate] for s in least]))
        up = int(np.argmax([min(s.weight * (s.error[rate] - s.mean[rate]), s.room[rate]) for s in most]))
        low = sum(lows) - lows[down] + _simulate(least[down], random, draws, extra=np.zeros(2))
        high = sum(highs) - highs[up] + _simulate(most[up], random, draws, extra=most[up].error)
        lower, upper = np.quantile(_rates(low, links)[rate], 0.025), np.quantile(_rates(high, links)[rate], 0.975)
        limits.append(Interval(float(value[rate]), float(min(lower, value[rate])), float(max(upper, value[rate]))))
    return Estimate(links, *limits)


def _strata(strata: pd.DataFrame, findings: pd.DataFrame, columns: list[str]) -> list[Stratum]:
    # The partners of a typical linked record: 1 with two files, and with one file what a lost record would cost.
    partners = max(1, strata["squares"].sum() / max(1, strata["links"].sum()))
    of, links, errors = findings["stratum"].to_numpy(), findings["links"].to_numpy(), findings[columns].to_numpy(float)
    counts = findings["cases"].to_numpy() if "cases" in findings else np.ones(len(findings))
    built = []
    for row in strata.itertuples():
        here = of == row.Index
        kinds, kind = np.unique(errors[here] @ [1, 1j], return_inverse=True)
        cases = np.bincount(kind, counts[here]).astype(float)
        rest, unaudited_links = row.records - round(cases.sum()), max(0, row.links - links[here] @ counts[here])
        size = row.squares / row.links if row.links else 0
        room = np.array([unaudited_links, np.inf if row.members and rest else 0])
        built.append(Stratum(np.c_[kinds.real, kinds.imag], cases, rest, room, np.array([size, size or partners])))
    return built


def _expected(stratum: Stratum) -> Floats:
    return stratum.found + np.minimum(stratum.mean * stratum.rest, stratum.room)


def _simulate(stratum: Stratum, random: np.random.Generator, draws: int, extra: Floats | None = None) -> Floats:
    """Draws of the stratum's total false links and missed matches, perhaps with part of an extra case."""
    errors, cases = stratum.errors, stratum.cases
    if extra is not None:
        errors, cases = np.vstack([errors, extra]), np.append(cases, CAUTION)
    if len(cases) == 1:
        unaudited = np.tile(stratum.rest * errors[0], (draws, 1))
    else:
        unaudited = random.multinomial(stratum.rest, random.dirichlet(cases, draws)) @ errors
    return stratum.found + np.minimum(unaudited, stratum.room)


def _rates(totals: Floats, links: int) -> Floats:
    false, missed = totals.T
    return np.array([false / max(links, 1), missed / np.maximum(links - false + missed, 1e-9)])
