"""Parquet files as one table of records: `row`, `id`, and `cells`, the original values as text. B's rows follow A's."""

import json
import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from py4j.protocol import Py4JJavaError
from pyspark.errors.exceptions.captured import CapturedException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.files import Source
from erl_core.domain.stages import Rows
from erl_core.engines.spark.session import by_part, input_errors, kept
from erl_core.intake.formats.layout import Table, tabulate
from erl_core.intake.formats.parquet import LOGS, is_hidden, logged_table, range_indexes
from erl_core.intake.formats.typed import read_arrow
from erl_core.intake.headers import require_columns
from erl_core.intake.ids import find_id, is_called_number, record_ids
from erl_core.intake.prepare import apply_step, columns_needed

RECORDS = pa.schema({"row": pa.int64(), "id": pa.string(), "cells": pa.list_(pa.string())})
ROWS_READ_AT_ONCE = 100_000
FIRST_ROWS = 5_000
_PROBLEMS = {
    "PATH_NOT_FOUND": "{} does not exist. Give a Parquet file or folder that Spark can reach.",
    "UnsupportedFileSystemException|ClassNotFoundException": (
        "Spark has no connector for {}. Add the one for this kind of URL, as with spark-submit --packages."
    ),
    r"PARQUET_TYPE_\w+.*NANOS": "{} has timestamps in nanoseconds, which Spark cannot read. Write microseconds.",
    "CANNOT_READ_FILE_FOOTER|UNABLE_TO_INFER_SCHEMA|is not a Parquet file": (
        "Spark cannot read {} as Parquet: it is damaged, empty or in another format. Export it as Parquet again."
    ),
}


@dataclass(frozen=True)
class File:
    """What a task must know of a file to make records of its cells."""

    name: str
    source: Source
    """With the id columns filled in."""
    columns: tuple[str, ...]
    rows: range
    size: int = 0
    """The number of records, after any filter."""

    def records(self, table: pa.Table) -> tuple[Records, Rows]:
        """Those of the table that are this file's, and their rows, in order."""
        table = table.filter((pc.field("row") >= self.rows.start) & (pc.field("row") < self.rows.stop)).sort_by("row")
        cells = {name: pc.list_element(table["cells"], place) for place, name in enumerate(self.columns)}
        original = pd.DataFrame({name: pd.array(column, dtype="str") for name, column in cells.items()})
        ids, values = pd.Index(pd.array(table["id"], dtype="str")), self.prepared(original)
        records = Records(self.name, ids, values, original, self.source.id or (), self.source.read, "Parquet")
        return records, table["row"].to_numpy()

    def prepared(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Unlike a whole file, a part may have no row that passes a filter."""
        for number, step in enumerate(self.source.prepare, 1):
            require_columns(self.name, cells.columns, columns_needed(step), f"for preparation step {number}")
            cells = apply_step(step, cells, self.source.read)
        return cells


def read_file(spark: SparkSession, path: str, source: Source, first_row: int) -> tuple[File, DataFrame]:
    name = PurePosixPath(path).name
    header, typed, count = _numbered(spark, path)
    start = _as_text(name, header, source, typed.filter(F.col("number") < FIRST_ROWS).toArrow())
    file = File(name, source, tuple(start.cells.columns), range(first_row, first_row + count))
    if source.id is not None:
        return _with_ids(file, header, typed)
    values = file.prepared(start.cells)
    found = find_id(values) if len(values) else ()
    try:
        with input_errors():
            return _with_ids(replace(file, source=source.but(id=found)), header, typed)
    except InputError:
        if not any(map(is_called_number, found)):
            raise
    # A member's number is the id only if each record has its own, which the first rows cannot show.
    return _with_ids(replace(file, source=source.but(id=())), header, typed)


def _with_ids(file: File, header: list[str], typed: DataFrame) -> tuple[File, DataFrame]:
    parts = typed.withColumn("part", F.floor(F.col("number") / ROWS_READ_AT_ONCE))
    records = kept(by_part(partial(_identified, file, header), RECORDS, parts))
    if not (size := records.count()):
        raise InputError(f"{file.name} has no records, or none that passes its filters. Choose another file or filter.")
    _refuse_repeats(file, records)
    return replace(file, size=size), records


def whole_url(spark: SparkSession, path: str) -> str:
    system, place = located(spark, path)
    return system.makeQualified(place).toString()


def matching_urls(spark: SparkSession, path: str) -> list[str]:
    system, place = located(spark, path)
    try:
        return [found.getPath().toString() for found in system.globStatus(place) or []]
    except (CapturedException, Py4JJavaError) as error:
        raise _unreadable(path, error) from None


def located(spark: SparkSession, path: str) -> tuple[Any, Any]:
    """Hadoop's file system for a path, and the path in it."""
    try:
        place = spark._jvm.org.apache.hadoop.fs.Path(path)
        return place.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf()), place
    except (CapturedException, Py4JJavaError) as error:
        raise _unreadable(path, error) from None


