"""Jobs whose work is done on a thread of the test's own process, which saves starting a worker for each."""

import importlib
from contextlib import contextmanager
from unittest import mock

import pytest

from erl_core.domain.errors import ErlinkError
from erl_core.workspace.core.jobs.supervisor import Failure, Supervisor
from erl_core.workspace.core.jobs.task import Task


@contextmanager
def working_here(work=None):
    """`work(task, progress)` stands in for that of each job's module."""

    class Here(Supervisor):
        def __init__(self, module, folder):
            super().__init__(module, folder)
            self.work, self.folder = work or importlib.import_module(module).work, folder

        def run(self):
            try:
                self.work(Task.read(self.folder), lambda stage, done, **figures: self.note(stage, done, figures))
            except ErlinkError as error:
                return Failure(str(error), type(error).__name__)
            return None

    with mock.patch("erl_core.workspace.core.services.jobs.Supervisor", Here):
        yield


@pytest.fixture
def jobs_here():
    with working_here():
        yield
