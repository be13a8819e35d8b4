"""The example project: two files of made-up people, with their truth."""

from erl_core.domain.settings.files import Source
from erl_core.intake.records import load_records
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.versions import add_version, save_upload
from erl_core.workspace.projects.services.projects import create_project, list_projects
from erl_core.workspace.quality.services.truth import load_truth
from erl_core.workspace.runs.services.linking import start_link

NAME = "Example: people"
_FILES = {"a": "register.csv", "b": "survey.csv"}


@allow(Role.ANALYST)
def create_example(actor: Actor) -> Project:
    """Make the project, and start linking it."""
    from erl_core.intake.example import people

    # Noisy enough to leave some cases that are really hard.
    ws, example = actor.ws, people(2000, noise=0.3)
    with ws.transaction():
        project = create_project(actor, NAME)
        for side, name in _FILES.items():
            # Shuffled, because the people without a partner are made first and would fill the first page of Results.
            table = getattr(example, side).sample(frac=1, random_state=0)
            upload = save_upload(ws, project.id, name, table.to_csv(index=False).encode())
            add_version(ws, project.id, side, upload, load_records(upload, name=name), Source(), actor.name)
        load_truth(actor, project.id, example.truth, "truth.csv")
    start_link(actor, project.id)
    return project


@allow(Role.ANALYST)
def ensure_example(actor: Actor) -> None:
    """Make and link the example, unless the workspace has it already."""
    if all(project.name != NAME for project in list_projects(actor)):
        wait_for_job(actor, create_example(actor).id)
