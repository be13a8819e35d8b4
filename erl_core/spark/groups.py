"""Connected groups of records, each dealt whole to one part."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from erl_core.spark.plan import Plan
from erl_core.spark.session import kept


def deal(plan: Plan, records: DataFrame, edges: DataFrame) -> DataFrame:
    """Each record's row, id and part. The two ends of an edge, `a` and `b`, get the same part."""
    records = records.select("row", "id")
    if plan.parts == 1:
        return plan.spread(records)
    grouped = records.join(_lowest_rows(edges), "row", "left").withColumn("group", F.coalesce("group", "row"))
    return kept(plan.spread(grouped, "group").drop("group"))


def _lowest_rows(edges: DataFrame) -> DataFrame:
    """Each row takes the lowest group among its neighbours, then that group's own, which halves a long chain."""
    edges = kept(edges.select(F.col("a").alias("row"), F.col("b").alias("near")).union(edges.select("b", "a")))
    groups = kept(edges.groupBy("row").agg(F.least(F.min("near"), F.col("row")).alias("group")))
    while True:
        offers = edges.join(groups.toDF("near", "offer"), "near").groupBy("row").agg(F.min("offer").alias("offer"))
        offered = groups.join(offers, "row")
        offered = kept(
            offered.select("row", F.least("group", "offer").alias("group"), F.expr("offer < group AS moved"))
        )
        if offered.filter("moved").isEmpty():
            return groups
        groups = kept(offered.join(groups.toDF("group", "lower"), "group").select("row", F.col("lower").alias("group")))
