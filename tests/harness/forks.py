"""Servers and workers that start at once, as forks of a process that has already imported the libraries.

Each is still a process of its own, with its own streams, folder and environment, and can be killed. Only Linux forks
safely once those libraries are loaded. Elsewhere, and outside `forking`, `popen` is `subprocess.Popen`.
"""

import gc
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

LIBRARIES = ("streamlit", "uvicorn", "plotly.graph_objects", "plotly.subplots", "scipy.optimize", "scipy.stats")
NOT_LOADED = (".__main__", ".neural", ".spark", ".server.", ".screens.")
"""A server must never import torch, and its screens need Streamlit to be running."""
STARTERS = ("erl_core.workspace.core.jobs.supervisor", "erl_core.workspace.lookup.jobs.lookup_server")

_address = None


def popen(command, **options):
    """For a command `python -m MODULE ...` or `python -c CODE ...`."""
    return (Fork if _address else subprocess.Popen)(command, **options)


@contextmanager
def forking():
    """Within this, `popen` forks, and so do jobs and lookups, also those of a forked server."""
    with tempfile.TemporaryDirectory() as home, socket.socket(socket.AF_UNIX) as listener, ExitStack() as stack:
        if sys.platform == "linux":
            listener.bind(f"{home}/socket")
            listener.listen()
            command = [sys.executable, "-m", "tests.harness.forks", str(listener.fileno())]
            options = {"stdin": subprocess.PIPE, "pass_fds": [listener.fileno()], "cwd": Path(__file__).parents[2]}
            stack.enter_context(subprocess.Popen(command, **options))
            stack.enter_context(patch(f"{__name__}._address", listener.getsockname()))
            listener.close()  # Should that process die, a request is refused instead of waiting for ever.
            for module in map(import_module, STARTERS):
                stack.enter_context(patch.object(module, "subprocess", _WITH_FORKS))
        yield


@contextmanager
def not_forking():
    with patch(f"{__name__}._address", None):
        yield


_WITH_FORKS = SimpleNamespace(**vars(subprocess) | {"Popen": popen})


class Fork:
    """What erlink and its tests use of `subprocess.Popen`."""

    def __init__(self, command, stdin=None, stdout=None, stderr=None, env=None, cwd=None):
        self.returncode, self._waiting = None, threading.Lock()
        with ExitStack() as theirs, socket.socket(socket.AF_UNIX) as line:
            (self.stdin, self.stdout, self.stderr), streams = zip(
                *(_stream(number, given, theirs) for number, given in enumerate((stdin, stdout, stderr))), strict=True
            )
            line.connect(_address)
            socket.send_fds(line, [b" "], streams)
            request = [list(map(str, command[1:])), dict(env or os.environ), str(cwd or Path.cwd())]
            line.sendall(json.dumps(request, default=str).encode() + b"\n")
            self._replies = line.makefile("rb", buffering=0)
        self.pid = int(self._replies.readline())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            for pipe in filter(None, (self.stdout, self.stderr, self.stdin)):
                pipe.close()
        finally:
            self.wait()

    def wait(self, timeout=None):
        if self._waiting.acquire(timeout=-1 if timeout is None else timeout):
            try:
                if self.returncode is None and select.select([self._replies], [], [], timeout)[0]:
                    with self._replies:
                        self.returncode = int(self._replies.readline())
            finally:
                self._waiting.release()
        if self.returncode is None:
            raise subprocess.TimeoutExpired(f"process {self.pid}", timeout)
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _stream(number, given, theirs):
    """Our end of a standard stream, if it is a pipe, and the fork's descriptor."""
    if given == subprocess.PIPE:
        read, write = os.pipe()
        ours, other = (os.fdopen(write, "wb"), read) if number == 0 else (os.fdopen(read, "rb"), write)
    elif given == subprocess.DEVNULL:
        ours, other = None, os.open(os.devnull, os.O_RDWR)
    else:
        ours, other = None, os.dup(number if given is None else given.fileno())
    theirs.callback(os.close, other)
    return ours, other


@cache
def _preload():
    gc.disable()
    ours = (module.name for module in pkgutil.walk_packages(import_module("erl_core").__path__, "erl_core."))
    for name in (*LIBRARIES, *(name for name in ours if not any(part in name for part in NOT_LOADED))):
        import_module(name)
    assert threading.active_count() == 1 and "torch" not in sys.modules
    for module in map(import_module, STARTERS):
        module.subprocess = _WITH_FORKS
    gc.freeze()
    gc.enable()


def serve(listener):
    """Until standard input is closed. A fork of this process waits for each one that is asked for."""
    global _address
    _address = listener.getsockname()
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        _preload()
        with listener.accept()[0] as line:
            if not os.fork():
                listener.close()
                _end_with(_attend, line)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _attend(line):
    streams = socket.recv_fds(line, 1, 3)[1]
    with line.makefile("rb") as request:
        arguments, env, cwd = json.loads(request.readline())
    if not (pid := os.fork()):
        line.close()
        _end_with(_run, streams, arguments, env, cwd)
    for stream in streams:
        os.close(stream)
    line.sendall(b"%d\n" % pid)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with suppress(OSError):
        line.sendall(b"%d\n" % status)


def _run(streams, arguments, env, cwd):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    flag, *sys.argv = arguments[1:] if arguments[0] == "-P" else arguments
    if flag == "-c":
        exec(compile(sys.argv[0], "<string>", "exec"), {"__name__": "__main__"})
    else:
        sys.modules.pop(sys.argv[0], None)
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


def _end_with(work, *arguments):
    """The libraries' own handlers for the exit would wait for threads that a fork does not have."""
    status = 0
    try:
        work(*arguments)
    except SystemExit as ended:
        status = ended.code or 0
    except BaseException:
        traceback.print_exc()
        status = 1
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
