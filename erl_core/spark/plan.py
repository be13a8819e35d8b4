"""What the driver settles from a sample and from counts, and hands to every task."""

from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Pairs, Rows
from erl_core.intake.inputs import make_inputs
from erl_core.linkage.blocking.tfidf import TfIdfBlocker
from erl_core.linkage.blocks import concatenate
from erl_core.linkage.comparison.default import FieldComparer
from erl_core.linkage.scoring.auto.method import field_comparer
from erl_core.linkage.terms.census import Commonest, Counted, Tally
from erl_core.spark.files import File
from erl_core.spark.session import by_part, kept

PAIRS_PER_TASK = "spark.erlink.pairsPerTask", "500000"
MOST_TERMS = 500_000
"""For each field, the counts of so many of its commonest values go to the tasks."""

_COUNTS = pa.schema({"subject": pa.string(), "term": pa.int64(), "count": pa.int64()})


@dataclass(frozen=True, eq=False)
class Part:
    """Some records of the files as inputs of their own, with the row that each has in the whole."""

    inputs: Inputs
    a_rows: Rows
    b_rows: Rows

    def pairs(self, table: pa.Table) -> Pairs:
        a, b = np.searchsorted(self.a_rows, table["a"]), np.searchsorted(self.b_rows, table["b"])
        return Pairs(a.astype(np.int32), b.astype(np.int32))


@dataclass(frozen=True, eq=False)
class Plan:
    a: File
    b: File
    """With one file, b is a."""
    settings: Settings
    k: int = 0
    parts: int = 1
    by_text: bool = False
    """Whether candidates are searched for by TF-IDF."""
    key_fields: dict[str, float] = field(default_factory=dict)
    """The fields whose values make blocking keys, each with its entropy."""
    census: Counted = field(default_factory=lambda: Counted({}))

    @property
    def one_file(self) -> bool:
        return self.a is self.b

    @property
    def comparer(self) -> FieldComparer:
        return replace(field_comparer(self.settings), census=self.census)

    def part(self, records: pa.Table) -> Part:
        a, a_rows = self.a.records(records)
        b, b_rows = (a, a_rows) if self.one_file else self.b.records(records)
        return Part(make_inputs(a, b, self.settings), a_rows, b_rows)

    def in_a(self, column: str = "row") -> Column:
        return F.col(column) < self.a.rows.stop

    def spread(self, frame: DataFrame, column: str = "row") -> DataFrame:
        """With a column `part`, which is the same wherever the given column is."""
        return frame.withColumn("part", F.pmod(F.xxhash64(column), F.lit(self.parts)))


def parts_for(records: DataFrame, pairs: int) -> int:
    return ceil(pairs / max(int(records.sparkSession.conf.get(*PAIRS_PER_TASK)), 1))


def sample_of(records: DataFrame, file: File, size: int, seed: int) -> DataFrame:
    """About so many of a file's records. A hash of the row draws them, however Spark divides the file."""
    draw = F.pmod(F.xxhash64("row", F.lit(seed)), F.lit(file.size))
    return records.filter(F.col("row").between(file.rows.start, file.rows.stop - 1) & (draw < size))


def take_census(plan: Plan, records: DataFrame) -> Counted:
    def tally(table: pa.Table) -> pd.DataFrame:
        inputs, tally = plan.part(table).inputs, Tally()
        replace(plan.comparer, census=tally).compare(inputs, concatenate([]))
        if plan.by_text:
            TfIdfBlocker(tally).vectors(inputs)
        return pd.concat(
            pd.DataFrame({"subject": subject, "term": pd.array([*terms.view(np.int64), None], "Int64")}).assign(
                count=np.append(counts, total)  # The total stands beside no term.
            )
            for subject, (terms, counts, total) in tally.asked.items()
        )

    counts = by_part(tally, _COUNTS, plan.spread(records)).groupBy("subject", "term").agg(F.sum("count").alias("count"))
    counts = kept(counts.filter("count > 1 OR term IS NULL"))
    subjects = {}
    for subject, _, total in counts.filter("term IS NULL").collect():
        listed = counts.filter((F.col("subject") == subject) & F.col("term").isNotNull())
        commonest = listed.orderBy(F.desc("count"), "term").limit(MOST_TERMS).toArrow()
        terms, known = commonest["term"].to_numpy().view(np.uint64), commonest["count"].to_numpy()
        order, otherwise = np.argsort(terms), known[-1] // 2 if len(known) == MOST_TERMS else 1
        subjects[subject] = Commonest(terms[order], known[order], total, otherwise)
    return Counted(subjects)