def _unreadable(path: str, error: Exception) -> InputError:
    said = str(error.java_exception.toString() if isinstance(error, Py4JJavaError) else error)
    for signs, problem in _PROBLEMS.items():
        if re.search(signs, said):
            return InputError(problem.format(path))
    return InputError(f"Spark cannot use {path}. It says: {said.splitlines()[0]}")


def _numbered(spark: SparkSession, path: str) -> tuple[list[str], DataFrame, int]:
    """The names of the columns, and the rows numbered from 0 through all the files of a folder."""
    try:
        frame = spark.read.parquet(path)
    except (CapturedException, Py4JJavaError) as error:
        raise _unreadable(path, error) from None
    header = frame.columns
    _refuse_what_spark_overlooks(spark, path, frame)
    frame = frame.select("*", "_metadata.file_path", "_metadata.row_index")
    frame = frame.toDF(*(f"c{place}" for place in range(len(header))), "file", "index")
    sizes = frame.groupBy("file").count().toArrow().sort_by("file")
    if not len(sizes):
        raise InputError(f"{path} has a header but no records. Choose a file with at least one record.")
    ends = np.cumsum(sizes["count"])
    starts = spark.createDataFrame(pa.table({"file": sizes["file"], "start": ends - sizes["count"]}))
    frame = frame.join(F.broadcast(starts), "file").withColumn("number", F.col("start") + F.col("index"))
    return header, frame.drop("file", "start", "index"), int(ends[-1])


def _refuse_what_spark_overlooks(spark: SparkSession, path: str, frame: DataFrame) -> None:
    """A table's log, a subfolder that is no partition, and an index that pandas stored in no column."""
    system, place = located(spark, f"{path.rstrip('/')}/*")
    for entry in system.globStatus(place) or []:
        if (inside := entry.getPath().getName()) in LOGS:
            raise logged_table(path, inside)
        if "=" not in inside and not is_hidden(inside) and entry.isDirectory():
            raise InputError(f"Spark would leave out the folder “{inside}” in {path}. Put all parts in one folder.")
    for part in frame.inputFiles()[:1]:
        hadoop = spark._jvm.org.apache.hadoop.fs.Path(spark._jvm.java.net.URI(part))
        footer = spark._jvm.org.apache.parquet.hadoop.ParquetFileReader.readFooter(system.getConf(), hadoop)
        metadata = json.loads(footer.getFileMetaData().getKeyValueMetaData().get("pandas") or "{}")
        if indexes := range_indexes(metadata, frame.columns):
            raise InputError(f"Spark cannot read the index “{min(indexes)}” of {path}. Save it with index=True.")


def _as_text(name: str, header: list[str], source: Source, typed: pa.Table) -> Table:
    cells = typed.sort_by("number").select([f"c{place}" for place in range(len(header))]).rename_columns(header)
    return tabulate(name, read_arrow(cells, source.read))


def _identified(file: File, header: list[str], typed: pa.Table) -> pa.Table:
    table = _as_text(file.name, header, file.source, typed)
    values = file.prepared(table.cells)
    numbers = table.rows[values.index].astype(np.int64) + pc.min(typed["number"]).as_py()
    ids = record_ids(file.name, values, file.source.id or (), numbers, numbers)
    cells = pa.array(table.cells.loc[values.index].to_numpy(object).ravel(), pa.string())
    lists = pa.FixedSizeListArray.from_arrays(cells, len(file.columns))
    return pa.table({"row": file.rows.start + numbers - 1, "id": ids, "cells": lists})


def _refuse_repeats(file: File, records: DataFrame) -> None:
    places = records.groupBy("id").agg(F.min("row").alias("first"), F.max("row").alias("last"))
    if repeat := places.filter("first < last").first():
        first, last = (repeat[end] - file.rows.start + 1 for end in ("first", "last"))
        raise InputError(
            f"{file.name}, row {last}: the id repeats that of row {first}. "
            "Give each record its own id, choose other id columns, or use row numbers."
        )
