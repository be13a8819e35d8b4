"""The model's history: what each run changed, how it was trained, and the way back."""

from typing import Any

import streamlit as st

from erl_core.charts import readings
from erl_core.charts.training import loss_curve
from erl_core.domain.wording import count
from erl_core.server.downloads import download_link
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.runs.screens.past_runs import VERDICTS, table_of_runs
from erl_core.workspace.runs.services.history import EXAMPLES, Step, run_changes, run_history
from erl_core.workspace.runs.services.runs import use_run


def runs(actor: Actor, project: Project, busy: bool) -> None:
    history = {step.run.id: step for step in run_history(actor, project.id)}
    in_force = history[project.run_id or ""].run
    names = {key: f"Run {one.run.number}: {one.run.reason}" for key, one in history.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        # It opens on the run in force, or on the gate's verdict against a newer one.
        key, newest = f"run-{len(history)}-{in_force.id}", next(iter(history.values()))
        first = 0 if _refused(newest) else list(history).index(in_force.id)
        chosen = st.selectbox("Show", names, first, names.__getitem__, key, width=330, label_visibility="collapsed")
        step = history[chosen]
        _way_to(actor, step, in_force, busy)
        st.markdown(f"Run {in_force.number} is in force{_transformers(in_force)}.", width="content")
    if step.before:
        _changes(actor, step.before, step.run)
    for training in step.trainings:
        _training(training)
    st.subheader("History", anchor=False)
    table_of_runs(project, history.values())
    download_link(f"Settings of run {step.run.number}", project.id, "settings", run=chosen)


def _way_to(actor: Actor, step: Step, in_force: StoredRun, busy: bool) -> None:
    target = step.before if step.run.id == in_force.id else step.run
    if target is None:
        return
    refused = target is step.run and _refused(step)
    label = f"Use run {target.number}{' anyway' * refused}"
    if target.number < in_force.number and not refused:
        label = f"Roll back to run {target.number}"
    if st.button(label, help="Its links, files and settings replace the current ones. Answers stay.", disabled=busy):
        use_run(actor, target.project_id, target.id)
        st.rerun()


def _refused(step: Step) -> bool:
    return any(one["verdict"]["outcome"] != "adopted" for one in step.trainings)


def _changes(actor: Actor, before: StoredRun, after: StoredRun) -> None:
    changes = run_changes(actor, after.project_id, before.id, after.id)
    errors_before, errors = changes.expected_errors
    st.caption(f"What changed since run {before.number}, in the model's own decisions. A label overrules any of them.")
    columns = st.columns(5)
    linked = after.task.models_links
    columns[0].metric(linked, f"{after.links:,}", f"from {before.links:,}", delta_color="off", delta_arrow="off")
    for column, (kind, number) in zip(columns[1:4], changes.counts.items(), strict=True):
        column.metric(f"{kind.capitalize()} links", f"{number:,}")
    about = "The sum of all cases' risks: the model's own opinion. The Quality screen measures the real errors."
    was = f"from {errors_before:,.0f}"
    columns[4].metric("Expected errors", f"{errors:,.0f}", was, delta_color="off", delta_arrow="off", help=about)
    if total := sum(changes.counts.values()):
        with st.expander(f"See the first {EXAMPLES} changes" if total > EXAMPLES else f"See {count(total, 'change')}"):
            titles = {"change": "Link", "record": "Record", "before": "Partner before", "after": "Partner now"}
            st.dataframe(changes.examples.rename(columns=titles), hide_index=True)


def _training(training: dict[str, Any]) -> None:
    facts, curve = st.columns(2, gap="large")
    verdict = training["verdict"]
    with facts:
        st.markdown(f"**The gate's verdict on the {training['role']}: {VERDICTS[verdict['outcome']].lower()}**")
        st.markdown(plain(verdict["message"]))
        st.caption(
            f"Trained from {plain(training['base_model'])} on {count(training['pairs'], 'pair')}, for "
            f"{count(training['epochs'], 'epoch')} at a learning rate of {training['learning_rate']:g}."
        )
        if verdict["cases"]:
            st.expander("Details", type="compact").caption(
                f"On {count(verdict['cases'], 'label')}, each kept back from both models, wrong decisions went "
                f"from {verdict['errors_before']:,} to {verdict['errors_after']:,}, and the Brier score (the squared "
                f"error of the probabilities) from {verdict['brier_before']:.4f} to {verdict['brier_after']:.4f}."
            )
    curve.markdown(readings.loss(training["losses"]))
    curve.plotly_chart(loss_curve(training["losses"]), config={"displayModeBar": False}, alt="Loss curve")


def _transformers(run: StoredRun) -> str:
    roles = run.figures.get("transformers")
    return f", with a fine-tuned {' and '.join(roles)}" if roles else ""
