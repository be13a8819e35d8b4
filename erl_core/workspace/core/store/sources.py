"""A project's sources, and the versions that a table of all their records was made of."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from erl_core.domain.settings.fields import Side
from erl_core.workspace.core.store.projects import Project, StoredSource, get_project
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.versions import Version, fetch_records, get_version, use_version, versions_of
from erl_core.workspace.core.store.workspace import Workspace


def add_source(ws: Workspace, project_id: str, name: str) -> None:
    """One that was removed comes back with the version that it had."""
    ws.run("sources.add", project_id=project_id, name=name, is_unique=False)


def mark_unique(ws: Workspace, project_id: str, name: str, unique: bool) -> None:
    ws.run("sources.set_unique", project_id=project_id, name=name, is_unique=unique)


def current_versions(ws: Workspace, project: Project) -> dict[str, Version]:
    """By source, for those that have a file."""
    return {one.name: get_version(ws, project.id, one.version_id) for one in project.sources if one.version_id}


def parts_of(ws: Workspace, project_id: str, version_id: str | None) -> dict[str, Version]:
    """By source, the versions whose records this one holds. An upload has none."""
    ids = [row["version_id"] for row in ws.rows("versions.parts", id=version_id)]
    return {part.source_name: part for part in (get_version(ws, project_id, one) for one in ids)}


def files_of(ws: Workspace, run: StoredRun) -> dict[str, Version]:
    """By source, the uploads that a run linked."""
    versions = versions_of(ws, run.project_id, run)
    return parts_of(ws, run.project_id, run.a_version) or {version.source_name: version for version in versions}


def record_lines(ws: Workspace, run: StoredRun, side: Side, ids: Iterable[str]) -> dict[str, str]:
    """The compared values of each record on one line. A record that the run's files lack is left out."""
    found = fetch_records(ws, get_version(ws, run.project_id, getattr(run, f"{side}_version")), ids)
    compared = list(dict.fromkeys(name for pair in run.settings.fields for name in getattr(pair, side)))
    return {key: " · ".join(filter(str.strip, values))[:200] for key, *values in found[compared].itertuples()}


def with_versions(project: Project, versions: Collection[Version]) -> Project:
    """The project as it would be with these files. Nothing is stored."""
    ids, linked = {one.source_name: one.id for one in versions}, {one.name for one in project.linked}

    def moved(source: StoredSource) -> StoredSource:
        return replace(source, version_id=ids.get(source.name, source.version_id))

    settings = project.settings.but(**{one.side: one.source for one in versions if one.source_name in linked})
    stack = moved(project.stack) if project.stack else None
    return replace(project, settings=settings, sources=tuple(map(moved, project.sources)), stack=stack)


def with_files_of(ws: Workspace, project: Project, run: StoredRun) -> Project:
    """The project as it would be with a run's files, whatever was uploaded since. Nothing is stored."""
    if run.is_on_files_of(project) and is_stacked(ws, project):
        return project
    used, files = run.settings, files_of(ws, run)
    sources = tuple(StoredSource(one.name, bool(one.unique), files[one.name].id) for one in used.sources or ())
    settings = project.settings.but(sources=used.sources, fields=used.fields, ignore=used.ignore)
    project = replace(project, settings=settings, sources=sources or project.sources)
    return with_versions(project, versions_of(ws, project.id, run))


def set_parts(ws: Workspace, stack: Version, parts: Collection[Version]) -> None:
    ws.run("versions.set_parts", project_id=stack.project_id, id=stack.id, parts=[part.id for part in parts])


def is_stacked(ws: Workspace, project: Project) -> bool:
    """Whether the next run would link the sources as they are now."""
    if not project.stack:
        return True
    parts = {name: part.id for name, part in parts_of(ws, project.id, project.stack.version_id).items()}
    stacked = {(one.name, one.unique, parts.get(one.name)) for one in project.settings.sources or ()}
    return bool(parts) and stacked == {(one.name, one.unique, one.version_id) for one in project.sources}


def use_sources(ws: Workspace, project_id: str, versions: Collection[Version], unique: Collection[str]) -> None:
    """Make these the project's only sources."""
    with ws.transaction():
        for source in get_project(ws, project_id).sources:
            ws.run("sources.remove", project_id=project_id, name=source.name)
        for version in versions:
            use_version(ws, project_id, version.id)
            mark_unique(ws, project_id, version.source_name, version.source_name in unique)
