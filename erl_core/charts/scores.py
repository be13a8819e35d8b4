"""How the scores of a run are spread, and what made one pair's score."""

import pandas as pd
import plotly.graph_objects as go

from erl_core.charts.style import GREY, bar, escape, figure


def histogram(table: pd.DataFrame, title: str, threshold: float | None = None) -> go.Figure:
    """Linked and unlinked cases by bin, from columns low, high, linked and unlinked.

    Nearly all cases lie at the two ends, so the scale is logarithmic: otherwise the doubtful ones would not show.
    """
    chart = figure(title, "Cases (log scale)", height=260)
    for series, name in enumerate(("linked", "unlinked")):
        chart.add_bar(
            x=(table["low"] + table["high"]) / 2,
            y=table[name],
            customdata=table[["low", "high"]],
            name=name.capitalize(),
            hovertemplate="%{y:,} from %{customdata[0]:.2f} to %{customdata[1]:.2f}",
            width=(table["high"] - table["low"]) * 0.45,
            offset=(table["high"] - table["low"]) * 0.45 * (series - 1),
            **bar(series),
        )
    if threshold is not None:
        chart.add_vline(threshold, line={"dash": "dash", "color": GREY}, annotation_text="Threshold")
    chart.update_xaxes(range=[0, 1])
    return chart.update_yaxes(type="log", dtick=1, tickformat=",", autorangeoptions={"include": 0.7})


def evidence(weights: pd.DataFrame) -> go.Figure:
    """A bar for each field, from columns field, outcome and weight. Bars to the right speak for a match."""
    chart = figure("← against a match · for a match →", height=90 + 30 * len(weights))
    names = [escape(f"{field}: {outcome}") for field, outcome in zip(weights["field"], weights["outcome"], strict=True)]
    rows = weights.reset_index(drop=True)
    for series, part in enumerate((rows[rows["weight"] >= 0], rows[rows["weight"] < 0])):
        chart.add_bar(
            x=part["weight"], y=part.index, orientation="h", hovertemplate="%{x:+.1f}<extra></extra>", **bar(series)
        )
    chart.update_yaxes(tickvals=list(rows.index), ticktext=names, autorange="reversed", showgrid=False, zeroline=False)
    chart.update_xaxes(zeroline=True, zerolinecolor=GREY, tickformat="+")
    return chart.update_layout(showlegend=False, barmode="overlay", margin={"t": 0})
