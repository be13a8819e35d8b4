"""The engine for files that are cut into parts on Spark."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import add, itemgetter
from pathlib import Path

import pandas as pd
from pyspark import RDD
from pyspark.sql import DataFrame, SparkSession

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.results import Model
from erl_core.domain.settings import WIDE_K, Settings
from erl_core.domain.stages import Progress, State, silent, within
from erl_core.engines.spark import deciding, sampling, scoring
from erl_core.engines.spark.candidates import Searching
from erl_core.engines.spark.extract import Extracting
from erl_core.engines.spark.files import read_file
from erl_core.engines.spark.parts import dealt, each, frame_of, gathered, joined, part_of, stored
from erl_core.engines.spark.plan import Plan
from erl_core.engines.spark.results import check_result, write_result
from erl_core.engines.spark.scoring import Sampled
from erl_core.intake.formats.reading import read_table
from erl_core.intake.formats.writing import unguard
from erl_core.linkage import pipeline
from erl_core.linkage.blocking import widening
from erl_core.linkage.blocking.default import Index, searches
from erl_core.linkage.blocking.keys import KeyIndex, informative
from erl_core.linkage.blocking.placeholders import (
    PLACEHOLDERS,
    Placeholders,
    deciding_records,
    learnt,
    placeholder_notes,
)
from erl_core.linkage.blocking.tfidf import TermIndex
from erl_core.linkage.blocks import concatenate
from erl_core.linkage.comparison.texts import worded
from erl_core.linkage.deciding.few_links import few_links
from erl_core.linkage.deciding.merge_risk import MergeRisk
from erl_core.linkage.scoring.auto.method import field_comparer
from erl_core.linkage.scoring.auto.scorer import LINKER, fit_of
from erl_core.linkage.scoring.auto.supervised.correction import threshold_of
from erl_core.workflows.label_files import given_labels


@dataclass(frozen=True)
class Summary:
    records: int
    linked: int
    """The records of A that the model gave a partner."""
    settings: Settings
    notes: tuple[str, ...]
    edges: pd.DataFrame | None = None
    left_out: tuple[str, ...] = ()


@dataclass(eq=False)
class OnSpark:
    """Between the stages pass RDDs with one table for each part of A."""

    searching: Searching
    sample: Sampled
    cells: DataFrame
    cases: RDD
    labels: Labels
    warnings: list[str]
    same: pd.DataFrame
    """The pairs of rows that are labelled as matches."""
    out: str
    extract: Path
    least: float | None

    @property
    def plan(self) -> Plan:
        return self.searching.plan

    def block(self, progress: Progress) -> RDD:
        progress("Finding candidates", 0)
        self._found = self.searching.found(self.cases, self.plan.k)
        return self._found

    def compare(self, candidates: RDD, progress: Progress) -> RDD:
        progress("Comparing", 0)
        return self.searching.compared(self.cases, candidates)

    def fit(self, compared: RDD, progress: Progress) -> State:
        progress("Learning what a match looks like", 0)
        fit = scoring.fit(self.plan, self.sample, compared)
        self._judged, state = scoring.judge(self.plan, fit, compared), {LINKER: fit.model_dump()}
        self._first = scoring.first_cases(self.sample, compared, self._judged)
        if not len(self.labels):
            return state
        return scoring.taught(self.plan, state, self._first, compared, self._judged, self.labels)

    def score(self, state: State, compared: RDD) -> RDD:
        plan, scored = self.plan, scoring.score(self.plan, state, self.cases, compared, self._judged)
        drawn = sampling.drawn_with_rivals(plan, self._found, scored, threshold_of(state)) if plan.one_file else None
        if drawn is None:
            return scored
        further = self.searching.compared(self.cases, drawn)
        again = scoring.score(plan, state, self.cases, further, scoring.judge(plan, fit_of(state), further))
        return stored(each(sampling.with_sampled, scored, again))

    def decide(self, state: State, compared: RDD, scores: RDD) -> Summary:
        """If more candidates are needed, it only says so in the summary's settings."""
        plan, least, checked = self.plan, self.least, scoring.check(self.plan, state, self._first)
        if widening.may_widen(plan.settings, plan.a.size, plan.one_file):
            tally = partial(widening.tally, k=plan.k)
            if widening.often_late(*scores.map(lambda table: tally(table["place"], table["probability"])).sum()):
                return Summary(plan.a.size, 0, plan.settings.but(k=WIDE_K), ())
        placeholders = self.searching.placeholders
        model = Model(plan.settings, state | {PLACEHOLDERS: placeholders} if placeholders else state)
        notes = (*self.warnings, *checked.notes, *placeholder_notes(placeholders))
        if least is not None:
            columns = ["a_id", "b_id", "probability", "sampled"]
            likely = scores.map(lambda table: table.loc[(table["probability"] >= least) | table["sampled"], columns])
            return Summary(plan.a.size, 0, plan.settings, notes, joined(*likely.collect()))
        decided = deciding.decide(plan, model, scores, self.labels, self.same)
        cases = decided.map(itemgetter(1))
        linked = cases.map(lambda table: int((table["b_id"] != "").sum())).sum()
        result = frame_of(self.cells.sparkSession, decided.map(itemgetter(0)), deciding.result_schema(plan))
        write_result(result, self.out)
        notes += few_links(linked, self.sample.inputs.file_names, (plan.a.size, plan.b.size))
        notes += cases.map(MergeRisk.of).reduce(add).notes if plan.one_file else ()
        extracting = Extracting(self.searching, self.cells, self.cases, scores, cases)
        extracting.write(self.extract, model, replace(checked, notes=notes), self.labels)
        return Summary(plan.a.size, linked, plan.settings, notes)


