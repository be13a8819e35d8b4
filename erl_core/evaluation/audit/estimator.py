"""FLR and MMR, with 95% intervals, from an audit's findings. With one file they are 1 - precision and 1 - recall.

The links are known, and so are the audited records, so only the errors among the others are uncertain. Their total is
given the first three cumulants that the Dirichlet posterior of the findings implies, and its quantiles are those of
the gamma distribution with these cumulants (Pearson's type III). Errors are rare, and a sample that holds none would
claim certainty. So each limit is computed as if half of one more case had gone against it, where that matters most,
as in the mid-p gamma interval for a weighted sum of counts. The model's probabilities play no part.

A domain is a set of records with its own rates, such as a group. Only the findings inside it count for it. Many
domains are estimated at once.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from erl_core.domain.stages import Floats, Rows

CAUTION = 0.5
"""The part of a case that is added, as in Jeffreys's interval. A whole one gives the wider, exact binomial interval."""
POOL = 8
"""Neighbouring strata are collapsed until they hold so many findings, since fewer say little about a variance."""
FEWEST = 5
"""With fewer checked records than this, a domain's rate is not worth showing."""
UNREACHED = 0.1
"""Nor is its MMR, if its linked or its unlinked records are more than this share of it and none was checked."""
RATES = ("flr", "mmr")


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

    @classmethod
    def of(cls, row: pd.Series) -> Self:
        rates = (Interval(*(float(row[rate + end]) for end in ("", "_low", "_high"))) for rate in RATES)
        return cls(round(row["links"]), *rates)

    def flat(self) -> dict[str, float]:
        """As a row of a table: links, flr, flr_low, flr_high, and the same for mmr."""
        row: dict[str, float] = {"links": self.links}
        for name, rate in (("flr", self.flr), ("mmr", self.mmr)):
            row |= {name: rate.value, f"{name}_low": rate.low, f"{name}_high": rate.high}
        return row


class Tally(NamedTuple):
    """Sums over the records of each cell: by domain, by unlinked or linked, and by stratum."""

    records: Floats
    links: Floats
    squares: Floats
    """Of the numbers of links."""

    def repeated(self, times: int) -> "Tally":
        return Tally(*(np.tile(sums, (times, 1, 1)) for sums in self))


def tally(records: pd.DataFrame, domains: int = 1) -> Tally:
    """From each record's stratum and links, and its `domain` if there are several."""
    shape, links = (domains, 2, int(records["stratum"].max()) + 1), records["links"].to_numpy(float)
    cell = _cells(records, shape)
    return Tally(*(_sums(cell, links**power, math.prod(shape)).reshape(shape) for power in (0, 1, 2)))


def estimate(strata: Tally, findings: pd.DataFrame) -> Estimate:
    """Of one domain. If the 50 audited of 1,000 links are all correct, FLR is 0, and between 0 and 4.9%."""
    return Estimate.of(estimates(strata, findings).iloc[0])


def estimates(strata: Tally, findings: pd.DataFrame) -> pd.DataFrame:
    """A row for each domain: what `Estimate.flat` gives, with checked, flr_too_few and mmr_too_few.

    See `judge` for the findings, and `with_slips` for their optional columns. A finding stands for one record, or for
    as many as its `cases` column says. The lower limits take every doubtful record as right and the upper as wrong,
    and the estimate lies halfway. A rate with nothing to count is NaN.
    """
    sample = _Sample(strata, findings)
    least, most = _Errors(sample, worst=False), _Errors(sample, worst=True)
    links, (false, missed) = sample.links, (least.expected + most.expected) / 2
    table = {"links": links.round().astype(int), "checked": sample.checked.sum(axis=(1, 2)).round().astype(int)}
    with np.errstate(divide="ignore", invalid="ignore"):
        for rate, value in zip(RATES, (false / links, missed / (links - false + missed)), strict=True):
            table[rate] = value
            table[f"{rate}_low"] = np.minimum(value, least.limit(rate))
            table[f"{rate}_high"] = np.maximum(value, most.limit(rate))
    records, checked = strata.records.sum(axis=2), sample.checked.sum(axis=2)
    unreached = (records * (checked == 0)).sum(axis=1) > UNREACHED * records.sum(axis=1)
    table["flr_too_few"] = checked[:, 1] < np.minimum(FEWEST, records[:, 1])
    table["mmr_too_few"] = unreached | (checked.sum(axis=1) < np.minimum(FEWEST, records.sum(axis=1)))
    return pd.DataFrame(table)


