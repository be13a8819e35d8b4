"""The app's charts of a result that is held in memory, by name."""

from collections.abc import Callable

import plotly.graph_objects as go

from erl_core.charts import rates
from erl_core.charts.scores import histogram
from erl_core.domain.errors import InputError
from erl_core.evaluation import breakdowns, gaps
from erl_core.evaluation.evidence import from_model
from erl_core.workflows.linked import Linked
from erl_core.workflows.reporting import rates_by_threshold


def chart_of(linked: Linked, name: str) -> go.Figure:
    if not isinstance(name, str) or name not in CHARTS:
        raise InputError(f"There is no chart called “{name}”. Choose one of these: {', '.join(CHARTS)}.")
    return CHARTS[name](linked).update_layout(template="plotly_white")


def _probabilities(linked: Linked) -> go.Figure:
    bins = gaps.histograms(linked.run.cases).query("measure == 'probability'")
    return histogram(bins, "Probability of the best candidate", gaps.STEP, linked.run.threshold)


def _gaps(linked: Linked) -> go.Figure:
    return histogram(gaps.histograms(linked.run.cases).query("measure == 'gap'"), "Gap", gaps.STEP)


def _thresholds(linked: Linked) -> go.Figure:
    run = linked.run
    table = rates_by_threshold(from_model(run.cases), run.threshold, from_model, lambda: run)
    return _as_opinion(rates.by_threshold(table, run.threshold, linked.task))


def _quartiles(linked: Linked) -> go.Figure:
    return _as_opinion(rates.by_quartile(breakdowns.by_quartile(from_model(linked.run.cases)), linked.task))


def _as_opinion(chart: go.Figure) -> go.Figure:
    return chart.update_yaxes(title_text="Error rate, in the model's opinion")


CHARTS: dict[str, Callable[[Linked], go.Figure]] = {
    "probabilities": _probabilities,
    "gaps": _gaps,
    "thresholds": _thresholds,
    "quartiles": _quartiles,
}
