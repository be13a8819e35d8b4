"""Other people's programs, run for real on loopback."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.harness.server import until


def installed(name, *folders):
    """Where a program is: on PATH, or in one of these folders. A missing one skips the test, or fails it in CI."""
    if found := shutil.which(name, path=os.pathsep.join(map(str, (os.environ["PATH"], "/usr/sbin", *folders)))):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed.")


@contextmanager
def listening(port, name, *arguments):
    """The program runs, with its port open, until the block ends."""

    def listens():
        assert process.poll() is None, f"{name} stopped."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with psutil.Popen([installed(name), *map(str, arguments)], stdin=subprocess.DEVNULL) as process:
        try:
            until(listens, name, 300)
            yield
        finally:
            with suppress(psutil.NoSuchProcess):
                for started in [*process.children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        started.kill()
