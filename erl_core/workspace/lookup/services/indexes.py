"""The index of a project's run in force, which is built on first use."""

import shutil
import threading
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from erl_core.domain.errors import ErlinkError
from erl_core.domain.lookup import NotReady
from erl_core.workspace.core.jobs.supervisor import Supervisor
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.store.runs import StoredRun, run_in_force
from erl_core.workspace.core.store.sources import parts_of
from erl_core.workspace.core.store.versions import Version, get_version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.runs.jobs.index_files import index_folder
from erl_core.workspace.runs.jobs.options import OnRun
from erl_core.workspace.runs.jobs.withholding import withheld

PATIENCE = 30
"""Seconds that a lookup waits for an index."""

_building: dict[Path, tuple[Future[None], Supervisor]] = {}
_guard = threading.Lock()


@dataclass(frozen=True)
class InForce:
    run: StoredRun
    a: Version
    b: Version
    index: Path
    parts: dict[str, Version]
    """With many sources, the version of each."""
    matchable: tuple[str, ...] | None
    """The columns of B on which the caller may match. None is all."""

    @cached_property
    def accepted(self) -> list[str]:
        """The columns that a record may have: those of A, before and after preparation, and those of any source."""
        layouts = (version.layout for version in (self.a, *self.parts.values()))
        return list(dict.fromkeys(name for one in layouts for name in (*one.original_columns, *one.columns)))

    @property
    def compared(self) -> list[str]:
        names = {name for pair in self.run.settings.fields for name in pair.a}
        return [name for name in self.a.layout.columns if name in names]


def in_force(ws: Workspace, project_id: str, matchable: tuple[str, ...] | None = None) -> InForce:
    def read() -> InForce:
        run = run_in_force(ws, project_id)
        a, b = (get_version(ws, project_id, version) for version in run.versions)
        index = index_folder(
            ws.folder(project_id), run.versions, run.settings, withheld(run.settings, run.task.clusters, matchable)
        )
        return InForce(run, a, b, index, parts_of(ws, project_id, a.id), matchable)

    return ws.remembered(("lookup", project_id, matchable), read)


def require_index(ws: Workspace, now: InForce, seconds: float | None = PATIENCE) -> None:
    with _guard:
        if now.index.exists():
            return
        if now.index not in _building:
            folder = ws.path / "tmp" / f"index-{now.index.name}"
            _building[now.index] = Future(), Supervisor("erl_core.workspace.runs.jobs.indexing", folder / "task")
            threading.Thread(target=_build, args=(ws, now, folder), daemon=True).start()
        built = _building[now.index][0]
    try:
        built.result(seconds)
    except TimeoutError:
        raise NotReady(f"{now.b.name} is being indexed for lookups. Try again in a minute.") from None


def stop_indexing(folder: Path) -> None:
    """Stop the building of any index under this folder, and wait until its unfinished files are gone."""
    for index, (built, supervisor) in list(_building.items()):
        if index.is_relative_to(folder):
            supervisor.cancel()
            wait([built])


def _build(ws: Workspace, now: InForce, folder: Path) -> None:
    (built, supervisor), run = _building[now.index], now.run
    try:
        folder.mkdir(exist_ok=True)
        Task(
            folder=folder / "task",
            project_folder=ws.folder(run.project_id),
            settings=run.settings,
            a_version=run.a_version,
            b_version=run.b_version,
            options=dict(OnRun(run=run.id)),
            matchable=(now.matchable,),
        ).write({})
        failure = supervisor.run()
        problem: Exception | None = ErlinkError(failure.message) if failure else None
    except Exception as error:
        problem = error
    shutil.rmtree(folder, ignore_errors=True)
    with _guard:
        del _building[now.index]
    if problem:
        built.set_exception(problem)
    else:
        built.set_result(None)
