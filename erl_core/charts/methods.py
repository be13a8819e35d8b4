"""Charts of the tables of an experiment. Error bars are one MCSE either way."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from erl_core.charts.style import GREY, RATE_NAMES, bar, escape, figure, line, quartile_name


def rates(table: pd.DataFrame) -> go.Figure:
    """Of one k. A method that links nothing has no point."""
    chart = figure(RATE_NAMES["flr"], RATE_NAMES["mmr"], percent="xy", height=340)
    for series, (method, row) in enumerate(table.groupby("method", sort=False)):
        if row["flr"].notna().any():
            chart.add_scatter(
                x=row["flr"].tolist(),
                y=row["mmr"].tolist(),
                customdata=row["seconds"],
                name=method,
                mode="markers",
                marker=line(series)["marker"] | {"size": 12},
                error_x=_mcse(row, "flr"),
                error_y=_mcse(row, "mmr"),
                hovertemplate="%{x} false, %{y} missed, %{customdata:.1f} s",
                cliponaxis=False,
            )
    return chart.update_layout(showlegend=True)


def against_k(table: pd.DataFrame) -> go.Figure:
    chart = _rate_panels("Candidates for each record (k)")
    table = table.sort_values("k", kind="stable")
    floors: dict[tuple[float, ...], pd.DataFrame] = {}
    for series, (method, rows) in enumerate(table.groupby("method", sort=False)):
        _lines(chart, rows, "k", str(method), series)
        floors.setdefault(tuple(rows["floor_mmr"]), rows)
    # Methods that share a blocker share a floor, which is drawn once.
    for number, rows in enumerate(floors.values()):
        look = {"mode": "lines+markers", "line": {"color": GREY, "width": 1}, "marker": {"symbol": "line-ew-open"}}
        legend = {"name": "Never a candidate", "legendgroup": "floor", "showlegend": not number}
        chart.add_scatter(x=rows["k"], y=rows["floor_mmr"], text=rows["method"], row=1, col=2, **look, **legend)
    return chart.update_xaxes(type="log", tickvals=table["k"].unique())


def floors(table: pd.DataFrame) -> go.Figure:
    chart = figure("Candidates for each record (k)", "Never a candidate", percent="y", height=260)
    for series, (blocking, rows) in enumerate(table.groupby("blocking", sort=False)):
        zero = rows["zero_floor_k"].iloc[0]
        reach = f"not zero by k = {rows['k'].max():,}" if pd.isna(zero) else f"zero at k = {int(zero):,}"
        name = f"Blocking by {blocking}: {reach}"
        chart.add_scatter(
            x=rows["k"], y=rows["floor_mmr"], name=name, line_shape="hv", cliponaxis=False, **line(series)
        )
    ticks = [step * 10**power for power in range(5) for step in (1, 2, 5)]
    return chart.update_xaxes(type="log", tickvals=ticks).update_layout(showlegend=True)


def densities(table: pd.DataFrame) -> go.Figure:
    """Of one comparison: a panel for each field. Matches are filled, and the fine-tuned curves are dashed."""
    fields = list(table["field"].unique())
    columns = min(len(fields), 3)
    chart = figure(height=60 + 200 * -(-len(fields) // columns))
    chart.set_subplots(-(-len(fields) // columns), columns)
    for (field, encoder, pairs), rows in table.groupby(["field", "encoder", "pairs"], sort=False):
        row, column = np.add(divmod(fields.index(field), columns), 1).tolist()
        name = f"{str(pairs).capitalize()}, {encoder}" if table["encoder"].nunique() > 1 else str(pairs).capitalize()
        chart.add_scatter(
            x=rows["outcome"],
            y=rows["density"],
            name=name,
            legendgroup=name,
            showlegend=field == fields[0],
            line=line(pairs != "matches")["line"] | {"dash": "solid" if encoder == "pretrained" else "dash"},
            fill="tozeroy" if pairs == "matches" else None,
            fillcolor="rgba(0, 114, 178, 0.2)",
            row=row,
            col=column,
        )
        chart.update_xaxes(title_text=escape(field), row=row, col=column)
    return chart.update_yaxes(title_text="Density", col=1)


def quartiles(table: pd.DataFrame) -> go.Figure:
    """Of one method."""
    chart = _rate_panels("Gap quartile, hardest first")
    for series, (decider, rows) in enumerate(table.groupby("decided_by", sort=False)):
        name = rows["method"].iloc[0] if decider == "scorer" else decider
        x = [quartile_name(row.quartile, row.gap_from, row.gap_to) for row in rows.itertuples()]
        for column, rate in enumerate(RATE_NAMES, 1):
            legend = {"name": name, "legendgroup": name, "showlegend": column == 1}
            chart.add_bar(x=x, y=rows[rate], error_y=_mcse(rows, rate), row=1, col=column, **legend, **bar(series))
    return chart


def routing(table: pd.DataFrame) -> go.Figure:
    """Of one method."""
    chart = _rate_panels("Pairs sent to the cross-encoder")
    for series, ((order, candidates), rows) in enumerate(table.groupby(["order", "candidates"], sort=False)):
        name = f"By {order}, {'all candidates' if candidates == 'all' else 'candidates near the best'}"
        _lines(chart, rows.drop(columns=["flr_mcse", "mmr_mcse"]), "pairs_sent", name, series)
    return chart.update_xaxes(tickformat=".0%").update_traces(marker_size=5)


def subsamples(table: pd.DataFrame, relative: bool = False) -> go.Figure:
    """The mean rates with their MCSE, or else the MCSE as a share of the mean."""
    chart = _rate_panels("Share of the labelled records trained on")
    if relative:
        table = table[["method", "fraction"]].assign(**{rate: table[f"{rate}_relative_mcse"] for rate in RATE_NAMES})
        for column, rate in enumerate(RATE_NAMES, 1):
            chart.update_yaxes(title_text=f"Relative MCSE of {rate.upper()}", col=column)
    for series, (method, rows) in enumerate(table.groupby("method", sort=False)):
        _lines(chart, rows, "fraction", str(method), series)
    return chart.update_xaxes(tickformat=".0%", tickvals=table["fraction"].unique())


def m_and_u(table: pd.DataFrame) -> go.Figure:
    levels = ("agrees", "close", "differs")
    chart = figure(height=110 + 38 * table["field"].nunique()).set_subplots(1, len(levels), shared_yaxes=True)
    for column, level in enumerate(levels, 1):
        rows = table[table["level"] == level]
        for series, (which, name) in enumerate((("m", "m: among matches"), ("u", "u: among other candidates"))):
            legend = {"name": name, "legendgroup": name, "showlegend": column == 1}
            fields = [escape(field) for field in rows["field"]]
            chart.add_bar(x=rows[which], y=fields, orientation="h", row=1, col=column, **legend, **bar(series))
        chart.update_xaxes(title_text=f"Field {'is close' if level == 'close' else level}", col=column)
    chart.update_xaxes(range=[0, 1], tickformat=".0%", hoverformat=".2%")
    return chart.update_yaxes(type="category", autorange="reversed")


def _rate_panels(x: str) -> go.Figure:
    chart = figure(height=340).set_subplots(1, 2, horizontal_spacing=0.1)
    for column, name in enumerate(RATE_NAMES.values(), 1):
        chart.update_yaxes(title_text=name, tickformat=".2~%", hoverformat=".2%", rangemode="nonnegative", col=column)
    return chart.update_xaxes(title_text=x).update_layout(showlegend=True)


def _lines(chart: go.Figure, rows: pd.DataFrame, x: str, name: str, series: int) -> None:
    for column, rate in enumerate(RATE_NAMES, 1):
        legend = {"name": name, "legendgroup": name, "showlegend": column == 1, "cliponaxis": False}
        look = {"mode": "lines+markers", "error_y": _mcse(rows, rate), **line(series)}
        chart.add_scatter(x=rows[x], y=rows[rate], row=1, col=column, **legend, **look)


def _mcse(rows: pd.DataFrame, rate: str) -> dict[str, Any] | None:
    errors = rows.get(f"{rate}_mcse")
    return None if errors is None else {"array": errors, "color": GREY, "thickness": 1, "width": 3}
