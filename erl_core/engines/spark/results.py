"""The result's Parquet folder. An earlier one is given up only once the new one is whole."""

import uuid

from pyspark.sql import DataFrame, SparkSession

from erl_core.domain.errors import InputError
from erl_core.engines.spark.files import located


def check_result(spark: SparkSession, out: str) -> None:
    """Refuse a folder that holds anything but the parts of a table, since all of it would be deleted."""
    system, place = located(spark, out)
    for entry in system.listStatus(place) if system.isDirectory(place) else ():
        name = entry.getPath().getName()
        if entry.isDirectory() or not name.startswith(("part-", "_", ".")):
            raise InputError(f"Writing {out} would delete {name}, which is in that folder. Choose another name.")


def write_result(result: DataFrame, out: str) -> None:
    system, place = located(result.sparkSession, out)
    draft, former = (place.suffix(f".{uuid.uuid4().hex}.{role}") for role in ("partial", "former"))
    try:
        if system.isDirectory(place):  # One that was kept from other users stays so.
            system.mkdirs(draft, system.getFileStatus(place).getPermission())
        result.write.parquet(draft.toString(), mode="append")
        if (system.exists(place) and not system.rename(place, former)) or not system.rename(draft, place):
            raise InputError(f"{out} cannot be replaced. Check its permissions, or choose another name.")
        system.delete(former, True)
    finally:
        if system.exists(former) and not system.exists(place):
            system.rename(former, place)
        system.delete(draft, True)
