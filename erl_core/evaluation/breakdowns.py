"""Where a result's errors lie, and what would remove them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from erl_core.domain.results import DecidedBy
from erl_core.domain.stages import Rows
from erl_core.evaluation import gaps
from erl_core.evaluation.balance import with_balance
from erl_core.evaluation.evidence import Evidence
from erl_core.evaluation.rates import among, among_pairs, floor_table, gap_quartile

BANDS = np.array([0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1])
MOST_GROUPS = 10
SMALLEST_GROUP = 5
"""Rarer values are pooled, so that no group stands for one person."""


def by_quartile(evidence: Evidence) -> pd.DataFrame:
    """The table of `Evidence.rates_by` for the gap quartiles, with their cut-offs, ties and sure non-matches.

    The rates leave the sure non-matches out, and `sure_missed` counts those that have a partner. Nearly none is linked
    or has one, so a single miss among them would read as a rate of 100%.
    """
    table, quartile = gaps.quarters(evidence.cases).set_index("quartile"), gap_quartile(evidence.cases["gap"])
    sure, errors = np.asarray(gaps.kinds(evidence.cases) == "sure"), evidence.errors
    rates = evidence.rates_by(pd.Categorical.from_codes(quartile - 1 + 4 * sure, range(1, 9))).set_index("group")
    counts = rates[["records", "linked", "checked"]].groupby((rates.index - 1) % 4 + 1).sum()
    missed = (errors["missed"] * errors["weight"] * sure[errors.index]).groupby(quartile[errors.index]).sum()
    table = table.drop(columns=["cases", "errors"]).join(counts, how="inner").join(rates.drop(columns=counts.columns))
    flags = dict.fromkeys(table.columns[table.columns.str.endswith("_too_few")], False)
    table = table.assign(sure_missed=missed / evidence.covered).fillna({"sure_missed": 0, **flags})
    table = table.astype(dict.fromkeys(flags, bool)).rename_axis("quartile").reset_index()
    return table.assign(group="Q" + table["quartile"].astype("str"))


def by_group(evidence: Evidence, values: pd.Series) -> pd.DataFrame:
    """The link rate and the error rates in the groups of a column, and their shares of the linked and the unlinked."""
    return with_balance(evidence.rates_by(groups_of(values)).eval("link_rate = linked / records"))


def by_k(evidence: Evidence, candidates: pd.DataFrame, deepest: int) -> pd.DataFrame:
    """The floor MMR for k up to `deepest`: the share of true matches that no block of k candidates holds."""
    found = _in_block(evidence, candidates)
    first = found["block_rank"] if "cluster_id" in evidence.cases else found.groupby("a_id")["block_rank"].min()
    return floor_table(first.value_counts(), int(_partner_counts(evidence).sum()), deepest)


def by_source(evidence: Evidence, candidates: pd.DataFrame) -> pd.DataFrame:
    """False links and missed matches by the stage at fault.

    A match that was never a candidate is blocking's fault, whoever decided the case. The rest are the decider's.
    """
    errors = evidence.errors
    lost = _lost_in_blocking(evidence, candidates)
    decided_by = evidence.cases["decided_by"].iloc[errors.index]
    stage = decided_by.map({DecidedBy.CLERK.value: "Clerk", DecidedBy.RULE.value: "Rule"}).fillna("Scoring")
    counts = _weighted(evidence, lost)
    table = counts[["false", "missed"]].groupby(stage).sum()
    table = table.reindex(["Blocking", "Scoring", "Rule", "Clerk"], fill_value=0.0)
    table.loc["Blocking", "missed"] = counts["lost"].sum()
    if "cluster_id" in evidence.cases:
        table /= 2  # Each pair was counted from both ends.
    return table.drop(index=[] if (stage == "Rule").any() else ["Rule"]).rename_axis("source").reset_index()


def review_gains(
    evidence: Evidence, queue: Rows, candidates: pd.DataFrame | None, reviews: Sequence[int] = (0, 100, 500)
) -> pd.DataFrame:
    """The rates once so many of the queued rows are reviewed, by clerks who are right about all that they see."""
    errors = evidence.errors
    lost = 0 if candidates is None else _lost_in_blocking(evidence, candidates)
    counts, (false, missed), rows = _weighted(evidence, lost), _totals(evidence), []
    correct = evidence.overall.links - false
    for number in dict.fromkeys(min(count, len(queue)) for count in reviews):
        # With two files a case holds one error of each kind at most, however much an audited one weighs.
        most = np.inf if "cluster_id" in evidence.cases else number
        removed, recovered = counts.loc[errors.index.isin(queue[:number]), ["false", "missed"]].sum().clip(upper=most)
        still_false, still_missed, right = false - removed, missed - recovered, correct + recovered
        rates = {"flr": _share(still_false, right), "mmr": _share(still_missed, right)}
        rows.append({"reviews": number, "false_removed": removed, "matches_recovered": recovered, **rates})
    table = pd.DataFrame(rows)
    if "cluster_id" in evidence.cases:
        table[["false_removed", "matches_recovered"]] /= 2
    return table


def calibration(evidence: Evidence) -> pd.DataFrame:
    """For bands of probability: what the model said of each record's best candidate, and how often it was a partner."""
    cases = evidence.cases.iloc[evidence.errors.index]
    best = cases.assign(b_id=cases["b_id"].where(cases["b_id"] != "", cases["best_b_id"]))
    usable = (best["b_id"] != "").to_numpy()
    if "state" in evidence.errors:
        usable = usable & ((evidence.errors["state"] == "answered") & (evidence.errors["unseen"] == 0)).to_numpy()
    best, weight = best[usable], evidence.errors["weight"][usable]
    sums = pd.DataFrame(
        {
            "checked": 1,
            "weight": weight,
            "said": weight * best["probability"],
            "found": weight * among_pairs(best, evidence.partners),
        }
    )
    sums = sums.groupby(np.digitize(best["probability"], BANDS[1:-1])).sum()
    return sums[["said", "found"]].div(sums["weight"], axis=0).assign(checked=sums["checked"]).reset_index(drop=True)


