import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("ERLINK_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def public_set():
    """Finds a public benchmark set by name. A missing set skips the test, or fails it in CI."""

    def find(name):
        if not (DATA / name).is_dir():
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"{name} is not in {DATA}. docs/benchmarks.md says where to get it; set ERLINK_DATA to its parent.")
        return DATA / name

    return find
