"""How sure the run is: its probabilities, its gaps, and the four gap quartiles."""

import streamlit as st

from erl_core.charts.rates import by_quartile
from erl_core.charts.scores import histogram
from erl_core.services.access import Actor
from erl_core.services.data.truth import quartile_table
from erl_core.services.results.results import Overview, quartile_examples, score_histograms
from erl_core.store.projects import Project
from erl_core.ui.results.tables import show_cases
from erl_core.ui.shell import link_to

QUIET = {"displayModeBar": False}


def draw(actor: Actor, project: Project, result: Overview) -> None:
    bins = score_histograms(actor, project.id)
    probability, gap = st.columns(2)
    chart = histogram(bins[bins["measure"] == "probability"], "Probability of the best candidate", result.run.threshold)
    probability.plotly_chart(chart, config=QUIET, alt="Cases by probability")
    gap.plotly_chart(histogram(bins[bins["measure"] == "gap"], "Gap"), config=QUIET, alt="Cases by gap")
    st.caption(
        "A record's gap is the probability of its best candidate minus that of the next. It is small when two "
        "candidates are equally good, or when none is. This tab shows the model's decisions, before any answer."
    )
    _quartiles(actor, project, result)


def _quartiles(actor: Actor, project: Project, result: Overview) -> None:
    st.subheader("Gap quartiles", anchor=False)
    examples, measured = quartile_examples(actor, project.id), quartile_table(actor, project.id)
    table = examples.drop_duplicates("quartile")[["quartile", "cases", "gap_from", "gap_to"]]
    if measured is not None:
        table = table.merge(measured[["quartile", "flr", "mmr"]], how="left")
    number = st.column_config.NumberColumn
    columns = {
        "quartile": number("Quartile", format="Q%d"),
        "cases": number("Cases", format="localized"),
        "gap_from": number("Gap from", format="%.4f"),
        "gap_to": number("Gap to", format="%.4f"),
        "flr": number("False links (FLR)", format="percent"),
        "mmr": number("Missed matches (MMR)", format="percent"),
    }
    figures, rates = st.columns([3, 2])
    figures.dataframe(table, column_config=columns, hide_index=True, placeholder="–")
    if measured is not None:
        source = "the truth file" if measured["source"].iloc[0] == "truth" else "complete labels"
        figures.caption(f"Rates are from {source}, without the records that this run learned from.")
    with rates:
        if measured is not None:
            st.plotly_chart(by_quartile(measured, project.one_file), config=QUIET, alt="Error rates by gap quartile")
        else:
            st.write("Q1 holds the smallest gaps. Error rates for each quartile need a truth file or complete labels.")
            link_to("quality", "Load a truth file")
    for quartile, cases in examples.groupby("quartile"):
        st.markdown(f"**Examples from Q{quartile}**")
        show_cases(cases, result)
