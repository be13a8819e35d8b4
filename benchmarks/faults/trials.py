"""One served workspace, simulated clerks who work on it without pause, and the kills."""

import random
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psutil

from benchmarks.faults.served import MIGRATING
from erl_core.domain.errors import ErlinkError, WorkspaceError
from erl_core.domain.site import SITE
from erl_core.intake.example import people
from erl_core.workspace.control import ask_server
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.workspace import Workspace
from tests.harness.projects import make_project
from tests.harness.server import Server, until

PHASES = ("upload", "linking", "review", "training", "migration")

# Halfway through this the judgements are gone, so a migration that was not atomic would lose them.
_MIGRATION = """
CREATE TABLE set_down AS FROM judgements;
DELETE FROM judgements;
CREATE TABLE filler AS SELECT md5(range::TEXT) FROM range(500_000);
INSERT INTO judgements FROM set_down;
DROP TABLE set_down;
DROP TABLE filler;
"""


class Trials:
    def __init__(self, folder: Path, size: int, rng: random.Random, *, fine_tune: bool) -> None:
        self._rng, self._upload, self._migrations = rng, folder / "upload.csv", folder / "site" / "db" / "migrations"
        self._trainings = ("refit", "fine-tune") if fine_tune else ("refit",)
        example = people(size, noise=0.3)
        self._partners = dict(example.truth.to_numpy())
        example.b.to_csv(self._upload, index=False)
        shutil.copytree(SITE / "db" / "migrations", self._migrations)
        with Workspace(folder / "workspace") as ws:
            self._project = make_project(local_actor(ws), example.a, example.b).id
            self._inbox = make_project(local_actor(ws), example.a, link=False).id
        command = (sys.executable, "-m", "benchmarks.faults.served", "serve")
        self._server = Server(ws.path, command, env={"FAULTS_SITE": str(folder / "site")}, cwd=SITE)
        self._answers: dict[str, list[str]] = {}
        self._versions: set[str] = set()
        """These two hold what the server has confirmed."""
        self._counted = 0
        self._seconds: dict[str, float] = {}
        """How long each kind of work takes when it is left alone."""

    def __enter__(self) -> Self:
        self._server.start()
        try:
            while len(self._answers) < 20:  # Some labels to train on.
                self._clerk()
        except BaseException:
            self._server.kill()
            print(self._server.log, file=sys.stderr)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    def kill_during(self, phase: str) -> dict[str, Any]:
        """`mid_work` says whether the kill hit that work, and did not land before or after it."""
        victim = self._rng.choice(("server", "worker")) if phase in ("linking", "training") else "server"
        workers = []
        if phase == "migration":
            self._kill_migration()
        elif phase in ("upload", "review"):
            with self._in_background(self._clerk, self._uploader if phase == "upload" else self._clerk):
                until(lambda: len(self._answers) > self._counted, "the clerks to be at work")
                time.sleep(self._rng.uniform(0, 1.5))
                until(lambda: self._marks(phase), phase)
                self._server.kill()
        else:
            workers = self._kill_job("link" if phase == "linking" else self._rng.choice(self._trainings), victim)
        mid_work = bool(self._marks(phase))
        for mark in self._marks("*") * (victim == "server"):
            mark.unlink()
        answers, self._counted = len(self._answers) - self._counted, len(self._answers)
        harm = self._harm(workers)
        if workers and not harm["unopenable"]:
            mid_work = self._ask("job_state")[0] != "done"
        return {"phase": phase, "victim": victim, "mid_work": mid_work, "answers": answers} | harm

    def _marks(self, phase: str) -> list[Path]:
        return list(self._migrations.parents[1].glob(f"{phase}.*.working"))

    def _kill_job(self, job: str, victim: str) -> list[psutil.Process]:
        with self._in_background(self._clerk):
            if job not in self._seconds:
                started = time.monotonic()
                self._ask("start", job=job)
                psutil.wait_procs(until(lambda: self._server.workers, "the worker"))
                until(self._job_has_ended, job)
                self._seconds[job] = time.monotonic() - started
                state, message = self._ask("job_state")
                assert state == "done", f"{message}\n{self._server.log}"
            self._ask("start", job=job)
            workers = until(lambda: self._server.workers, "the worker")
            # A worker is always hit alive. The server is sometimes hit as it commits the result.
            ended, _ = psutil.wait_procs(workers, self._rng.uniform(0, 1.1 * self._seconds[job]))
            if victim == "worker" and ended:
                until(self._job_has_ended, job)
            else:
                time.sleep(self._rng.uniform(0, 0.1))
                with suppress(psutil.NoSuchProcess):
                    (self._server if victim == "server" else workers[0]).kill()
                    return workers
        return self._kill_job(job, victim)

    def _kill_migration(self) -> None:
        if "migration" not in self._seconds:
            self._start_migration()
            started = time.monotonic()
            until(lambda: not self._marks("migration"), "the migration")
            self._seconds["migration"] = time.monotonic() - started
            until(self._server.is_ready)
        self._start_migration()
        time.sleep(self._rng.uniform(0, self._seconds["migration"]))
        self._server.kill()

    def _start_migration(self) -> None:
        self._server.stop()
        number = 900 + len(list(self._migrations.iterdir()))
        (self._migrations / f"{number}_later.sql").write_text(_MIGRATION, encoding="utf-8")
        starts = self._server.log.count(MIGRATING)
        self._server.launch()
        until(lambda: self._server.log.count(MIGRATING) > starts, "the migration to start")

    def _harm(self, workers: list[psutil.Process]) -> dict[str, int]:
        """A worker that outlives its server is a stuck job too."""
        stuck = not _comes_true(lambda: not any(map(_is_alive, workers)))
        try:
            if self._server.process.poll() is not None:
                self._server.start()
            stuck |= not _comes_true(self._job_has_ended)
            found = ask_server(self._server.workspace, "inventory", {})
        except (AssertionError, ErlinkError) as error:
            print(error, self._server.log, sep="\n", file=sys.stderr)
            return {"lost_answers": 0, "lost_uploads": 0, "unopenable": 1, "stuck_jobs": int(stuck)}
        lost = [key for key, chosen in self._answers.items() if found["answers"].get(key) != chosen]
        missing = self._versions - set(found["versions"])
        self._answers, self._versions = (
            {k: v for k, v in self._answers.items() if k not in lost},
            self._versions - missing,
        )
        self._counted -= len(lost)
        return {"lost_answers": len(lost), "lost_uploads": len(missing), "unopenable": 0, "stuck_jobs": int(stuck)}

    def _clerk(self) -> None:
        clerk = threading.current_thread().name
        if card := self._ask("take_card", clerk=clerk):
            lease_id, a_id, shown = card
            chosen = [b_id for b_id in shown if b_id == self._partners.get(a_id)]
            self._ask("answer", clerk=clerk, lease_id=lease_id, chosen=chosen)
            self._answers[lease_id] = chosen

    def _uploader(self) -> None:
        self._versions.add(self._ask("upload", project_id=self._inbox, path=str(self._upload)))

    def _job_has_ended(self) -> bool:
        return self._ask("job_state")[0] != "running"

    def _ask(self, command: str, **arguments: Any) -> Any:
        return ask_server(self._server.workspace, command, {"project_id": self._project} | arguments)

    @contextmanager
    def _in_background(self, *actions: Callable[[], None]) -> Iterator[None]:
        """Repeat each action on a thread of its own. One that meets a dead server confirms nothing."""
        stop = threading.Event()

        def repeat(action: Callable[[], None]) -> None:
            # Beside a job the pauses are longer, so that the cases last and the worker gets its turn.
            while not stop.wait(0.01 if len(actions) > 1 else 0.4):
                with suppress(WorkspaceError):
                    action()

        with ThreadPoolExecutor(thread_name_prefix="clerk") as pool:
            running = [pool.submit(repeat, action) for action in actions]
            try:
                yield
            finally:
                stop.set()
        for one in running:
            one.result()


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _comes_true(condition: Callable[[], bool]) -> bool:
    with suppress(AssertionError):
        return until(condition, seconds=30)
    return False
