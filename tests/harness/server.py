"""A real erlink server in a process of its own."""

import os
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import psutil

from tests.harness import forks

ERLINK = (sys.executable, "-m", "erl_core")
SERVE = (*ERLINK, "serve")


def until(condition, what="the condition", seconds=120):
    """Wait for a condition, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """`erlink serve`, or another command that serves, on a free port. It keeps its port when restarted.

    Among the tests, `erlink serve` and its workers are `forks`, unless the command is given.
    """

    def __init__(self, workspace, command=None, env=None, cwd=None, port=None):
        self.workspace = Path(workspace)
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self.command = [*map(str, command or SERVE), "--workspace", str(workspace), "--port", str(self.port)]
        self._popen = subprocess.Popen if command else forks.popen
        self._options = {"env": os.environ | (env or {}), "cwd": cwd, "stdin": subprocess.DEVNULL}
        self._log = self.workspace.with_name(f"{self.workspace.name}.log")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        """All that the server has printed."""
        return self._log.read_text(encoding="utf-8")

    @property
    def workers(self):
        assert isinstance(self.process, subprocess.Popen), "A fork's workers are not its children. Give the command."
        return psutil.Process(self.process.pid).children()

    def launch(self):
        """Start the process without waiting for it."""
        with self._log.open("ab") as log:
            self.process = self._popen(self.command, stdout=log, stderr=log, **self._options)
        return self

    def start(self):
        self.launch()
        try:
            until(self.is_ready, "the server")
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            try:
                self.process.wait(30)
            finally:
                self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        return self.start()

    def request(self, path, method="GET", body=None, headers=None):
        """The status, headers and body of one response. Redirects are not followed."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.headers, response.read()
        finally:
            connection.close()

    def is_ready(self):
        assert self.process.poll() is None, f"The server stopped:\n{self.log}"
        try:
            return self.request("/_stcore/health")[0] == 200
        except (OSError, HTTPException):
            return False
