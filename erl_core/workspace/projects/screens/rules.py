"""Rules built from menus."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from erl_core.domain.settings.fields import Kind, Side
from erl_core.domain.settings.rules import UNITS, Condition, Rule
from erl_core.domain.tasks import Task
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.projects.services.rules import Testable, add_rule, remove_rule, testable_columns

ACTIONS = {"never": "Never link", "always": "Always link", "review": "Send to review"}
TESTS = {
    "=": "is the same as",
    "!=": "differs from",
    "<": "is before or less than",
    "<=": "is at most",
    ">": "is after or more than",
    ">=": "is at least",
}
_AMOUNTS = {">": "more than", ">=": "at least", "<": "less than", "<=": "at most", "=": "exactly", "!=": "other than"}
_WIDTHS = (3, 3, 3, 3, 1.6, 1.7)
_NO_UNIT = "(no unit)"


def rule_text(rule: Rule, task: Task) -> str:
    """As Markdown."""
    return f"**{ACTIONS[rule.action]}** when {' and '.join(_test_text(test, task.whose) for test in rule.when)}."


def _test_text(test: Condition, whose: tuple[str, str]) -> str:
    sides = zip(whose, (test.columns("a"), test.columns("b")), strict=True)
    named = [f"{owner} *{plain(' + '.join(names))}*" for owner, names in sides if names]
    if test.apart is not None:
        unit = (test.unit or "").removesuffix("s" * (test.apart == 1))
        return f"{' and '.join(named)} are {_AMOUNTS[test.op]} {f'{test.apart:,.12g} {unit}'.strip()} apart"
    return f"{named[0]} {TESTS[test.op]} {named[1] if test.value is None else f'“{plain(test.value)}”'}"


def rules_editor(actor: Actor, project: Project) -> None:
    st.caption(
        "A rule beats the model, and a person's answer beats a rule. A test never holds when either value is blank. "
        "Where rules clash, “never” wins, then “review”."
    )
    for place, rule in enumerate(project.settings.rules):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(rule_text(rule, project.task), width="content")
            st.button(
                "Remove",
                key=f"remove-{place}-{rule!r}",
                type="tertiary",
                icon=":material/delete:",
                on_click=remove_rule,
                args=(actor, project.id, rule),
            )
    columns = testable_columns(actor, project.id)
    draft = f"draft-{len(project.settings.rules)}"
    size = st.session_state.get(f"{draft}-size", 1)
    with st.container(border=True):
        action = st.selectbox("New rule", ACTIONS, format_func=ACTIONS.__getitem__, key=f"{draft}-action", width=220)
        tests = [_test(f"{draft}-{place}", place, columns, project.task) for place in range(size)]
        with st.container(horizontal=True):
            adding = st.button("Add the rule", disabled=not all(tests))
            more = {f"{draft}-size": size + 1}
            st.button(
                "Another test", type="tertiary", icon=":material/add:", on_click=st.session_state.update, args=(more,)
            )
            if size > 1:
                fewer = {f"{draft}-size": size - 1}
                st.button("Drop the last test", type="tertiary", on_click=st.session_state.update, args=(fewer,))
        if adding:
            with problems():
                add_rule(actor, project.id, Rule.model_validate({"action": action, "when": tests}))
                st.rerun()


def _test(key: str, place: int, columns: dict[Side, Sequence[Testable]], task: Task) -> dict[str, Any] | None:
    """One row of controls, and the condition that they make. None until they are all filled in."""
    if task.clusters:
        titles = {"a": "One record's column", "b": "The other's column"}
        forms = {"both": "Two columns", "apart": "How far apart", "a": "One record and a value"}
        forms |= {"b": "The other and a value"}
    else:
        titles = {"a": "Column of A", "b": "Column of B"}
        forms = {"both": "Two columns", "apart": "How far apart", "a": "A and a value", "b": "B and a value"}
    cells = iter(st.columns(_WIDTHS, vertical_alignment="bottom"))
    form = next(cells).selectbox("and compare" if place else "Compare", forms, 0, forms.__getitem__, key=f"{key}-form")

    def column(side: Side, measured: bool = False, like: Testable | None = None) -> Testable | None:
        fitting = [one for one in columns[side] if (one.measures if measured else isinstance(one.names, str))]
        fitting = [one for one in fitting if like is None or {*one.measures} & {*like.measures}]
        return next(cells).selectbox(titles[side], fitting, None, str, key=f"{key}-{side}-{measured}")

    if form == "apart":
        a = column("a", measured=True)
        b = column("b", measured=True, like=a)
        op = next(cells).selectbox("Apart by", [*_AMOUNTS][:4], 0, _AMOUNTS.__getitem__, key=f"{key}-by")
        amount = next(cells).number_input("Amount", 0.0, value=None, format="%g", key=f"{key}-amount")
        kinds = [kind for kind in a.measures if b is None or kind in b.measures] if a else []
        units = [unit for kind in kinds for unit in ([_NO_UNIT] if kind is Kind.NUMBER else UNITS[kind])]
        unit = next(cells).selectbox("Unit", units, key=f"{key}-unit-{kinds}", placeholder="")
        if not (a and b and unit) or amount is None:
            return None
        return {"a": a.names, "b": b.names, "op": op, "apart": amount, "unit": None if unit == _NO_UNIT else unit}
    first = column("b" if form == "b" else "a")
    op = next(cells).selectbox("Test", TESTS, 0, TESTS.__getitem__, key=f"{key}-op")
    if form == "both":
        second = column("b")
        return {"a": first.names, "op": op, "b": second.names} if first and second else None
    value = next(cells).text_input("Value", key=f"{key}-value").strip()
    return {form: first.names, "op": op, "value": value} if first and value else None
