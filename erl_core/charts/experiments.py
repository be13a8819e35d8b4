"""Which charts each table of an experiment gets, and how to read them: for the Methods screen and the HTML file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from erl_core.charts import methods as charts
from erl_core.domain.experiments import SUBSAMPLE_CAVEAT


@dataclass(frozen=True)
class View:
    title: str
    table: str
    draw: Callable[[pd.DataFrame], dict[str, go.Figure]]
    """From the table to its charts, by their names where there can be several."""
    caption: str
    needs: str = ""
    """What a comparison must include to have this table."""


def _each(column: str, chart: Callable[[pd.DataFrame], go.Figure]) -> Callable[[pd.DataFrame], dict[str, go.Figure]]:
    return lambda table: {str(name): chart(rows) for name, rows in table.groupby(column, sort=False)}


RATES = View(
    "Error rates",
    "methods",
    lambda table: {f"k = {k}": charts.rates(table, k) for k in sorted(table["k"].unique())},
    "Lower left is better. Each point is the mean over the test halves, and its bars are one Monte Carlo standard "
    "error (MCSE). The best of many methods looks a little better here than it is: an audit gives its true rates.",
)
AGAINST_K = View(
    "Against k",
    "methods",
    lambda table: {"": charts.against_k(table)},
    "The floor MMR is the share of matchable records with no partner among their k candidates. No scorer can beat it.",
)
M_AND_U = View(
    "m and u",
    "fellegi-sunter",
    lambda table: {"": charts.m_and_u(table)},
    "How often each field agrees among matches (m) and among the other candidates (u), as EM estimated without labels. "
    "The further m lies above u, the more an agreement counts.",
    "the method fellegi-sunter",
)
VIEWS = (
    RATES,
    AGAINST_K,
    View(
        "Blocking",
        "floors",
        lambda table: {"": charts.floors(table)},
        "The share of all matchable labelled records with no partner among their k candidates, before any fine-tuning.",
        "a method other than exact and all-but-one",
    ),
    View(
        "Densities",
        "densities",
        _each("comparison", charts.densities),
        "Each field's comparison among the test records' true pairs and among their other candidates. The less the "
        "two overlap, the more the field tells. With fine-tuning, the dashed curves show the same afterwards.",
        "a jw or cosine method",
    ),
    View(
        "Gap quartiles",
        "quartiles",
        _each("method", charts.quartiles),
        "The gap is the best candidate's probability minus the runner-up's, and Q1 is the quarter of test cases with "
        "the smallest. If the comparison has the cross-encoder, it decides the same cases from the same candidates.",
        "a method that gives probabilities",
    ),
    View(
        "Routing",
        "routing",
        _each("method", charts.routing),
        "The hardest test cases take the cross-encoder's decision and the rest keep the scorer's. The cut-offs come "
        "from the training cases. For MEC, the risk is its own estimate of error.",
        "the cross-encoder and another method that gives probabilities",
    ),
    View(
        "Subsamples",
        "subsamples",
        lambda table: {"Mean and MCSE": charts.subsamples(table), "Relative MCSE": charts.subsamples(table, True)},
        SUBSAMPLE_CAVEAT,
        "training fractions and a method that learns from labels",
    ),
    M_AND_U,
)


def as_html(tables: Mapping[str, pd.DataFrame]) -> str:
    """Every chart in one file, which loads nothing from anywhere."""
    parts = []
    for view in VIEWS:
        if view.table in tables:
            parts.append(f"<h2>{view.title}</h2><p>{escape(view.caption)}</p>")
            for name, chart in view.draw(tables[view.table]).items():
                chart.update_layout(template="plotly_white")
                drawn = chart.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})
                parts.append(f"<h3>{escape(name)}</h3>{drawn}" if name else drawn)
    head = f'<meta charset="utf-8"><title>Methods compared</title><script>{get_plotlyjs()}</script>'
    style = "font-family: sans-serif; max-width: 68rem; margin: 2rem auto"
    body = f'<body style="{style}"><h1>Methods compared</h1>{"".join(parts)}</body>'
    return f'<!doctype html><html lang="en"><head>{head}</head>{body}</html>'
