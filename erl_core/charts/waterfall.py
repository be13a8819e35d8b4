"""How a pair's weights add up to its odds."""

import pandas as pd
import plotly.graph_objects as go

from erl_core.charts.style import BLUE, GREY, ORANGE, escape, figure

WIDEST = 60


def waterfall(weights: pd.DataFrame, total: str) -> go.Figure:
    """From columns field, a, b, outcome and weight. Each bar starts where the one above it ended."""
    chart = figure("← against a match · for a match →", height=120 + 30 * len(weights))
    names = [escape(": ".join(filter(None, row))) for row in weights[["field", "outcome"]].to_numpy()]
    values = ["<br>".join(escape(text[:WIDEST]) for text in row if text) for row in weights[["a", "b"]].to_numpy()]
    chart.add_waterfall(
        orientation="h",
        x=[*weights["weight"], 0],
        y=list(range(len(weights) + 1)),
        measure=[*["relative"] * len(weights), "total"],
        text=[f"{weight:+.1f}" for weight in (*weights["weight"], weights["weight"].sum())],
        textposition="outside",
        cliponaxis=False,
        hovertext=[*values, ""],
        hoverinfo="text",
        increasing_marker_color=BLUE,
        decreasing_marker_color=ORANGE,
        totals_marker_color=GREY,
        connector_line={"color": GREY, "width": 1},
    )
    ticks = {"tickvals": list(range(len(weights) + 1)), "ticktext": [*names, f"<b>{escape(total)}</b>"]}
    chart.update_yaxes(**ticks, autorange="reversed", showgrid=False, zeroline=False)
    ends = [0, *weights["weight"].cumsum()]
    room = 0.12 * (max(ends) - min(ends)) or 1  # For the figures beside the outermost bars.
    chart.update_xaxes(range=[min(ends) - room, max(ends) + room], zeroline=True, zerolinecolor=GREY, tickformat="+")
    return chart.update_layout(showlegend=False, margin={"t": 10}, template="plotly_white")
