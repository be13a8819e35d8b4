"""Charts of fine-tuning, of the flow of cases, and of what review buys."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from erl_core.charts.style import GREY, bar, figure, line

_ENDS = {"automatic": "Decided automatically", "clerks": "To clerks", "labelled": "Labelled"}


def loss_curve(losses: Sequence[float]) -> go.Figure:
    """The loss of each training step, and its moving average."""
    loss = pd.Series(losses, index=range(1, len(losses) + 1), dtype=float)
    chart = figure("Training step", "Loss (lower is better)", height=230)
    chart.add_scatter(x=loss.index, y=loss, name="Each step", mode="markers", marker={"color": GREY, "size": 4})
    average = loss.rolling(max(1, len(loss) // 10), min_periods=1).mean()
    chart.add_scatter(x=loss.index, y=average, name="Moving average", mode="lines", **line(0))
    return chart.update_xaxes(dtick=1 if len(loss) < 12 else None).update_yaxes(rangemode="tozero")


def held_out_errors(curve: Sequence[Mapping[str, int]]) -> go.Figure:
    """The held-out cases that are decided wrongly, against the labels that the model learnt from."""
    points, chart = pd.DataFrame(curve), figure("Labelled records learnt from", "Held-out cases wrong", height=260)
    chart.add_scatter(x=points["labels"], y=points["wrong"], name="Wrong", mode="lines+markers", **line(0))
    return chart.update_layout(showlegend=False).update_yaxes(rangemode="tozero")


def case_flow(flow: pd.DataFrame) -> go.Figure:
    """A bar for each end, with the part of it that the cross-encoder reads first. `flow` has read, end and cases."""
    cases = flow.pivot_table("cases", "end", "read", "sum").reindex(index=list(_ENDS), columns=[False, True]).fillna(0)
    names = [f"{_ENDS[end]}: {number:,.0f}" for end, number in cases.sum(axis=1).items()]
    chart = figure("Cases", height=220)
    for series, (read, name) in enumerate({False: "Scorer alone", True: "Read by the cross-encoder"}.items()):
        chart.add_bar(y=names, x=cases[read], name=f"{name}: {cases[read].sum():,.0f}", orientation="h", **bar(series))
    return chart.update_layout(barmode="stack").update_yaxes(autorange="reversed")
