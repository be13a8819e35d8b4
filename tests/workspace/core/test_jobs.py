from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

from erl_core.domain.errors import ErlinkError, InputError
from erl_core.domain.labels import Labels
from erl_core.domain.site import SITE
from erl_core.workspace.control import open_workspace
from erl_core.workspace.core.jobs import supervisor
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.services.jobs import JobKind, cancel_job, job_status, start_job, wait_for_job
from erl_core.workspace.core.store.jobs import add_job
from erl_core.workspace.deleting import delete_project
from erl_core.workspace.projects.services.projects import open_project
from tests.harness.disk import no_room
from tests.harness.forks import not_forking
from tests.harness.projects import make_project
from tests.harness.server import until


def commit(ws, job, task):
    ws.run("projects.rename", id=job.project_id, name="Committed")
    if task.options["do"] == "fail to commit":
        raise InputError("It cannot be stored.")
    return (task.folder / "result").read_text()


CHORE = JobKind("chore", "tests.workspace.core.chores", commit)


@pytest.fixture
def project(actor, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(SITE))
    project = make_project(actor, pd.DataFrame({"id": ["1", "2"], "surname": ["Quixote", "Panza"]}), link=False)
    with not_forking():
        yield project
    for process in workers():
        process.kill()


def start(actor, project, do):
    labels = {"labels": Labels.of([("1", "2", True)], ["2"])}
    start_job(actor, project.id, CHORE, "A chore", labels=labels, options={"do": do})


def start_waiting(actor, project):
    start(actor, project, "wait")
    until(lambda: job_status(actor, project.id).stage == "Halfway")
    (worker,) = workers()
    return worker


def workers():
    return [one for one in psutil.Process().children() if CHORE.module in one.as_dict(["cmdline"], ())["cmdline"]]


def assert_untouched(actor, project):
    assert open_project(actor, project.id) == project
    assert not list((actor.ws.path / "tmp").iterdir())


def test_a_worker_gets_the_records_and_labels_and_its_result_is_committed(actor, project):
    start(actor, project, "finish")
    assert wait_for_job(actor, project.id).message == "2 records, 2 labelled"
    assert open_project(actor, project.id).name == "Committed"


def test_a_running_job_shows_its_progress_holds_up_others_and_can_be_cancelled(actor, project):
    worker = start_waiting(actor, project)
    status = until(lambda: (status := job_status(actor, project.id)).figures and status)
    assert (status.done, status.figures) == (0.5, [{"stage": "Halfway", "done": 0.5, "loss": 0.25}])
    assert worker.nice() >= 10
    with pytest.raises(InputError, match="Another job is running: A chore"):
        start(actor, project, "finish")
    cancel_job(actor, project.id)
    assert job_status(actor, project.id).job.state == "cancelled"
    assert not worker.is_running()
    assert_untouched(actor, project)


@pytest.mark.parametrize(
    ("do", "message"),
    [
        ("refuse", "^a.csv, row 3: mend it.$"),
        ("allocate", "not enough memory"),
        ("fail to commit", "It cannot be stored"),
    ],
)
def test_a_failed_job_says_why_and_changes_nothing(actor, project, do, message):
    start(actor, project, do)
    with pytest.raises(ErlinkError, match=message):
        wait_for_job(actor, project.id)
    assert_untouched(actor, project)


def test_a_crash_is_logged_with_its_place_but_without_the_value(actor, project, caplog):
    start(actor, project, "crash")
    with pytest.raises(ErlinkError, match=r"went wrong in erlink \(ValueError\)") as raised:
        wait_for_job(actor, project.id)
    assert "chores.py" in caplog.text
    assert "Quixote" not in caplog.text + str(raised.value)


def test_a_worker_that_the_system_kills_is_reported(actor, project):
    start_waiting(actor, project).kill()
    with pytest.raises(ErlinkError, match="ran out of memory"):
        wait_for_job(actor, project.id)
    assert_untouched(actor, project)


def test_a_failure_that_a_full_disk_cannot_record_does_not_leave_the_job_stuck(actor, project):
    worker = start_waiting(actor, project)
    with pytest.raises(ErlinkError, match="was stopped"), no_room():
        worker.kill()
        wait_for_job(actor, project.id)
    start(actor, project, "finish")
    assert wait_for_job(actor, project.id).state == "done"


def test_deleting_a_project_stops_its_worker(actor, project):
    worker = start_waiting(actor, project)
    delete_project(actor, project.id)
    assert not worker.is_running()


def test_a_job_that_was_running_when_the_server_died_is_shown_as_failed(actor, project):
    add_job(actor.ws, project.id, "chore", "A chore", actor.name)
    actor.ws.close()
    with open_workspace(actor.ws.path) as ws:
        job = job_status(local_actor(ws), project.id).job
    assert job.state == "failed"
    assert job.message.startswith("The server stopped")


def test_time_left_follows_the_pace_so_far(tmp_path, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 100.0)
    monkeypatch.setattr(supervisor, "time", clock)
    watcher = supervisor.Supervisor("unused", tmp_path)
    assert watcher.seconds_left is None
    clock.monotonic = lambda: 110.0
    watcher.note("Comparing", 0.25, {})
    assert watcher.seconds_left == 30
    clock.monotonic = lambda: 114.0
    assert watcher.seconds_left == 26