def without_too_few(table: pd.DataFrame) -> pd.DataFrame:
    """The table of `estimates`, with no figure for a rate that too few checked records bear on."""
    columns = [(rate, rate + end) for rate in RATES for end in ("", "_low", "_high")]
    return table.assign(**{column: table[column].mask(table[f"{rate}_too_few"]) for rate, column in columns})


class _Sample:
    """The findings, each with the number of unaudited records that it stands for.

    A record's size is its number of links, or 1 without any. The weights are scaled to the size that each pool of
    strata is known to have left, so a stratum with no finding is stood for by its neighbours.
    """

    def __init__(self, strata: Tally, findings: pd.DataFrame) -> None:
        shape, self.findings = strata.records.shape, findings
        self.domains, cell = shape[0], _cells(findings, shape)
        self.domain, self.cases = cell // (2 * shape[2]), self.column("cases", 1)
        self.size = self.column("links").clip(1)
        self.checked, seen = (
            _sums(cell, self.cases * each, strata.records.size).reshape(shape) for each in (1, self.size)
        )
        unchecked = (strata.records - self.checked).clip(0)
        rest = (np.maximum(strata.links, strata.records) - seen).clip(0) * (unchecked > 1e-9)
        pools = _pools(self.checked).ravel()
        self.pool = pools[cell]
        self.pool_rest = _sums(pools, rest.ravel(), rest.size)[self.pool]
        weight = (unchecked.ravel()[cell] / self.checked.ravel()[cell]).clip(1e-9)
        self.weight = weight * self.pool_rest / self.pooled(weight * self.size)

        self.links, self.unlinked = strata.links.sum(axis=(1, 2)), strata.records[:, 0].sum(axis=1)
        self.rest_links = rest[:, 1].sum(axis=1)
        self.unreached = rest.sum(axis=2) * (self.checked.sum(axis=2) == 0)
        # What a wholly wrong record costs: the links of a typical one, or with none the partners that it may have lost.
        lost = self.column("missed")
        typical = np.maximum(strata.squares.sum(axis=(1, 2)), 1) / np.maximum(self.links, 1)
        self.partners = np.maximum(typical, self.total(lost**2) / np.maximum(self.total(lost), 1e-9))
        wrong_links = np.minimum(strata.squares / np.maximum(strata.links, 1), rest)
        self.wrong = np.array([wrong_links, np.broadcast_to(self.partners[:, None, None], shape)])
        # What one more case would stand for: about as much as its cell's findings do. In a cell without any, the limit
        # lies some 2.5 times that far out, which is the whole cell.
        extra = np.zeros(rest.size)
        extra[cell] = self.weight
        self.extra_weight = np.where(
            self.checked > 0, extra.reshape(shape) * self.checked / (self.checked + CAUTION), unchecked / 2.5
        )
        self.cell_pool = pools

    def column(self, name: str, otherwise: float = 0) -> Floats:
        return self.findings[name].to_numpy(float) if name in self.findings else np.full(len(self.findings), otherwise)

    def total(self, values: Floats) -> Floats:
        return _sums(self.domain, self.cases * values, self.domains)

    def pooled(self, values: Floats | float) -> Floats:
        """For each finding, the sum over its pool."""
        return _sums(self.pool, self.cases * values)[self.pool]