def link_on_spark(
    spark: SparkSession,
    a: str,
    b: str | None,
    out: str,
    extract: Path,
    settings: Settings,
    labels_file: Path | str | None = None,
    progress: Progress = silent,
    least: float | None = None,
) -> Summary:
    """Write the result to `out` as a Parquet folder, and the cases for clerks to `extract` on the driver's machine.

    With `least`, nothing is decided or written: the summary has the pairs that are so probable, or sampled.
    """
    if least is None:
        check_result(spark, out)
    progress("Reading", 0)
    a_file, records = read_file(spark, a, settings.a, 0)
    b_file = a_file
    if b is not None:
        b_file, b_records = read_file(spark, b, settings.b, a_file.rows.stop)
        records = records.union(b_records)
    progress("Pairing fields", 0.15)
    plan = Plan.of(a_file, b_file, settings, records)
    a_parts, shards = _deal(plan, records)
    labels = _read_labels(plan, a_parts, shards, labels_file)
    progress("Counting values", 0.2)
    plan, sample, indexers = _count(plan, a_parts, shards)
    searching = Searching.of(plan, shards, indexers, _placeholders(plan, a_parts, shards))
    engine = OnSpark(searching, sample, records, a_parts, *labels, out, extract, least)
    found = pipeline.run(engine, within(progress, 0.3, 0.95))
    if found.settings.k != settings.k:
        found = link_on_spark(spark, a, b, out, extract, found.settings, labels_file, within(progress, 0.9, 1), least)
    return replace(found, left_out=plan.left_out)  # A second pass is given its fields, and knows no reasons.


def check_settings(settings: Settings) -> None:
    if not settings.traits.on_spark:
        raise InputError(f"Spark runs only the method auto. Use the local engine for {settings.method}.")
    if (
        settings.neural.fine_tune
        or settings.blocking.by in ("embeddings", "both")
        or any(f.embed for f in settings.fields)
    ):
        raise InputError("Spark runs no transformer. Turn embeddings and fine-tuning off, or use the local engine.")


def _deal(plan: Plan, records: DataFrame) -> tuple[RDD, RDD]:
    """A's records by part and B's by shard, in the order of their rows. Identical records stay together."""

    def by_hash(tables: RDD, count: int) -> RDD:
        parts = dealt(tables, count, lambda table: part_of(table["hash"], count))
        return stored(each(lambda table: table.sort_values("row", ignore_index=True), parts))

    a = by_hash(plan.standardised(records, plan.a), plan.parts)
    return a, by_hash(a if plan.one_file else plan.standardised(records, plan.b), plan.shards)


def _count(plan: Plan, a: RDD, b: RDD) -> tuple[Plan, Sampled, list[Callable[[Inputs], Index]]]:
    """The plan with its census, the sample that fitting reads, and the ways to index B."""
    plan = plan.counted(a, b, partial(field_comparer(plan.settings).compare, pairs=concatenate([])))
    sample = Sampled.of(plan, a, b)
    chosen = searches(sample.inputs, sample.records[1])
    # A comparer of words has asked for the same terms, except those that a spelling adds to the search.
    if TermIndex in chosen and (not worded(sample.inputs) or any(pair.spelling for pair in plan.settings.fields)):
        plan = plan.counted(a, b, TermIndex.of)
    by_keys = partial(KeyIndex.of, fields=informative(sample.inputs))
    return plan, sample, [by_keys if search is KeyIndex else search.of for search in chosen]


def _placeholders(plan: Plan, a: RDD, b: RDD) -> Placeholders:
    if not plan.settings.blocking.skip_placeholders:
        return []

    def distinct(table: pd.DataFrame) -> pd.DataFrame:
        return plan.narrow(table).assign(copies=table.groupby("hash")["row"].transform("size")).drop_duplicates("hash")

    def deciding(table: pd.DataFrame) -> pd.DataFrame:
        table = table.sort_values("hash")
        return table.take(deciding_records(table["copies"].to_numpy()))

    tables = [gathered(parts.map(distinct), deciding) for parts in ([a] if plan.one_file else [a, b])]
    return learnt(plan.inputs(tables[0], tables[-1]), tables[0]["copies"].to_numpy(), tables[-1]["copies"].to_numpy())


def _read_labels(plan: Plan, a: RDD, b: RDD, path: Path | str | None) -> tuple[Labels, list[str], pd.DataFrame]:
    """The labels, warnings on them, and the pairs of rows `a` and `b` that are labelled as matches."""
    if path is None:
        return Labels.of(), [], pd.DataFrame({"a": [], "b": []}, dtype="int64")
    table = read_table(path).cells  # Every cell is looked up, so that `given_labels` can check the ids as usual.
    cells = pd.concat([table.columns.to_series(), *(unguard(table[name]).str.strip() for name in table)]).unique()
    a_rows, b_rows = (
        gathered(parts, lambda records: records.loc[records["id"].isin(cells), ["id", "row"]]).set_index("id")["row"]
        for parts in (a, b)
    )
    labels, warnings = given_labels(path, a_rows.index, b_rows.index, None if plan.one_file else plan.settings.resolve)
    ends = {"a": a_rows[labels.matches["a_id"]].to_numpy(), "b": b_rows[labels.matches["b_id"]].to_numpy()}
    return labels, warnings, pd.DataFrame(ends)
