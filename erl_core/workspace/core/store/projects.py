"""Projects, with their sources and settings."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import groupby

from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.tasks import DEDUPE, LINK, UNIFY, Task
from erl_core.workspace.core.store.workspace import NO_PROJECT, Row, Workspace, new_id

parse_settings = lru_cache(maxsize=256)(Settings.from_toml)

STACK = ""
"""The name of the source whose versions are tables of all the other sources' records."""


@dataclass(frozen=True)
class StoredSource:
    name: str
    """With one file "a", and with two "a" and "b"."""
    unique: bool
    """No duplicates are looked for in it."""
    version_id: str | None
    """The version that the Data screen shows and the next Link will use. A run names its own."""


@dataclass(frozen=True)
class Project:
    id: str
    name: str
    settings: Settings
    """What the next run will use."""
    run_id: str | None
    """The run in force."""
    created_by: str
    created_at: datetime
    sources: tuple[StoredSource, ...]
    """In the order in which they were added."""
    stack: StoredSource | None
    """The table of all their records, in a project that makes entities."""

    @property
    def task(self) -> Task:
        return UNIFY if self.stack else DEDUPE if len(self.sources) == 1 else LINK

    @property
    def linked(self) -> tuple[StoredSource, ...]:
        """The one or two tables whose records a run's pairs name."""
        return (self.stack,) if self.stack else self.sources

    @property
    def a_version(self) -> str | None:
        return self.linked[0].version_id

    @property
    def b_version(self) -> str | None:
        return self.linked[-1].version_id

    @property
    def has_files(self) -> bool:
        return all(source.version_id for source in self.linked)

    def source(self, name: str) -> StoredSource:
        sources = {source.name: source for source in self.sources}
        if name not in sources:
            known = ", ".join(sources) or "none"
            raise InputError(f"The project has no source called “{name}”. Its sources are: {known}.")
        return sources[name]


def add_project(ws: Workspace, name: str, user: str, task: Task) -> Project:
    project_id, linked = new_id(), task.sources or (STACK,)
    with ws.transaction():
        ws.run("projects.add", id=project_id, name=name, settings=Settings().to_toml(), user=user)
        for source in linked:
            ws.run("sources.add", project_id=project_id, name=source, is_unique=len(linked) > 1)
    return get_project(ws, project_id)


def get_project(ws: Workspace, project_id: str) -> Project:
    if rows := ws.rows("projects.get", id=project_id):
        return _project(rows)
    raise InputError(NO_PROJECT)


def all_projects(ws: Workspace) -> list[Project]:
    """Newest first."""
    return [_project(list(rows)) for _, rows in groupby(ws.rows("projects.all"), lambda row: row["id"])]


def set_project_name(ws: Workspace, project_id: str, name: str) -> None:
    ws.run("projects.rename", id=project_id, name=name)


def change_settings(ws: Workspace, project_id: str, **changes: object) -> Settings:
    """Change some settings and leave the others as they are now, whoever saved them last."""
    with ws.transaction():
        settings = get_project(ws, project_id).settings.but(**changes)
        ws.run("projects.set_settings", id=project_id, settings=settings.to_toml())
    return settings


def _project(rows: list[Row]) -> Project:
    found = [StoredSource(row.pop("source_name"), row.pop("is_unique"), row.pop("version_id")) for row in rows]
    sources = {source.name: source for source in found}
    parsed: Row = {"settings": parse_settings(rows[0]["settings"]), "stack": sources.pop(STACK, None)}
    return Project(**rows[0] | parsed, sources=tuple(sources.values()))
