"""The workspace that this process serves."""

import ipaddress
import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from erl_core.domain.errors import InputError, WorkspaceError
from erl_core.domain.failures import trace_for_log
from erl_core.workspace.control import announced, open_workspace
from erl_core.workspace.core.store.accounts import has_accounts
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.services.serving import serving_lookups
from erl_core.workspace.privacy.services.keeping import removing_old

_open = ExitStack()
_served: list[Workspace] = []


def workspace() -> Workspace:
    if not _served:
        raise WorkspaceError("The server is stopping. Start it again, and reload the page.")
    return _served[0]


def is_started() -> bool:
    return bool(_served)


def start(path: Path, host: str, port: int) -> Workspace:
    """Open the workspace for a server at this address."""
    with ExitStack() as opening:
        ws = opening.enter_context(open_workspace(path))
        if not (is_loopback(host) or has_accounts(ws)):
            raise InputError(
                f"Serving on {host} would show the records to anyone who can reach this machine. "
                "Make an account first, with `erlink user add NAME`, or leave out --host."
            )
        opening.enter_context(announced(ws, host, port))
        opening.enter_context(serving_lookups(ws))
        opening.enter_context(removing_old(ws))
        _open.push(opening.pop_all())
    _served.append(ws)
    _keep_values_out_of_logs()
    return ws


def stop() -> None:
    _served.clear()
    _open.close()


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _keep_values_out_of_logs() -> None:
    """Whoever logs an error, the log gets its type and place but not its text."""

    def record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        entry = logging.LogRecord(*args, **kwargs)
        if entry.exc_info and (error := entry.exc_info[1]):
            entry.exc_info, entry.exc_text = None, trace_for_log(error)
        return entry

    logging.setLogRecordFactory(record)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # It would log each message meant for the user as a crash. Real crashes are logged where they are shown.
    logging.getLogger("streamlit.error_util").disabled = True
