"""Accounts, and who belongs to which project."""

import re
from collections.abc import Iterable

from erl_core.domain.errors import InputError
from erl_core.workspace.accounts.services.sessions import check_password, hash_password, plain_name
from erl_core.workspace.core.services.access import LOCAL, Actor, Role, allow, guarded
from erl_core.workspace.core.store.accounts import (
    Account,
    add_member,
    all_accounts,
    any_manager,
    clear_attempts,
    end_session,
    end_sessions,
    get_account,
    has_accounts,
    insert_account,
    members_of,
    remove_member,
    update_account,
)
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.workspace import Workspace

project_members = guarded(Role.MANAGER, members_of)


@allow(Role.MANAGER)
def list_accounts(actor: Actor) -> list[Account]:
    return all_accounts(actor.ws)


@allow(Role.MANAGER)
def add_account(actor: Actor, name: str, role: str, password: str | None) -> str:
    """Without a password, the account can sign in only through OIDC. Returns the name as it is stored."""
    name, role = plain_name(name), _role(role)
    if not re.fullmatch(r"\w[\w.@+'-]{0,119}", name) or name == LOCAL:
        raise InputError(f"Use letters, digits and . @ + - _ for the name, with no spaces. “{LOCAL}” is reserved.")
    password_hash = None if password is None else hash_password(password)
    with actor.ws.transaction():
        if role != Role.MANAGER and not has_accounts(actor.ws):
            raise InputError("The first account must be a manager, who then adds the others.")
        if get_account(actor.ws, name):
            raise InputError(f"There is already an account named {name}. Choose another name.")
        insert_account(actor.ws, name, role, password_hash, actor.name)
    return name


@allow(Role.MANAGER)
def change_account(
    actor: Actor, name: str, *, role: str | None = None, enabled: bool | None = None, password: str | None = None
) -> None:
    """Disabling an account or setting its password ends its sessions. A new password also ends a lock-out."""
    ws, role = actor.ws, role and _role(role)
    password_hash = None if password is None else hash_password(password)
    with ws.transaction():
        name = _existing(ws, name)
        update_account(ws, name, role, enabled, password_hash)
        if not any_manager(ws):
            raise InputError(f"{name} is the only manager. Make another one first.")
        if enabled is False or password_hash:
            end_sessions(ws, name, keep=actor.session if name == actor.name and enabled is not False else None)
            clear_attempts(ws, name)


@allow(Role.CLERK)
def change_own_password(actor: Actor, current: str, new: str) -> None:
    """The user's other sessions end."""
    password_hash = hash_password(new)
    check_password(actor.ws, actor.name, current)
    with actor.ws.transaction():
        update_account(actor.ws, actor.name, password_hash=password_hash)
        end_sessions(actor.ws, actor.name, keep=actor.session)


@allow(Role.CLERK)
def sign_out(actor: Actor) -> None:
    """End this session, and hand back the cases that the user holds."""
    if actor.session:
        end_session(actor.ws, actor.session)


@allow(Role.MANAGER)
def set_membership(actor: Actor, project_id: str, names: Iterable[str], *, member: bool = True) -> None:
    with actor.ws.transaction() as ws:
        get_project(ws, project_id)
        for name in names:
            if member:
                add_member(ws, project_id, _existing(ws, name))
            else:
                remove_member(ws, project_id, _existing(ws, name))


def _existing(ws: Workspace, name: str) -> str:
    if not (account := get_account(ws, plain_name(name))):
        raise InputError(f"There is no account named {name}. `erlink user list` shows those that exist.")
    return account.name


def _role(role: str) -> str:
    if role not in list(Role):
        raise InputError(f"There is no role “{role}”. Choose one of: {', '.join(Role)}.")
    return str(role)
