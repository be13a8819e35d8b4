"""Which charts each table of an experiment gets, and how to read them: for the Methods screen and the HTML file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from erl_core.charts import methods as charts
from erl_core.charts import standings
from erl_core.domain.experiments import SUBSAMPLE_CAVEAT

Draw = Callable[[pd.DataFrame], go.Figure]


@dataclass(frozen=True)
class View:
    title: str
    table: str
    draw: Draw
    read: Callable[[pd.DataFrame], str]
    """One sentence on what the chart shows for these data."""
    details: str
    each: str = ""
    """The column for whose every value there is a chart."""

    def parts(self, tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        """The rows of each chart, by its name where there can be several. Empty if there is nothing to show."""
        table = tables.get(self.table)
        if table is None or (self is AGAINST_K and table["k"].nunique() < 2):
            return {}
        if not self.each:
            return {"": table}
        groups = table.groupby(self.each, sort=self.each == "k")
        return {f"{name} candidates" if self.each == "k" else str(name): rows for name, rows in groups}


RATES = View(
    "Error rates",
    "methods",
    charts.rates,
    standings.winner,
    "Lower left is better. Each point is the mean over the test halves, and its bars are one Monte Carlo standard "
    "error (MCSE). The best of many methods looks a little better here than it is: an audit gives its true rates.",
    "k",
)
AGAINST_K = View(
    "More candidates",
    "methods",
    charts.against_k,
    standings.against_k,
    "The grey line is the floor MMR: the share of matchable records with no partner among their k candidates. No "
    "scorer can beat it.",
)
M_AND_U = View(
    "Field weights",
    "fellegi-sunter",
    charts.m_and_u,
    standings.m_and_u,
    "How often each field agrees among matches (m) and among the other candidates (u), as EM estimated without labels. "
    "The further m lies above u, the more an agreement counts.",
)
VIEWS = (
    RATES,
    AGAINST_K,
    View(
        "Blocking",
        "floors",
        charts.floors,
        standings.floors,
        "The floor MMR: the share of all matchable labelled records with no partner among their k candidates, before "
        "any fine-tuning.",
    ),
    View(
        "Densities",
        "densities",
        charts.densities,
        standings.densities,
        "Each field's comparison among the test records' true pairs and among their other candidates. The less the "
        "two overlap, the more the field tells. With fine-tuning, the dashed curves show the same afterwards.",
        "comparison",
    ),
    View(
        "Gap quartiles",
        "quartiles",
        charts.quartiles,
        standings.quartiles,
        "The gap is the best candidate's probability minus the runner-up's, and Q1 is the quarter of test cases with "
        "the smallest. If the comparison has the cross-encoder, it decides the same cases from the same candidates.",
        "method",
    ),
    View(
        "Routing",
        "routing",
        charts.routing,
        standings.routing,
        "The hardest test cases take the cross-encoder's decision and the rest keep the scorer's. The cut-offs come "
        "from the training cases. For MEC, the risk is its own estimate of error.",
        "method",
    ),
    View("Subsamples", "subsamples", charts.subsamples, standings.subsamples, SUBSAMPLE_CAVEAT),
    M_AND_U,
)
RELATIVE_MCSE = partial(charts.subsamples, relative=True)
"""A further chart of the subsamples, for their details."""


def as_html(tables: Mapping[str, pd.DataFrame]) -> str:
    """Every chart in one file, which loads nothing from anywhere."""
    parts = []
    for view in VIEWS:
        if found := view.parts(tables):
            parts.append(f"<h2>{view.title}</h2>")
            for name, rows in found.items():
                parts.append(f"<h3>{escape(name)}</h3>" * bool(name) + f"<p>{escape(view.read(rows))}</p>")
                parts.append(_drawn(view.draw(rows)))
            further = _drawn(RELATIVE_MCSE(found[""])) if view.table == "subsamples" else ""
            parts.append(f"<p>{escape(view.details)}</p>{further}")
    head = f'<meta charset="utf-8"><title>Methods compared</title><script>{get_plotlyjs()}</script>'
    style = "font-family: sans-serif; max-width: 68rem; margin: 2rem auto"
    body = f'<body style="{style}"><h1>Methods compared</h1>{"".join(parts)}</body>'
    return f'<!doctype html><html lang="en"><head>{head}</head>{body}</html>'


def _drawn(chart: go.Figure) -> str:
    chart.update_layout(template="plotly_white")
    return chart.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})
