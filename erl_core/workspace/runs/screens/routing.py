"""Which cases go to the cross-encoder and to clerks, with the counts shown before anything runs."""

from typing import Any

import streamlit as st

from erl_core.charts.training import case_flow
from erl_core.domain.settings.neural import Route, Routing
from erl_core.domain.wording import count
from erl_core.server.widgets.text import duration
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.runs.services.routing import preview_routing, start_routing

_WAYS = {
    "risk": "By risk",
    "gap": "By gap",
    "quartile": "By gap quartile",
    "budget": "By budget",
    "error-rate": "By target error rate",
    "none": "None",
}
_SHARE = {"min_value": 0.0, "max_value": 1.0, "step": 0.01}
_VALUES: dict[str, tuple[str, float, str, dict[str, Any]]] = {
    "risk": ("Risk at least", 0.1, "Risk is the probability that the automatic decision is wrong.", _SHARE),
    "gap": ("Gap below", 0.5, "The gap is the best candidate's probability minus the runner-up's.", _SHARE),
    "quartile": (
        "Lowest quartiles",
        1,
        "1 is the quarter with the smallest gaps. The cut-offs come from the training cases.",
        {"min_value": 1, "max_value": 4},
    ),
    "budget": ("Cases", 300, "For clerks, the cases that they have answered already count too.", {"min_value": 0}),
    "error-rate": (
        "Target",
        0.01,
        "Takes the riskiest cases until the model's own estimates of false links and missed matches are this low.",
        {**_SHARE, "step": 0.005, "format": "%.3f"},
    ),
}


def routing(actor: Actor, project: Project, busy: bool) -> None:
    now = project.settings.routing
    form, preview = st.columns([2, 3], gap="large")
    with form:
        cross_encoder = _route("Cases for the cross-encoder", now.cross_encoder)
        clerks = _route("Cases for clerks", now.clerks)
        with st.expander("More"):
            chosen = Routing(cross_encoder=cross_encoder, clerks=clerks, **_details(now))
        if st.button("Apply the routing", type="primary", disabled=busy or chosen == now):
            start_routing(actor, project.id, chosen)
            st.rerun()
    flow = preview_routing(actor, project.id, chosen)
    with preview:
        clerks_time = f", about {duration(flow.clerk_seconds)} of work" if flow.clerk_seconds else ""
        reading = f", in about {duration(flow.cross_encoder_seconds)} on a CPU" if flow.pairs else ""
        later = "" if flow.cross_encoder_in_force or not flow.read else " It starts once a fine-tuned one is in force."
        st.markdown(
            f"Clerks get **{count(flow.ending('clerks'), 'case')}**{clerks_time}. The cross-encoder gets "
            f"**{count(flow.read, 'case')}**: {flow.pairs:,} of {flow.candidate_pairs:,} pairs{reading}.{later}"
        )
        st.plotly_chart(case_flow(flow.cases), config={"displayModeBar": False}, alt="Where the cases go")


def _route(label: str, now: Route) -> Route:
    way, amount = st.columns([3, 2])
    by = way.selectbox(label, _WAYS, list(_WAYS).index(now.by), _WAYS.__getitem__)
    if by == "none":
        return Route()
    name, usual, about, limits = _VALUES[by]
    shown = type(usual)(now.value if by == now.by else usual)
    value = amount.number_input(name, value=shown, key=f"{label}-{by}", help=about, **limits)
    route = now if (by, value) == (now.by, now.value) else Route().but(by=by, value=value)
    if route.at_least:
        st.caption(f"Until you change this, the {route.at_least} hardest go too, even if they seem easy.")
    return route


def _details(now: Routing) -> dict[str, Any]:
    orders = {"risk": "The highest risk", "gap": "The smallest gap"}
    sample = "Asked first. Unlike hard cases, a simple random sample can estimate error rates."
    near = "It reads a candidate only if its probability is at least this share of the best one's."
    most = "The automatic limit is a quarter of the candidate pairs, or 10,000 if that is fewer."
    return {
        "order": st.selectbox("The hardest case has", orders, list(orders).index(now.order), orders.__getitem__),
        "sample": st.number_input("Random sample for clerks", 0, None, now.sample, 50, help=sample),
        "near_best": st.number_input("Nearness to the best candidate", 0.0, 1.0, now.near_best, 0.01, help=near),
        "cross_encoder_pairs": st.number_input(
            "Most pairs for the cross-encoder",
            1,
            None,
            now.cross_encoder_pairs,
            1000,
            placeholder="Automatic",
            help=most,
        ),
    }
