"""Charts of FLR and MMR. Where a table has limits, such as flr_low and flr_high, they are drawn as error bars."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from erl_core.charts.style import COLOURS, GREY, bar, escape, faint, figure, line, quartile_name
from erl_core.domain.tasks import Task


def by_run(table: pd.DataFrame, task: Task) -> go.Figure:
    """A hollow marker is the model's own estimate."""
    chart = figure("Run", "Error rate", percent="y")
    mixed = table["source"].nunique() > 1
    runs = [f"{run} ({source})" if mixed else str(run) for run, source in table[["run", "source"]].to_numpy()]
    for series, (rate, name) in enumerate(task.rates.items()):
        look = line(series)
        look["marker"]["symbol"] = [
            look["marker"]["symbol"] + "-open" * (source == "model") for source in table["source"]
        ]
        chart.add_scatter(x=runs, y=table[rate], name=name, mode="lines+markers", error_y=_limits(table, rate), **look)
    return chart.update_xaxes(type="category").update_layout(scattermode="group", scattergap=0.85)


def by_quartile(table: pd.DataFrame, task: Task) -> go.Figure:
    names = [quartile_name(row.quartile, row.gap_from, row.gap_to) for row in table.itertuples()]
    return _bars(figure("Quarters by gap, smallest first", "Error rate", percent="y"), names, table, task)


def by_group(table: pd.DataFrame, column: str, task: Task) -> go.Figure:
    return _bars(figure(column, "Error rate", percent="y"), _groups(table), table, task)


def link_rate(table: pd.DataFrame, column: str) -> go.Figure:
    chart = figure(column, "Records linked", percent="y")
    chart.add_bar(x=_groups(table), y=table["link_rate"], name="Linked", marker_color=bar(2)["marker"]["color"])
    whole = table["linked"].sum() / table["records"].sum()
    chart.add_hline(whole, line={"dash": "dot", "color": GREY}, name="All records", showlegend=True)
    return chart.update_xaxes(type="category").update_layout(showlegend=True)


def by_threshold(table: pd.DataFrame, threshold: float, task: Task) -> go.Figure:
    chart = figure("Threshold", "Error rate", percent="y")
    for series, (rate, name) in enumerate(task.rates.items()):
        _band(chart, table["threshold"], table[f"{rate}_low"], table[f"{rate}_high"], series)
        chart.add_scatter(x=table["threshold"], y=table[rate], name=name, mode="lines", **line(series))
    chart.add_vline(threshold, line={"dash": "dot", "color": GREY}, annotation_text=" in use")
    return chart.update_xaxes(range=[0, 1]).update_layout(hovermode="x unified")


def by_k(table: pd.DataFrame) -> go.Figure:
    chart = figure("Candidates for each record (k)", "Never a candidate", percent="y")
    chart.add_scatter(x=table["k"], y=table["floor_mmr"], name="Never a candidate", mode="lines+markers", **line(1))
    return chart.update_xaxes(dtick=1 if len(table) <= 12 else None)


def by_source(table: pd.DataFrame, task: Task) -> go.Figure:
    chart = figure("", "Pairs" if task.clusters else "Records")
    for series, (column, name) in enumerate(zip(("false", "missed"), task.errors.values(), strict=True)):
        counts = table[column].round()
        labels = {"texttemplate": "%{y:,}", "textposition": "outside", "cliponaxis": False}
        chart.add_bar(x=table["source"], y=counts, name=name, **labels, **bar(series))
    return chart.update_yaxes(rangemode="nonnegative")


def calibration(table: pd.DataFrame) -> go.Figure:
    chart = figure("Probability that the model gave", "Share that were partners", percent="xy")
    chart.add_scatter(x=[0, 1], y=[0, 1], name="Perfect", mode="lines", line={"dash": "dot", "color": GREY})
    hover = {"customdata": table["checked"], "hovertemplate": "%{x}, %{y}, of %{customdata:,} checked<extra></extra>"}
    return chart.add_scatter(x=table["said"], y=table["found"], name="Found", mode="lines+markers", **hover, **line(0))


def margins(table: pd.DataFrame, cases: int, task: Task) -> go.Figure:
    """What an audit of each size promises."""
    chart = figure("Audit cases", "Margin (±)", percent="y", height=260)
    for series, (rate, name) in enumerate(task.rates.items()):
        _band(chart, table["cases"], table[f"{rate}_low"], table[f"{rate}_high"], series)
        chart.add_scatter(x=table["cases"], y=table[rate], name=name, mode="lines", **line(series))
    chart.add_vline(cases, line={"dash": "dot", "color": GREY})
    return chart.update_xaxes(type="log", tickvals=[20, 50, 100, 200, 500, 1000, 2000, 5000])


def _band(chart: go.Figure, x: pd.Series, low: pd.Series, high: pd.Series, series: int) -> None:
    if (wide := high > low).any():
        quiet = {"mode": "lines", "line": {"width": 0}, "showlegend": False, "hoverinfo": "skip"}
        chart.add_scatter(x=x[wide], y=low[wide], **quiet)
        chart.add_scatter(x=x[wide], y=high[wide], fill="tonexty", fillcolor=faint(COLOURS[series]), **quiet)


def _bars(chart: go.Figure, names: list[str], table: pd.DataFrame, task: Task) -> go.Figure:
    for series, (rate, name) in enumerate(task.rates.items()):
        limits = _limits(table, rate)
        labels = {} if limits else {"texttemplate": "%{y:.1~%}", "textposition": "outside", "cliponaxis": False}
        chart.add_bar(x=names, y=table[rate], name=name, error_y=limits, **labels, **bar(series))
    return chart.update_xaxes(type="category").update_yaxes(rangemode="nonnegative")


def _groups(table: pd.DataFrame) -> list[str]:
    """Long values are cut short, unless two would then share a bar."""
    short = [name if len(name) <= 24 else name[:23] + "…" for name in table["group"]]
    return [escape(name) for name in (short if len(set(short)) == len(short) else table["group"])]


def _limits(table: pd.DataFrame, rate: str) -> dict[str, Any] | None:
    if f"{rate}_high" not in table or not (table[f"{rate}_high"] > table[f"{rate}_low"]).any():
        return None
    above, below = table[f"{rate}_high"] - table[rate], table[rate] - table[f"{rate}_low"]
    return {"array": above, "arrayminus": below, "color": GREY, "thickness": 1.5, "width": 4}
