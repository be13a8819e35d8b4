"""The advanced settings of the Link screen. Each is saved as soon as it is changed."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import streamlit as st

from erl_core.domain.catalogue import DESCRIPTIONS
from erl_core.domain.settings.blocking import Constraint
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.rules import Rule
from erl_core.linkage.comparison.nicknames import BUILT_IN
from erl_core.server.downloads import download_link
from erl_core.server.shell import current_actor
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.screens.rules import rules_editor
from erl_core.workspace.projects.services.projects import change_setting
from erl_core.workspace.runs.screens.base_models import model_box

_RESOLVE = {"best": "The best partner of each record", "one-to-one": "One to one", "all-partners": "Every partner"}
_BLOCKING = {
    "": "As the method prefers",
    "terms": "Rare values and words (TF-IDF)",
    "embeddings": "Meaning (embeddings)",
    "both": "Both",
}
_SCHEMES = {"II": "II: by similarity alone", "I": "I: with the true partner added"}


def advanced_settings(actor: Actor, project: Project, files: Sequence[Version]) -> None:
    names = ["Method", "Candidates", "Models", "Rules", "Nicknames"]
    method, candidates, models, rules, nicknames = st.tabs(names, key="advanced-tab")
    with method:
        _method(project)
    with candidates:
        _candidates(project)
        _constraints(project, files[0].layout.columns, files[-1].layout.columns)
    with models:
        _models(project)
    with rules, problems():
        rules_editor(actor, project)
    with nicknames:
        _nicknames(project)
    with st.container(horizontal=True, vertical_alignment="center"):
        download_link("Download settings", project.id, "settings")
        st.caption(
            "Changes are saved at once, and apply to the next run. The command line takes the file as `--config`."
        )


def distinct_columns(project: Project, files: Sequence[Version], fields: Sequence[FieldPair]) -> None:
    """A tick for each column that both records of a pair have."""
    a, b, rules = files[0].layout.columns, files[-1].layout.columns, project.settings.rules
    paired = {name: name for name in a if name in b and name not in files[0].layout.id_columns}
    paired |= {pair.a[0]: pair.b[0] for pair in fields if len(pair.a) == len(pair.b) == 1}
    offered = dict.fromkeys([*(Rule.distinct(*both) for both in paired.items()), *(r for r in rules if r.is_distinct)])
    ticked = ", ".join(str(rule.when[0].a) for rule in offered if rule in rules)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Never the same if they differ in", key="distinct"):
            st.caption("Such as an invoice number, a size or a year. A blank differs from nothing.")
            for place, rule in enumerate(offered):
                toggled = tuple(one for one in rules if one != rule) if rule in rules else (*rules, rule)
                key, arguments = f"distinct-{place}-{rule in rules}", (project, "rules", toggled)
                st.checkbox(plain(str(rule.when[0].a)), rule in rules, key, on_change=_save, args=arguments)
        st.caption(plain(ticked) or "No column is ticked.")


def _method(project: Project) -> None:
    settings, columns = project.settings, st.columns(4)
    with columns[0]:
        about = "auto suits most files and needs no labels. The Methods screen compares the others on your data."
        _choice(project, "method", "Method", {name: name for name in DESCRIPTIONS}, help=about)
    with columns[1]:
        about = "The least probability of a link. Raising it trades false links for missed ones."
        limits: dict = {"min_value": 0.0, "max_value": 1.0, "step": 0.05}
        _bound(
            project,
            "threshold",
            st.number_input,
            "Threshold",
            value=None,
            placeholder="Automatic",
            help=about,
            **limits,
        )
    with columns[2]:
        about = "The same files, settings and seed always give the same links."
        _bound(project, "seed", st.number_input, "Seed", min_value=0, max_value=2**32 - 1, help=about)
    with columns[3]:
        if not project.task.clusters:
            about = "One to one uses each record of B at most once. Every partner allows several links for one record."
            _choice(project, "resolve", "Links to keep", _RESOLVE, help=about)
    st.caption(settings.traits.about + " Needs labels." * settings.traits.needs_labels)
    with st.container(width=260):
        if "classical.n" in settings.traits.options:
            _bound(project, "classical.n", st.number_input, "Fields that may differ", min_value=0)
        if "classical.review_from" in settings.traits.options:
            about = "Cases between this probability and the threshold go to the clerks."
            _bound(project, "classical.review_from", st.number_input, "Review from", help=about, **limits)
        if settings.neural.fine_tune or settings.traits.tuning == "published":
            _bound(project, "neural.fine_tune", st.checkbox, "Fine-tune on the labels first")


def _candidates(project: Project) -> None:
    settings, columns = project.settings, st.columns(4)
    with columns[0]:
        about = "Each record is compared only with this many likely partners. More find more, and take longer."
        limits: dict = {"min_value": 1, "max_value": 10_000, "value": None, "placeholder": "Automatic"}
        _bound(project, "k", st.number_input, "Candidates for each record (k)", help=about, **limits)
    with columns[1]:
        about = (
            "This step is called blocking. Embeddings need a model, which is downloaded once, and are slow on a CPU."
        )
        _choice(project, "blocking.by", "Find candidates by", _BLOCKING, help=about)
    if settings.traits.embeds or settings.blocking.by in ("embeddings", "both"):
        with columns[2]:
            fields = {"": "The first text field"} | {field.name: field.name for field in settings.fields}
            _choice(project, "blocking.field", "Field to embed", fields)
    if settings.traits.needs_labels:
        with columns[3]:
            _choice(project, "blocking.scheme", "Candidates to train on", _SCHEMES)


def _models(project: Project) -> None:
    st.caption("Used for embeddings, by the published methods and in fine-tuning. A default run needs neither.")
    labels = {"bi_encoder": "Bi-encoder, which embeds values", "cross_encoder": "Cross-encoder, which reads pairs"}
    for column, (setting, label) in zip(st.columns(2), labels.items(), strict=True):
        with column:
            _bound(project, f"neural.{setting}", st.selectbox, label, **model_box(setting, project.settings.neural))


def _constraints(project: Project, a_columns: Sequence[str], b_columns: Sequence[str]) -> None:
    st.caption("Candidates can be held to records with the same value in a column, such as the state. A blank passes.")
    same = project.settings.blocking.same
    for place, one in enumerate(same):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{plain(one.a)}** must equal **{plain(one.b)}**", width="content")
            others = same[:place] + same[place + 1 :]
            st.button("Remove", f"same-{place}", on_click=_save, args=(project, "blocking.same", others))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        a = st.selectbox(project.task.of_side("Column", "a"), a_columns, index=None, width=240)
        namesake = b_columns.index(a) if a in b_columns else None
        b = a if project.task.clusters else st.selectbox("Column of B", b_columns, index=namesake, width=240)
        more = tuple(dict.fromkeys((*same, Constraint(a=a, b=b)))) if a and b else None
        st.button("Require the same value", disabled=not more, on_click=_save, args=(project, "blocking.same", more))


def _nicknames(project: Project) -> None:
    def shown(groups: tuple[tuple[str, ...], ...] | None) -> str:
        return "\n".join(", ".join(group) for group in (BUILT_IN if groups is None else groups))

    def saved(text: str) -> tuple[tuple[str, ...], ...]:
        groups = (tuple(filter(None, map(str.strip, line.split(",")))) for line in text.splitlines())
        return tuple(filter(None, groups))

    label = "Given names that stand for one another: one group a line, with commas between the names"
    _bound(project, "nicknames", st.text_area, label, shown=shown, saved=saved, height=200)
    if project.settings.nicknames is not None:
        st.button("Go back to the built-in list", on_click=_save, args=(project, "nicknames", None))


def _choice(project: Project, setting: str, label: str, options: Mapping[str, str], **arguments: Any) -> None:
    """The option "" stands for None."""
    current = attrgetter(setting)(project.settings) or ""
    names = {**options, current: options.get(current, current)}
    arguments |= {"options": list(names), "format_func": names.__getitem__}
    _bound(
        project, setting, st.selectbox, label, shown=lambda _: current, saved=lambda value: value or None, **arguments
    )


def _bound(
    project: Project,
    setting: str,
    widget: Callable[..., object],
    label: str,
    *,
    shown: Callable[[Any], Any] = lambda value: value,
    saved: Callable[[Any], Any] = lambda value: value,
    **arguments: Any,
) -> None:
    """A widget that shows the stored setting, whoever changed it last, and stores each change."""
    key, value = f"setting-{setting}", shown(attrgetter(setting)(project.settings))
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    widget(label, key=key, on_change=lambda: _save(project, setting, saved(st.session_state[key])), **arguments)


def _save(project: Project, setting: str, value: object) -> None:
    with problems():
        change_setting(current_actor(), project.id, setting, value)
