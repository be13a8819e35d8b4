"""From scored candidates to the result. Cases that bear on each other are decided in one part."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark import RDD

from erl_core.domain.labels import Labels
from erl_core.domain.results import Model, Run
from erl_core.domain.stages import Pairs, Scores
from erl_core.engines.spark.groups import lowest_rows
from erl_core.engines.spark.parts import dealt, each, joined, stored
from erl_core.engines.spark.plan import Plan
from erl_core.entities.clustering import KEY, Members
from erl_core.linkage.deciding.final import final_result
from erl_core.linkage.deciding.rules import ACTIONS
from erl_core.linkage.pipeline import resolved, threshold_for
from erl_core.linkage.scoring.auto.supervised.correction import threshold_of

_TEXT, _NUMBER = pa.string(), pa.float64()
_DECISION = {"probability": _NUMBER, "gap": _NUMBER, "risk": _NUMBER, "decided_by": _TEXT}


def result_schema(plan: Plan) -> pa.Schema:
    if plan.one_file:
        return pa.schema({"id": _TEXT, "cluster_id": _TEXT} | _DECISION | {"weakest_join": _NUMBER})
    rank = {"rank": pa.int64()} if plan.settings.resolve == "all-partners" else {}
    return pa.schema({"a_id": _TEXT, "b_id": _TEXT} | _DECISION | rank)


def decide(plan: Plan, model: Model, scored: RDD, labels: Labels, same: pd.DataFrame) -> RDD:
    """For each part, the result with the labels laid on top, and the cases, with their rows, as the model decided them.

    `same` are the rows `a` and `b` that labels join.
    """

    def decided(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        run, own = resolve_pairs(table, model, plan.one_file), table.loc[table["b"] < 0, "a"]
        result, cases = final_result(run, labels).round(6), run.cases.assign(row=_rows(table, plan.one_file))
        is_own = cases["row"].isin(own).to_numpy()
        return result[is_own] if plan.one_file else result, cases[is_own]

    if plan.one_file or plan.settings.resolve == "one-to-one":
        scored = by_group(plan, scored, same, threshold_for(plan.settings, threshold_of(model.state)))
    return stored(scored.map(decided))


def resolve_pairs(table: pd.DataFrame, model: Model, one_file: bool) -> Run:
    """A run of some cases and scored pairs. With one file, the other records of the pairs are cases too."""
    table = table.take(np.lexsort((table["place"], table["a"])))
    listed = table["b"].to_numpy() >= 0
    pairs = table[listed]

    def numbered(*ends: tuple[pd.DataFrame, str]) -> tuple[pd.Index, np.ndarray]:
        rows, ids = (pd.concat([table[end + suffix] for table, end in ends]) for suffix in ("", "_id"))
        _, first, places = np.unique(rows.to_numpy(), return_index=True, return_inverse=True)
        return pd.Index(ids.array.take(first)), places.astype(np.int32)

    a_ids, a = numbered((table, "a"), *[(pairs, "b")] * one_file)
    others: pd.Index | Members
    if one_file:
        fingerprint = np.zeros(len(a_ids), np.uint64)
        fingerprint[a] = np.append(table["a_hash"], pairs["b_hash"])
        a, b, by_end = a[: len(table)], a[len(table) :], [pairs.filter(like=f"{end}_{KEY}").to_numpy() for end in "ab"]
        keys = np.zeros((len(a_ids), by_end[0].shape[1]), np.int64)
        keys[a[listed]], keys[b] = by_end
        others = Members(len(a_ids), fingerprint, distinct=keys if keys.shape[1] else None)
    else:
        others, b = numbered((pairs, "b"))
    any_partner = np.zeros(len(a_ids))
    any_partner[a] = table["any_partner"]
    scores = Scores(pairs["probability"].to_numpy(), threshold_of(model.state), pairs["order"].to_numpy(), any_partner)
    rule = pd.Categorical.from_codes(pairs["rule"].to_numpy(), ACTIONS)
    return resolved(a_ids, others, Pairs(a[listed], b), scores, rule, model, pairs["sampled"].to_numpy())


def _rows(table: pd.DataFrame, one_file: bool) -> np.ndarray:
    """Those of the cases of `resolve_pairs`."""
    return np.union1d(table["a"], table.loc[one_file & (table["b"] >= 0), "b"])


def by_group(plan: Plan, scored: RDD, same: pd.DataFrame, threshold: float) -> RDD:
    """Each connected group of linkable pairs in one part. With one file a pair is in the part of each end."""
    if (count := plan.parts) == 1:
        return scored

    def edges(table: pd.DataFrame) -> pd.DataFrame:
        linkable = (table["probability"] >= threshold) | (table["rule"] == ACTIONS.index("always"))
        linkable |= plan.one_file & (table["a_hash"] == table["b_hash"])
        return joined(table.loc[linkable & (table["b"] >= 0), ["a", "b"]], same[same["a"].isin(table["a"])])

    def of_cases(table: pd.DataFrame) -> pd.DataFrame:
        pairs = table[plan.one_file & (table["b"] >= 0)]
        return joined(table.assign(case=table["a"]), pairs.assign(case=pairs["b"]))

    def with_group(table: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
        groups = groups.drop_duplicates("a")
        place = pd.Index(groups["a"]).get_indexer(table["case"])
        return table.assign(case=np.where(place < 0, table["case"], np.append(groups["b"], 0)[place]))

    def part(table: pd.DataFrame) -> pd.Series:
        return table["case"] % count

    grouped = each(with_group, dealt(scored.map(of_cases), count, part), lowest_rows(scored.map(edges), count))
    return dealt(grouped, count, part).map(lambda table: table.drop_duplicates(["a", "b"]))
