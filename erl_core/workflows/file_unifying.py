"""From any number of files to entities, with no workspace: what `erlink unify` and `erl_core.unify` share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.domain.settings.rules import Rule
from erl_core.domain.sources import IN_KEY, KEY, check_names, source_of
from erl_core.domain.stages import Progress, silent, within
from erl_core.intake.databases.addresses import address_of, short_name
from erl_core.intake.entity_files import read_entities
from erl_core.intake.formats.reading import Data
from erl_core.intake.headers import require_columns
from erl_core.intake.stacking import check_distinct, mapped, stack
from erl_core.intake.values.profiles import how_read
from erl_core.workflows.given_tables import Frame, load_table, name_of, table_notes
from erl_core.workflows.linked import Linked, labels_for
from erl_core.workflows.linking import one_linkage
from erl_core.workflows.previous_ids import require_overlap, require_own_ids
from erl_core.workflows.questions import distinct_notes
from erl_core.workflows.refitting import Linkages
from erl_core.workflows.unifying import Link, unify_records

Given = Sequence[Data] | Mapping[str, Data]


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
    refittable: bool = False,
) -> Linked:
    """A source is `unique` if it is named here, by its name or its file, or if the settings say so.

    Of a source on which neither says anything, the run finds it out. A `refittable` result keeps the sources, and each
    linkage's comparisons, in memory.
    """
    files = _named(given)
    sole = {_which(files, one) for one in unique} | {one.name for one in settings.sources or () if one.unique}
    if model:
        model.check_fits("unify", settings)
    if model and (new := files.keys() - {one.name for one in model.settings.sources or ()}):
        raise InputError(f"The saved model knows no source called “{min(new)}”. Keep its files' names, or omit it.")
    earlier = None if previous is None else read_entities(previous)
    sources, notes = _sources(files, settings, within(progress, 0, 0.05))
    read = tuple(how_read(records) for records in sources.values())
    if earlier is not None:
        notes += _check_previous(earlier, sources)
    told = sole | {one.name for one in settings.sources or () if one.unique is not None}
    bare = {name: (replace(one), _reading(settings, name)) for name, one in sources.items()} if refittable else None
    suggested = not settings.fields
    stacked, settings = _stacked(sources, settings, sole, within(progress, 0.05, 0.15))
    del sources  # With all that was worked out about their columns.
    if earlier is not None:
        require_overlap(stacked.ids, earlier)
    known, warnings = (Labels.of(), []) if labels is None else labels_for(labels, stacked, stacked, settings)
    linking, undecided = within(progress, 0.15, 0.98), frozenset(() if model else files.keys() - told)
    kept = Linkages()
    link = link or (kept.link if refittable else one_linkage())
    run = unify_records(stacked, settings, known, model, link, linking, undecided)
    warnings += distinct_notes(stacked, stacked, run, known)
    said, learn = (tuple(notes), tuple(warnings)), partial(kept.refitted, stacked, settings, undecided)
    return Linked(stacked, stacked, run, known, *said, earlier, carry, suggested, learn=learn, read=read, sources=bare)


def source_name(file: Path | str) -> str:
    """The file's name without its extension, or the name of a database's table."""
    return short_name(file) if address_of(file) else Path(file).stem


def _named(given: Given) -> dict[str, Data]:
    if isinstance(given, str | Path | Frame):
        given = [given]
    if isinstance(given, Mapping):
        named = [(str(name), data) for name, data in given.items()]
    else:
        named = [
            (f"table_{n}" if isinstance(data, Frame) else source_name(data), data) for n, data in enumerate(given, 1)
        ]
    names = [name for name, _ in named]
    if twice := next((data for name, data in named if names.count(name) > 1 and not isinstance(data, Frame)), None):
        raise InputError(
            f"{short_name(twice)} is given twice, or shares its name with another source. Give each file once, and a "
            "name of its own."
        )
    check_names(names)
    if not all(name and name == name.strip() for name in names):
        raise InputError("A source's name must not be blank, nor begin or end with a space. Rename it.")
    return dict(sorted(named, key=lambda one: one[0]))


def _which(files: Mapping[str, Data], wanted: Data) -> str:
    if isinstance(wanted, Frame):
        found = [name for name, data in files.items() if data is wanted]
    else:
        found = [name for name in (str(wanted), source_name(wanted)) if name in files]
    if not found:
        what = name_of(wanted, "A table")
        raise InputError(f"{what} is said to be unique, but is none of the sources: {', '.join(files)}.")
    return found[0]


def _reading(settings: Settings, name: str) -> Source:
    member = next((one for one in settings.sources or () if one.name == name), None)
    own = Source(**{key: getattr(member, key) for key in Source.model_fields}) if member else None
    # In the settings that the app exports, file A is the table of all records.
    return own if own and (own != Source() or settings.a.id == KEY) else settings.a


def _sources(files: Mapping[str, Data], settings: Settings, progress: Progress) -> tuple[dict[str, Records], list[str]]:
    """Their records, and the notes on them."""
    sources, notes = dict[str, Records](), list[str]()
    for number, (name, data) in enumerate(files.items()):
        progress(f"Reading {name}", number / len(files))
        reading = _reading(settings, name)
        records = load_table(data, reading, name)
        check_distinct(records, sources.values())
        sources[name] = records
        notes.extend(table_notes(data, reading, records))
    return sources, notes


def _check_previous(earlier: pd.Series, sources: Mapping[str, Records]) -> list[str]:
    """Ids are kept by a record's source and its own id, so they are lost when either changes."""
    before = {*map(source_of, earlier.index.str.replace(f"(?s){IN_KEY}", r"\1|", regex=True).unique())}
    for name in sorted(before & sources.keys()):
        require_own_ids(sources[name])
    gone, new = (", ".join(sorted(names)) for names in (before - sources.keys(), sources.keys() - before))
    if gone and new:
        raise InputError(
            f"The previous result has {gone} and not {new}. A source is known by its file's name, so a renamed one "
            "would lose its ids. Give it its earlier name or, if it is another source, drop the one and add the "
            "other in separate runs."
        )
    return [f"The previous result has sources that were not given: {gone}."] if gone else []


def _stacked(
    sources: Mapping[str, Records], settings: Settings, unique: set[str], progress: Progress
) -> tuple[Records, Settings]:
    stacked_names = [one.name for member in settings.sources or () for one in member.columns]
    every = dict.fromkeys([*(name for records in sources.values() for name in records.values), *stacked_names])
    require_columns(f"{' and '.join(sources)}, taken together,", every, settings.ignore, "to ignore")
    settings = mapped(sources, settings, unique, progress)
    held = [one for member in settings.sources or () for one in member.columns]
    ignore = dict.fromkeys(one.name for one in held if {one.name, *one.of} & {*settings.ignore})
    stacked_as = {name: one.name for one in held for name in one.of} | {one.name: one.name for one in held}
    renamed = {Rule.distinct(name): Rule.distinct(stacked) for name, stacked in stacked_as.items()}
    rules = dict.fromkeys(renamed.get(rule, rule) for rule in settings.rules)
    settings = settings.but(ignore=tuple(ignore), rules=tuple(rules))
    return stack(sources, settings), settings
