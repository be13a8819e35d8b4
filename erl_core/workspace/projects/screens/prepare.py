"""The preparation steps of one file: those in force, and a new one with its preview."""

from collections.abc import Callable, Sequence
from typing import Any, get_args

import streamlit as st

from erl_core.domain.settings.files import Extract, Filter, Join, Missing, Replace, Split, Step
from erl_core.domain.wording import count
from erl_core.intake.prepare import describe_step
from erl_core.server.widgets.problems import problems
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.screens.reading import read_again
from erl_core.workspace.projects.services.files import try_step

Form = Callable[[Sequence[str], str], Step | None]
"""Draws a step's controls for these columns, with keys that start alike. Gives None until they are filled in."""


def prepare_panel(actor: Actor, version: Version) -> None:
    steps = version.source.prepare
    st.caption("The steps replay on new versions of the file. The original values stay for display and export.")
    for number, step in enumerate(steps):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{number + 1}. {describe_step(step)}", width="stretch")
            remove = st.button("Remove step", key=f"unprepare-{version.id}-{number}", type="tertiary")
        if remove:
            read_again(actor, version, prepare=steps[:number] + steps[number + 1 :])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        what = st.selectbox("New step", _FORMS, None, key=f"step-{version.id}", placeholder="Choose", width=220)
        new = _FORMS[what](version.layout.columns, f"{version.id}-{what}") if what else None
    if new is None:
        return
    with problems():
        trial = try_step(actor, version.project_id, version.id, new)
        among = f"the first {trial.tried:,} records" if trial.tried < version.size else count(trial.tried, "record")
        st.caption(f"Preview: this {'leaves out' if new.do == 'filter' else 'changes'} {trial.affected:,} of {among}.")
        if trial.affected:
            st.dataframe(trial.table.head(5), hide_index=True)
        if st.button("Add step", key=f"add-step-{version.id}", type="primary"):
            read_again(actor, version, prepare=(*steps, new))


def _split(columns: Sequence[str], key: str) -> Step | None:
    column = st.selectbox("Column", columns, None, key=f"{key}-column")
    at = st.text_input("Split at", key=f"{key}-at", placeholder="A space", help="Any spaces that you type count.")
    into = _names(st.text_input("New columns", key=f"{key}-into", placeholder="first, second"))
    return Split(column=column, at=at or " ", into=into) if column and len(into) > 1 else None


def _join(columns: Sequence[str], key: str) -> Step | None:
    chosen = st.multiselect("Columns", columns, key=f"{key}-columns", select_all=False)
    separator = st.text_input("Between them", key=f"{key}-separator", placeholder="A space")
    into = st.text_input("New column", key=f"{key}-into").strip()
    return Join(columns=tuple(chosen), into=into, separator=separator or " ") if into and len(chosen) > 1 else None


def _replace(columns: Sequence[str], key: str) -> Step | None:
    column = st.selectbox("Column", columns, None, key=f"{key}-column")
    find = st.text_input("Find", key=f"{key}-find")
    by = st.text_input("Replace with", key=f"{key}-by", placeholder="Nothing")
    regex = st.checkbox("Regular expression", key=f"{key}-regex")
    return Replace(column=column, find=find, by=by, regex=regex) if column and find else None


def _extract(columns: Sequence[str], key: str) -> Step | None:
    column = st.selectbox("Column", columns, None, key=f"{key}-column")
    part = st.selectbox("Part", get_args(Extract.model_fields["part"].annotation), key=f"{key}-part")
    detail: dict[str, Any] = {}
    if part == "pattern":
        tip = "A regular expression. Its first group is taken, or else all that it matches."
        detail["pattern"] = st.text_input("Pattern", key=f"{key}-pattern", help=tip)
    elif part.endswith("characters"):
        detail["length"] = st.number_input("How many", 1, 1000, key=f"{key}-length")
    into = st.text_input("New column", key=f"{key}-into").strip()
    return Extract(column=column, into=into, part=part, **detail) if column and into and all(detail.values()) else None


def _missing(columns: Sequence[str], key: str) -> Step | None:
    column = st.selectbox("Column", columns, None, key=f"{key}-column", placeholder="Every column")
    values = _names(st.text_input("Values", key=f"{key}-values", placeholder="refused, 999"))
    return Missing(column=column, values=values) if values else None


def _filter(columns: Sequence[str], key: str) -> Step | None:
    column = st.selectbox("Keep rows where", columns, None, key=f"{key}-column")
    test = st.selectbox("Test", get_args(Filter.model_fields["test"].annotation), key=f"{key}-test")
    needs_value = test not in ("is filled", "is blank")
    value = st.text_input("Value", key=f"{key}-value", help="Write a date as 2024-03-07.") if needs_value else ""
    return Filter(column=column, test=test, value=value) if column and (value or not needs_value) else None


def _names(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


_FORMS: dict[str, Form] = {
    "Split a column": _split,
    "Join columns": _join,
    "Replace text": _replace,
    "Extract a part": _extract,
    "Mark values as missing": _missing,
    "Filter rows": _filter,
}
