"""Projects and their settings."""

import shutil
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.store.workspace import Row, Workspace, new_id

parse_settings = lru_cache(maxsize=256)(Settings.from_toml)


@dataclass(frozen=True)
class Project:
    id: str
    name: str
    one_file: bool
    settings: Settings
    """What the next run will use."""
    a_version: str | None
    b_version: str | None
    """The versions that the next run will use; a run names its own. With one file, b_version is a_version."""
    run_id: str | None
    """The run in force."""
    created_by: str
    created_at: datetime
    many_files: bool = False
    """Its one file is the table of all its sources' records."""

    @property
    def dedupes(self) -> bool:
        """Whether its user knows it as a search for duplicates."""
        return self.one_file and not self.many_files

    @property
    def has_files(self) -> bool:
        return bool(self.a_version and self.b_version)


def add_project(ws: Workspace, name: str, one_file: bool, user: str, many_files: bool = False) -> Project:
    project_id = new_id()
    kind = {"one_file": one_file or many_files, "many_files": many_files}
    ws.run("projects.add", id=project_id, name=name, **kind, settings=Settings().to_toml(), user=user)
    return get_project(ws, project_id)


def get_project(ws: Workspace, project_id: str) -> Project:
    if row := ws.one("projects.get", id=project_id):
        return _project(row)
    raise InputError("This project no longer exists. Choose another on the Projects screen.")


def all_projects(ws: Workspace) -> list[Project]:
    """Newest first."""
    return [_project(row) for row in ws.rows("projects.all")]


def set_project_name(ws: Workspace, project_id: str, name: str) -> None:
    ws.run("projects.rename", id=project_id, name=name)


def change_settings(ws: Workspace, project_id: str, **changes: object) -> Settings:
    """Change some settings and leave the others as they are now, whoever saved them last."""
    with ws.transaction():
        settings = get_project(ws, project_id).settings.but(**changes)
        ws.run("projects.set_settings", id=project_id, settings=settings.to_toml())
    return settings


def remove_project(ws: Workspace, project_id: str) -> None:
    with ws.keeping_projects:
        with ws.transaction():
            sources = [row["id"] for row in ws.rows("sources.all", project_id=project_id)]
            for one in (get_project(ws, project_id).id, *sources):
                ws.delete_rows(one)
                ws.run("projects.delete", id=one)
        finish_deletions(ws)
    ws.checkpoint()


def finish_deletions(ws: Workspace) -> None:
    """Remove the folders of deleted projects. One that a crash leaves behind goes when the workspace is next opened."""
    for row in ws.rows("projects.deleted"):
        shutil.rmtree(ws.folder(row["id"]), ignore_errors=True)


def _project(row: Row) -> Project:
    parsed: Row = {"settings": parse_settings(row["settings"])}
    return Project(**row | parsed)
