"""Make and revoke a project's tokens."""

import json
import shlex
from urllib.parse import urlsplit

import streamlit as st

from erl_core.domain.lookup import MOST_RECORDS
from erl_core.domain.tasks import UNIFY
from erl_core.domain.wording import count
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import moment, plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.tokens import Token
from erl_core.workspace.lookup.screens.routes import LOOKUP, RECONCILE
from erl_core.workspace.lookup.services.additions import list_additions
from erl_core.workspace.lookup.services.lookups import lookup_columns
from erl_core.workspace.lookup.services.tokens import (
    MOST_PER_MINUTE,
    PER_MINUTE,
    allow_matching,
    list_tokens,
    make_token,
    revoke_token,
)
from erl_core.workspace.results.services.results import Overview
from erl_core.workspace.review.services.queueing import card_choices

_GUESSING = "It always may on those that it sees. Whatever you add here, its holder can find out by guessing."


def draw(actor: Actor, project: Project, result: Overview) -> None:
    st.subheader("Tokens for other programs")
    st.write("A token lets a program, or OpenRefine, look records up in this project and in no other.")
    columns, for_clerks = card_choices(actor, project.id)[project.task.searched]
    with st.expander("Make a token"), st.form(f"token-{project.id}", border=False):
        name = st.text_input("Who or what will use it", max_chars=100)
        seen = st.multiselect("Columns that it sees", columns, for_clerks, help="It always sees the ids.")
        also = st.multiselect("Other columns that it may match on", columns, placeholder="None", help=_GUESSING)
        per_minute = st.number_input("Records a minute, at most", MOST_RECORDS, MOST_PER_MINUTE, PER_MINUTE, 1000)
        where = "the source that they name" if project.task is UNIFY else plain(result.a.name)
        may_add = st.checkbox(f"It may add doubtful records to {where}, for the clerks")
        asked = st.form_submit_button("Make the token")
    with st.container(), problems():
        if asked:
            secret = make_token(
                actor, project.id, name, seen, also_matches=also, may_add=may_add, per_minute=per_minute
            )
            _draw_secret(project.id, secret, lookup_columns(actor, project.id, [*seen, *also]))
    for token in list_tokens(actor, project.id):
        _draw_token(actor, token, columns)
    if additions := list_additions(actor, project.id):
        waiting, refused = sum(one.waits for one in additions), [one.problem for one in additions if one.problem]
        st.caption(
            f"Callers have added {count(len(additions) - waiting - len(refused), 'record')}."
            + f" {waiting:,} more will be added once no job runs and the latest files are linked." * bool(waiting)
        )
        if refused:
            st.warning(f"{count(len(refused), 'record')} could not be added. {plain(refused[-1])}")


def _draw_secret(project_id: str, secret: str, columns: list[str]) -> None:
    server = "{0.scheme}://{0.netloc}".format(urlsplit(st.context.url or ""))
    body = shlex.quote(json.dumps({"record": dict.fromkeys(columns[:2], "...")}, ensure_ascii=False))
    st.success("Copy the token now. It is not stored, so it cannot be shown again.")
    st.code(secret, language=None)
    st.write("For a program:")
    address = server + LOOKUP.format(project_id=project_id)
    st.code(f"curl {address} \\\n  -H 'Authorization: Bearer {secret}' \\\n  --json {body}", language="bash")
    st.write("For OpenRefine, under Reconcile, Start reconciling, Add standard service:")
    st.code(server + RECONCILE.format(project_id=project_id, token=secret), language=None, wrap_lines=True)


def _draw_token(actor: Actor, token: Token, columns: list[str]) -> None:
    also = [name for name in token.also_matches if name not in token.columns]
    matches = f"Matches on those, and on {plain(', '.join(also))}." if also else "Matches on no other column."
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{plain(token.name)}**, made by {plain(token.created_by)} on {moment(token.created_at)}  \n"
            f"Sees {plain(', '.join(token.columns) or 'ids only')}. {matches} "
            f"{token.per_minute:,} records a minute." + " May add records." * token.may_add,
            width="stretch",
        )
        with st.popover("Change", key=f"change-{token.id}-{also}"), st.form(f"also-{token.id}", border=False):
            hidden = [name for name in columns if name not in token.columns]
            now = [name for name in also if name in hidden]
            chosen = st.multiselect("It may also match on", hidden, now, placeholder="None")
            st.caption(_GUESSING)
            if st.form_submit_button("Save"):
                allow_matching(actor, token.project_id, token.id, chosen)
                st.rerun()
        with st.popover("Revoke"):
            st.write("Whatever uses this token stops working at once.")
            revoking = (actor, token.project_id, token.id)
            st.button("Revoke for good", key=f"revoke-{token.id}", on_click=revoke_token, args=revoking)
