"""Gathering the hard cases and a random sample on the driver, for clerks to review and audit."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from erl_core.domain.labels import Labels
from erl_core.linkage.routing.routes import QUARTILES, clerks_cases, gap_quartiles, with_linked
from erl_core.spark.deciding import Deciding, resolve_pairs
from erl_core.spark.plan import sample_of
from erl_core.spark.session import kept
from erl_core.workflows.extracts import write_extract

MOST_HARD_CASES = 10_000
SAMPLED = 5_000


def gather_extract(
    folder: Path, deciding: Deciding, cases: DataFrame, records: DataFrame, found: DataFrame, labels: Labels
) -> None:
    """`found` are the searches' wider pairs. Those of the sample come along, so that an audit can look among them."""
    plan, routing = deciding.plan, deciding.plan.settings.routing
    cases = cases.join(deciding.cases.select("row", F.col("id").alias("a_id")), "a_id")
    drawn = sample_of(records, plan.a, SAMPLED, plan.settings.seed + 1).select("row")
    sample = _collected(cases.join(drawn, "row"))
    quartiles = gap_quartiles(sample, Labels.of())
    by_gap = routing.clerks.by in ("gap", "quartile") or (routing.clerks.by == "budget" and routing.order == "gap")
    hardest = cases.orderBy(F.desc("review"), F.asc("gap") if by_gap else F.desc("risk"), "row")
    hard = _collected(hardest.limit(MOST_HARD_CASES))
    settled = hard["a_id"].isin(labels.a_ids).to_numpy()
    hard.loc[clerks_cases(with_linked(hard), routing, quartiles, settled, 0), "review"] = True
    chosen = pd.concat([hard[hard["review"]], sample]).drop_duplicates("row").sort_values("row", ignore_index=True)

    rows = records.sparkSession.createDataFrame(pa.table({"a": chosen["row"]}))
    pairs = deciding.pairs.drop("part").distinct() if plan.one_file else deciding.pairs.drop("part")
    theirs = pairs.join(rows, "a", "semi")
    wanted = rows.union(theirs.select("b")).union(found.join(drawn.toDF("a"), "a", "semi").select("b"))
    if plan.one_file:
        wanted = wanted.union(pairs.join(rows.toDF("b"), "b", "semi").filter("log_odds > 0").select("a"))
    wanted = kept(wanted.distinct())
    if plan.one_file:
        theirs = pairs.join(wanted, "a", "semi").join(wanted.toDF("b"), "b", "semi")
    inputs = plan.part(records.join(wanted.toDF("row"), "row", "semi").toArrow()).inputs

    model = replace(deciding.model, state=deciding.model.state | {QUARTILES: quartiles})
    run = resolve_pairs(inputs.a.ids, theirs.toArrow(), model, plan.one_file)
    if plan.one_file:  # Clusters are formed again, so that none names a record that was left behind.
        review = run.cases["a_id"].isin(chosen.loc[chosen["review"], "a_id"])
        run = replace(run, cases=run.cases.assign(review=review))
    else:
        run = replace(run, cases=chosen.drop(columns="row"))
    learned_from = labels.a_ids[np.isin(labels.a_ids, inputs.a.ids)]
    run = replace(run, learned_from=learned_from, figures={QUARTILES: quartiles})
    write_extract(folder, inputs.a, inputs.b, run, pd.Index(sample["a_id"]), plan.a.size)


def _collected(cases: DataFrame) -> pd.DataFrame:
    return cases.toArrow().to_pandas()
