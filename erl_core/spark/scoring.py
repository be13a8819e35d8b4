"""Fitting on the driver from a sample, and scoring in the tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from erl_core.domain.labels import Labels
from erl_core.domain.stages import Compared, Pairs, Rows, State
from erl_core.linkage.known import known_matches
from erl_core.linkage.scoring.auto import scorer
from erl_core.linkage.scoring.auto.scorer import DefaultScorer, Extent
from erl_core.spark.candidates import outcomes_of
from erl_core.spark.groups import deal
from erl_core.spark.plan import Part, Plan
from erl_core.spark.session import by_part, kept

CLOSE_RIVAL = -4.0
"""Pairs with higher first log odds tie their records into one group. Weaker ones would tie everything together."""
MOST_LABELLED = 20_000
IN_BLOCK_ORDER = [("a", "ascending"), ("place", "ascending")]

_SCORED = pa.schema(
    {"a": pa.int64(), "b": pa.int64(), "place": pa.int32(), "rule": pa.int8()}
    | {"log_odds": pa.float32(), "any_partner": pa.float64()}
)


@dataclass(frozen=True, eq=False)
class Scoring:
    plan: Plan
    records: DataFrame
    compared: DataFrame
    outcomes: Sequence[str]
    extent: Extent

    def fit(self, sample: Part) -> State:
        rng = np.random.default_rng(self.plan.settings.seed)
        rows = np.sort(rng.permutation(len(sample.a_rows))[: scorer.SAMPLED_CASES])
        blocked = self.records.sparkSession.createDataFrame(pa.table({"a": sample.a_rows[rows]}))
        table = self.compared.join(F.broadcast(blocked), "a").toArrow().sort_by(IN_BLOCK_ORDER)
        pairs = Pairs(_numbered(table["a"], sample.a_rows), _numbered(table["b"], sample.b_rows))
        fitting = DefaultScorer(self.plan.comparer, self.plan.settings.seed)
        compared = Compared(pairs, outcomes_of(table, self.outcomes))
        return fitting.fit_without_labels(sample.inputs, compared, self.extent, rows)

    def deal(self, state: State) -> tuple[DataFrame, DataFrame]:
        """Each record's part, and for each part its records' pairs, with the best pair of each outside rival."""
        names, extent = self.outcomes, self.extent

        def with_odds(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                odds = scorer.first_odds(state, scorer.pair_evidence(state, outcomes_of(batch, names)), extent)
                yield batch.select(["a", "b"]).append_column("odds", pa.array(odds, pa.float32()))

        pairs = kept(self.compared.mapInArrow(with_odds, "a long, b long, odds float"))
        dealt = deal(self.plan, self.records, pairs.filter(F.col("odds") > CLOSE_RIVAL)).select("row", "part")
        live = pairs.filter(F.col("odds") > scorer.NEGLIGIBLE)
        columns = ["a", "b", "part"]
        own = pairs.join(dealt.toDF("a", "part"), "a").unionByName(live.join(dealt.toDF("b", "part"), "b"))
        given = own.select(columns)
        for end, other in ("ab", "ba"):
            best = live.groupBy(end).agg(F.max_by(other, F.struct("odds", other)).alias(other))
            rivals = own.filter(F.col("odds") > scorer.NEGLIGIBLE).select(end, "part")
            given = given.union(rivals.join(best, end).select(columns))
        return dealt, kept(given.distinct())

    def score(self, state: State, dealt: DataFrame, given: DataFrame) -> DataFrame:
        """The candidates: a, b, place, rule, log_odds, and the chance that `a` has any partner."""
        names, extent, plan = self.outcomes, self.extent, self.plan

        def scored(table: pa.Table, records: pa.Table) -> pa.Table:
            table, rows = table.sort_by(IN_BLOCK_ORDER), np.sort(records["row"])
            a_rows, b_rows = (rows[(rows >= file.rows.start) & (rows < file.rows.stop)] for file in (plan.a, plan.b))
            pairs = Pairs(_numbered(table["a"], a_rows), _numbered(table["b"], b_rows))
            compared, part = Compared(pairs, outcomes_of(table, names)), (len(a_rows), len(b_rows))
            scores = scorer.score_groups(state, compared, replace(extent, part=part), pairs.a.max(initial=0) + 1)
            table = table.append_column("log_odds", pa.array(scores.order))
            table = table.append_column("any_partner", pa.array(np.asarray(scores.any_partner)[pairs.a]))
            return table.filter(pairs.a < len(a_rows))

        return kept(by_part(scored, _SCORED, self.compared.join(given, ["a", "b"]), dealt))

    def corrected(self, state: State, scored: DataFrame, labels: Labels, labelled: DataFrame) -> State:
        """The state with what the labels add. Only labelled cases and their rivals come to the driver."""
        cases = labelled.filter(self.plan.in_a()).orderBy(F.xxhash64("row")).limit(MOST_LABELLED).select("row")
        live = scored.filter(F.col("log_odds") > scorer.NEGLIGIBLE).select("a", "b", "log_odds")
        own = live.join(cases.toDF("a"), "a", "semi")
        near = own.unionByName(live.join(own.select("b"), "b", "semi")).distinct().join(self.compared, ["a", "b"])
        table = near.toArrow().sort_by(IN_BLOCK_ORDER)
        ends = near.select(F.explode(F.array("a", "b")).alias("row"))
        part = self.plan.part(self.records.join(ends, "row", "semi").toArrow())
        compared = Compared(part.pairs(table), outcomes_of(table, self.outcomes))
        evidence = scorer.pair_evidence(state, compared.outcomes)
        target, log_odds = known_matches(part.inputs, compared.pairs, labels), table["log_odds"].to_numpy()
        return scorer.with_correction(state, compared, evidence, log_odds, target, self.plan.settings.seed)


def _numbered(rows: pa.ChunkedArray, own: Rows) -> Rows:
    """Places among the rows `own`. Any other rows are numbered on from there."""
    return pd.Index(np.concatenate([own, np.setdiff1d(rows, own)])).get_indexer(rows.to_numpy()).astype(np.int32)
