"""The Spark session, and passing Arrow tables to and from its tasks."""

import os
import re
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkRuntimeError, PythonException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from erl_core.domain.errors import InputError

_CONFIGURED_BY = ("PYSPARK_GATEWAY_PORT", "PYSPARK_SUBMIT_ARGS", "SPARK_CONF_DIR", "SPARK_HOME")
_ON_THIS_MACHINE = {
    "spark.driver.memory": "4g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
}


@contextmanager
def session() -> Iterator[SparkSession]:
    """The session that spark-submit or the environment describes, or else one that only this machine can reach."""
    if (home := os.environ.get("JAVA_HOME")) and not shutil.which("java", path=Path(home, "bin")):
        raise InputError(f"JAVA_HOME is {home}, which holds no bin/java. Correct it, or unset it.")
    if not (home or shutil.which("java")):
        raise InputError("--engine spark needs Java 17 or later. Install it, or set JAVA_HOME.")
    builder = SparkSession.builder.config("spark.sql.autoBroadcastJoinThreshold", "-1")
    if not any(name in os.environ for name in _CONFIGURED_BY):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.appName("erlink").config(map=_ON_THIS_MACHINE)
    # Only Arrow tables pass between Spark and pandas, so PySpark's doubts about the version of pandas do not apply.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    try:
        spark = builder.getOrCreate()
    except PySparkRuntimeError:
        raise InputError(
            "Spark did not start, for the reason given above. Check that its Java is version 17 or later."
        ) from None
    # This process's Python is the one that has erlink, but on a cluster's other machines its path means nothing.
    if spark.sparkContext.master.startswith("local") and "PYSPARK_PYTHON" not in os.environ:
        spark.sparkContext.pythonExec = sys.executable
    try:
        with input_errors():
            yield spark
    finally:
        try:
            delete_checkpoints(spark)
        finally:
            spark.stop()


def delete_checkpoints(spark: SparkSession) -> None:
    """They hold the records' values, and Spark leaves them behind. It gives each session a folder of its own."""
    if folder := spark.sparkContext.getCheckpointDir():
        place = spark._jvm.org.apache.hadoop.fs.Path(folder)
        place.getFileSystem(spark._jsc.hadoopConfiguration()).delete(place, True)


@contextmanager
def input_errors() -> Iterator[None]:
    """Spark passes on a task's error only as text."""
    try:
        yield
    except (PythonException, Py4JJavaError) as error:
        if raised := re.search(r"erl_core\.[\w.]+\.(?:InputError|Ambiguous|BlankIds): (.*)", str(error)):
            raise InputError(raised[1]) from None
        raise


def kept(frame: DataFrame) -> DataFrame:
    """Worked out now, once. It survives the loss of an executor only where spark.checkpoint.dir is set."""
    return frame.checkpoint() if frame.sparkSession.sparkContext.getCheckpointDir() else frame.localCheckpoint()


def by_part(work: Callable[..., pd.DataFrame | pa.Table], schema: pa.Schema, *frames: DataFrame) -> DataFrame:
    """Give `work` each part's rows of one frame, or of two, as Arrow tables. The frames have a column `part`."""

    def conformed(table: pd.DataFrame | pa.Table) -> pa.Table:
        table = pa.Table.from_pandas(table, preserve_index=False) if isinstance(table, pd.DataFrame) else table
        return table.select(schema.names).cast(schema)

    # Left to itself, Spark would put small parts into one task, though the work on each is heavy.
    tasks = max(int(frames[0].sparkSession.conf.get("spark.sql.shuffle.partitions")), 1)
    # Naming the columns afresh lets Spark tell two frames apart when one was made from the other.
    first, *second = (frame.toDF(*frame.columns).repartition(tasks, "part").groupBy("part") for frame in frames)
    if second:
        return first.cogroup(*second).applyInArrow(lambda x, y: conformed(work(x, y)), from_arrow_schema(schema))
    return first.applyInArrow(lambda x: conformed(work(x)), from_arrow_schema(schema))
