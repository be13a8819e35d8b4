"""A whole run on Spark, stage by stage."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Progress, silent
from erl_core.intake.formats.reading import read_table
from erl_core.intake.formats.writing import unguard
from erl_core.intake.settling import settle
from erl_core.linkage.blocking import keys
from erl_core.linkage.blocking.default import searches
from erl_core.linkage.blocks import concatenate
from erl_core.linkage.pipeline import block_size, few_links
from erl_core.linkage.scoring.auto.method import usual_k
from erl_core.linkage.scoring.auto.scorer import Extent, decoy_sample_size
from erl_core.spark import candidates
from erl_core.spark.deciding import Deciding
from erl_core.spark.extract import gather_extract
from erl_core.spark.files import read_file
from erl_core.spark.plan import Part, Plan, parts_for, sample_of, take_census
from erl_core.spark.scoring import Scoring
from erl_core.spark.session import kept
from erl_core.workflows.label_files import given_labels

LEAST_SAMPLE = 20_000


@dataclass(frozen=True)
class Summary:
    records: int
    linked: int
    """The records of A that the model gave a partner."""
    settings: Settings
    notes: tuple[str, ...]


def link_on_spark(
    spark: SparkSession,
    a: str,
    b: str | None,
    out: str,
    extract: Path,
    settings: Settings,
    labels_file: Path | str | None = None,
    progress: Progress = silent,
) -> Summary:
    """Write the result to `out` as a Parquet folder, and the cases for clerks to `extract` on the driver's machine."""
    progress("Reading", 0)
    a_file, records = read_file(spark, a, settings.a, 0)
    b_file = a_file
    if b is not None:
        b_file, b_records = read_file(spark, b, settings.b, a_file.rows.stop)
        records = records.union(b_records)
    plan = Plan(a_file, b_file, settings)
    labels, warnings, labelled, same = _read_labels(plan, records, labels_file)
    progress("Counting values", 0.1)
    plan, sample = _settle(plan, records)

    progress("Finding candidates", 0.2)
    found = candidates.search(plan, records)
    progress("Comparing", 0.5)
    outcomes = plan.comparer.compare(sample.inputs, concatenate([]))
    compared = candidates.compare(plan, records, found, outcomes)

    progress("Learning what a match looks like", 0.65)
    extent = Extent(a_file.size, b_file.size, compared.count(), plan.one_file)
    scoring = Scoring(plan, records, compared, list(outcomes.columns), extent)
    state = scoring.fit(sample)
    progress("Scoring", 0.7)
    dealt = scoring.deal(state)
    scored = scoring.score(state, *dealt)
    if len(labels):
        progress("Learning from the labels", 0.8)
        state = scoring.corrected(state, scored, labels, labelled)
        scored = scoring.score(state, *dealt)

    progress("Deciding", 0.85)
    deciding = Deciding.of(plan, Model(plan.settings, state), records, scored, same)
    kept(deciding.result(labels)).write.parquet(out, mode="overwrite")
    progress("Gathering the hard cases", 0.92)
    cases = kept(deciding.automatic())
    gather_extract(extract, deciding, cases, records, found, labels)
    linked = cases.filter("b_id != ''").count()
    notes = (*warnings, *few_links(linked, a_file.size, b_file.size, sample.inputs))
    return Summary(a_file.size, linked, plan.settings, notes)


def check_settings(settings: Settings) -> None:
    if not settings.traits.on_spark:
        raise InputError(f"Spark runs only the method auto. Use the local engine for {settings.method}.")
    if (
        settings.neural.fine_tune
        or settings.blocking.by in ("embeddings", "both")
        or any(f.embed for f in settings.fields)
    ):
        raise InputError("Spark runs no transformer. Turn embeddings and fine-tuning off, or use the local engine.")


def sample_size(records: int) -> int:
    return max(LEAST_SAMPLE, decoy_sample_size(records))


def _settle(plan: Plan, records: DataFrame) -> tuple[Plan, Part]:
    """The whole plan, and the random sample of each file from which it was made."""
    size, seed = sample_size(max(plan.a.size, plan.b.size)), plan.settings.seed
    drawn = [sample_of(records, file, size, seed).toArrow() for file in dict.fromkeys([plan.a, plan.b])]
    table = pa.concat_tables(drawn)
    sides = [file.records(table)[0] for file in dict.fromkeys([plan.a, plan.b])]
    settings = plan.settings.but(a=plan.a.source, b=plan.settings.b if plan.one_file else plan.b.source)
    settings = settle(sides[0], sides[-1], settings)
    sample = replace(plan, settings=settings).part(table)
    k = block_size(settings, usual_k(settings), plan.one_file)
    by_keys = [isinstance(search, keys.KeyBlocker) for search in searches(sample.inputs, plan.b.size)]
    parts = parts_for(records, max(plan.a.size, plan.b.size) * k * keys.WIDER)
    plan = replace(plan, settings=settings, k=k, parts=parts, by_text=not all(by_keys))
    plan = replace(plan, census=take_census(plan, records))
    if any(by_keys):
        plan = replace(plan, key_fields={f.name: w for f, w in keys.informative(sample.inputs, plan.census).items()})
    return plan, sample


def _read_labels(
    plan: Plan, records: DataFrame, path: Path | str | None
) -> tuple[Labels, list[str], DataFrame, DataFrame]:
    """The labels, warnings on them, the rows of the labelled cases, and the pairs of rows labelled as matches."""
    a = records.filter(plan.in_a()).select(F.col("row").alias("a"), F.col("id").alias("a_id"))
    b = (records if plan.one_file else records.filter(~plan.in_a())).selectExpr("row AS b", "id AS b_id")

    def listed(**columns: pd.Index | pd.Series) -> DataFrame:
        table = pa.table({name: pa.array(ids, pa.string()) for name, ids in columns.items()})
        return records.sparkSession.createDataFrame(table)

    labels, warnings = Labels.of(), list[str]()
    if path is not None:
        table = read_table(path).cells  # Every cell is looked up, so that `given_labels` can check the ids as usual.
        cells = listed(id=pd.concat([table.columns.to_series(), *(unguard(table[c]).str.strip() for c in table)]))
        known = (side.toDF("row", "id").join(cells, "id", "semi").select("id").toArrow() for side in (a, b))
        a_ids, b_ids = (pd.Index(pd.array(table.column(0), dtype="str")) for table in known)
        labels, warnings = given_labels(path, a_ids, b_ids, None if plan.one_file else plan.settings.resolve)
    same = listed(a_id=labels.matches["a_id"], b_id=labels.matches["b_id"]).join(a, "a_id").join(b, "b_id")
    return (
        labels,
        warnings,
        listed(a_id=labels.a_ids).join(a, "a_id").select(F.col("a").alias("row")),
        same.select("a", "b"),
    )
