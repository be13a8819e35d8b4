"""Accounts, memberships and sessions. Neither a password nor a session's token is ever stored."""

import hashlib
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from erl_core.workspace.core.store.workspace import Row, Workspace

Counted = Literal["name", "address"]
"""What attempts to sign in are counted by."""


@dataclass(frozen=True)
class Account:
    name: str
    role: str
    enabled: bool


@dataclass(frozen=True)
class Credentials:
    name: str
    role: str
    enabled: bool
    password_hash: str | None = field(repr=False)


def all_accounts(ws: Workspace) -> list[Account]:
    return [Account(**row) for row in ws.rows("accounts.all")]


def has_accounts(ws: Workspace) -> bool:
    return ws.remembered("accounts", lambda: ws.value("accounts.any"))


def any_manager(ws: Workspace) -> bool:
    return bool(ws.value("accounts.managers"))


def get_account(ws: Workspace, name: str) -> Credentials | None:
    return Credentials(**row) if (row := ws.one("accounts.get", name=name)) else None


def insert_account(ws: Workspace, name: str, role: str, password_hash: str | None, user: str) -> None:
    ws.run("accounts.add", name=name, role=role, password_hash=password_hash, user=user)


def update_account(
    ws: Workspace, name: str, role: str | None = None, enabled: bool | None = None, password_hash: str | None = None
) -> None:
    """None leaves a part as it is."""
    ws.run("accounts.change", name=name, role=role, enabled=enabled, password_hash=password_hash)


def remove_member(ws: Workspace, project_id: str, name: str) -> None:
    ws.run("accounts.remove_member", project_id=project_id, name=name)


def add_member(ws: Workspace, project_id: str, name: str) -> None:
    """Does nothing for a name without an account, such as that of the local user."""
    ws.run("accounts.add_member", project_id=project_id, name=name)


def members_of(ws: Workspace, project_id: str) -> list[str]:
    def read() -> list[Row]:
        return ws.rows("accounts.members")

    return [row["name"] for row in ws.remembered("members", read) if row["project_id"] == project_id]


def start_session(ws: Workspace, name: str, seconds: int) -> str:
    """Returns the token for the cookie."""
    token = secrets.token_urlsafe(32)
    ws.run("accounts.start_session", token_hash=digest(token), name=name, seconds=seconds)
    return token


def session_holder(ws: Workspace, token: str) -> tuple[str, str] | None:
    """The name and role behind a token, while its session lasts and its account is enabled."""
    sessions = ws.remembered("sessions", lambda: {row["token_hash"]: row for row in ws.rows("accounts.sessions")})
    session = sessions.get(digest(token))
    live = session and session["expires_at"] > datetime.now(UTC)
    return (session["name"], session["role"]) if session and live else None


def end_session(ws: Workspace, token: str) -> None:
    ws.run("accounts.end_session", token_hash=digest(token))


def end_sessions(ws: Workspace, name: str, keep: str | None = None) -> None:
    ws.run("accounts.end_sessions", name=name, keep=keep and digest(keep))


def attempts(ws: Workspace, by: Counted, key: str, seconds: int) -> int:
    """Those of the last so many seconds that did not succeed."""
    return ws.value("accounts.attempts", key_hash=digest(f"{by} {key}"), seconds=seconds)


def add_attempt(ws: Workspace, by: Counted, key: str, seconds: int) -> None:
    """Nothing remembered follows from attempts, so somebody who is signed out cannot have the queues read anew."""
    with ws.transaction():
        ws.run_and_remember("accounts.add_attempt", key_hash=digest(f"{by} {key}"), seconds=seconds)


def clear_attempts(ws: Workspace, name: str) -> None:
    ws.run("accounts.clear_attempts", key_hash=digest(f"name {name}"))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
