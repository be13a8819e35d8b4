"""Rules built from menus."""

import streamlit as st

from erl_core.domain.settings.rules import Rule
from erl_core.services.access import Actor
from erl_core.services.data.files import current_files
from erl_core.services.data.rules import add_rule, remove_rule
from erl_core.store.projects import Project
from erl_core.ui.problems import problems
from erl_core.ui.shell import current_actor
from erl_core.ui.text import plain

ACTIONS = {"never": "Never link", "always": "Always link", "review": "Send to review"}
TESTS = {
    "=": "is the same as",
    "!=": "differs from",
    "<": "is before or less than",
    "<=": "is at most",
    ">": "is after or more than",
    ">=": "is at least",
}


def rule_text(rule: Rule, one_file: bool) -> str:
    """As Markdown."""
    a, b = ("one record's", "the other's") if one_file else ("A's", "B's")
    tests = (f"{a} *{plain(test.a)}* {TESTS[test.op]} {b} *{plain(test.b)}*" for test in rule.when)
    return f"**{ACTIONS[rule.action]}** when {' and '.join(tests)}."


def rules_editor(actor: Actor, project: Project) -> None:
    st.caption(
        "A rule beats the model, and a person's answer beats a rule. A test never holds when either value is blank. "
        "Where rules clash, “never” wins, then “review”."
    )
    for place, rule in enumerate(project.settings.rules):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(rule_text(rule, project.one_file), width="content")
            st.button(
                "Remove",
                key=f"remove-{place}-{rule!r}",
                type="tertiary",
                icon=":material/delete:",
                on_click=_remove,
                args=(project.id, rule),
            )
    columns = [version.layout.columns for version in current_files(actor, project.id).values() if version]
    names = ("One record's column", "The other's column") if project.one_file else ("Column of A", "Column of B")
    draft = f"draft-{len(project.settings.rules)}"
    size = st.session_state.get(f"{draft}-size", 1)
    with st.container(border=True):
        tests = []
        for place in range(size):
            first, left, middle, right = st.columns(4, vertical_alignment="bottom")
            shown: dict = {"label_visibility": "collapsed" if place else "visible"}
            if place:
                first.markdown("and", text_alignment="right")
            else:
                action = first.selectbox("New rule", ACTIONS, format_func=ACTIONS.__getitem__, key=f"{draft}-action")
            a = left.selectbox(names[0], columns[0], None, key=f"{draft}-a-{place}", **shown)
            op = middle.selectbox("Test", TESTS, format_func=TESTS.__getitem__, key=f"{draft}-op-{place}", **shown)
            b = right.selectbox(names[1], columns[-1], None, key=f"{draft}-b-{place}", **shown)
            if a and b:
                tests.append({"a": a, "op": op, "b": b})
        with st.container(horizontal=True):
            adding = st.button("Add the rule", disabled=not tests)
            st.button(
                "Another test",
                type="tertiary",
                icon=":material/add:",
                on_click=st.session_state.update,
                args=({f"{draft}-size": size + 1},),
            )
        if adding:
            with problems():
                add_rule(actor, project.id, Rule.model_validate({"action": action, "when": tests}))
                st.rerun()


def _remove(project_id: str, rule: Rule) -> None:
    remove_rule(current_actor(), project_id, rule)
