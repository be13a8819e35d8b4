"""Blocking and comparing. Each part of A asks the index of each shard of B, and then fetches the records it found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from pyspark import RDD

from erl_core.domain.records import Inputs
from erl_core.domain.stages import Floats, Pairs, Rows
from erl_core.engines.spark.parts import dealt, each, joined, part_of, stored
from erl_core.engines.spark.plan import Plan
from erl_core.entities.clustering import KEY
from erl_core.linkage.blocking.constraints import Constrained, constrained, satisfying
from erl_core.linkage.blocking.default import Index, TermBlocker
from erl_core.linkage.blocking.placeholders import Placeholders, identifying
from erl_core.linkage.blocks import best_first, concatenate, interleave, place_in_group
from erl_core.linkage.deciding import rules
from erl_core.linkage.deciding.distinct import distinct_keys
from erl_core.linkage.pipeline import with_named
from erl_core.linkage.scoring.auto.method import OnDistinct, field_comparer
from erl_core.linkage.terms.copies import copies_of

IN_GROUP = -1
"""Searches are numbered: the indexes from 0, and then downwards the constraints' groups and the "always" rules."""
SAMPLED = -(2**15)
"""In place of a search, for the pairs of rows that were drawn for clustering."""


@dataclass(frozen=True, eq=False)
class Searching:
    plan: Plan
    records: RDD
    """B's, by shard, with their `namesakes`."""
    indexes: RDD
    placeholders: Placeholders

    @classmethod
    def of(
        cls, plan: Plan, shards: RDD, indexers: Sequence[Callable[[Inputs], Index]], placeholders: Placeholders
    ) -> "Searching":
        def indexed(table: pd.DataFrame) -> tuple[pd.DataFrame, list[Index]]:
            copies = copies_of(plan.inputs(table if plan.one_file else None, table))
            records = plan.narrow(table).assign(namesakes=copies.namesakes[copies.b.record])
            return records, [indexer(copies.distinct) for indexer in indexers]

        built = stored(each(indexed, shards))
        return cls(plan, stored(each(lambda shard: shard[0], built)), built, placeholders)

    def found(self, cases: RDD, k: int) -> RDD:
        """For each part and search, the k nearest: `a_hash`, `b_hash`, and the rows `a` and `b` if it searches rows."""
        plan, count = self.plan, cases.getNumPartitions()
        numbered = cases.mapPartitionsWithIndex(lambda part, tables: ((part, table) for table in tables))
        asked = numbered.cartesian(self.indexes).map(lambda x: _asked(plan, k, x[0][1], *x[1]).assign(part=x[0][0]))
        return stored(each(partial(_nearest, k), dealt(asked, count, lambda table: table["part"])))

    def fetched(self, found: RDD) -> RDD:
        """For each part, every copy of the B records that it found."""
        shards = self.plan.shards
        wanted = found.map(lambda table: table[["part", "b_hash"]].drop_duplicates().rename(columns={"b_hash": "hash"}))
        wanted = dealt(wanted, shards, lambda table: part_of(table["hash"], shards))

        def answers(tables: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
            records, asked = tables
            yield records[:0].assign(part=0)
            for part, hashes in asked.groupby("part")["hash"]:
                yield records[records["hash"].isin(hashes)].assign(part=part)

        return dealt(self.records.union(wanted).mapPartitions(answers), found.getNumPartitions(), lambda t: t["part"])

    def compared(self, cases: RDD, found: RDD) -> RDD:
        """For each part, its blocks: see `_compared`."""
        return stored(each(partial(_compared, self.plan, self.placeholders), cases, found, self.fetched(found)))


def outcomes_of(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.filter(like=": ").reset_index(drop=True)


def _asked(plan: Plan, k: int, cases: pd.DataFrame, shard: pd.DataFrame, indexes: list[Index]) -> pd.DataFrame:
    copies, most = copies_of(plan.inputs(cases, None)), k + plan.one_file  # In one file a record finds itself.
    hashes, found = np.unique(shard["hash"].to_numpy()), []

    def nearness(index: Index, pairs: Pairs) -> Floats | float:
        """The order in which a single shard gives them is final."""
        return index.nearness(copies.distinct, pairs) if plan.shards > 1 else 0.0

    for search, index in enumerate(indexes):
        pairs = index.query(copies.distinct, most, plan.one_file)
        ends = {"a_hash": cases["hash"].to_numpy()[copies.a.copy(pairs.a, pairs.a * 0)], "b_hash": hashes[pairs.b]}
        table = pd.DataFrame(ends).assign(a=-1, b=-1, search=search, nearness=nearness(index, pairs))
        found.append(table[table["a_hash"] != table["b_hash"]] if plan.one_file else table)

    def of_rows(search: int, pairs: Pairs, near: Floats | float) -> None:
        a, b = (table[["hash", "row"]].take(rows) for table, rows in ((cases, pairs.a), (shard, pairs.b)))
        ends = {"a_hash": a["hash"].array, "b_hash": b["hash"].array, "a": a["row"].array, "b": b["row"].array}
        found.append(pd.DataFrame(ends).assign(search=search, nearness=near).query("a != b"))

    always = rules.always(plan.settings.rules)
    if always or plan.settings.blocking.same:
        inputs = plan.inputs(cases, shard)
        if same := plan.settings.blocking.same:
            pairs = Constrained(TermBlocker(far=plan.one_file), same).within_groups(inputs, most)
            distinct = Pairs(copies.a.record[pairs.a], np.searchsorted(hashes, shard["hash"].to_numpy()[pairs.b]))
            of_rows(IN_GROUP, pairs, nearness(indexes[0], distinct))
        for number, rule in enumerate(always, 1):
            of_rows(IN_GROUP - number, rules.pairs_named_by(inputs, rule, most), 0.0)
    return joined(*found)


def _nearest(k: int, found: pd.DataFrame) -> pd.DataFrame:
    def best(table: pd.DataFrame) -> pd.DataFrame:
        case = np.unique(table["a_hash" if table["search"].min() >= 0 else "a"].to_numpy(), return_inverse=True)[1]
        order = best_first(case, table["nearness"].to_numpy())
        return table.take(order[place_in_group(case[order]) < k])

    return joined(found[:0], *(best(table) for _, table in found.groupby("search"))).drop(columns="nearness")


def _compared(
    plan: Plan, placeholders: Placeholders, cases: pd.DataFrame, found: pd.DataFrame, others: pd.DataFrame
) -> pd.DataFrame:
    """The pairs of rows `a` and `b`, in blocks: both ends' ids and hashes, `sampled`, the `rule`, and the outcomes.

    Of pairs of identical rows the first is `distinct`, and `back` is each pair's place among those that are.
    """
    others = others.drop(columns="part")
    if plan.one_file:
        others = joined(cases.assign(namesakes=1), others).drop_duplicates("row")
    b = others.sort_values("row")
    a = b if plan.one_file else cases
    inputs = plan.inputs(a, b)
    blocks = _blocks(plan, placeholders, inputs, a, b, found[found["search"] != SAMPLED])
    blocks = blocks[a["row"].isin(cases["row"]).to_numpy()[blocks.a]]
    drawn = satisfying(inputs, plan.settings.blocking.same, _of_rows(a, b, found[found["search"] == SAMPLED]))
    pairs = concatenate([blocks, drawn])
    order = np.argsort(pairs.a, kind="stable")
    pairs = pairs[order]
    copies, place = copies_of(inputs), np.arange(len(pairs))
    _, source, back = copies.of_distinct(pairs)
    columns = {"distinct": place[source][back] == place, "back": place[back].astype(np.int32)}
    for end, table, rows in (("a", a, pairs.a), ("b", b, pairs.b)):
        columns |= {end: table["row"].array.take(rows)}
        columns |= {f"{end}_{name}": table[name].array.take(rows) for name in ("id", "hash")}
    columns["sampled"] = order >= len(blocks)
    columns["rule"] = rules.actions(inputs, plan.settings.rules, pairs).codes
    if plan.one_file and (keys := distinct_keys(inputs.a, plan.settings.rules)) is not None:
        ends = {"a": pairs.a, "b": pairs.b}
        columns |= {f"{end}_{KEY}{n}": own[rows] for end, rows in ends.items() for n, own in enumerate(keys.T)}
    columns["namesakes"] = b["namesakes"].to_numpy(np.int32)[pairs.b]
    columns["alike"] = copies.b.sizes[copies.b.record[pairs.b]].astype(np.int32)
    return pd.concat([pd.DataFrame(columns), OnDistinct(field_comparer(plan.settings)).compare(inputs, pairs)], axis=1)


def _blocks(
    plan: Plan, placeholders: Placeholders, inputs: Inputs, a: pd.DataFrame, b: pd.DataFrame, found: pd.DataFrame
) -> Pairs:
    copies, k = copies_of(inputs), plan.k

    def of_search(search: int) -> Pairs:
        table = found[found["search"] == search]
        if search < 0:
            return _of_rows(a, b, table)
        ends = _places(np.unique(a["hash"]), table["a_hash"]), _places(np.unique(b["hash"]), table["b_hash"])
        return Pairs(*ends)

    searches = sorted({0, *found["search"].unique()}, key=abs)
    pairs = copies.of_rows(interleave([of_search(search) for search in searches if search >= 0], k), k)
    if same := plan.settings.blocking.same:
        pairs = constrained(inputs, same, pairs, of_search(IN_GROUP), k)
    pairs = identifying(inputs, placeholders, pairs)
    return with_named(pairs, [of_search(search) for search in searches if search < IN_GROUP], k)


def _of_rows(a: pd.DataFrame, b: pd.DataFrame, found: pd.DataFrame) -> Pairs:
    return Pairs(_places(a["row"], found["a"]), _places(b["row"], found["b"]))


def _places(among: pd.Series | np.ndarray, values: pd.Series) -> Rows:
    return pd.Index(among).get_indexer(values).astype(np.int32)
