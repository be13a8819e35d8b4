"""Accounts, and who belongs to the open project."""

import pandas as pd
import streamlit as st

from erl_core.server.provider import provider
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.accounts.services.accounts import (
    add_account,
    change_account,
    list_accounts,
    project_members,
    set_membership,
)
from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.core.store.accounts import Account
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.projects.services.projects import list_projects

ROLES = [role.value for role in Role]
ROLE_HELP = (
    "A clerk reviews cases. An analyst also loads, links and exports. "
    "A manager also runs audits and the team, and sees every project."
)


def show_accounts(actor: Actor, project: Project | None) -> None:
    accounts = list_accounts(actor)
    if not accounts:
        st.info(
            "This workspace has no accounts, so it serves one person on this machine. "
            "To work as a team, make the first manager:"
        )
        st.code("erlink user add NAME --workspace DIR", language=None)
        st.caption("Then reload this page, sign in, and add the others here.")
        return
    listing, forms = st.columns(2, gap="large")
    with forms:
        with st.expander("Add an account", expanded=True):
            _add(actor, project)
        with st.expander("Change an account"):
            _change(actor, {account.name: account for account in accounts})
    members = [(one.name, project_members(actor, one.id)) for one in list_projects(actor)]
    table = pd.DataFrame(
        {
            "Name": plain(account.name),
            "Role": f"{account.role}{'' if account.enabled else ', disabled'}",
            "Projects": "All"
            if account.role == Role.MANAGER
            else ", ".join(plain(name) for name, names in members if account.name in names) or "None",
        }
        for account in accounts
    )
    with listing:
        if project:
            _members(actor, project, accounts)
        st.table(table, hide_index=True, border="horizontal")


def _members(actor: Actor, project: Project, accounts: list[Account]) -> None:
    names = [account.name for account in accounts if account.role != Role.MANAGER]
    members = [name for name in project_members(actor, project.id) if name in names]
    with st.form(f"members-{members}", border=False):
        label = f"Members of {plain(project.name)}"
        chosen = st.multiselect(label, names, members, help="Managers see every project.", placeholder="Nobody yet")
        if st.form_submit_button("Save members"):
            with problems():
                set_membership(actor, project.id, set(chosen) - set(members))
                set_membership(actor, project.id, set(members) - set(chosen), member=False)
                st.toast("Saved the members.")
                st.rerun()


def _add(actor: Actor, project: Project | None) -> None:
    # A new key empties the form after a success, and only then.
    with st.form(f"add-account-{st.session_state.get('accounts-added', 0)}", border=False):
        left, right = st.columns(2)
        name = left.text_input("Name", autocomplete="off", help="With OIDC, the email address." if provider() else None)
        role = right.selectbox("Role", ROLES, help=ROLE_HELP)
        hint = "At least 10 characters" + (", or empty for OIDC only" if provider() else "")
        password = st.text_input("First password", type="password", placeholder=hint)
        joins = project and st.checkbox("Member of this project", True)
        if st.form_submit_button("Add account", type="primary"):
            with problems():
                name = add_account(actor, name, role, password or (None if provider() else ""))
                if project and joins:
                    set_membership(actor, project.id, [name])
                st.session_state["accounts-added"] = st.session_state.get("accounts-added", 0) + 1
                st.toast(f"Added {plain(name)}.")
                st.rerun()


def _change(actor: Actor, accounts: dict[str, Account]) -> None:
    account = accounts[st.selectbox("Account", list(accounts), key="account-to-change")]
    with st.form(f"change-{account}", border=False, clear_on_submit=True):
        left, right = st.columns(2)
        role = left.selectbox("New role", ROLES, ROLES.index(account.role), help=ROLE_HELP, key=f"role-{account}")
        password = right.text_input("New password", type="password", placeholder="Unchanged")
        enabled = st.checkbox("Enabled", account.enabled, help="Disabling ends their sessions.", key=f"on-{account}")
        if st.form_submit_button("Save account"):
            with problems():
                change_account(actor, account.name, role=role, enabled=enabled, password=password or None)
                st.toast(f"Saved {plain(account.name)}.")
                st.rerun()
