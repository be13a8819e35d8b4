"""From files to a result in one call, with no workspace: what `erlink link` and `erl_core.link` share."""

import json
from dataclasses import dataclass, replace

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.domain.stages import Progress, silent, within
from erl_core.intake.databases.addresses import short_name
from erl_core.intake.formats.reading import Data
from erl_core.intake.records import load_records
from erl_core.linkage.deciding.final import final_result
from erl_core.workflows.carrying import carry_columns
from erl_core.workflows.label_files import given_labels
from erl_core.workflows.linking import link_records
from erl_core.workflows.teaching import link_taught

_FRAMES = pd.DataFrame | pd.Series


@dataclass(frozen=True, eq=False)
class Linked:
    """With one file, b is a."""

    a: Records
    b: Records
    run: Run
    table: pd.DataFrame
    """The links, or with one file the clusters, with the labels laid on top."""


def link_files(
    a: Data,
    b: Data | None,
    settings: Settings,
    labels: Data | None = None,
    model: Model | None = None,
    progress: Progress = silent,
    *,
    carry: bool = False,
) -> Linked:
    """Link A to B, or find the duplicates in A when B is None."""
    progress("Reading", 0)
    left = load_table(a, settings.a, "Table A")
    right = None if b is None else load_table(b, settings.b, "Table B")
    known, warnings = Labels.of(), list[str]()
    if labels is not None:
        name, resolve = _name(labels, "The table of labels"), None if right is None else settings.resolve
        known, warnings = given_labels(labels, left.ids, (right or left).ids, resolve, name)
    linking = within(progress, 0.1, 0.98)
    if model is None:
        run = link_taught(left, right, settings, known, linking)
    else:
        run = link_records(left, right, settings, known, model=model, progress=linking)
    notes = (*_notes(a, settings.a, left), *(_notes(b, settings.b, right) if right else ()), *warnings, *run.notes)
    table = final_result(run, known)
    if carry:
        table = carry_columns(table, left, right or left, run, known)
    return Linked(left, right or left, replace(run, notes=notes), table.round(6))


def load_table(data: Data, source: Source, table: str) -> Records:
    """An index without a name goes by "index", as it does in pandas."""
    if isinstance(data, _FRAMES) and source.id == ("index",) and data.index.names == [None]:
        data = data.rename_axis("index")
    return load_records(data, source, _name(data, table))


def _notes(data: Data | None, source: Source, records: Records) -> tuple[str, ...]:
    if not isinstance(data, _FRAMES) or source.id is not None or records.id_columns:
        return records.notes
    names = [str(name) for name in data.index.names if name is not None]
    if not names and (data.index.nlevels > 1 or data.index.equals(pd.RangeIndex(len(data)))):
        return records.notes
    choice = json.dumps(names if len(names) > 1 else (names or ["index"])[0], ensure_ascii=False)
    cure = f"To use the index, give {'id_b' if records.name == 'Table B' else 'id'}={choice}."
    return (*records.notes, f"The ids of {records.name} are row numbers, counted from 1, and not its index. {cure}")


def _name(data: Data, table: str) -> str:
    return table if isinstance(data, _FRAMES) else short_name(data)
