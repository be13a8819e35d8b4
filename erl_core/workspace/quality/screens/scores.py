"""How sure the run is: the four gap quartiles, with examples, and how its probabilities and gaps are spread."""

from typing import Any

import pandas as pd
import streamlit as st

from erl_core.charts import readings
from erl_core.charts.scores import histogram
from erl_core.charts.style import gap_range
from erl_core.domain.wording import count
from erl_core.evaluation.gaps import STEP
from erl_core.evaluation.verdicts import percent
from erl_core.server.shell import link_to
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.quality.services.truth import quartile_table
from erl_core.workspace.results.screens.tables import show_cases
from erl_core.workspace.results.services.results import Overview, score_spread

QUIET = {"displayModeBar": False}
FEW_ERRORS = 0.01
"""The share of a quartile's cases that may be wrong before it is worth a clerk's time."""


def draw(actor: Actor, project: Project, result: Overview) -> None:
    spread, measured = score_spread(actor, project.id), quartile_table(actor, project.id)
    rates = {} if measured is None else {row.quartile: row for row in measured.itertuples()}
    quartiles = list(spread.quarters.itertuples())
    if measured is None:
        errors, cases = sum(one.errors for one in quartiles), sum(one.cases for one in quartiles)
        expected = f"**The model expects about {count(round(errors), 'error')} in {count(cases, 'case')}.**"
        link_to("quality", f"{expected} That is its own opinion: measure them on Quality")
    else:
        source = "the truth file" if measured["source"].iloc[0] == "truth" else "complete labels"
        st.markdown(f"**These errors are measured by {source}**, without the records that this run learned from.")
    st.caption(
        "Gap quartiles, before any answer. A record's gap is its best candidate's lead in probability over the next. "
        "It is small in a real tie, but also in a sure non-match, where no candidate is likely."
    )
    for column, quartile in zip(st.columns(4, border=True), quartiles, strict=False):
        with column:
            _quartile(quartile, rates.get(quartile.quartile))

    shown = st.segmented_control("Examples", list(spread.examples), default="Q1", required=True)
    show_cases(spread.examples[shown], result, key="examples")
    _spread(spread.histograms, result)


def _quartile(quartile: Any, rates: Any) -> None:
    holds = ((quartile.sure, "sure non-match", "sure non-matches"), (quartile.ties, "real tie", "real ties"))
    parts = [count(*held) for held in holds if held[0]]
    errors = f"About {count(round(quartile.errors), 'error')} expected."
    wrong = quartile.errors / quartile.cases
    if rates:
        known = {
            name: rate for name, rate in (("links false", rates.flr), ("matches missed", rates.mmr)) if pd.notna(rate)
        }
        found = [f"{percent(rate)} of {name}" for name, rate in known.items()]
        if missed := round(rates.sure_missed):
            found.append(f"{missed:,} missed among the sure non-matches")
        errors = f"{', '.join(found) or 'No errors'}."
        wrong = max([*known.values(), rates.sure_missed / quartile.cases])
    st.markdown(
        f"**Q{quartile.quartile}: gap {gap_range(quartile.gap_from, quartile.gap_to)}**  \n"
        f"{count(quartile.cases, 'case')}{', with ' * bool(parts)}{' and '.join(parts)}.  \n{errors}"
    )
    st.markdown(f"**{_advice(quartile, wrong)}**")


def _advice(quartile: Any, wrong: float) -> str:
    if quartile.ties > wrong * quartile.cases / 2:  # Ties are a good part of what is wrong here.
        return "Have the ties reviewed, or add a column that tells them apart."
    if wrong < FEW_ERRORS:
        return "Leave these unlinked." if quartile.sure == quartile.cases else "Accept these as they are."
    return "Have the most doubtful of these reviewed."


def _spread(bins: pd.DataFrame, result: Overview) -> None:
    scores, gaps = (bins[bins["measure"] == measure] for measure in ("probability", "gap"))
    left, right = st.columns(2)
    left.markdown(f"**{readings.probabilities(scores, STEP)}**")
    chart = histogram(scores, "Probability of the best candidate", STEP, result.run.threshold)
    left.plotly_chart(chart, config=QUIET, alt="Cases by probability")
    right.markdown(f"**{readings.gaps(gaps)}**")
    right.plotly_chart(histogram(gaps, "Gap", STEP), config=QUIET, alt="Cases by gap")
