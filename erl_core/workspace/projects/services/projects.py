"""Making, finding and changing projects."""

from pydantic import ValidationError

from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings, first_problem
from erl_core.domain.tasks import LINK, Task
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.downloads import Download
from erl_core.workspace.core.store.accounts import add_member
from erl_core.workspace.core.store.projects import (
    Project,
    add_project,
    all_projects,
    change_settings,
    get_project,
    set_project_name,
)
from erl_core.workspace.core.store.runs import get_run

NAME_LENGTH = 80


@allow(Role.ANALYST)
def create_project(actor: Actor, name: str, task: Task = LINK) -> Project:
    with actor.ws.transaction():
        project = add_project(actor.ws, _checked(name), actor.name, task)
        add_member(actor.ws, project.id, actor.name)
    return project


@allow(Role.CLERK)
def list_projects(actor: Actor) -> list[Project]:
    """Those of which the actor is a member, newest first."""
    return [project for project in all_projects(actor.ws) if actor.is_member(project.id)]


@allow(Role.CLERK)
def open_project(actor: Actor, project_id: str) -> Project:
    return get_project(actor.ws, project_id)


@allow(Role.ANALYST)
def rename_project(actor: Actor, project_id: str, name: str) -> None:
    set_project_name(actor.ws, project_id, _checked(name))


@allow(Role.ANALYST)
def update_settings(actor: Actor, project_id: str, **changes: object) -> Settings:
    """Change some of the settings that the next run will use."""
    try:
        return change_settings(actor.ws, project_id, **changes)
    except ValidationError as error:
        raise InputError(f"Nothing was changed, because {first_problem(error)}") from None


@allow(Role.ANALYST)
def change_setting(actor: Actor, project_id: str, setting: str, value: object) -> Settings:
    """Change one setting, such as "k" or "blocking.by"."""
    group, _, name = setting.partition(".")
    with actor.ws.transaction():
        if name:
            value = dict(getattr(get_project(actor.ws, project_id).settings, group)) | {name: value}
        return update_settings(actor, project_id, **{group: value})


@allow(Role.ANALYST)
def export_settings(actor: Actor, project_id: str, *, run: str | None = None) -> Download:
    """The settings of a run, or else those that the next run will use, as the TOML that --config takes."""
    owner = get_run(actor.ws, project_id, run) if run else get_project(actor.ws, project_id)
    return Download("settings.toml", owner.settings.exported().encode())


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= NAME_LENGTH:
        raise InputError(f"Give the project a name of 1 to {NAME_LENGTH} characters.")
    return name
