"""What is known of a result's errors, in one form whether it comes from the truth, an audit or the model.

Each A record has a number of links, of false links and of missed matches. FLR is the false over the links, and MMR the
missed over the correct and the missed together. With two files each number is 0 or 1. With one file they count the
other members of a cluster, which makes the two rates 1 - precision and 1 - recall over pairs.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from erl_core.domain.labels import Labels
from erl_core.evaluation.audit.design import link_counts, representative
from erl_core.evaluation.audit.estimator import Estimate, Interval, estimate, estimates, tally, without_too_few
from erl_core.evaluation.audit.findings import judge, links_of
from erl_core.evaluation.audit.planner import SMALLEST
from erl_core.evaluation.audit.slips import with_slips
from erl_core.evaluation.clusters import partner_counts, true_clusters
from erl_core.evaluation.rates import among, grade

UNKNOWN = Interval(np.nan, np.nan, np.nan)


class Source(StrEnum):
    TRUTH = "truth"
    AUDIT = "audit"
    MODEL = "model"


@dataclass(frozen=True, eq=False)
class Evidence:
    source: Source
    cases: pd.DataFrame
    """The result: one row for each A record, in file order, with its number of links."""
    errors: pd.DataFrame
    """The records whose errors are known or expected, indexed by row: links, false, missed and weight."""
    partners: pd.DataFrame | None = None
    """The true pairs of those records, as a_id and b_id. The model knows none."""
    covered: float = 1.0
    """The share of the records that a truth covers. One that leaves some out is a sample, and gives intervals."""

    @property
    def usable(self) -> bool:
        """False when no record is counted, and for an audit that has only just begun."""
        least = min(SMALLEST, int((self.cases["stratum"] >= 0).sum())) if self.source == Source.AUDIT else 1
        return len(self.errors) >= least

    @cached_property
    def overall(self) -> Estimate:
        """A rate with nothing to count is NaN."""
        if self.source == Source.AUDIT:
            return estimate(tally(self.cases.loc[representative(self.cases), ["stratum", "links"]]), self.errors)
        rates = self._counted(self.errors)
        return (
            rates
            if self.covered == 1
            else replace(rates, links=int(self.cases["links"][representative(self.cases)].sum()))
        )

    def rates_by(self, groups: pd.Categorical) -> pd.DataFrame:
        """For each group that occurs: its records, how many are linked, how many were checked, and the rates.

        From an audit, a rate is NaN where flr_too_few or mmr_too_few is true.
        """
        codes, count, counted = groups.codes, len(groups.categories), representative(self.cases)
        linked, of_errors = self.cases["links"].to_numpy() > 0, codes[self.errors.index]
        if self.source == Source.AUDIT:
            strata = tally(self.cases[["stratum", "links"]].assign(domain=codes)[counted], count)
            rates = without_too_few(estimates(strata, self.errors.assign(domain=of_errors))).drop(columns="checked")
        else:
            rates = pd.DataFrame(self._counted(self.errors[of_errors == code]).flat() for code in range(count))
        sizes = {"records": codes[counted], "linked": codes[counted & linked], "checked": of_errors}
        table = pd.DataFrame({name: np.bincount(one, minlength=count) for name, one in sizes.items()}).join(rates)
        table.insert(0, "group", list(groups.categories))
        return table[table["records"] > 0].reset_index(drop=True)

    def without(self, a_ids: pd.Index | pd.Series) -> "Evidence":
        """The same with some records left out, such as those that a run learned from."""
        if not len(a_ids):
            return self
        kept = ~among(self.cases["a_id"], a_ids)
        return replace(self, errors=self.errors[kept[self.errors.index]])

    def _counted(self, errors: pd.DataFrame) -> Estimate:
        links, true = errors["links"], errors["links"] - errors["false"] + errors["missed"]
        return Estimate(round(links.sum()), self._rate(errors["false"], links), self._rate(errors["missed"], true))

    def _rate(self, wrong: pd.Series, counted: pd.Series) -> Interval:
        """Clopper and Pearson's interval, narrowed by the finite population correction.

        The pairs of one cluster stand or fall together, so there the sample's size is Kish's effective one. A record
        with n partners is one of n + 1 that share the cluster's weight, n(n + 1).
        """
        if not (whole := float(counted.sum())) > 0:
            return UNKNOWN
        value = float(wrong.sum()) / whole
        if self.covered == 1:
            return Interval(value, value, value)
        size = whole**2 / (counted.astype(float) ** 2 * (counted + 1)).sum() if "cluster_id" in self.cases else whole
        found, rest = value * size, (1 - value) * size
        low = betaincinv(found, rest + 1, 0.025) if found else 0
        high = betaincinv(found + 1, rest, 0.975) if rest else 1
        return Interval(value, *(float(value + (end - value) * np.sqrt(1 - self.covered)) for end in (low, high)))


def from_truth(cases: pd.DataFrame, truth: Labels) -> Evidence:
    """Exact errors, for the records in `truth.complete`."""
    cases = cases.assign(links=link_counts(cases))
    if "cluster_id" in cases:
        counts = partner_counts(cases[["a_id", "cluster_id"]].rename(columns={"a_id": "id"}), truth)[: len(cases)]
        known, correct, true = among(cases["a_id"], truth.complete), counts["correct"], counts["true"]
        partners = _all_pairs(true_clusters(truth, cases["a_id"]))
    else:
        graded = grade(cases[["a_id", "b_id"]], truth)
        known, correct, true = graded["known"], graded["correct"].astype(np.int8), graded["matchable"].astype(np.int8)
        partners = truth.matches
    errors = pd.DataFrame({"links": cases["links"], "false": cases["links"] - correct, "missed": true - correct})
    errors = errors[known & representative(cases)].assign(weight=1.0)
    return Evidence(Source.TRUTH, cases, errors, partners, len(errors) / max(1, int(representative(cases).sum())))


def from_audit(cases: pd.DataFrame, order: pd.DataFrame, sample: pd.DataFrame, looks: pd.DataFrame) -> Evidence:
    """Errors as an audit found them. `order` gives each row's stratum; see `judge` for the sample, which has a row."""
    strata = np.full(len(cases), -1, dtype=np.int16)
    strata[order["row"]] = order["stratum"]
    cases = cases.assign(links=link_counts(cases), stratum=strata)
    found = judge(sample, looks, links_of(cases, sample["row"].to_numpy()), one_file="cluster_id" in cases)
    weight = found["stratum"].map(order["stratum"].value_counts() / found["stratum"].value_counts())
    errors = with_slips(found).assign(weight=weight).set_index("row")
    return Evidence(Source.AUDIT, cases, errors, looks.loc[looks["match"], ["a_id", "b_id"]])


def from_model(cases: pd.DataFrame) -> Evidence:
    """The errors that the model expects of itself. It cannot see the matches that blocking lost."""
    cases = cases.assign(links=link_counts(cases))
    links, risk = cases["links"], cases["risk"].astype(float)
    errors = pd.DataFrame({"links": links, "false": links * risk, "missed": risk.where(links == 0, 0), "weight": 1.0})
    return Evidence(Source.MODEL, cases, errors[representative(cases)])


def _all_pairs(clusters: pd.DataFrame) -> pd.DataFrame:
    return links_of(clusters.rename(columns={"id": "a_id"}), np.arange(len(clusters)))
