"""Blocking and comparing. Spark joins the records on their terms; a task narrows the pairs to `k` and compares them."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from erl_core.domain.records import Inputs
from erl_core.domain.settings.rules import Condition
from erl_core.domain.stages import Pairs
from erl_core.intake.conditions import operands
from erl_core.linkage.blocking import keys, tfidf
from erl_core.linkage.blocking.constraints import satisfying
from erl_core.linkage.blocks import concatenate, interleave, keep_best, place_in_group
from erl_core.linkage.deciding import rules
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.values import Values, field_values
from erl_core.spark.plan import Part, Plan
from erl_core.spark.session import by_part, kept

BY_KEYS, BY_TEXT, BY_CONSTRAINT, BY_RULE = range(4)
"""The searches. Each further "always" rule is one more."""

_POSTINGS = pa.schema({"in_a": pa.bool_(), "row": pa.int64(), "term": pa.int64(), "weight": pa.float32()})
_PAIRS = {"a": pa.int64(), "b": pa.int64(), "place": pa.int32(), "rule": pa.int8()}


def search(plan: Plan, records: DataFrame) -> DataFrame:
    """Each search's pairs, several times more than `k` for each A record: a, b, search, and their `place`."""
    records, found = plan.spread(records), []
    if plan.key_fields:
        found.append(_best(_sharing_keys(plan, records), BY_KEYS, keys.WIDER * plan.k))
    if plan.by_text:
        found.append(_best(_sharing_terms(plan, records), BY_TEXT, tfidf.WIDER * plan.k))
    always = [rule for rule in plan.settings.rules if rule.action == "always"]
    for number, rule in enumerate(always, BY_RULE):
        if equal := [condition for condition in rule.when if condition.is_equality]:
            found.append(_best(_sharing_values(plan, records, equal), number, plan.k))
    if same := [Condition(a=constraint.a, b=constraint.b) for constraint in plan.settings.blocking.same]:
        # A record whose group is small may find none of its members by the other searches.
        found.append(_best(_sharing_values(plan, records, same), BY_CONSTRAINT, plan.k))
    return kept(reduce(DataFrame.unionByName, found))


def compare(plan: Plan, records: DataFrame, found: DataFrame, outcomes: pd.DataFrame) -> DataFrame:
    """The candidates: a, b, place, rule, and x0, x1, ... for columns like those of `outcomes`."""
    schema = pa.schema(_PAIRS | {f"x{n}": pa.from_numpy_dtype(kind) for n, kind in enumerate(outcomes.dtypes)})
    found = plan.spread(found, "a")
    return kept(by_part(partial(_compared, plan), schema, found, with_records(found, records)))


def with_records(pairs: DataFrame, records: DataFrame) -> DataFrame:
    """For each part, the records at either end of its pairs."""
    return pairs.select("part", F.explode(F.array("a", "b")).alias("row")).distinct().join(records, "row")


def outcomes_of(table: pa.Table, names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: table[f"x{n}"].to_numpy(zero_copy_only=False) for n, name in enumerate(names)})


def _sharing_keys(plan: Plan, records: DataFrame) -> DataFrame:
    def emit(table: pa.Table) -> pd.DataFrame:
        part, found = plan.part(table), []
        for name, family in keys.families(list(_key_fields(plan, part.inputs))).items():
            for side in "ab":
                rows, hashes = keys.keys(name, family, side)
                # The lowest bit marks the key of a whole record.
                hashes = cutting.mix(hashes) << np.uint64(1) | np.uint64(not name)
                found.append(_postings(part, side, rows, hashes))
        return pd.concat(found)

    a, b = _sides(by_part(emit, _POSTINGS, records))
    # One more than the most shows a key that is too common. Identical records are all equally good, so a few will do.
    holders = _first_holders(b, keys.MOST_POSTINGS + 1).groupBy("term").agg(F.collect_list("b").alias("holders"))
    holders = holders.filter((F.size("holders") <= keys.MOST_POSTINGS) | (F.pmod("term", F.lit(2)) == 1))
    return a.join(holders, "term").select("a", (1 / F.size("holders")).alias("weight"), F.explode("holders").alias("b"))


