"""Many audits of one run at once. Each is a domain of the estimator."""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.audit.linked import Linked
from erl_core.domain.stages import Rows
from erl_core.evaluation.audit import design, slips
from erl_core.evaluation.audit.estimator import RATES, estimates, tally, without_too_few
from erl_core.evaluation.audit.findings import ERRORS, judge, links_of
from erl_core.evaluation.audit.planner import PILOT, forecast
from erl_core.evaluation.evidence import from_model
from erl_core.evaluation.rates import among, among_pairs

SLIPS = 0.02
PILOTS = 40
"""The repeats in which the planner is asked again, after the first cases."""


class Audits:
    def __init__(self, linked: Linked) -> None:
        self.linked, self.records = linked, design.stratify(design.population(linked.cases))
        self.strata, self.findings = tally(self.records), _findings(linked, self.records)
        self.truth = _true_rates(self.findings["perfect"], np.zeros(len(self.records))).iloc[0]
        self.plan = forecast(self.records)

    def measure(self, size: int, repeats: int) -> dict[str, Any]:
        random = np.random.default_rng([42, size])
        rows = self._samples(size, repeats, random)
        strata, perfect = self.strata.repeated(repeats), _taken(self.findings["perfect"], rows)
        found = estimates(strata, perfect)
        figures = self._summary(found) | self._by_group(perfect, rows) | self._promises(rows, found)
        figures["card"] = self._summary(estimates(strata, _taken(self.findings["card"], rows)))
        erring, answers = self._erring(rows, random)
        figures["erring"] = self._summary(estimates(strata, erring)) | {"extra_answers": answers / size - 1}

        # The same estimator, on a simple random sample.
        anyone = np.array([random.choice(len(self.records), size, replace=False) for _ in range(repeats)])
        unstratified = tally(self.records.assign(stratum=0)).repeated(repeats)
        simple = self._summary(estimates(unstratified, _taken(self.findings["perfect"], anyone).assign(stratum=0)))
        model = from_model(self.linked.cases).overall.flat()
        for rate in RATES:
            width = figures[f"{rate}_width"]
            figures |= {rate: self.truth[rate], f"{rate}_model": model[rate], f"{rate}_margin": width / 2}
            figures[f"{rate}_width_ratio"] = width / simple[f"{rate}_width"]
        return figures

    def _samples(self, size: int, repeats: int, random: np.random.Generator) -> Rows:
        """The first cases of so many orders. The stratum at each position is the same in all of them."""
        order = design.sample(design.draw(self.records, 0), size)["stratum"].to_numpy()
        rows = np.empty((repeats, size), dtype=int)
        for stratum, members in self.records.groupby("stratum").indices.items():
            places = np.flatnonzero(order == stratum)
            rows[:, places] = [random.choice(members, len(places), replace=False) for _ in range(repeats)]
        return rows

    def _erring(self, rows: Rows, random: np.random.Generator) -> tuple[pd.DataFrame, float]:
        """The findings once second answers and the manager have had their say, and the mean number of answers."""
        both = pd.concat([self.findings["perfect"], self.findings["wrong"]], ignore_index=True)
        first, second, manager = rows + len(self.records) * (random.random((3, *rows.shape)) < SLIPS)
        differs = (both["false"] + both["missed"]).to_numpy()[first] > 0
        again = differs | (random.random(rows.shape) < slips.RECHECKED)
        again &= again.cumsum(axis=1) <= slips.budget(rows.shape[1])
        split = again & (first != second)
        checks = {"confirmed": again.ravel(), "split": split.ravel(), "answers": 1 + again.ravel()}
        findings = slips.with_slips(_taken(both, np.where(split, manager, first)).assign(**checks))
        return findings, (rows.size + again.sum() + split.sum()) / len(rows)

    def _by_group(self, findings: pd.DataFrame, rows: Rows) -> dict[str, float]:
        """Pooled over every interval that is shown."""
        tables = []
        for _, codes in self.linked.groups.items():
            group, count = pd.factorize(codes)[0], codes.nunique()
            strata = tally(self.records.assign(domain=group), count).repeated(len(rows))
            found = estimates(strata, findings.assign(domain=findings["domain"] * count + group[rows.ravel()]))
            truth = _true_rates(self.findings["perfect"], group).iloc[np.tile(np.arange(count), len(rows))]
            tables.append(without_too_few(found).join(truth.reset_index(drop=True).add_prefix("true_")))
        table, figures = pd.concat(tables, ignore_index=True), {}
        for rate in RATES:
            defined = table[table[f"true_{rate}"].notna()]
            shown = defined[defined[rate].notna()]
            figures[f"{rate}_group_coverage"] = _coverage(shown, rate, shown[f"true_{rate}"])
            figures[f"{rate}_groups_shown"] = len(shown) / max(len(defined), 1)
        return figures

    def _promises(self, rows: Rows, found: pd.DataFrame) -> dict[str, float]:
        """After a pilot, each audit's own margin is set against its own forecast."""
        size, figures = rows.shape[1], {}
        pilots = [self.findings["perfect"].iloc[one[:PILOT]] for one in rows[: PILOTS * (size > 2 * PILOT)]]
        promised = pd.DataFrame([forecast(self.records, one).margins(size) for one in pilots], columns=list(RATES))
        for rate, first in zip(RATES, self.plan.margins(size), strict=True):
            ratio = ((found[f"{rate}_high"] - found[f"{rate}_low"]) / 2 / promised[rate]).astype(float)
            span = self.plan.span(rate, size)
            figures |= {f"{rate}_promised": first, f"{rate}_promised_low": span.low, f"{rate}_promised_high": span.high}
            figures[f"{rate}_promised_after_pilot"] = promised[rate].astype(float).mean()
            figures[f"{rate}_pilot_ratio_low"], figures[f"{rate}_pilot_ratio_high"] = ratio.quantile([0.05, 0.95])
        return figures

    def _summary(self, found: pd.DataFrame) -> dict[str, Any]:
        figures = {}
        for rate in RATES:
            figures[f"{rate}_estimate"] = found[rate].mean()
            figures[f"{rate}_coverage"] = _coverage(found, rate, self.truth[rate])
            figures[f"{rate}_width"] = (found[f"{rate}_high"] - found[f"{rate}_low"]).mean()
        return figures


