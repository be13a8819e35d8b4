"""One record for each cluster of a one-file project."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.merge import MergeRule
from erl_core.domain.stages import Rows
from erl_core.domain.tasks import UNIFY
from erl_core.entities.agreement import FEW, is_flag
from erl_core.entities.merge_rules import complete_rules, date_columns, suggested_date
from erl_core.entities.merging import Merged, Override, fingerprint, merge_records
from erl_core.intake.formats.record_files import fold
from erl_core.intake.prepare import join_filled
from erl_core.intake.values.columns import column_of
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.downloads import Download, Format
from erl_core.workspace.core.store.accesses import log_access
from erl_core.workspace.core.store.projects import change_settings, get_project
from erl_core.workspace.core.store.runs import get_run, run_in_force
from erl_core.workspace.core.store.versions import Version, get_version, loaded_records, search_words
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.store.entities import note_changes, retired_ids
from erl_core.workspace.results.store.final import final_of
from erl_core.workspace.results.store.merging import add_override, all_overrides, clear_overrides
from erl_core.workspace.results.store.results import final_cluster_ids, weakest_joins
from erl_core.workspace.review.store.labels import labels_stamp


@dataclass(frozen=True)
class Dates:
    columns: list[str]
    """Those that can say which record is the newest."""
    newest_by: str
    chosen: bool
    """False while `newest_by` is only a suggestion."""


@dataclass(frozen=True)
class OpenConflict:
    """A column in which records disagree, and for which the analyst has chosen no rule."""

    column: str
    records: int
    example: list[str]
    """The values of one of its clusters."""


@dataclass(frozen=True, eq=False)
class Merge:
    records: Records
    cluster_ids: pd.Series
    merged: Merged
    lapsed: int
    """Overrides that no longer apply, because the values that they replaced have changed."""
    weakest_join: pd.Series
    """For each merged row."""

    def members(self, cluster_id: str) -> pd.DataFrame:
        """The original records of a cluster, indexed by id."""
        inside = (self.cluster_ids == cluster_id).to_numpy()
        return self.records.original[inside].set_axis(self.records.ids[inside])

    def origins(self, cluster_id: str) -> pd.DataFrame:
        """For each column of a cluster's merged record, its value and, in words, its origin."""
        row = int((self.merged.clusters["cluster_id"] == cluster_id).argmax())
        sources, ids = self.merged.sources.iloc[row], self.members(cluster_id).index
        values = self.merged.values.iloc[row][sources.index]
        origin = ("Record " + sources).where(sources != "", (values != "").map({True: "Sum", False: ""}))
        origin[self.merged.conflicts.iloc[row]] = "Conflict"
        origin[[one.column for one in self.merged.overrides if one.record_id in ids]] = "Set by the analyst"
        return pd.DataFrame({"value": values, "origin": origin})

    def answers(self, column: str) -> list[str]:
        """The values of a flag or a status, of which one may be made to win."""
        coded = self.merged.records
        if not is_flag(flag := column_of(coded, column)):
            return []
        codes, rows = np.unique(flag.folded.codes, return_index=True)
        commonest = np.argsort(-flag.folded.counts[codes], kind="stable")[: min(FEW, np.count_nonzero(codes))]
        return sorted(coded.values[column].iloc[rows[commonest]].str.strip())

    def with_duplicates(self, text: str, conflicts_only: bool = False) -> Rows:
        """The merged rows that stand for several records, one of which holds every word of the text.

        The least sure come first.
        """
        clusters = self.merged.clusters
        several = clusters["cluster_id"].where(clusters["records"] > 1).dropna()
        if conflicts_only:
            several = several[self.merged.conflicts.any(axis=1)[several.index]]
        if words := search_words(text):
            rows = np.flatnonzero(self.cluster_ids.isin(several))
            cells = [self.records.ids.to_series(), *(column for _, column in self.records.original.items())]
            joined = join_filled([column.iloc[rows].reset_index(drop=True) for column in cells])
            folded = pd.Series(pd.array(fold(pa.array(joined)), dtype="str"))
            found = np.logical_and.reduce([folded.str.contains(word, regex=False) for word in words])
            several = several[several.isin(self.cluster_ids.iloc[rows[found]])]
        return self.weakest_join[several.index].sort_values(kind="stable").index.to_numpy()


@allow(Role.ANALYST)
def merge_rules(actor: Actor, project_id: str) -> tuple[MergeRule, ...]:
    """A rule for each column: the analyst's, or else a suggested one."""
    records = loaded_records(_version(actor.ws, project_id))
    sources = [None, *(member.name for member in run_in_force(actor.ws, project_id).settings.sources or ())]
    # A later version of the file may lack a column. Its rule is kept for when the column returns.
    chosen = [
        rule
        for rule in get_project(actor.ws, project_id).settings.merge
        if rule.column in records.original and (rule.by is None or rule.by in records.values) and rule.source in sources
    ]
    return complete_rules(records, chosen, merge_dates(actor, project_id).newest_by)


