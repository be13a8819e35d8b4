"""From any number of files to entities, with no workspace: what `erlink unify` and `erl_core.unify` share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.domain.sources import KEY, check_names
from erl_core.domain.stages import Progress, silent, within
from erl_core.entities.cluster_ids import keep_ids
from erl_core.entities.ledger import id_changes
from erl_core.intake.databases.addresses import address_of, short_name
from erl_core.intake.entity_files import beside, read_entities, with_keys
from erl_core.intake.formats.reading import Data
from erl_core.intake.headers import require_columns
from erl_core.intake.pairing.sharing import seems_unique
from erl_core.intake.records import load_records
from erl_core.intake.stacking import check_distinct, mapped, stack
from erl_core.linkage.deciding.final import final_result
from erl_core.workflows.label_files import given_labels
from erl_core.workflows.linking import one_linkage
from erl_core.workflows.unifying import Link, unify_records

_FRAMES = pd.DataFrame | pd.Series
Given = Sequence[Data] | Mapping[str, Data]


@dataclass(frozen=True, eq=False)
class Unified:
    records: Records
    """Those of all sources."""
    run: Run
    table: pd.DataFrame
    """A row for each record: source, id, entity_id, probability, gap, risk and decided_by."""
    retired: pd.DataFrame
    """retired_id and entity_id, for each of the previous ids that was joined to another."""


def unify_files(
    given: Given,
    settings: Settings,
    unique: Iterable[Data] = (),
    labels: Data | None = None,
    model: Model | None = None,
    previous: Data | None = None,
    progress: Progress = silent,
    *,
    carry: bool = False,
    link: Link | None = None,
) -> Unified:
    """A source is `unique` if it is named here, by its name or its file, or if the settings say so."""
    files = _named(given)
    sole = {_which(files, one) for one in unique} | {one.name for one in settings.sources or () if one.unique}
    if model and (new := files.keys() - {one.name for one in model.settings.sources or ()}):
        raise InputError(f"The saved model knows no source called “{min(new)}”. Keep its files' names, or omit it.")
    earlier = None if previous is None else read_entities(previous)
    stacked, settings, notes = _stacked(files, settings, sole, within(progress, 0, 0.15))
    known = Labels.of()
    if labels is not None:
        name, keyed = with_keys(labels)
        known, warnings = given_labels(keyed, stacked.ids, stacked.ids, None, name)
        notes += warnings
    run = unify_records(stacked, settings, known, model, link or one_linkage(), within(progress, 0.15, 0.98))
    final = final_result(run, known).round(6)
    entity = final["cluster_id"].set_axis(stacked.ids)
    retired = pd.DataFrame({"retired_id": [], "entity_id": []}, dtype="str")
    if earlier is not None:
        entity = keep_ids(entity, earlier)
        joined = id_changes(earlier, entity).query("change == 'joined'")
        retired = joined[["before", "after"]].set_axis(retired.columns, axis=1)
    matches = known.matches
    if apart := int((matches["a_id"].map(entity) != matches["b_id"].map(entity)).sum()):
        notes.append(f"{apart:,} of the labelled matches would put two records of a unique source in one entity.")
    table = stacked.values[list(KEY)].assign(entity_id=entity.array).join(final.drop(columns=["id", "cluster_id"]))
    if carry:
        table = beside(table, stacked.values.drop(columns=list(KEY)))
    return Unified(stacked, replace(run, notes=(*notes, *run.notes)), table, retired)


def source_name(file: Path | str) -> str:
    """The file's name without its extension, or the name of a database's table."""
    return short_name(file) if address_of(file) else Path(file).stem


def _named(given: Given) -> dict[str, Data]:
    if isinstance(given, str | Path | pd.DataFrame | pd.Series):
        given = [given]
    if isinstance(given, Mapping):
        named = [(str(name), data) for name, data in given.items()]
    else:
        named = [
            (f"table_{n}" if isinstance(data, _FRAMES) else source_name(data), data) for n, data in enumerate(given, 1)
        ]
    names = [name for name, _ in named]
    if twice := next((data for name, data in named if names.count(name) > 1 and not isinstance(data, _FRAMES)), None):
        raise InputError(
            f"{short_name(twice)} is given twice, or shares its name with another source. Give each file once, and a "
            "name of its own."
        )
    check_names(names)
    if not all(name and name == name.strip() for name in names):
        raise InputError("A source's name must not be blank, nor begin or end with a space. Rename it.")
    return dict(sorted(named, key=lambda one: one[0]))


def _which(files: Mapping[str, Data], wanted: Data) -> str:
    if isinstance(wanted, _FRAMES):
        found = [name for name, data in files.items() if data is wanted]
    else:
        found = [name for name in (str(wanted), source_name(wanted)) if name in files]
    if not found:
        what = "A table" if isinstance(wanted, _FRAMES) else short_name(wanted)
        raise InputError(f"{what} is said to be unique, but is none of the sources: {', '.join(files)}.")
    return found[0]


def _stacked(
    files: Mapping[str, Data], settings: Settings, unique: set[str], progress: Progress
) -> tuple[Records, Settings, list[str]]:
    """The sources are let go of afterwards, with all that was worked out about their columns."""
    members, sources = {member.name: member for member in settings.sources or ()}, dict[str, Records]()
    for number, (name, data) in enumerate(files.items()):
        progress(f"Reading {name}", 0.3 * number / len(files))
        own = Source(**{key: getattr(members[name], key) for key in Source.model_fields}) if name in members else None
        # In the settings that the app exports, file A is the table of all records.
        reading = own if own and (own != Source() or settings.a.id == KEY) else settings.a
        records = load_records(data, reading, name if isinstance(data, _FRAMES) else short_name(data))
        check_distinct(records, sources.values())
        sources[name] = records
    stacked_names = [one.name for member in members.values() for one in member.columns]
    every = dict.fromkeys([*(name for records in sources.values() for name in records.values), *stacked_names])
    require_columns(f"{' and '.join(sources)}, taken together,", every, settings.ignore, "to ignore")
    settings = mapped(sources, settings, unique, within(progress, 0.3, 1))
    held = (one for member in settings.sources or () for one in member.columns)
    ignore = dict.fromkeys(one.name for one in held if {one.name, *one.of} & {*settings.ignore})
    settings = settings.but(ignore=tuple(ignore))
    notes = [note for records in sources.values() for note in records.notes]
    for name in sorted(sources.keys() - unique - members.keys()):
        if seems_unique(sources[name]):
            notes.append(f"{name} seems to hold no duplicates. If that is so, say that it is unique.")
    return stack(sources, settings), settings, notes
