"""Tokens, with which programs look records up. Their secrets are never stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from erl_core.workspace.core.store.accounts import digest
from erl_core.workspace.core.store.workspace import Workspace, new_id


@dataclass(frozen=True)
class Token:
    id: str
    project_id: str
    name: str
    columns: list[str]
    """Those of B, or of the only file, that its holder may see."""
    also_matches: list[str]
    """The others on which it may match, and which its holder can therefore find out by guessing."""
    may_add: bool
    per_minute: int
    """The most records that it may look up."""
    created_by: str
    created_at: datetime

    @property
    def matchable(self) -> tuple[str, ...]:
        return tuple(sorted({*self.columns, *self.also_matches}))


def add_token(ws: Workspace, project_id: str, secret: str, **row: object) -> None:
    ws.run("tokens.add_token", id=new_id(), project_id=project_id, token_hash=digest(secret), **row)


def remove_token(ws: Workspace, project_id: str, token_id: str, user: str) -> None:
    ws.run("tokens.revoke_token", id=token_id, project_id=project_id, user=user)


def set_also_matches(ws: Workspace, project_id: str, token_id: str, columns: Sequence[str]) -> None:
    ws.run("tokens.set_also_matches", id=token_id, project_id=project_id, columns=list(columns))


def matchable_columns(ws: Workspace, project_id: str) -> tuple[tuple[str, ...] | None, ...]:
    """Each set of columns on which the project's lookups match. None is all of them, as on the Look up tab."""
    return None, *dict.fromkeys(token.matchable for token in live_tokens(ws) if token.project_id == project_id)


def live_tokens(ws: Workspace) -> list[Token]:
    """Those of every project that were not revoked, oldest first."""
    return list(_by_hash(ws).values())


def token_for(ws: Workspace, secret: str) -> Token | None:
    return _by_hash(ws).get(digest(secret))


def _by_hash(ws: Workspace) -> dict[str, Token]:
    def read() -> dict[str, Token]:
        return {
            row["token_hash"]: Token(*(row[name] for name in Token.__match_args__)) for row in ws.rows("tokens.tokens")
        }

    return ws.remembered("tokens", read)
