"""The fields on which a project's records are compared: the analyst's own, or else the suggested ones."""

from collections.abc import Mapping, Sequence

from pydantic import TypeAdapter

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair
from erl_core.intake.headers import require_columns
from erl_core.intake.inputs import no_fields
from erl_core.intake.pairing.suggesting import suggest_fields
from erl_core.services.access import Actor, Role, allow
from erl_core.store.projects import Project, change_settings, get_project
from erl_core.store.versions import Version, get_version
from erl_core.store.workspace import Workspace

_FIELDS = TypeAdapter(tuple[FieldPair, ...])


@allow(Role.ANALYST)
def project_fields(actor: Actor, project_id: str) -> tuple[FieldPair, ...]:
    """Those that the next run will use. Raises InputError when the files have none in common."""
    project = get_project(actor.ws, project_id)
    if fields := project.settings.fields or _suggested(actor.ws, project, {}):
        return fields
    a, b = _versions(actor.ws, project)
    raise no_fields(a.name, None if project.one_file else b.name)


@allow(Role.ANALYST)
def set_fields(actor: Actor, project_id: str, fields: Sequence[FieldPair] | None) -> None:
    """None goes back to the suggestions."""
    if fields is not None and not fields:
        raise InputError("At least one field must be compared. Add another before you remove this one.")
    a, b = _versions(actor.ws, get_project(actor.ws, project_id))
    for number, pair in enumerate(fields or ()):
        require_columns(a.name, a.layout.columns, pair.a, "to compare")
        require_columns(b.name, b.layout.columns, pair.b, "to compare")
        if any(pair.name == earlier.name for earlier in (fields or ())[:number]):
            raise InputError(f"“{pair.name}” is compared already, and would count twice.")
    change_settings(actor.ws, project_id, fields=tuple(fields or ()))


def fit_fields(ws: Workspace, project_id: str, at_hand: Mapping[str, Records]) -> None:
    """After a file has changed: forget the analyst's fields whose columns are gone, and have the suggestions ready."""
    with ws.transaction():
        project = get_project(ws, project_id)
        if not project.has_files:
            return
        a, b = (set(version.layout.columns) for version in _versions(ws, project))
        fields = tuple(pair for pair in project.settings.fields if a.issuperset(pair.a) and b.issuperset(pair.b))
        change_settings(ws, project_id, fields=fields)
    if not fields:
        _suggested(ws, project, at_hand)


def _versions(ws: Workspace, project: Project) -> tuple[Version, Version]:
    return get_version(ws, project.id, project.a_version), get_version(ws, project.id, project.b_version)


def _suggested(ws: Workspace, project: Project, at_hand: Mapping[str, Records]) -> tuple[FieldPair, ...]:
    """Kept on disk, since it takes the whole of both files."""
    a, b = _versions(ws, project)
    kept = ws.folder(project.id) / "cache" / f"fields-{a.id}-{b.id}.json"
    if not kept.exists():
        left = at_hand.get(a.id) or a.load()
        fields = suggest_fields(left, left if a.id == b.id else at_hand.get(b.id) or b.load())
        with ws.scratch() as scratch:
            (scratch / "fields").write_bytes(_FIELDS.dump_json(fields))
            ws.place(scratch / "fields", kept)
    return _FIELDS.validate_json(kept.read_bytes())
