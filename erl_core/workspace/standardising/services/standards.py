"""Standardising a column of one of a project's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd
from rapidfuzz import fuzz, process

from erl_core.domain.errors import InputError
from erl_core.intake.formats import limits
from erl_core.intake.headers import require_columns
from erl_core.intake.mappings import count_values, largest_first, read_mapping, with_standard
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.downloads import Download, Format
from erl_core.workspace.core.services.jobs import JobKind, start_job
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.core.store.versions import Version, get_version, loaded_records
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.standardising.jobs.options import Proposing
from erl_core.workspace.standardising.store import standards as store


@dataclass(frozen=True, eq=False)
class Standards:
    table: pd.DataFrame
    """value, rows, standard and new, the largest group first. The rows are those of this file, so some have 0."""
    unmapped: int
    """The file's values that have no standard yet."""
    last_changed: int
    """The values that Undo would put back."""

    def groups(self, text: str = "", only_new: bool = False) -> pd.DataFrame:
        """standard, rows, values and new, for the groups of this file that have a value with every word of the text."""
        table, found = self.table, self.table["new"] | (not only_new)
        searched = (table["value"] + " " + table["standard"]).str.casefold()
        for word in text.casefold().split():
            found &= searched.str.contains(word, regex=False)
        inside = table[table["standard"].isin(table["standard"][found]) & (table["rows"] > 0)]
        sizes = {"rows": ("rows", "sum"), "values": ("rows", "size"), "new": ("new", "sum")}
        return inside.groupby("standard", sort=False, as_index=False).agg(**sizes)

    def members(self, standard: str) -> pd.DataFrame:
        """New values first."""
        return self.table[self.table["standard"] == standard].sort_values("new", ascending=False, kind="stable")

    def nearest(self, text: str, most: int = 2000) -> list[str]:
        """The standards, those most like the text first."""
        standards = self.table["standard"].unique().tolist()
        found = process.extract(text, standards, scorer=fuzz.WRatio, processor=str.casefold, limit=most)
        return [standard for standard, _, _ in found if standard]


@dataclass(frozen=True)
class _OneFile:
    a_version: str
    b_version: str


def _commit(ws: Workspace, job: Job, task: Task) -> str:
    store.add_values(ws, job.project_id, task.given(Proposing).column, task.a_version, task.table("mapping"))
    return "The standards are proposed."


PROPOSE = JobKind("standardise", "erl_core.workspace.standardising.jobs.propose", _commit)


@allow(Role.ANALYST)
def standardised_columns(actor: Actor, project_id: str) -> list[str]:
    return store.mapped_columns(actor.ws, project_id)


@allow(Role.ANALYST)
def standards_of(actor: Actor, project_id: str, version_id: str, column: str) -> Standards:
    counts = _counts(get_version(actor.ws, project_id, version_id), column)
    table = store.stored_mapping(actor.ws, project_id, column)
    table["rows"] = counts.reindex(table["value"], fill_value=0).to_numpy()
    table["new"] &= table["rows"] > 0
    unmapped, changed = len(counts) - int((table["rows"] > 0).sum()), int(table.pop("changed").sum())
    return Standards(largest_first(table), unmapped, changed)


@allow(Role.ANALYST)
def start_proposing(actor: Actor, project_id: str, version_id: str, column: str) -> Job:
    """Only values without a standard get one."""
    _counts(get_version(actor.ws, project_id, version_id), column)
    known = store.stored_mapping(actor.ws, project_id, column)[["value", "rows", "standard"]]
    options = Proposing(column=column, known=tuple(known.itertuples(index=False, name=None)))
    return start_job(actor, project_id, PROPOSE, "Standardising", on=_OneFile(version_id, version_id), options=options)


@allow(Role.ANALYST)
def set_standard(actor: Actor, project_id: str, column: str, values: Sequence[str], standard: str) -> None:
    """Values that share a standard are a group, so this renames a group, joins two, or moves values."""
    if not (standard := standard.strip()):
        raise InputError("The standard spelling is blank. Type one, or choose a group.")
    _change(actor.ws, project_id, column, pd.DataFrame({"value": values, "standard": standard}, dtype="str"))


@allow(Role.ANALYST)
def split_off(actor: Actor, project_id: str, column: str, values: Sequence[str]) -> str:
    """Give these values a group of their own. Its standard is the first of them that names no group yet."""
    with actor.ws.transaction():
        table = store.stored_mapping(actor.ws, project_id, column)
        taken = {*table["standard"][~table["value"].isin(values)]}
        if not (standard := next((value.strip() for value in values if value.strip() not in taken), None)):
            raise InputError("That is the standard of a group already. Split off the other values, or type a new one.")
        set_standard(actor, project_id, column, values, standard)
    return standard


@allow(Role.ANALYST)
def undo_standard(actor: Actor, project_id: str, column: str) -> None:
    store.undo_change(actor.ws, project_id, column)


@allow(Role.ANALYST)
def accept_new_values(actor: Actor, project_id: str, column: str) -> None:
    store.mark_seen(actor.ws, project_id, column)


@allow(Role.ANALYST)
def import_mapping(actor: Actor, project_id: str, column: str, name: str, data: bytes) -> None:
    """Its standards beat those that the project has."""
    limits.check_size(name, len(data))
    with actor.ws.scratch() as scratch:
        (scratch / "mapping").write_bytes(data)
        mapping = read_mapping(scratch / "mapping", name)
    with actor.ws.transaction():
        store.add_values(actor.ws, project_id, column, None, mapping.assign(new=False))
        _change(actor.ws, project_id, column, mapping[["value", "standard"]])


@allow(Role.ANALYST)
def forget_mapping(actor: Actor, project_id: str, column: str) -> None:
    store.erase_mapping(actor.ws, project_id, column)


@allow(Role.ANALYST)
def export_mapping(actor: Actor, project_id: str, version: str, column: str, fmt: Format = "csv") -> Download:
    return Download(f"{column}-mapping.{fmt}", _complete(actor, project_id, version, column))


@allow(Role.ANALYST)
def export_standardised(actor: Actor, project_id: str, version: str, column: str, fmt: Format = "csv") -> Download:
    records = loaded_records(get_version(actor.ws, project_id, version))
    table = with_standard(records, column, _complete(actor, project_id, version, column))
    return Download(f"{records.name.rpartition('.')[0] or records.name}-standardised.{fmt}", table)


def _complete(actor: Actor, project_id: str, version_id: str, column: str, /) -> pd.DataFrame:
    found = standards_of(actor, project_id, version_id, column)
    if found.unmapped:
        raise InputError("Some values have no standard yet. Propose standards for them on the Standardise screen.")
    return found.table[["value", "rows", "standard"]]


def _change(ws: Workspace, project_id: str, column: str, changes: pd.DataFrame) -> None:
    """A change that changes nothing, as a second press does, must not take the place of the one to undo."""
    with ws.transaction():
        now = store.stored_mapping(ws, project_id, column).set_index("value")["standard"].reindex(changes["value"])
        if now.isna().any():
            raise InputError("These values are no longer in the mapping. Reload the page.")
        if len(changes := changes[changes["standard"].to_numpy() != now.to_numpy()]):
            store.change_standards(ws, project_id, column, changes)


@lru_cache(maxsize=2)
def _counts(version: Version, column: str) -> pd.Series:
    require_columns(version.name, version.layout.columns, [column], "to standardise")
    return count_values(version.column(column).rename(column), version.name)
