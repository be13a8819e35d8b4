"""The next versions of some of a project's sources."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from erl_core.services.access import Actor, Role, allow
from erl_core.services.data.databases import origins, table_address
from erl_core.services.data.sources import combine_sources, source_called
from erl_core.services.refresh.repeating import NewFile, check_carry_over, read_next
from erl_core.store.projects import change_settings, get_project
from erl_core.store.sources import all_sources
from erl_core.store.versions import add_version, save_upload, use_version
from erl_core.store.workspace import Workspace


@allow(Role.ANALYST)
def take_source_versions(actor: Actor, project_id: str, files: Mapping[str, NewFile]) -> None:
    """Read each as its source's last version was read. A source that came from a database is read from there again."""
    ws = actor.ws
    given = {source_called(ws, project_id, name).id: file for name, file in files.items()}
    for source in all_sources(ws, project_id):
        if source.id not in given and (origin := origins(actor, source.id).get("a")):
            given[source.id] = NewFile.of(table_address(actor, *origin))
    for source_id, file in given.items():
        with ws.scratch() as scratch:
            copy, records, reading = read_next(ws, get_project(ws, source_id), None, "a", file, scratch)
            check_carry_over(actor, source_id, "a", copy, records)
            add_version(ws, source_id, "a", save_upload(ws, source_id, copy.name, copy), records, reading, actor.name)
    if get_project(ws, project_id).many_files:
        combine_sources(actor, project_id, keep_fields=True)


@contextmanager
def sources_kept_on_failure(ws: Workspace, project_id: str) -> Iterator[None]:
    """If the block fails before another run is in force, each source goes back to the version that it had."""
    sources, before = all_sources(ws, project_id), get_project(ws, project_id)
    try:
        yield
    except Exception:
        if sources and before.a_version and get_project(ws, project_id).run_id == before.run_id:
            with ws.transaction():
                for version in filter(None, (source.version for source in sources)):
                    use_version(ws, version.project_id, version.id)
                use_version(ws, project_id, before.a_version)
                change_settings(ws, project_id, sources=before.settings.sources)
        raise
