"""The look that all charts share, in the app's two themes and on paper."""

import html
from typing import Any

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from erl_core.domain.tasks import LINK
from erl_core.domain.wording import probability

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#8C8C8C",
)
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down", "cross", "pentagon")
PATTERNS = ("", "/", ".", "x", "\\")

RATE_NAMES = LINK.rates
"""Wherever both rates appear, FLR is series 0 and MMR is series 1."""


def figure(x: str = "", y: str = "", *, percent: str = "", height: int = 300) -> go.Figure:
    """An empty chart with titled axes. `percent` names the axes that show shares: "x", "y" or "xy".

    Text and grid colours are left to the theme of the page that shows the chart.
    """

    def axis(name: str, title: str) -> dict[str, Any]:
        shares = {"tickformat": ".2~%", "hoverformat": ".2%", "rangemode": "tozero"} if name in percent else {}
        return {"title": {"text": escape(title)}, "automargin": True, **shares}

    return go.Figure(
        layout={
            "xaxis": axis("x", x),
            "yaxis": axis("y", y),
            "height": height,
            "colorway": COLOURS,
            "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        }
    )


def line(series: int) -> dict[str, Any]:
    """Arguments of a Scatter trace. Dash and symbol differ too, so that colour is never the only cue."""
    colour = COLOURS[series % len(COLOURS)]
    return {
        "line": {"color": colour, "dash": DASHES[series % len(DASHES)]},
        "marker": {"color": colour, "symbol": SYMBOLS[series % len(SYMBOLS)], "size": 8},
    }


def bar(series: int) -> dict[str, Any]:
    """Arguments of a Bar trace, with a pattern as well as a colour."""
    pattern = {"shape": PATTERNS[series % len(PATTERNS)], "fillmode": "overlay"}
    return {"marker": {"color": COLOURS[series % len(COLOURS)], "pattern": pattern}}


def faint(colour: str) -> str:
    return f"rgba{(*hex_to_rgb(colour), 0.18)}"


def escape(text: object) -> str:
    """Users' text for a label or a name. Plotly reads tags in those, and %{...} in templates."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def gap_range(low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(map(probability, (low, high))))


def quartile_name(number: int, low: float, high: float) -> str:
    return f"Q{number}<br>{gap_range(low, high).replace(' to ', ' to<br>')}"
