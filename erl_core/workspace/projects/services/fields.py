"""The fields on which a project's records are compared: the analyst's own, or else the suggested ones."""

import hashlib
from collections.abc import Mapping, Sequence

import pandas as pd
from pydantic import TypeAdapter

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, without
from erl_core.intake.headers import require_columns
from erl_core.intake.pairing.explaining import Advice, advise
from erl_core.intake.settling import no_fields
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.projects import Project, change_settings, get_project
from erl_core.workspace.core.store.versions import records_at, versions_of
from erl_core.workspace.core.store.workspace import Workspace

_ADVICE = TypeAdapter(Advice)


@allow(Role.ANALYST)
def project_fields(actor: Actor, project_id: str) -> tuple[FieldPair, ...]:
    """Those that the next run will use. Raises InputError when the files have none in common."""
    project = get_project(actor.ws, project_id)
    if fields := without(project.settings.fields or _advice(actor.ws, project, {}).fields, project.settings.ignore):
        return fields
    a, b = versions_of(actor.ws, project_id, project)
    raise no_fields(a.name, None if project.task.clusters else b.name)


@allow(Role.ANALYST)
def project_advice(actor: Actor, project_id: str) -> Advice:
    """What is suggested for the project's files, and why."""
    return _advice(actor.ws, get_project(actor.ws, project_id), {})


@allow(Role.ANALYST)
def sample_matches(actor: Actor, project_id: str, fields: Sequence[FieldPair]) -> pd.DataFrame:
    """Two rows for each of a few clear matches, with the values of these fields."""
    project = get_project(actor.ws, project_id)
    matches, sides = _advice(actor.ws, project, {}).samples, []
    for place, (side, version) in enumerate(zip("ab", versions_of(actor.ws, project_id, project), strict=True)):
        rows = [match[place] for match in matches]
        records = records_at(actor.ws, version, {*rows}).iloc[[sorted({*rows}).index(row) for row in rows]]
        cells = [[" ".join(filter(None, row)) for row in records[[*getattr(pair, side)]].to_numpy()] for pair in fields]
        whose = [*records.index] if project.task.clusters else [side.upper()] * len(rows)
        sides.append([*zip(range(1, len(rows) + 1), whose, *cells, strict=True)])
    # The spaces keep these two titles apart from those of any column.
    titles = ["Match ", "Id " if project.task.clusters else "File ", *(pair.name for pair in fields)]
    return pd.DataFrame([row for both in zip(*sides, strict=True) for row in both], columns=titles)


@allow(Role.ANALYST)
def set_fields(actor: Actor, project_id: str, fields: Sequence[FieldPair] | None) -> None:
    """None goes back to the suggestions."""
    if fields is not None and not fields:
        raise InputError("At least one field must be compared. Add another before you remove this one.")
    project = get_project(actor.ws, project_id)
    a, b = versions_of(actor.ws, project_id, project)
    for number, pair in enumerate(fields or ()):
        require_columns(a.name, a.layout.columns, pair.a, "to compare")
        require_columns(b.name, b.layout.columns, pair.b, "to compare")
        if any(pair.name == earlier.name for earlier in (fields or ())[:number]):
            raise InputError(f"“{pair.name}” is compared already, and would count twice.")
    used = {name for pair in fields or () for name in pair.a + pair.b}
    ignore = tuple(name for name in project.settings.ignore if name not in used)
    change_settings(actor.ws, project_id, fields=tuple(fields or ()), ignore=ignore)


def fit_fields(ws: Workspace, project_id: str, at_hand: Mapping[str, Records]) -> None:
    """After a file has changed: forget the analyst's fields whose columns are gone, and have the suggestions ready."""
    with ws.transaction():
        project = get_project(ws, project_id)
        if not project.has_files:
            return
        a, b = (set(version.layout.columns) for version in versions_of(ws, project_id, project))
        fields = tuple(pair for pair in project.settings.fields if a.issuperset(pair.a) and b.issuperset(pair.b))
        ignore = tuple(name for name in project.settings.ignore if name in a | b)
        change_settings(ws, project_id, fields=fields, ignore=ignore)
    _advice(ws, get_project(ws, project_id), at_hand)


def _advice(ws: Workspace, project: Project, at_hand: Mapping[str, Records]) -> Advice:
    """Kept on disk, since it takes the whole of both files."""
    (a, b), ignore = versions_of(ws, project.id, project), project.settings.ignore
    digest = hashlib.sha256(repr(sorted(ignore)).encode()).hexdigest()[:8]
    kept = ws.folder(project.id) / "cache" / f"advice-{a.id}-{b.id}-{digest}.json"
    if not kept.exists():
        left = at_hand.get(a.id) or a.load()
        advice = advise(left, left if a.id == b.id else at_hand.get(b.id) or b.load(), ignore)
        with ws.scratch() as scratch:
            (scratch / "advice").write_bytes(_ADVICE.dump_json(advice))
            ws.place(scratch / "advice", kept)
    return _ADVICE.validate_json(kept.read_bytes())
