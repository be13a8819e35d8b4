"""Commands on a workspace. They run in this process or, when a server has the workspace open, in the server."""

import json
import pkgutil
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from erl_core.domain.errors import ErlinkError, InputError, WorkspaceError
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.services.jobs import stop_jobs
from erl_core.workspace.core.store.jobs import fail_interrupted_jobs
from erl_core.workspace.core.store.workspace import Workspace, WorkspaceInUse
from erl_core.workspace.privacy.services.erasing import finish_erasures
from erl_core.workspace.privacy.services.keeping import remove_old
from erl_core.workspace.projects.store.deleting import finish_deletions
from erl_core.workspace.results.services.following import check_all_answers

COMMANDS = {
    "backup": "erl_core.workspace.core.services.backups:back_up",
    "refresh": "erl_core.workspace.runs.services.scheduled:refresh_project",
    "erase-plan": "erl_core.workspace.privacy.services.erasing:plan_erasure",
    "erase": "erl_core.workspace.privacy.services.erasing:erase_records",
    "user-add": "erl_core.workspace.accounts.services.accounts:add_account",
    "user-change": "erl_core.workspace.accounts.services.accounts:change_account",
    "user-list": "erl_core.workspace.accounts.services.accounts:list_accounts",
    "open": "erl_core.workspace.runs.services.extracts:open_extract",
    "hand-over": "erl_core.workspace.runs.services.extracts:open_handover",
    "labels": "erl_core.workspace.runs.services.scheduled:labels_by_name",
}
"""Services, as "module:function". Their arguments and results must fit JSON."""

SERVER_FILE = "server.json"


@contextmanager
def open_workspace(path: Path) -> Iterator[Workspace]:
    """Open a workspace, and clear up after a process that was killed in it."""
    with Workspace(path) as ws:
        fail_interrupted_jobs(ws)
        finish_erasures(ws)
        finish_deletions(ws)
        remove_old(ws)
        check_all_answers(ws)
        (ws.path / SERVER_FILE).unlink(missing_ok=True)
        try:
            yield ws
        finally:
            stop_jobs(ws)


@contextmanager
def announced(ws: Workspace, host: str, port: int) -> Iterator[None]:
    """Tell whoever owns the workspace folder how to reach its server."""
    file = ws.path / SERVER_FILE
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with ws.scratch() as scratch:
        (draft := scratch / SERVER_FILE).touch(0o600)
        draft.write_text(json.dumps({"host": host, "port": port, "token": secrets.token_urlsafe()}), encoding="utf-8")
        draft.replace(file)
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


def holds_token(ws: Workspace, token: str) -> bool:
    return secrets.compare_digest(token.encode(), json.loads((ws.path / SERVER_FILE).read_bytes())["token"].encode())


def perform(ws: Workspace, command: str, arguments: dict[str, Any]) -> Any:
    if command not in COMMANDS:
        raise InputError("The server does not know this command. Restart it, so that both are of the same version.")
    return to_jsonable_python(pkgutil.resolve_name(COMMANDS[command])(local_actor(ws), **arguments))


def run_command(path: Path, command: str, /, **arguments: Any) -> Any:
    """The command's result, as JSON would give it. Paths must be absolute, since the server is in another folder."""
    arguments = to_jsonable_python(arguments)
    try:
        with open_workspace(path) as ws:
            return perform(ws, command, arguments)
    except WorkspaceInUse:
        return ask_server(path, command, arguments)


def ask_server(path: Path, command: str, arguments: dict[str, Any]) -> Any:
    try:
        server = json.loads((path / SERVER_FILE).read_bytes())
        # Unlike urllib, this heeds no proxy setting, so the token goes to the server alone.
        with closing(HTTPConnection(server["host"], server["port"])) as connection:
            headers = {"Authorization": f"Bearer {server['token']}"}
            connection.request("POST", f"/control/{command}", json.dumps(arguments), headers)
            answer = json.load(connection.getresponse())
    except (OSError, HTTPException, ValueError):
        raise WorkspaceError(
            f"{path} is in use by another erlink, which does not answer. Try again, as the user who runs it."
        ) from None
    if "error" in answer:
        raise ErlinkError(answer["error"])
    return answer["result"]
