import pytest

from tests.harness.office import Office, furnish


@pytest.fixture(scope="session")
def furnished(tmp_path_factory, example, one_file_example):
    return furnish(tmp_path_factory.mktemp("furnished") / "workspace", example, one_file_example)


@pytest.fixture
def office(furnished, tmp_path):
    """A copy of the team's workspace, open in this process."""
    office = Office(furnished, tmp_path)
    with office.ws:
        yield office


@pytest.fixture(scope="module")
def served(furnished, tmp_path_factory):
    """A copy that a server has open, for all the tests of a file."""
    office = Office(furnished, tmp_path_factory.mktemp("served"))
    with office.serve():
        yield office