def _sharing_terms(plan: Plan, records: DataFrame) -> DataFrame:
    def emit(table: pa.Table) -> pd.DataFrame:
        part = plan.part(table)
        vectors = tfidf.TfIdfBlocker(plan.census).vectors(part.inputs)
        sides = {"a": vectors.a.tocoo(), "b": vectors.b.tocoo()}
        return pd.concat(_postings(part, s, m.row, vectors.terms[m.col], m.data) for s, m in sides.items())

    a, b = _sides(by_part(emit, _POSTINGS, records))
    a = a.join(b.groupBy("term").count(), "term")
    rarest_first = Window.partitionBy("a").orderBy(F.desc(F.col("weight") / F.col("count")), "term")
    a = a.withColumn("spent", F.sum("count").over(rarest_first)).filter(F.col("spent") <= tfidf.budget(plan.a.size))
    b = b.withColumnRenamed("weight", "b_weight")
    return a.join(b, "term").select("a", "b", (F.col("weight") * F.col("b_weight")).alias("weight"))


def _sharing_values(plan: Plan, records: DataFrame, equal: Sequence[Condition]) -> DataFrame:
    def emit(table: pa.Table) -> pd.DataFrame:
        part, found = plan.part(table), []
        columns = [operands(part.inputs.a, part.inputs.b, condition)[:2] for condition in equal]
        for side, values in zip("ab", zip(*columns, strict=True), strict=True):
            cells = pd.DataFrame({n: column.categorical() for n, column in enumerate(values)}).astype("str")
            cells = cells[(cells != "").all(axis=1)]
            found.append(_postings(part, side, cells.index, pd.util.hash_pandas_object(cells, index=False).to_numpy()))
        return pd.concat(found)

    a, b = _sides(by_part(emit, _POSTINGS, records))
    return a.join(_first_holders(b, plan.k + plan.one_file), "term").select("a", "b", F.lit(1.0).alias("weight"))


def _postings(
    part: Part, side: str, rows: np.ndarray, hashes: cutting.Hashes, weight: np.ndarray | int = 1
) -> pd.DataFrame:
    rows = (part.a_rows if side == "a" else part.b_rows)[rows]
    return pd.DataFrame({"in_a": side == "a", "row": rows, "term": hashes.view(np.int64), "weight": np.float32(weight)})


def _sides(postings: DataFrame) -> tuple[DataFrame, DataFrame]:
    postings = kept(postings)
    a, b = postings.filter("in_a"), postings.filter("NOT in_a")
    return a.select(F.col("row").alias("a"), "term", "weight"), b.select(F.col("row").alias("b"), "term", "weight")


def _first_holders(b: DataFrame, most: int) -> DataFrame:
    place = F.row_number().over(Window.partitionBy("term").orderBy("b"))
    return b.select("term", "b", place.alias("place")).filter(F.col("place") <= most).drop("place")


def _best(shared: DataFrame, number: int, most: int) -> DataFrame:
    # Sums are rounded, so that the order in which Spark adds cannot change the ranking.
    pairs = shared.filter("a != b").repartition("a").groupBy("a", "b").agg(F.round(F.sum("weight"), 6).alias("weight"))
    place = F.row_number().over(Window.partitionBy("a").orderBy(F.desc("weight"), "b"))
    return pairs.select("a", "b", F.lit(number).alias("search"), place.alias("place")).filter(F.col("place") <= most)


def _key_fields(plan: Plan, inputs: Inputs) -> dict[Values, float]:
    by_name = {f.name: f for f in field_values(inputs)}
    return {by_name[name]: weight for name, weight in plan.key_fields.items()}


def _compared(plan: Plan, found: pa.Table, records: pa.Table) -> pd.DataFrame:
    part, found = plan.part(records), found.sort_by([("a", "ascending"), ("place", "ascending")])
    inputs, searches = part.inputs, found["search"].to_numpy()
    by_search = {number: part.pairs(found)[searches == number] for number in np.unique(searches)}
    named = [by_search.pop(number) for number in list(by_search) if number >= BY_RULE]

    def narrowed(number: int, pairs: Pairs) -> Pairs:
        pairs = satisfying(inputs, plan.settings.blocking.same, pairs)
        if number == BY_KEYS:
            return keep_best(pairs, keys.Likeness(_key_fields(plan, inputs)).of(pairs), plan.k)
        if number == BY_TEXT:
            return keep_best(pairs, tfidf.cosines(tfidf.TfIdfBlocker(plan.census).vectors(inputs), pairs), plan.k)
        return pairs

    blocks = [narrowed(number, pairs) for number, pairs in by_search.items()]
    pairs = interleave([interleave(blocks or [concatenate([])], plan.k), *named], plan.k * (1 + len(named)))
    outcomes = plan.comparer.compare(inputs, pairs)
    return outcomes.set_axis([f"x{n}" for n in range(outcomes.shape[1])], axis=1).assign(
        a=part.a_rows[pairs.a],
        b=part.b_rows[pairs.b],
        place=place_in_group(pairs.a),
        rule=rules.actions(inputs, plan.settings.rules, pairs).codes,
    )
