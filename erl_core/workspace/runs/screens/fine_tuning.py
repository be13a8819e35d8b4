"""Choosing a transformer to fine-tune, and watching it learn."""

from typing import Any

import streamlit as st

from erl_core.charts import readings
from erl_core.charts.training import loss_curve
from erl_core.domain.tasks import UNIFY
from erl_core.domain.training import Transformer
from erl_core.linkage.tuning.gate import FEWEST_LABELS
from erl_core.server.widgets.text import duration
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.services.jobs import JobStatus
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.runs.screens.base_models import model_box
from erl_core.workspace.runs.services.training import Learning, forecasts, start_fine_tuning

_ABOUT: dict[Transformer, str] = {
    "bi-encoder": "Finds and compares candidates by meaning. Try it first: it usually gains the most.",
    "cross-encoder": "Reads both records of each hard case together.",
}


def fine_tuning(actor: Actor, project: Project, state: Learning, busy: bool) -> None:
    if project.task is UNIFY:
        st.info("Transformers are fine-tuned on one or two files, and this project has many sources.")
        return
    neural, outlook = project.settings.neural, forecasts(actor, project.id)
    more = FEWEST_LABELS - state.labelled
    st.caption(
        "A transformer learns from the labels, and gives the scorer one more measure of each pair. It comes into force "
        "only if it beats the current model at the gate: a test on labels that were kept back from both."
        + (f" A verdict needs {FEWEST_LABELS} labelled records: label {more} more." * (more > 0))
    )
    options: dict[str, Any] = {}
    for column, (role, about) in zip(st.columns(2), _ABOUT.items(), strict=True):
        setting = role.replace("-", "_")
        with column.container(border=True, height="stretch"):
            st.markdown(f"**{role.capitalize()}.** {about}")
            expected = outlook[role]
            quick, slow = map(duration, expected.seconds)
            st.markdown(f"{expected.message} It takes about {quick} on a recent CPU, and {slow} on an older one.")
            options[setting] = st.selectbox(f"Base model of the {role}", **model_box(setting, neural))
            if st.button(f"Fine-tune the {role}", disabled=busy or not state.labelled):
                options["role"] = role
    with st.expander("Training settings"):
        epochs, rate, pairs, confidence = st.columns(4)
        automatic: dict = {"placeholder": "Automatic"}
        options["epochs"] = epochs.number_input("Epochs", 1, 100, neural.epochs, **automatic)
        options["learning_rate"] = rate.number_input(
            "Learning rate", 1e-7, 0.1, neural.learning_rate, 1e-5, "%.1e", **automatic
        )
        about = "Over all epochs. The automatic cap keeps training on a CPU to a few minutes."
        options["training_pairs"] = pairs.number_input(
            "Most training pairs", 2, None, neural.training_pairs, 500, help=about, **automatic
        )
        about = "The share of bootstrap samples of the held-out labels in which the new model must be the better."
        options["confidence"] = confidence.number_input("Share to win", 0.5, 1.0, neural.confidence, 0.05, help=about)
    if "role" in options:
        start_fine_tuning(actor, project.id, **options)
        st.session_state["show-runs"] = True
        st.rerun()


def live_loss(status: JobStatus) -> None:
    if losses := [figures["loss"] for figures in status.figures if "loss" in figures]:
        st.markdown(readings.loss(losses))
        st.plotly_chart(loss_curve(losses), key="live-loss", config={"displayModeBar": False}, alt="Loss so far")
