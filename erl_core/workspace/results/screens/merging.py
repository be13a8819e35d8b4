"""One record for each cluster: the rule of each column, a preview, and the analyst's own values."""

import math

import pandas as pd
import streamlit as st

from erl_core.domain.settings.merge import Keep, MergeRule
from erl_core.domain.wording import count, probability
from erl_core.intake.headers import beside
from erl_core.server.downloads import download_link
from erl_core.server.shell import current_actor
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.results.screens.exports import chosen_format
from erl_core.workspace.results.services.merging import (
    Dates,
    Merge,
    OpenConflict,
    find_merged,
    merge,
    merge_dates,
    merge_rules,
    open_conflicts,
    override_value,
    set_merge_date,
    set_merge_rule,
)
from erl_core.workspace.results.services.results import Overview
from erl_core.workspace.results.store.results import PAGE_SIZE

KEEPS: dict[Keep, str] = {
    "agreed": "Blank on conflict",
    "most-common": "Most common",
    "fullest": "Fullest",
    "sum": "Sum",
    "any-true": "Yes if any is yes",
    "any-false": "No if any is no",
}
ACROSS = 5

Options = dict[str, MergeRule]


def draw(actor: Actor, project: Project, result: Overview) -> None:
    with st.spinner("Merging"):
        if (dates := merge_dates(actor, project.id)).columns:
            _date(project.id, dates)
        rules, asking = merge_rules(actor, project.id), st.container()
        names, done = [member.name for member in result.run.settings.sources or ()], None
        try:
            done = merge(actor, project.id)
        finally:  # A rule that cannot be applied must stay within reach.
            options = {
                rule.column: _options(rule, done.answers(rule.column) if done else [], dates.columns, names)
                for rule in rules
            }
            _rules(project.id, rules, options)
        with asking:
            _conflicts(project.id, done, open_conflicts(actor, project.id), options)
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
    if cluster_id := _preview(project.id, done):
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


def _options(rule: MergeRule, answers: list[str], dates: list[str], sources: list[str]) -> Options:
    """The rules that a column may have, its own among them."""
    name = rule.column
    values, by = (dict.fromkeys(filter(None, some)) for some in ([*answers, rule.value], [*dates, rule.by]))
    options = {f"“{value}” wins": MergeRule(column=name, keep="any", value=value) for value in values}
    options |= {text: MergeRule(column=name, keep=keep) for keep, text in KEEPS.items()}
    options |= {f"Newest by {date}": MergeRule(column=name, keep="newest", by=date) for date in by}
    return options | {f"Prefer {source}": MergeRule(column=name, keep="prefer", source=source) for source in sources}


def _conflicts(project_id: str, done: Merge, asked: list[OpenConflict], options: dict[str, Options]) -> None:
    if not (rows := int(done.merged.conflicts.any(axis=1).sum())):
        return
    with st.container(border=True):
        st.markdown(f"**{count(rows, 'merged record')} with a conflict**")
        st.caption("Where records disagree, the merged cell is blank, and the column “conflicts” lists their values.")
        for one in asked:
            key, own = f"conflict-{one.column}", options[one.column]
            example = " or ".join(f"“{value[:40]}”" for value in one.example[:4])
            with st.container(horizontal=True, vertical_alignment="bottom"):
                st.selectbox(
                    plain(f"What should “{one.column}” keep?"),
                    own,
                    None,
                    key=key,
                    placeholder="Choose a rule",
                    on_change=_set_rule,
                    args=(project_id, own, key),
                    width=320,
                )
                st.caption(plain(f"{count(one.records, 'conflict')}, such as {example}"))


def _rules(project_id: str, rules: tuple[MergeRule, ...], options: dict[str, Options]) -> None:
    st.caption(
        "The value to keep in each column. The parts of an address or a name that share a rule come from one record."
    )
    for place, rule in enumerate(rules):
        if place % ACROSS == 0:
            row = st.columns(ACROSS)
        key, own = f"rule-{rule!r}", options[rule.column]
        row[place % ACROSS].selectbox(
            plain(rule.column),
            own,
            list(own.values()).index(rule),
            key=key,
            on_change=_set_rule,
            args=(project_id, own, key),
        )


def _set_rule(project_id: str, options: Options, key: str) -> None:
    if chosen := st.session_state[key]:
        set_merge_rule(current_actor(), project_id, options[chosen])


def _preview(project_id: str, done: Merge) -> str | None:
    """The cluster that the analyst selected."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input("Search the merged records", placeholder="An id, or any words of a record", max_chars=200)
        conflicts = bool(done.merged.conflict_counts)
        conflicts_only = conflicts and st.checkbox("Only those with a conflict")
        found = find_merged(current_actor(), project_id, done, text, conflicts_only)
    if not len(found):
        st.info("No cluster of duplicates holds these words." if text else "There are no duplicates to merge.")
        return None
    table, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    footer.caption(
        f"{count(len(found), 'merged record')}, the least sure first. "
        "Tick one to see where its values came from, or to change them.",
        width="stretch",
    )
    page = footer.pagination(
        math.ceil(len(found) / PAGE_SIZE), max_visible_pages=5, key=f"merged-page-{text}-{len(found)}"
    )
    rows = found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    ids = done.merged.clusters["cluster_id"].iloc[rows]
    shown = done.merged.table().iloc[rows, 2:]
    shown = shown[[shown.columns[-1], *shown.columns[:-1]] if conflicts else shown.columns[:-1]]
    joins = done.weakest_join.iloc[rows].map(probability, na_action="ignore")
    shown.insert(0, weakest := beside(shown.columns, ["weakest_join"])[0], joins.astype("str").array)
    meaning = "The probability of the least sure join that formed the cluster."
    picked = table.dataframe(
        shown,
        column_config={weakest: st.column_config.TextColumn("Weakest join", help=meaning)},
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
        where = (current_actor(), project_id, cluster_id, column)
        st.button("Use this value", disabled=value is None, on_click=override_value, args=(*where, value))
        st.button("Leave blank", on_click=override_value, args=(*where, ""))
        st.button("Back to the rule", on_click=override_value, args=(*where, None))