class _Errors:
    """Each domain's false links and missed matches, with all doubt resolved for the worst or for the best."""

    def __init__(self, sample: _Sample, *, worst: bool) -> None:
        self.sample, self.worst, weight = sample, worst, sample.weight
        errors = [sample.column(name + "_at_most" * worst) for name in ("false", "missed")]
        means = [sample.pooled(weight * one) / sample.pool_rest.clip(1e-9) for one in errors]
        self.found = np.array([sample.total(one) for one in errors])
        unlinked, linked = sample.unreached.T * worst
        self.expected = np.array([sample.total((1 + weight) * one) for one in errors])
        self.expected += [linked, linked + unlinked * sample.partners]

        false, missed = (one - mean * sample.size for one, mean in zip(errors, means, strict=True))
        count = sample.pooled(1)
        second = weight * (weight + 1) * count / (count - 1).clip(1)
        third = weight * (weight + 1) * (2 * weight + 1)
        self.second = [sample.total(second * false ** (2 - n) * missed**n) for n in range(3)]
        self.third = [sample.total(third * false ** (3 - n) * missed**n) for n in range(4)]

        by_pool = np.zeros((2, len(sample.cell_pool)))
        by_pool[:, sample.pool] = means
        usual = by_pool[:, sample.cell_pool].reshape(sample.wrong.shape) * sample.wrong[0].clip(1)
        self.surprise = (sample.wrong * worst - usual).reshape(2, sample.domains, -1)
        """For each cell, how far one more case that went against the limit would lie from the others."""

        flagged = sample.total((1 + weight) * (errors[0] + errors[1])).clip(1e-9)
        alarms = sample.total((1 + weight) * (errors[0] + errors[1]) * sample.column("false_alarm")) / flagged
        self.false_alarms = alarms * np.array([sample.links, sample.links + sample.unlinked])
        self.hidden = sample.total(sample.column("hidden")) / sample.total(np.ones(len(weight))).clip(1e-9)

    def limit(self, rate: str) -> Floats:
        """MMR is at most r when r·false + (1 - r)·missed is at most r·links, so its limit is found by bisection."""
        links, which = self.sample.links, RATES.index(rate)
        weights = self.sample.extra_weight.reshape(len(links), -1)
        cell = np.abs(weights * self.surprise[which]).argmax(axis=1)
        extra = weights[np.arange(len(links)), cell], self.surprise[:, np.arange(len(links)), cell]
        if rate == "flr":
            return (self._quantile(np.ones(len(links)), *extra) / links).clip(0, 1)
        low, high = np.zeros(len(links)), np.ones(len(links))
        for _ in range(34):
            middle = (low + high) / 2
            beyond = self._quantile(middle, *extra) > middle * links
            low, high = np.where(beyond, middle, low), np.where(beyond, high, middle)
        # The inner end, so that a rate that is known exactly gets no width.
        return np.where(high == 1, 1, low) if self.worst else np.where(low == 0, 0, high)

    def _quantile(self, r: Floats, weight: Floats, surprise: Floats) -> Floats:
        """The 2.5% or 97.5% quantile of r·false + (1 - r)·missed."""
        sample, s = self.sample, 1 - r

        def mixed(errors: Floats) -> Floats:
            return r * errors[0] + s * errors[1]

        extra = mixed(surprise)
        mean = mixed(self.expected) + CAUTION * weight * extra
        variance = sum(n * r ** (2 - k) * s**k * self.second[k] for k, n in enumerate((1, 2, 1)))
        variance = (variance + CAUTION * weight * (weight + 1) * extra**2).clip(0)
        third = sum(n * r ** (3 - k) * s**k * self.third[k] for k, n in enumerate((1, 3, 3, 1)))
        third = third + CAUTION * weight * (weight + 1) * (2 * weight + 1) * extra**3
        skew = np.nan_to_num(third / variance**1.5).clip(-4, 4)
        # Errors are whole numbers, hence the half.
        reach = np.sqrt(variance) * _pearson(skew if self.worst else -skew) + 0.5 * (variance > 1e-9)
        if not self.worst:
            return (np.maximum(mean - reach, mixed(self.found)) - mixed(self.false_alarms)).clip(0)
        most = np.where(r == 1, self.found[0] + sample.rest_links, np.inf)
        return np.minimum(mean + reach, most) / (1 - self.hidden)


def _sums(bins: Rows, values: Floats, length: int = 0) -> Floats:
    return np.bincount(bins, values, length).astype(float)


def _cells(records: pd.DataFrame, shape: tuple[int, ...]) -> Rows:
    domain = records["domain"].to_numpy() if "domain" in records else np.zeros(len(records), dtype=int)
    linked = (records["links"].to_numpy() > 0).astype(int)
    return np.ravel_multi_index((domain, linked, records["stratum"].to_numpy(int)), shape)


def _pools(checked: Floats) -> Rows:
    """Each cell's pool. Those of one domain and side are filled in the order of risk, and the last takes the rest."""
    pools, held = np.zeros(checked.shape, dtype=int), checked[..., 0]
    ahead = checked[..., ::-1].cumsum(axis=2)[..., ::-1]
    for stratum in range(1, checked.shape[2]):
        full = (held >= POOL) & (ahead[..., stratum] >= POOL)
        pools[..., stratum] = pools[..., stratum - 1] + full
        held = held * ~full + checked[..., stratum]
    return pools + np.arange(checked.size).reshape(checked.shape)[..., :1]


def _pearson(skew: Floats) -> Floats:
    """The 97.5% quantile of the standardised gamma distribution with this skewness: 1.96 for none."""
    shape = 4 / np.abs(skew).clip(1e-3) ** 2
    return np.abs(gammaincinv(shape, np.where(skew < 0, 0.025, 0.975)) - shape) / np.sqrt(shape)