def _findings(linked: Linked, records: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """What each clerk would find for every record, if it were drawn. `wrong` slips every time."""
    cards, true = linked.cards, linked.true
    chosen = {
        "perfect": true,
        "card": linked.within_reach,
        "wrong": cards[~among(cards["a_id"], true["a_id"])].drop_duplicates("a_id"),
    }
    asked, links = records.assign(position=0, state="answered"), links_of(linked.cases, records["row"].to_numpy())
    findings = {}
    for clerk, pairs in chosen.items():
        looks = pd.concat([pairs.assign(match=True), links[~among_pairs(links, pairs)].assign(match=False)])
        found = judge(asked, looks, links, one_file="cluster_id" in linked.cases)
        findings[clerk] = found[["stratum", "links", *ERRORS]]
    return findings


def _taken(findings: pd.DataFrame, rows: Rows) -> pd.DataFrame:
    return findings.iloc[rows.ravel()].reset_index(drop=True).assign(domain=np.arange(rows.size) // rows.shape[1])


def _true_rates(findings: pd.DataFrame, group: Rows) -> pd.DataFrame:
    links, false, missed = (findings[column].groupby(group).sum() for column in ("links", "false", "missed"))
    return pd.DataFrame({"flr": false / links, "mmr": missed / (links - false + missed)})


def _coverage(found: pd.DataFrame, rate: str, true: float | pd.Series) -> float:
    return ((found[f"{rate}_low"] <= true + 1e-9) & (true - 1e-9 <= found[f"{rate}_high"])).mean()
