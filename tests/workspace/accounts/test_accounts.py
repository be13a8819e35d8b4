"""Accounts, passwords and sessions."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from erl_core.domain.errors import Forbidden, InputError
from erl_core.workspace.accounts.services import sessions
from erl_core.workspace.accounts.services.accounts import (
    add_account,
    change_account,
    change_own_password,
    set_membership,
    sign_out,
)
from erl_core.workspace.accounts.services.sessions import sign_in, sign_in_vouched_for
from erl_core.workspace.core.services.access import COOKIE, actor_for
from erl_core.workspace.projects.services.projects import create_project, list_projects
from tests.harness.review import PASSWORD, signed_in


def holder(ws, token):
    actor = actor_for(ws, {COOKIE: token})
    return actor and actor.name


def refusal(ws, name, password="not the password", address=""):
    with pytest.raises(Forbidden) as refused:
        sign_in(ws, name, password, address)
    return str(refused.value)


def test_the_first_account_is_a_manager_and_ends_access_without_signing_in(actor):
    page = actor_for(actor.ws, {})
    assert list_projects(page) == []
    with pytest.raises(InputError, match="must be a manager"):
        add_account(actor, "carl", "clerk", PASSWORD)
    add_account(actor, "maria", "manager", PASSWORD)
    assert actor_for(actor.ws, {}) is actor_for(actor.ws, {COOKIE: "made up"}) is None
    with pytest.raises(Forbidden, match="session has ended"):
        list_projects(page)


def test_neither_a_password_nor_a_token_reaches_the_disk(office):
    token = sign_in(office.ws, " Carl ", PASSWORD)
    refusal(office.ws, PASSWORD)
    assert holder(office.ws, token) == "carl"
    assert office.ws.one("accounts.get", name="carl")["password_hash"].startswith("$argon2id$")
    stored = b"".join(file.read_bytes() for file in office.ws.path.glob("erlink.duckdb*"))
    assert token.encode() not in stored and PASSWORD.encode() not in stored


def test_a_refusal_does_not_tell_whether_the_account_exists(office):
    change_account(office.maria, "cleo", enabled=False)
    add_account(office.maria, "sso@example.org", "clerk", None)
    tries = [("carl", "wrong"), ("nobody", PASSWORD), ("cleo", PASSWORD), ("sso@example.org", "")]
    tries.append(("sso@example.org", "no account has this hash"))
    assert {refusal(office.ws, *one) for one in tries} == {"The name or the password is wrong."}


def test_five_failures_lock_a_name_even_when_sent_together(office, monkeypatch):
    with ThreadPoolExecutor(8) as pool:
        messages = list(pool.map(lambda n: refusal(office.ws, "carl", address=f"address {n}"), range(8)))
    assert sum("Too many" in message for message in messages) == 3
    assert "Too many" in refusal(office.ws, "carl", PASSWORD)
    assert sign_in(office.ws, "cleo", PASSWORD) and holder(office.ws, office.carl.session)
    monkeypatch.setattr(sessions, "PAUSE_SECONDS", 0)
    assert sign_in(office.ws, "carl", PASSWORD)


def test_a_new_password_ends_a_lock_out_and_the_sessions(office, monkeypatch):
    monkeypatch.setattr(sessions, "ATTEMPTS", 1)
    refusal(office.ws, "carl")
    change_account(office.maria, "carl", password="a new password")
    assert holder(office.ws, office.carl.session) is None
    assert sign_in(office.ws, "carl", "a new password")


def test_one_address_cannot_try_name_after_name(office, monkeypatch):
    monkeypatch.setattr(sessions, "ATTEMPTS_FROM_ADDRESS", 2)
    for name in ("ana", "carl"):
        refusal(office.ws, name, address="here")
    assert "Too many" in refusal(office.ws, "cleo", PASSWORD, "here")
    assert sign_in(office.ws, "cleo", PASSWORD, "there")


def test_a_session_expires(office, monkeypatch):
    monkeypatch.setattr(sessions, "SESSION_SECONDS", -1)
    assert holder(office.ws, sign_in(office.ws, "carl", PASSWORD)) is None


@pytest.mark.parametrize(
    "change",
    [
        lambda office: sign_out(office.ana),
        lambda office: change_account(office.maria, "ana", role="clerk"),
        lambda office: change_account(office.maria, "ana", enabled=False),
        lambda office: [change_account(office.maria, "ana", enabled=on) for on in (False, True)],
        lambda office: set_membership(office.maria, office.id, ["ana"], member=False),
    ],
    ids=["signed out", "demoted", "disabled", "disabled and enabled", "removed"],
)
def test_a_page_that_is_already_open_loses_its_rights(office, change):
    assert office.card(office.ana)
    change(office)
    with pytest.raises(Forbidden):
        office.card(office.ana)


def test_changing_ones_password_needs_the_old_one_and_ends_the_other_sessions(office):
    other = signed_in(office.ws, "carl")
    with pytest.raises(Forbidden):
        change_own_password(office.carl, "a guess", "caf\u00e9 au lait")
    change_own_password(office.carl, PASSWORD, "caf\u00e9 au lait")
    assert [holder(office.ws, one.session) for one in (office.carl, other)] == ["carl", None]
    assert sign_in(office.ws, "carl", "cafe\u0301 au lait")


def test_the_last_manager_stays(office):
    for change in ({"role": "analyst"}, {"enabled": False}):
        with pytest.raises(InputError, match="only manager"):
            change_account(office.maria, "maria", **change)
    assert len(list_projects(office.maria)) == 3


def test_an_unusable_account_gets_a_message(office):
    for name, role, password, message in [
        ("CARL", "clerk", PASSWORD, "already an account"),
        ("local", "clerk", PASSWORD, "reserved"),
        ("two words", "clerk", PASSWORD, "no spaces"),
        ("new", "owner", PASSWORD, "no role"),
        ("new", "clerk", "short", "10 to 256"),
    ]:
        with pytest.raises(InputError, match=message):
            add_account(office.maria, name, role, password)


def test_a_new_project_belongs_to_its_analyst_alone(office):
    project = create_project(office.ana, "Mine")
    assert [project in list_projects(one) for one in (office.ana, office.olga, office.carl)] == [True, False, False]


def test_a_look_alike_name_from_the_provider_is_refused(office):
    add_account(office.maria, "kim@example.org", "clerk", None)
    assert holder(office.ws, sign_in_vouched_for(office.ws, "Kim@Example.org")) == "kim@example.org"
    with pytest.raises(Forbidden):
        sign_in_vouched_for(office.ws, "\N{KELVIN SIGN}im@example.org")
