"""One record for each cluster: the rule of each column, a preview, and the analyst's own values."""

import math

import pandas as pd
import streamlit as st

from erl_core.domain.settings.merge import Keep, MergeRule
from erl_core.services.access import Actor
from erl_core.services.results.merging import (
    Dates,
    Merge,
    merge,
    merge_dates,
    merge_rules,
    override_value,
    set_merge_date,
    set_merge_rule,
)
from erl_core.services.results.results import Overview
from erl_core.store.projects import Project
from erl_core.store.results import PAGE_SIZE
from erl_core.ui.downloads import download_link
from erl_core.ui.results.exports import chosen_format
from erl_core.ui.shell import current_actor
from erl_core.ui.text import count, plain

KEEPS: dict[Keep, str] = {
    "most-common": "Most common",
    "fullest": "Fullest",
    "sum": "Sum",
    "any-true": "Yes if any is yes",
    "any-false": "No if any is no",
}
ACROSS = 5


def draw(actor: Actor, project: Project, result: Overview) -> None:
    with st.spinner("Merging"):
        if (dates := merge_dates(actor, project.id)).columns:
            _date(project.id, dates)
        _rules(actor, project.id, dates.columns, [member.name for member in result.run.settings.sources or ()])
        done = merge(actor, project.id)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fmt = chosen_format()
        sources = st.checkbox("Say which record gave each value")
        download_link("Merged records", project.id, "merged", type="primary", fmt=fmt, sources=sources or None)
        download_link("Retired ids", project.id, "retired", fmt=fmt)
    for warning in done.merged.warnings:
        st.warning(plain(warning))
    if done.lapsed:
        st.warning(
            f"{count(done.lapsed, 'value')} that you set no longer count, because the records behind them have changed."
        )
    if cluster_id := _preview(done):
        with st.container(border=True):
            _cluster(project.id, done, cluster_id)


def _date(project_id: str, dates: Dates) -> None:
    options, key = list(dict.fromkeys([*dates.columns, dates.newest_by, ""])), f"newest-by-{dates}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Which date says that a record is the newest?",
            options,
            options.index(dates.newest_by),
            format_func=lambda name: name or "None of them",
            key=key,
            on_change=_set_date,
            args=(project_id, key),
            width=320,
        )
        if len(dates.columns) > 1 and not dates.chosen:
            st.button("Go by this", on_click=_set_date, args=(project_id, key))
            st.warning("The file has several dates. Choose the one on which a record was last changed.")


def _set_date(project_id: str, key: str) -> None:
    set_merge_date(current_actor(), project_id, st.session_state[key])


def _rules(actor: Actor, project_id: str, dates: list[str], sources: list[str]) -> None:
    st.caption(
        "The value to keep in each column. Choose “Yes if any is yes” for an opt-out, "
        "and “No if any is no” for a consent. The parts of an address or a name "
        "that share a rule come from one record."
    )
    for place, rule in enumerate(merge_rules(actor, project_id)):
        if place % ACROSS == 0:
            row = st.columns(ACROSS)
        options = {text: MergeRule(column=rule.column, keep=keep) for keep, text in KEEPS.items()}
        for date in filter(None, [*dates, rule.by]):
            options[f"Newest by {date}"] = MergeRule(column=rule.column, keep="newest", by=date)
        options |= {f"Prefer {name}": MergeRule(column=rule.column, keep="prefer", source=name) for name in sources}
        key = f"rule-{rule!r}"
        row[place % ACROSS].selectbox(
            plain(rule.column),
            options,
            list(options.values()).index(rule),
            key=key,
            on_change=_set_rule,
            args=(project_id, options, key),
        )


def _set_rule(project_id: str, options: dict[str, MergeRule], key: str) -> None:
    set_merge_rule(current_actor(), project_id, options[st.session_state[key]])


def _preview(done: Merge) -> str | None:
    """The cluster that the analyst selected."""
    text = st.text_input("Search the merged records", placeholder="An id, or any words of a record", max_chars=200)
    found = done.with_duplicates(text)
    if not len(found):
        st.info("No cluster of duplicates holds these words." if text else "There are no duplicates to merge.")
        return None
    table, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    footer.caption(
        f"{count(len(found), 'merged record')}. Tick one to see where its values came from, or to change them.",
        width="stretch",
    )
    page = footer.pagination(
        math.ceil(len(found) / PAGE_SIZE), max_visible_pages=5, key=f"merged-page-{text}-{len(found)}"
    )
    rows = found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    ids = done.merged.clusters["cluster_id"].iloc[rows]
    picked = table.dataframe(
        done.merged.table().iloc[rows, 2:],
        hide_index=True,
        row_height=30,
        height=37 + 30 * min(6, len(rows)),
        key=f"merged-{hash(tuple(ids))}",
        on_select="rerun",
        selection_mode="single-row",
    ).selection.rows
    return ids.iloc[picked[0]] if picked else None


def _cluster(project_id: str, done: Merge, cluster_id: str) -> None:
    members, kept = done.members(cluster_id), done.origins(cluster_id)
    values = members[kept.index].head(PAGE_SIZE).T.add_prefix("Record ")
    table = pd.concat([kept.rename(columns={"value": "Merged", "origin": "From"}), values], axis="columns")
    st.dataframe(table.rename_axis("Column"), row_height=30)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = st.selectbox("Column to change", kept.index, width=250)
        value = st.selectbox(
            "Value",
            [one for one in members[column].unique() if one],
            None,
            accept_new_options=True,
            placeholder="Choose one, or type your own",
            key=f"value-{cluster_id}-{column}",
        )
        where = (project_id, cluster_id, column)
        st.button("Use this value", disabled=value is None, on_click=_override, args=(*where, value))
        st.button("Leave blank", on_click=_override, args=(*where, ""))
        st.button("Back to the rule", on_click=_override, args=(*where, None))


def _override(project_id: str, cluster_id: str, column: str, value: str | None) -> None:
    override_value(current_actor(), project_id, cluster_id, column, value)
