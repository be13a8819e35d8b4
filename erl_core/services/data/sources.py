"""The sources of a project that has many: adding them, and putting them together with one set of fields."""

import json
from collections.abc import Sequence
from pathlib import Path

from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.domain.settings.sources import Mapped
from erl_core.domain.sources import KEY, check_names
from erl_core.intake.formats import limits
from erl_core.intake.pairing.sharing import seems_unique
from erl_core.intake.records import load_records
from erl_core.intake.stacking import check_distinct, mapped, stack
from erl_core.services.access import Actor, Role, allow
from erl_core.services.projects import NAME_LENGTH
from erl_core.store.labels import answers_on_source
from erl_core.store.projects import change_settings, get_project
from erl_core.store.sources import (
    StoredSource,
    add_source,
    all_sources,
    delete_source,
    last_stack,
    mark_unique,
    set_stack,
)
from erl_core.store.versions import add_version, all_versions, save_upload, use_version
from erl_core.store.workspace import Workspace


@allow(Role.ANALYST)
def list_sources(actor: Actor, project_id: str) -> list[StoredSource]:
    return all_sources(actor.ws, project_id)


@allow(Role.ANALYST)
def name_source(actor: Actor, project_id: str, name: str) -> str:
    """Add a source that has no file yet. Returns its id, which the services for a project's files take."""
    ws, name = actor.ws, " ".join(name.split())
    if not get_project(ws, project_id).many_files:
        raise InputError("This project is for one or two files. Make a project for many files to add sources.")
    if not 0 < len(name) <= NAME_LENGTH:
        raise InputError(f"Give the source a name of 1 to {NAME_LENGTH} characters.")
    with ws.transaction():
        check_names([*(source.name for source in all_sources(ws, project_id)), name])
        return add_source(ws, project_id, name, actor.name)


@allow(Role.ANALYST)
def upload_source(actor: Actor, project_id: str, file_name: str, data: bytes) -> None:
    """Add a source that is named after its file, and guess whether it is unique. A refused file leaves nothing."""
    ws, name = actor.ws, " ".join(Path(file_name).stem.split())[:NAME_LENGTH]
    limits.check_size(file_name, len(data))
    others = all_sources(ws, project_id)
    if any(other.name == name for other in others):
        raise InputError(f"{file_name} is a source already. For a new version, choose that source and press Replace.")
    source_id = name_source(actor, project_id, name)
    try:
        upload = save_upload(ws, source_id, file_name, data)
        records = load_records(upload, None, file_name)
        check_distinct(
            records, [one.version.load() for one in others if one.version and one.version.size == len(records)]
        )
        if not records.id_columns and answers_on_source(ws, project_id, name):
            raise InputError(
                f"The project has answers on an earlier source called “{name}”, and the row numbers of {file_name} may "
                "mean other records. Give the file another name."
            )
        add_version(ws, source_id, "a", upload, records, Source(), actor.name)
        mark_unique(ws, source_id, seems_unique(records))
    except Exception:
        delete_source(ws, source_id)
        raise


@allow(Role.ANALYST)
def set_unique(actor: Actor, project_id: str, name: str, unique: bool) -> None:
    mark_unique(actor.ws, source_called(actor.ws, project_id, name).id, unique)


@allow(Role.ANALYST)
def remove_source(actor: Actor, project_id: str, name: str) -> None:
    """Its files go. Earlier runs keep its records, and answers on them count again if it comes back."""
    delete_source(actor.ws, source_called(actor.ws, project_id, name).id)


@allow(Role.ANALYST)
def combine_sources(actor: Actor, project_id: str, *, keep_fields: bool | None = None) -> bool:
    """Make the sources, if they have changed, what the next run links. False if it would link earlier ones instead.

    Left to itself, this suggests the fields afresh only when a source or a column has come or gone.
    """
    ws, project = actor.ws, get_project(actor.ws, project_id)
    sources, last = all_sources(ws, project_id), last_stack(ws, project_id)
    if keep_fields is None and last and last[0] == _stamp(sources):
        return last[1] == project.a_version
    if keep_fields is None:
        known = {
            one.name: {own for column in one.columns for own in column.of} for one in project.settings.sources or ()
        }
        layouts = {one.name: one.version.layout for one in sources if one.version}
        keep_fields = known == {name: {*layout.columns} - {*layout.id_columns} for name, layout in layouts.items()}
    settings = project.settings if keep_fields else project.settings.but(sources=None, fields=(), ignore=())
    _combine(actor.ws, project_id, sources, settings, actor.name)
    return True


@allow(Role.ANALYST)
def map_columns(actor: Actor, project_id: str, name: str, field: str, columns: Sequence[str]) -> None:
    """Say which columns of a source hold a field. With none, the source takes no part in it."""
    settings = get_project(actor.ws, project_id).settings
    compared = {column for pair in settings.fields for column in pair.a + pair.b}
    members = {member.name: member for member in settings.sources or ()}
    if name not in members or field not in compared:
        raise InputError("The sources or fields have changed. Reload the page, and choose again.")
    if not columns and not any(field in other.mapping for other in members.values() if other.name != name):
        raise InputError(f"No other source has “{field}”. To stop comparing it, remove the field.")
    kept = [one for one in members[name].columns if one.name in compared - {field}]
    if not (kept or columns):
        raise InputError(f"{name} would have no field left to compare. Give it another first.")
    members[name] = members[name].but(columns=[*kept, *([Mapped(name=field, of=tuple(columns))] if columns else [])])
    changed = settings.but(sources=tuple(members.values()))
    _combine(actor.ws, project_id, all_sources(actor.ws, project_id), changed, actor.name)


def source_called(ws: Workspace, project_id: str, name: str) -> StoredSource:
    sources = {source.name: source for source in all_sources(ws, project_id)}
    if name not in sources:
        raise InputError(f"The project has no source called “{name}”. Its sources are: {', '.join(sources) or 'none'}.")
    return sources[name]


def _combine(ws: Workspace, project_id: str, sources: list[StoredSource], settings: Settings, user: str) -> None:
    if lacking := [source.name for source in sources if not source.version]:
        raise InputError(f"The source “{lacking[0]}” has no file yet. Give it one, or remove it.")
    if len(sources) < 2:
        raise InputError("Entities need at least two sources. Upload another file.")
    records = {source.name: source.version.load() for source in sources if source.version}
    for number, one in enumerate(records.values()):
        check_distinct(one, list(records.values())[:number])
    settings = mapped(records, settings, [source.name for source in sources if source.unique])
    readings = {source.name: dict(source.version.source) for source in sources if source.version}
    settings = settings.but(sources=[member.but(**readings[member.name]) for member in settings.sources or ()])
    stacked = stack(records, settings)
    with ws.scratch() as scratch:
        stacked.values.to_parquet(table := scratch / "sources.parquet", index=False)
        upload = save_upload(ws, project_id, table.name, table)
    # The same table is the same version, so that its audit and truth still hold.
    version = next((one for one in all_versions(ws, project_id) if one.upload == upload), None)
    version = version or add_version(ws, project_id, "a", upload, stacked, Source(id=KEY), user)
    with ws.transaction():
        use_version(ws, project_id, version.id)
        ignore = tuple(name for name in settings.ignore if name in stacked.values)
        change_settings(ws, project_id, sources=settings.sources, fields=settings.fields, ignore=ignore)
        set_stack(ws, project_id, _stamp(sources), version.id)


def _stamp(sources: list[StoredSource]) -> str:
    return json.dumps([(source.name, source.unique, source.version and source.version.id) for source in sources])
