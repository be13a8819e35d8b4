"""Jobs without the cost of starting a worker."""

from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from erl_core.domain.stages import silent
from erl_core.workspace.core.jobs.supervisor import Supervisor
from erl_core.workspace.core.jobs.task import Task
from tests.harness.server import until


@contextmanager
def jobs_here(held=None):
    """Within this, jobs work in this process. Those for which `held(module)` is true only wait to be cancelled."""

    def run(supervisor):
        *_, module, folder = supervisor._command
        if held and held(module):
            until(lambda: supervisor.cancelled, "the job to be cancelled")
        else:
            import_module(module).work(Task.read(Path(folder)), silent)

    with patch.object(Supervisor, "run", run):
        yield
