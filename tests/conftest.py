import gc
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

DATA = Path(os.environ.get("ERLINK_DATA", Path(__file__).parents[2] / "shared" / "data"))

# Tests run side by side in short-lived processes, where spinning threads and an optimising compiler only cost time.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
gc.set_threshold(20_000)

pytest.register_assert_rewrite("tests.harness")
pytest_plugins = [
    "tests.harness.commands",
    "tests.harness.methods",
    "tests.harness.office",
    "tests.harness.ordering",
    "tests.harness.scores",
]


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _forks():
    from tests.harness.forks import forking

    with forking():
        yield


@pytest.fixture(scope="session")
def public_set():
    """Finds a public benchmark set by name. A missing set skips the test, or fails it in CI."""

    def find(name):
        if not (DATA / name).is_dir():
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"{name} is not in {DATA}. docs/benchmarks.md says where to get it; set ERLINK_DATA to its parent.")
        return DATA / name

    return find


@pytest.fixture(scope="session")
def example():
    """Two files of 300 made-up people, with their truth."""
    from erl_core.intake.example import people

    return people(300)


@pytest.fixture(scope="session")
def one_file_example():
    """One file of 300 records with duplicates, and its truth."""
    from erl_core.intake.example import duplicates

    return duplicates(300)


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """The folder of an empty workspace. A copy opens in a sixth of the time that the migrations take."""
    from erl_core.workspace.core.store.workspace import Workspace

    with Workspace(tmp_path_factory.mktemp("migrated") / "workspace") as workspace:
        return workspace.path


@pytest.fixture
def ws(migrated, tmp_path):
    """An empty workspace. Close it before serving it."""
    from erl_core.workspace.core.services.jobs import stop_jobs
    from erl_core.workspace.core.store.workspace import Workspace

    with Workspace(shutil.copytree(migrated, tmp_path / "workspace")) as workspace:
        yield workspace
        stop_jobs(workspace)


@pytest.fixture
def actor(ws):
    from erl_core.workspace.core.services.access import local_actor

    return local_actor(ws)


@pytest.fixture
def linked(actor, example):
    """A project on `example`, with a run in force."""
    from tests.harness.projects import make_project

    return make_project(actor, example.a, example.b, name="People")


@pytest.fixture
def deduped(actor, one_file_example):
    """A project on `one_file_example`, with a run in force."""
    from tests.harness.projects import make_project

    return make_project(actor, one_file_example.a, name="Duplicates")


@pytest.fixture
def user(actor):
    """Works on the screens of `ws`, without a server or a browser."""
    from tests.harness.user import at_the_screens

    with at_the_screens(actor) as user:
        yield user


@pytest.fixture
def serve():
    """Starts servers that last until the test ends: `serve(path, **options)`."""
    from tests.harness.server import Server

    with ExitStack() as servers:
        yield lambda path, **options: servers.enter_context(Server(path, **options))


@pytest.fixture(scope="module")
def browser():
    from tests.harness.browser import FRUGAL, chromium

    with chromium(FRUGAL) as launched:
        yield launched


@pytest.fixture
def page(browser):
    from tests.harness.browser import new_page

    opened = new_page(browser)
    yield opened
    opened.context.close()
