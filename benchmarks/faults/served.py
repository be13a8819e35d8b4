"""`erlink`, with further commands through which the benchmark calls the same services as the screens do."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from erl_core.cli.main import main
from erl_core.workspace import control
from erl_core.workspace.core.services import jobs
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store import workspace
from erl_core.workspace.core.store.runs import all_runs
from erl_core.workspace.core.store.versions import all_versions
from erl_core.workspace.projects.services import files, projects
from erl_core.workspace.results.services import exports
from erl_core.workspace.review.services import queueing, review
from erl_core.workspace.runs.services import linking, training

MIGRATING = "Migrating."


@contextmanager
def _at_work(phase: str) -> Iterator[None]:
    """A file stands for as long as the work lasts, so one that is left over shows what a kill hit."""
    (mark := Path(os.environ["FAULTS_SITE"], f"{phase}.{threading.get_ident()}.working")).touch()
    try:
        yield
    finally:
        mark.unlink()


@_at_work("upload")
def upload(actor: Actor, project_id: str, path: str) -> str:
    kept = files.keep_upload(actor, project_id, "upload.csv", Path(path).read_bytes())
    return files.use_upload(actor, project_id, "a", kept).id


def start(actor: Actor, project_id: str, job: str) -> None:
    if job == "link":
        linking.start_link(actor, project_id, afresh=True)
    elif job == "refit":
        training.start_refit(actor, project_id)
    else:
        training.start_fine_tuning(actor, project_id, "cross-encoder", epochs=1, training_pairs=64)


def job_state(actor: Actor, project_id: str) -> tuple[str, str]:
    status = jobs.job_status(actor, project_id)
    return (status.job.state, status.job.message) if status else ("done", "")


def take_card(actor: Actor, project_id: str, clerk: str) -> tuple[str, str, list[str]] | None:
    if card := review.next_card(Actor(actor.ws, clerk, actor.role), project_id):
        return card.lease.id, card.a_id, card.shown
    queueing.keep_going(actor, project_id)
    return None


@_at_work("review")
def answer(actor: Actor, project_id: str, clerk: str, lease_id: str, chosen: list[str]) -> None:
    review.answer(Actor(actor.ws, clerk, actor.role), project_id, lease_id, chosen)


def inventory(actor: Actor) -> dict[str, object]:
    """Read everything that the database names. A missing or damaged file raises."""
    versions = []
    for project in projects.list_projects(actor):
        for version in all_versions(actor.ws, project.id):
            assert len(version.load()) == version.size and version.upload.stat().st_size
            versions.append(version.id)
        for run in all_runs(actor.ws, project.id):
            assert (run.load().cases["b_id"] != "").sum() == run.links
        if project.run_id:
            assert len(pd.concat(exports.result_tables(actor, project.id)))
    with actor.ws._cursor() as cursor:
        answers = dict(cursor.execute("SELECT id, chosen FROM judgements").fetchall())
    return {"versions": versions, "answers": answers}


def _announce_migration(site: Path) -> None:
    """Take the migrations from another folder, as a later version would have more, and say when they start."""
    migrate, workspace.SITE = workspace.Workspace._migrate, site

    def announced(ws: workspace.Workspace) -> None:
        with _at_work("migration"):
            print(MIGRATING, file=sys.stderr, flush=True)
            migrate(ws)

    workspace.Workspace._migrate = announced


if __name__ == "__main__":
    commands = (upload, start, job_state, take_card, answer, inventory)
    control.COMMANDS |= {command.__name__: f"__main__:{command.__name__}" for command in commands}
    _announce_migration(Path(os.environ["FAULTS_SITE"]))
    main()
