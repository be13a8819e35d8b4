"""Charts of fine-tuning, of the flow of cases, and of what review buys."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from erl_core.charts.style import BLUE, GREEN, GREY, ORANGE, PURPLE, figure, line

_ENDS = {"automatic": ("Decided automatically", GREEN), "clerks": ("To clerks", ORANGE), "labelled": ("Labelled", GREY)}


def loss_curve(losses: Sequence[float]) -> go.Figure:
    """The loss of each training step, and its moving average."""
    loss = pd.Series(losses, index=range(1, len(losses) + 1), dtype=float)
    chart = figure("Training step", "Loss (lower is better)", height=230)
    chart.add_scatter(x=loss.index, y=loss, name="Each step", mode="markers", marker={"color": GREY, "size": 4})
    average = loss.rolling(max(1, len(loss) // 10), min_periods=1).mean()
    chart.add_scatter(x=loss.index, y=average, name="Moving average", mode="lines", **line(0))
    return chart.update_xaxes(dtick=1 if len(loss) < 12 else None).update_yaxes(rangemode="tozero")


def case_flow(flow: pd.DataFrame) -> go.Figure:
    """From the scorer, perhaps through the cross-encoder, to each end. `flow` has read, end and cases."""
    read = int(flow.loc[flow["read"], "cases"].sum())
    ends = flow.groupby("end")["cases"].sum()
    nodes = [("Scored", int(ends.sum()), BLUE), ("Cross-encoder", read, PURPLE)]
    nodes += [(name, int(ends.get(end, 0)), colour) for end, (name, colour) in _ENDS.items()]
    links = [(0, 1, read), *((int(row.read), 2 + list(_ENDS).index(row.end), row.cases) for row in flow.itertuples())]
    source, target, value = zip(*links, strict=True)
    names, colours = [f"{name}: {cases:,}" for name, cases, _ in nodes], [colour for *_, colour in nodes]
    return figure(height=260).add_sankey(
        node={"label": names, "color": colours, "pad": 22, "thickness": 14, "line": {"width": 0}},
        link={"source": source, "target": target, "value": value, "color": [_faint(colours[end]) for end in target]},
        textfont={"size": 14, "shadow": "none"},
        valueformat=",d",
        arrangement="fixed",
    )


def errors_left(rounds: pd.DataFrame) -> go.Figure:
    """Remaining errors against the cases reviewed, with a line for each `order` of review."""
    chart = figure("Cases reviewed", "Errors left", height=360)
    for series, (order, table) in enumerate(rounds.groupby("order", sort=False)):
        chart.add_scatter(x=table["reviewed"], y=table["errors"], name=f"{order} order", **line(series))
    return chart.update_yaxes(rangemode="tozero")


def _faint(colour: str) -> str:
    return f"rgba{(*hex_to_rgb(colour), 0.3)}"
