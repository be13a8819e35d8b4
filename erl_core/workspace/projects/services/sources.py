"""The sources of a project that has many: adding them, and putting them together with one set of fields."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.domain.settings.sources import Mapped
from erl_core.domain.sources import KEY, check_names
from erl_core.intake.formats import limits
from erl_core.intake.pairing.sharing import seems_unique
from erl_core.intake.records import read_source
from erl_core.intake.stacking import check_distinct, mapped, stack
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.jobs import require_no_job
from erl_core.workspace.core.store.projects import STACK, Project, change_settings, get_project
from erl_core.workspace.core.store.sources import add_source, current_versions, is_stacked, mark_unique, set_parts
from erl_core.workspace.core.store.versions import Version, all_versions, save_upload, store_version, use_version
from erl_core.workspace.core.store.workspace import Workspace, new_id
from erl_core.workspace.projects.services.added_records import with_added
from erl_core.workspace.projects.services.carrying_over import check_carry_over, stranded_sources
from erl_core.workspace.projects.services.projects import NAME_LENGTH
from erl_core.workspace.projects.store.deleting import drop_source

OF_THE_STACK = ("sources", "fields", "ignore")
"""The settings that name the columns of the table of all records."""


@allow(Role.ANALYST)
def name_source(actor: Actor, project_id: str, name: str) -> None:
    """Add a source that has no file yet, or bring back one that was removed."""
    ws, name = actor.ws, " ".join(name.split())
    if not 0 < len(name) <= NAME_LENGTH:
        raise InputError(f"Give the source a name of 1 to {NAME_LENGTH} characters.")
    with ws.transaction():
        check_names([*(source.name for source in _with_many(ws, project_id).sources), name])
        add_source(ws, project_id, name)


@allow(Role.ANALYST)
def upload_source(actor: Actor, project_id: str, file_name: str, data: bytes) -> None:
    """Add a source that is named after its file, and guess whether it is unique. A refused file leaves nothing."""
    ws, name = actor.ws, source_name(file_name)
    limits.check_size(file_name, len(data))
    others = current_versions(ws, project := _with_many(ws, project_id))
    if any(other.name == name for other in project.sources):
        raise InputError(
            f"{file_name} is a source already. For a new version, press Replace on that file. To add another file of "
            "this name, rename it first."
        )
    name_source(actor, project_id, name)
    try:
        earlier = current_versions(ws, project := get_project(ws, project_id)).get(name)
        same = earlier is not None and earlier.sha256 == hashlib.sha256(data).hexdigest()
        reading = earlier.source if earlier and same else Source()
        with ws.scratch() as scratch:
            (copy := scratch / "upload").write_bytes(data)
            table = read_source(copy, reading.read, file_name)
            records = (new := with_added(ws, earlier, table, reading, extends=same)).records
            check_distinct(records, [one.load() for one in others.values() if one.size == len(records)])
            numbering = check_carry_over(ws, project, name, copy, records)
            upload = save_upload(ws, project_id, file_name, copy)
        use_version(ws, project_id, new.store(ws, project_id, name, upload, actor.name, numbering).id)
        if not earlier:
            mark_unique(ws, project_id, name, seems_unique(records))
    except Exception:
        drop_source(ws, project_id, name)
        raise


@allow(Role.ANALYST)
def set_unique(actor: Actor, project_id: str, name: str, unique: bool) -> None:
    mark_unique(actor.ws, project_id, _with_many(actor.ws, project_id).source(name).name, unique)


@allow(Role.ANALYST)
def remove_source(actor: Actor, project_id: str, name: str) -> None:
    """Earlier runs keep its records, and answers on them count again if it comes back."""
    require_no_job(actor.ws, project_id)
    drop_source(actor.ws, project_id, _with_many(actor.ws, project_id).source(name).name)


@allow(Role.ANALYST)
def combine_sources(actor: Actor, project_id: str, *, keep_fields: bool | None = None) -> None:
    """Make the sources, if they have changed, what the next run links. One or two files are linked as they stand.

    Left to itself, this suggests the fields afresh only when a source or a column has come or gone.
    """
    ws, project = actor.ws, get_project(actor.ws, project_id)
    if not project.stack or (keep_fields is not False and is_stacked(ws, project)):
        return
    if keep_fields is None:
        known = {
            one.name: {own for column in one.columns for own in column.of} for one in project.settings.sources or ()
        }
        layouts = {name: version.layout for name, version in current_versions(ws, project).items()}
        keep_fields = known == {name: {*layout.columns} - {*layout.id_columns} for name, layout in layouts.items()}
    settings = project.settings if keep_fields else project.settings.but(sources=None, fields=(), ignore=())
    _combine(ws, project, settings, actor.name)


@allow(Role.ANALYST)
def map_columns(actor: Actor, project_id: str, name: str, field: str, columns: Sequence[str]) -> None:
    """Say which columns of a source hold a field. With none, the source takes no part in it."""
    settings = (project := get_project(actor.ws, project_id)).settings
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
    _combine(actor.ws, project, settings.but(sources=tuple(members.values())), actor.name)


def source_name(file_name: str) -> str:
    return " ".join(Path(file_name).stem.split())[:NAME_LENGTH]


def _with_many(ws: Workspace, project_id: str) -> Project:
    if not (project := get_project(ws, project_id)).stack:
        raise InputError("This project is for one or two files. For more, press “Add another file” on the Data screen.")
    return project


def _combine(ws: Workspace, project: Project, settings: Settings, user: str) -> None:
    version, settings = store_stack(ws, project, settings, user)
    with ws.transaction():
        use_version(ws, project.id, version.id)
        change_settings(ws, project.id, **{name: getattr(settings, name) for name in OF_THE_STACK})
        set_parts(ws, version, current_versions(ws, project).values())


def store_stack(ws: Workspace, project: Project, settings: Settings, user: str) -> tuple[Version, Settings]:
    """The table of all these sources' records, which nothing uses yet, and the settings that go with it."""
    project_id, versions = project.id, current_versions(ws, project)
    if lacking := [source.name for source in project.sources if not source.version_id]:
        raise InputError(f"The source “{lacking[0]}” has no file yet. Give it one, or remove it.")
    if len(versions) < 2:
        raise InputError("Entities need at least two sources. Upload another file.")
    records = {name: version.load() for name, version in versions.items()}
    for number, one in enumerate(records.values()):
        check_distinct(one, list(records.values())[:number])
    settings = mapped(records, settings, [source.name for source in project.sources if source.unique])
    settings = settings.but(sources=[one.but(**dict(versions[one.name].source)) for one in settings.sources or ()])
    stacked = stack(records, settings)
    with ws.scratch() as scratch:
        stacked.values.to_parquet(table := scratch / "sources.parquet", index=False)
        upload = save_upload(ws, project_id, table.name, table)
    stacks = [one for one in all_versions(ws, project_id) if one.source_name == STACK]
    last = next((one for one in stacks if one.id == project.a_version), None)
    numbering = "" if last is None else new_id() if stranded_sources(ws, last, versions) else last.numbering
    # The same table is the same version, so that its audit and truth still hold.
    version = next((one for one in stacks if (one.upload, one.numbering) == (upload, numbering)), None)
    version = version or store_version(ws, project_id, STACK, upload, stacked, Source(id=KEY), user, (), numbering)
    return version, settings.but(ignore=tuple(name for name in settings.ignore if name in stacked.values))
