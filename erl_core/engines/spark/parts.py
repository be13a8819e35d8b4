"""Tables cut into parts: an RDD with one value, as a rule a pandas table, in each partition.

Spark moves whole pieces of tables and never looks at a row, so the work on rows is all NumPy's and Arrow's.
"""

import gc
import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import cache, reduce
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark import RDD, StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from erl_core.domain.stages import Rows
from erl_core.linkage.terms.cutting import Hashes


def parts_of(frame: DataFrame, work: Callable[[pa.Table], pd.DataFrame]) -> RDD:
    """What `work` makes of each partition that has rows."""

    def packed(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if found := list(batches):
            yield pa.record_batch({"table": [pickle.dumps(work(pa.Table.from_batches(found)))]})

    return frame.mapInArrow(packed, "table binary").rdd.map(lambda row: pickle.loads(row[0]))


def frame_of(spark: SparkSession, tables: RDD, schema: pa.Schema) -> DataFrame:
    def unpacked(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for packed in batch["table"].to_pylist():
                table = pa.Table.from_pandas(pickle.loads(packed), preserve_index=False)
                yield from table.select(schema.names).cast(schema).to_batches()

    packed = spark.createDataFrame(tables.map(lambda table: (pickle.dumps(table),)), "table binary")
    return packed.mapInArrow(unpacked, from_arrow_schema(schema))


def dealt(tables: RDD, count: int, to: Callable[[pd.DataFrame], Rows | pd.Series]) -> RDD:
    """The rows in so many new parts, each in the one that `to` names. They keep their order."""

    def pieces(source: int, found: Iterable[pd.DataFrame]) -> Iterator[tuple[int, tuple[int, pd.DataFrame]]]:
        _spare_the_collector()
        for table in found:
            part = np.asarray(to(table))
            split = np.split(np.argsort(part, kind="stable"), np.cumsum(np.bincount(part, minlength=count))[:-1])
            yield from ((number, (source, table.take(rows))) for number, rows in enumerate(split))

    def whole(found: Iterable[tuple[int, tuple[int, pd.DataFrame]]]) -> list[pd.DataFrame]:
        _spare_the_collector()
        return [joined(*(table for _, table in sorted((piece for _, piece in found), key=itemgetter(0))))]

    return tables.mapPartitionsWithIndex(pieces).partitionBy(count, int).mapPartitions(whole, True)


def each(work: Callable[..., Any], *parts: RDD) -> RDD:
    """`work` on the first part of all these, then on the second, and so on. They were dealt into as many parts."""
    # Spark unites RDDs that have one partitioner partition by partition. `zip` would pickle them all once more.
    return reduce(RDD.union, parts).mapPartitions(lambda values: [work(*values)], True)


def stored(parts: RDD) -> RDD:
    """Worked out now, once. Left for later, each step of a chain would take a Python worker of its own."""
    parts.persist(StorageLevel.DISK_ONLY)._jrdd.count()
    return parts


def gathered(tables: RDD, narrow: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """The rows that `narrow` would keep of the whole table. It is given each part, and then what it kept of several."""
    return tables.map(narrow).treeReduce(lambda one, other: narrow(joined(one, other)))


def lowest(column: str, most: int) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """Keeps the rows that have one of so many lowest values."""
    return lambda table: table[table[column].isin(np.sort(table[column].unique())[:most])]


def joined(*tables: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True)


def part_of(hashes: Hashes | pd.Series, count: int) -> Rows:
    """Equal shares of the hashes, in their order."""
    return ((np.asarray(hashes) >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)).astype(np.int32)


def numbered(values: pd.Series) -> Rows:
    """Each value's place among the distinct ones, from the lowest."""
    return np.unique(values.to_numpy(), return_inverse=True)[1].astype(np.int32)


@cache
def _spare_the_collector() -> None:
    """A worker collects garbage after each task, and walking through the libraries takes longer than most tasks."""
    gc.freeze()