def groups_of(values: pd.Series) -> pd.Categorical:
    """A column as a few groups: its common values, or ranges where it holds many numbers or ISO dates."""
    codes, distinct = pd.factorize(values.str.strip())
    names = pd.Series(distinct, dtype="str")
    sizes = pd.Series(np.bincount(codes, minlength=len(names)))
    filled = names != ""
    numbers = pd.to_numeric(names.str.replace(r"^(\d{4})-\d\d(-\d\d)?$", r"\1", regex=True), errors="coerce")
    numbers = numbers.where(np.isfinite(numbers))
    if filled.sum() > MOST_GROUPS and sizes[numbers.notna()].sum() >= 0.9 * sizes[filled].sum():
        cuts = np.unique(np.nanquantile(numbers.to_numpy(float)[codes], [0.2, 0.4, 0.6, 0.8], method="lower"))
        ends = [f"{cut:.12g}" for cut in cuts]
        order = [f"up to {ends[0]}", *map("over {} to {}".format, ends, ends[1:]), f"over {ends[-1]}"]
        group = pd.Series(order).take(np.searchsorted(cuts, numbers.fillna(0))).set_axis(names.index)
        group = group.where(numbers.notna())
    else:
        common = sizes[filled & (sizes >= SMALLEST_GROUP)].nlargest(MOST_GROUPS).index
        order, group = list(names[common]), names.where(names.index.isin(common))
    group = group.fillna("(other)").where(filled, "(blank)")
    categories = pd.Index([*order, "(other)", "(blank)"]).unique()
    return pd.Categorical.from_codes(categories.get_indexer(group)[codes], categories)


def _totals(evidence: Evidence) -> tuple[float, float]:
    """The false links and missed matches that the overall rates come to."""
    overall, errors = evidence.overall, evidence.errors
    false = overall.links * np.nan_to_num(overall.flr.value)
    if (mmr := overall.mmr.value) < 1:
        return false, (overall.links - false) * mmr / (1 - mmr)
    return false, errors["missed"] @ errors["weight"]


def _weighted(evidence: Evidence, lost: pd.Series | int) -> pd.DataFrame:
    """What each counted record stands for: false links, missed matches within reach, and those lost in blocking.

    They add up to the overall rates. An audit's doubtful records count half, as they do there.
    """
    errors = evidence.errors
    false, missed = ((errors[one] + errors.get(f"{one}_at_most", errors[one])) / 2 for one in ("false", "missed"))
    per_false, per_missed = (
        errors["weight"] * total / max(counts @ errors["weight"], 1e-12)
        for counts, total in zip((false, missed), _totals(evidence), strict=True)
    )
    return pd.DataFrame({"false": false * per_false, "missed": (missed - lost) * per_missed, "lost": lost * per_missed})


def _partner_counts(evidence: Evidence) -> pd.Series:
    return evidence.errors.eval("links - false + missed")


def _in_block(evidence: Evidence, candidates: pd.DataFrame) -> pd.DataFrame:
    """The candidates that are true partners of the counted records."""
    counted = evidence.cases["a_id"].iloc[evidence.errors.index]
    return candidates[among_pairs(candidates, evidence.partners) & among(candidates["a_id"], counted)]


def _lost_in_blocking(evidence: Evidence, candidates: pd.DataFrame) -> pd.Series:
    """How many of each record's missed matches were never among its candidates."""
    errors = evidence.errors
    ids = evidence.cases["a_id"].iloc[errors.index]
    offered = _in_block(evidence, candidates)["a_id"].value_counts().reindex(ids, fill_value=0).to_numpy()
    return (_partner_counts(evidence) - offered).clip(0, errors["missed"])


def _share(wrong: float, right: float) -> float:
    return max(round(wrong, 9), 0) / (wrong + right) if wrong + right > 0 else np.nan
