"""Tokens, with which programs look records up in one project."""

import secrets
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from erl_core.domain.errors import ErlinkError, Forbidden, InputError
from erl_core.domain.lookup import MOST_RECORDS
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.accesses import log_access
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.tokens import (
    Token,
    add_token,
    live_tokens,
    remove_token,
    set_also_matches,
    token_for,
)
from erl_core.workspace.core.store.versions import get_version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.services.indexes import InForce, in_force

PER_MINUTE, MOST_PER_MINUTE = 6_000, 1_000_000

_spent: dict[str, float] = {}
"""By token, the moment at which all that it has asked for is paid off."""
_counting = threading.Lock()


class NoToken(Forbidden):
    """The caller showed no token, or one that is unknown or revoked."""


class TooFast(ErlinkError):
    def __init__(self, per_minute: int, seconds: float) -> None:
        super().__init__(f"This token may look up {per_minute:,} records a minute. Wait, and send the request again.")
        self.seconds = seconds


@dataclass(frozen=True)
class Caller:
    ws: Workspace
    token: Token

    def in_force(self) -> InForce:
        return in_force(self.ws, self.token.project_id, self.token.matchable)

    def spend(self, records: int) -> None:
        """A minute's allowance can be used at once, and comes back evenly."""
        if records > self.token.per_minute:
            raise InputError(f"This token may look up {self.token.per_minute:,} records a minute. Send fewer at once.")
        with _counting:
            now = time.monotonic()
            paid = max(_spent.get(self.token.id, now), now) + max(records, 1) * 60 / self.token.per_minute
            if paid - now > 60.001:
                raise TooFast(self.token.per_minute, paid - now - 60)
            _spent[self.token.id] = paid
        log_access(self.ws, self.token.project_id, f"token {self.token.name}", "looked up", "records")


def caller_for(ws: Workspace, project_id: str, secret: str) -> Caller:
    if not (token := token_for(ws, secret)):
        raise NoToken("This needs a token that has not been revoked. A manager makes one on Results, under Look up.")
    if token.project_id != project_id:
        raise Forbidden("This token is for another project.")
    return Caller(ws, token)


@allow(Role.MANAGER)
def make_token(
    actor: Actor,
    project_id: str,
    name: str,
    columns: Sequence[str],
    *,
    also_matches: Sequence[str] = (),
    may_add: bool = False,
    per_minute: int = PER_MINUTE,
) -> str:
    """The token itself, which is not stored and cannot be shown again."""
    ws, name, secret = actor.ws, " ".join(name.split()), f"erl_{secrets.token_urlsafe(32)}"
    if not 0 < len(name) <= 100:
        raise InputError("Name the token, in at most 100 characters, after the program or the person that will use it.")
    if not MOST_RECORDS <= per_minute <= MOST_PER_MINUTE:
        raise InputError(f"Allow from {MOST_RECORDS} to {MOST_PER_MINUTE:,} records a minute.")
    with ws.transaction():
        _check_columns(ws, project_id, [*columns, *also_matches])
        if any(token.name == name for token in list_tokens(actor, project_id)):
            raise InputError(f"There is a token called “{name}” already. Revoke it, or choose another name.")
        row = {"name": name, "columns": list(columns), "may_add": may_add, "per_minute": per_minute}
        add_token(ws, project_id, secret, **row, also_matches=list(also_matches), user=actor.name)
    return secret


@allow(Role.MANAGER)
def list_tokens(actor: Actor, project_id: str) -> list[Token]:
    return [token for token in live_tokens(actor.ws) if token.project_id == project_id]


@allow(Role.MANAGER)
def allow_matching(actor: Actor, project_id: str, token_id: str, columns: Sequence[str]) -> None:
    """Say on which columns a token may match, besides those that it sees."""
    _check_columns(actor.ws, project_id, columns)
    set_also_matches(actor.ws, project_id, token_id, columns)


@allow(Role.MANAGER)
def revoke_token(actor: Actor, project_id: str, token_id: str) -> None:
    remove_token(actor.ws, project_id, token_id, actor.name)


def _check_columns(ws: Workspace, project_id: str, columns: Sequence[str]) -> None:
    version = get_version(ws, project_id, run_in_force(ws, project_id).b_version)
    if unknown := [column for column in columns if column not in version.layout.columns]:
        raise InputError(f"{version.name} has no column “{unknown[0]}”. Choose among its columns.")
