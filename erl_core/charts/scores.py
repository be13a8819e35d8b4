"""How the scores of a run are spread, and what made one pair's score."""

import math

import pandas as pd
import plotly.graph_objects as go

from erl_core.charts.style import GREY, bar, escape, figure

KINDS = {
    "linked": ("Linked", 0),
    "tie": ("Real ties", 3),
    "doubtful": ("Unlinked, in doubt", 1),
    "sure": ("Sure non-matches", 6),
}


def histogram(table: pd.DataFrame, title: str, step: float, threshold: float | None = None) -> go.Figure:
    """Cases by kind, from columns low, kind and cases, on the scale of evidence: log10 of the odds.

    On a plain scale nearly all cases would lie in the two outer bars.
    """
    chart = figure(title, "Cases", height=250)
    for kind, (name, series) in KINDS.items():
        if len(rows := table[table["kind"] == kind]):
            chart.add_bar(
                x=rows["low"] + step / 2,
                y=rows["cases"],
                customdata=[_label(low + step / 2) for low in rows["low"]],
                name=name,
                hovertemplate="%{y:,} near %{customdata}",
                width=0.9 * step,
                **bar(series),
            )
    if threshold is not None and 0 < threshold < 1:
        place = math.log10(threshold / (1 - threshold))
        chart.add_vline(place, line={"dash": "dash", "color": GREY}, annotation_text="Threshold")
    ticks = range(-6, 7, 2)
    chart.update_xaxes(tickvals=list(ticks), ticktext=[_label(tick) for tick in ticks], tickangle=0)
    return chart.update_layout(barmode="stack", showlegend=True)


def _label(evidence: float) -> str:
    """A place on an axis of log odds, with the digits that tell it from its neighbours."""
    return f"{1 / (1 + 10**-evidence):.{max(math.ceil(abs(evidence)) - 2, 0)}%}"


def evidence(weights: pd.DataFrame) -> go.Figure:
    """A bar for each field, from columns field, outcome and weight. Bars to the right speak for a match."""
    chart = figure("← against a match · for a match →", height=90 + 30 * len(weights))
    names = [escape(": ".join(filter(None, row))) for row in weights[["field", "outcome"]].to_numpy()]
    rows = weights.reset_index(drop=True)
    for series, part in enumerate((rows[rows["weight"] >= 0], rows[rows["weight"] < 0])):
        chart.add_bar(
            x=part["weight"], y=part.index, orientation="h", hovertemplate="%{x:+.1f}<extra></extra>", **bar(series)
        )
    chart.update_traces(width=0.8)  # Plotly would size each trace's bars by the gaps between its own rows.
    chart.update_yaxes(tickvals=list(rows.index), ticktext=names, autorange="reversed", showgrid=False, zeroline=False)
    chart.update_xaxes(zeroline=True, zerolinecolor=GREY, tickformat="+")
    return chart.update_layout(showlegend=False, barmode="overlay", margin={"t": 0})