@allow(Role.ANALYST)
def merge_dates(actor: Actor, project_id: str) -> Dates:
    records = loaded_records(_version(actor.ws, project_id))
    columns, chosen = date_columns(records), get_project(actor.ws, project_id).settings.newest_by
    if chosen is not None and (not chosen or chosen in records.values):
        return Dates(columns, chosen, chosen=True)
    return Dates(columns, suggested_date(records), chosen=False)


@allow(Role.ANALYST)
def set_merge_date(actor: Actor, project_id: str, column: str) -> None:
    """The date that the suggested rules go by. Blank is none."""
    complete_rules(loaded_records(_version(actor.ws, project_id)), (), column)
    change_settings(actor.ws, project_id, newest_by=column)


@allow(Role.ANALYST)
def set_merge_rule(actor: Actor, project_id: str, rule: MergeRule) -> None:
    complete_rules(loaded_records(_version(actor.ws, project_id)), [rule])
    with actor.ws.transaction():
        others = [kept for kept in get_project(actor.ws, project_id).settings.merge if kept.column != rule.column]
        change_settings(actor.ws, project_id, merge=(*others, rule))


@allow(Role.ANALYST)
def merge(actor: Actor, project_id: str) -> Merge:
    ws, rules = actor.ws, merge_rules(actor, project_id)
    run, stamp = run_in_force(ws, project_id), labels_stamp(ws, project_id)
    note_changes(ws, project_id)
    return _merge(ws, project_id, run.id, stamp, rules, all_overrides(ws, project_id))


@allow(Role.ANALYST)
def find_merged(actor: Actor, project_id: str, done: Merge, text: str, conflicts_only: bool) -> Rows:
    if text.strip():
        log_access(actor.ws, project_id, actor.name, "searched", "merged records")
    return done.with_duplicates(text, conflicts_only)


@allow(Role.ANALYST)
def open_conflicts(actor: Actor, project_id: str) -> list[OpenConflict]:
    done, found = merge(actor, project_id), []
    answered = {
        rule.column for rule in {*get_project(actor.ws, project_id).settings.merge} & {*merge_rules(actor, project_id)}
    }
    for column, records in done.merged.conflict_counts.items():
        if column not in answered:
            first = done.merged.clusters["cluster_id"].iloc[int(done.merged.conflicts[column].argmax())]
            found.append(OpenConflict(column, records, [*filter(None, done.members(first)[column].unique())]))
    return found


@allow(Role.ANALYST)
def override_value(actor: Actor, project_id: str, cluster_id: str, column: str, value: str | None) -> None:
    """Give one column of a cluster's merged record this value. None leaves it to the rule again."""
    members = merge(actor, project_id).members(cluster_id)
    rule = next((rule for rule in merge_rules(actor, project_id) if rule.column == column), None)
    if len(members) < 2 or rule is None:
        raise InputError("This cluster or column is no longer merged. Reload the page, and choose again.")
    with actor.ws.transaction():
        clear_overrides(actor.ws, project_id, members.index, column)
        if value is not None:
            holder = cluster_id if cluster_id in members.index else members.index[0]
            override = Override(holder, column, value, fingerprint(members[column], rule))
            add_override(actor.ws, project_id, override, actor.name)


@allow(Role.ANALYST)
def export_merged(actor: Actor, project_id: str, fmt: Format = "csv", sources: bool = False) -> Download:
    return Download(f"merged.{fmt}", merge(actor, project_id).merged.table(sources))


@allow(Role.ANALYST)
def export_retired(actor: Actor, project_id: str, fmt: Format = "csv") -> Download:
    """The ids that are out of use, each with its successor: of records or, among many sources, of entities."""
    if get_project(actor.ws, project_id).task is UNIFY:
        return Download(f"entities-retired.{fmt}", retired_ids(actor.ws, project_id))
    return Download(f"merged-retired.{fmt}", merge(actor, project_id).merged.retired)


def _version(ws: Workspace, project_id: str) -> Version:
    run = run_in_force(ws, project_id)
    if not run.task.clusters:
        raise InputError("Only the duplicates within one file can be merged. This project links two files.")
    return get_version(ws, project_id, run.a_version)


@lru_cache(maxsize=1)
def _merge(
    ws: Workspace,
    project_id: str,
    run_id: str,
    stamp: str,
    rules: tuple[MergeRule, ...],
    overrides: tuple[Override, ...],
) -> Merge:
    final = final_of(ws, get_run(ws, project_id, run_id))
    records, cluster_ids = loaded_records(final.a), final_cluster_ids(ws, final)
    merged = merge_records(records, cluster_ids, rules, overrides)
    weakest_join = merged.clusters["cluster_id"].map(weakest_joins(ws, final)).astype(float)
    return Merge(records, cluster_ids, merged, len(overrides) - len(merged.overrides), weakest_join)
