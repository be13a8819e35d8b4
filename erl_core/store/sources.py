"""The sources of a project that has many, and the version that holds all their records."""

from dataclasses import dataclass

from erl_core.domain.settings import Settings
from erl_core.store.projects import remove_project
from erl_core.store.versions import Version, get_version
from erl_core.store.workspace import Workspace, new_id


@dataclass(frozen=True)
class StoredSource:
    id: str
    """That of the project which holds its versions. The services for a project's files take it."""
    name: str
    unique: bool
    version: Version | None


def add_source(ws: Workspace, project_id: str, name: str, user: str) -> str:
    source_id = f"{project_id}-{new_id()}"
    ws.run("sources.add", id=source_id, project_id=project_id, name=name, settings=Settings().to_toml(), user=user)
    return source_id


def all_sources(ws: Workspace, project_id: str) -> list[StoredSource]:
    """In the order in which they were added."""
    return [
        StoredSource(
            row["id"], row["name"], row["is_unique"], row["a_version"] and get_version(ws, row["id"], row["a_version"])
        )
        for row in ws.rows("sources.all", project_id=project_id)
    ]


def mark_unique(ws: Workspace, source_id: str, unique: bool) -> None:
    ws.run("sources.set_unique", id=source_id, is_unique=unique)


def delete_source(ws: Workspace, source_id: str) -> None:
    remove_project(ws, source_id)
    ws.run("sources.remove", id=source_id)


def last_stack(ws: Workspace, project_id: str) -> tuple[str, str] | None:
    """What stood for the sources when they were last put together, and the version that this made."""
    row = ws.one("sources.stack", project_id=project_id)
    return (row["stamp"], row["version_id"]) if row else None


def set_stack(ws: Workspace, project_id: str, stamp: str, version_id: str) -> None:
    ws.run("sources.set_stack", project_id=project_id, stamp=stamp, version_id=version_id)
