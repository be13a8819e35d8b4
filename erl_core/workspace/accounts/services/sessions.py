"""Signing in and out. These are the only services that take no acting user, since they make one."""

import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from erl_core.domain.errors import Forbidden, InputError
from erl_core.workspace.core.store.accounts import add_attempt, attempts, clear_attempts, get_account, start_session
from erl_core.workspace.core.store.workspace import Workspace

SESSION_SECONDS = 12 * 3600
ATTEMPTS = 5
ATTEMPTS_FROM_ADDRESS = 100
"""Far more than ATTEMPTS, since a whole office can share an address."""
PAUSE_SECONDS = 15 * 60
PASSWORD_LENGTHS = range(10, 257)

_hasher = PasswordHasher()
_hashing = threading.BoundedSemaphore(2)  # Each hash takes 64 MB.


def sign_in(ws: Workspace, name: str, password: str, address: str = "") -> str:
    """The token of a new session."""
    name = plain_name(name)
    check_password(ws, name, password, address)
    return start_session(ws, name, SESSION_SECONDS)


def sign_in_vouched_for(ws: Workspace, name: str) -> str:
    """The token of a new session, for a name that the OIDC provider has confirmed."""
    account = get_account(ws, plain_name(name))
    # In lower case the Kelvin sign is a plain k, so a look-alike address would get into somebody else's account.
    if not (account and account.enabled and name.isascii() == account.name.isascii()):
        raise Forbidden(f"There is no enabled account named {name}. Ask a manager for one.")
    return start_session(ws, account.name, SESSION_SECONDS)


def check_password(ws: Workspace, name: str, password: str, address: str = "") -> None:
    """Neither the message nor the time taken tells whether the account exists."""
    with ws.transaction():
        allowed = (
            attempts(ws, "name", name, PAUSE_SECONDS) < ATTEMPTS
            and attempts(ws, "address", address, PAUSE_SECONDS) < ATTEMPTS_FROM_ADDRESS
        )
        if allowed:
            # Counted before the slow check, so that guesses sent together are limited too.
            add_attempt(ws, "name", name, PAUSE_SECONDS)
    if not allowed:
        raise Forbidden(
            f"Too many failed attempts. Wait {PAUSE_SECONDS // 60} minutes, or ask a manager for a new password."
        )
    account = get_account(ws, name)
    stored = account.password_hash if account and account.enabled else None
    if not (_matches(stored or _decoy(), password) and stored):
        add_attempt(ws, "address", address, PAUSE_SECONDS)
        raise Forbidden("The name or the password is wrong.")
    clear_attempts(ws, name)


def hash_password(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS:
        raise InputError(
            f"A password needs {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters. A few words do well."
        )
    with _hashing:
        return _hasher.hash(_as_bytes(password))


def plain_name(name: str) -> str:
    return name.strip().lower()


def _matches(stored: str, password: str) -> bool:
    try:
        with _hashing:
            return _hasher.verify(stored, _as_bytes(password))
    except VerificationError:
        return False


def _as_bytes(password: str) -> bytes:
    """Keyboards differ in how they compose an accent."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@cache
def _decoy() -> str:
    return _hasher.hash("no account has this hash")
