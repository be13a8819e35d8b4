"""Runs app.py under uvicorn."""

import errno
import gc
import runpy
import socket
import sys
from collections.abc import Callable
from pathlib import Path

import uvicorn

from erl_core.domain.errors import InputError
from erl_core.domain.site import SITE
from erl_core.server import running
from erl_core.workspace.core.store.workspace import Workspace


def serve(path: Path, host: str, port: int, prepare: Callable[[Workspace, str], None]) -> None:
    """Serve until stopped. `prepare` gets the workspace and the app's address before the first request does."""
    try:
        ws = running.start(path, host, port)
        with _listen(host, port) as listener:
            app = runpy.run_path(str(SITE / "app.py"))["app"]
            # A full collection that looked through every module would hold up all users.
            gc.freeze()
            # Each query hands over the interpreter, and by default waits 5 ms to get it back, write lock in hand.
            sys.setswitchinterval(0.0005)
            prepare(ws, f"http://{f'[{host}]' if ':' in host else host}:{port}")
            # No access log, since an address can hold what was searched for.
            config = uvicorn.Config(
                app, log_level="warning", access_log=False, ws_per_message_deflate=False, timeout_graceful_shutdown=5
            )
            uvicorn.Server(config).run([listener])
    finally:
        running.stop()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use by another program. Choose another with --port.") from None
        raise InputError(f"erlink cannot listen on {host}, port {port}. Check --host and --port.") from None
    # Connections inherit this. Without it, each small reply can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
