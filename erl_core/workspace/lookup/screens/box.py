"""Look one record up, as another program would."""

import pandas as pd
import streamlit as st

from erl_core.domain.lookup import Found
from erl_core.domain.tasks import UNIFY
from erl_core.domain.wording import probability
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.lookup.screens import tokens
from erl_core.workspace.lookup.services.lookups import lookup_columns, try_lookup
from erl_core.workspace.results.services.results import Overview

ACROSS = 4


def draw(actor: Actor, project: Project, result: Overview) -> None:
    where = "any of the sources" if project.task is UNIFY else plain(result.b.name)
    st.write(f"Type what you know of a record, to find it in {where}. Nothing is stored.")
    with st.form(f"lookup-{project.id}"):
        names, record = lookup_columns(actor, project.id), {}
        for start in range(0, len(names), ACROSS):
            for place, name in zip(st.columns(ACROSS), names[start : start + ACROSS], strict=False):
                record[name] = place.text_input(plain(name), key=f"lookup-{project.id}-{name}")
        asked = st.form_submit_button("Look up", type="primary")
    with st.container(), problems():  # It is always there, so that what follows keeps its place and its state.
        if asked and not any(value.strip() for value in record.values()):
            st.info("Fill in at least one box.")
        elif asked:
            with st.spinner("Looking it up. The first time, the file is indexed."):
                found = try_lookup(actor, project.id, record)
            _draw_found(found, result.b.layout.id_columns, project)
    if actor.may(Role.MANAGER):
        tokens.draw(actor, project, result)
    else:
        st.caption("Other programs and OpenRefine can look records up too. A manager makes their tokens here.")


def _draw_found(found: Found, id_columns: tuple[str, ...], project: Project) -> None:
    if not found.candidates:
        st.info("**No match.** No record comes near it. Fill in more boxes, or check the spelling.")
        return
    best = found.candidates[0]
    name = plain(f"{best.b_id} (entity {best.entity_id})" if project.task is UNIFY else best.b_id)
    why = {"rule": "A rule decides.", "clerk": "An answer decides."}.get(
        best.decided_by, f"Its probability is {probability(best.probability)}."
    )
    if found.verdict == "match":
        st.success(f"**Match:** {name}. {why}")
    elif found.verdict == "review":
        st.warning(f"**Review:** it may be {name}, but a person should look. {why}")
    else:
        st.info(f"**No match.** The nearest record is {name}. {why}")
    rows = [
        {"Id": one.b_id, "Verdict": one.verdict, "Probability": probability(one.probability)}
        | ({project.task.group.capitalize(): one.entity_id} if project.task.clusters else {})
        | {f"{column} ": value for column, value in one.record.items() if column not in id_columns}
        for one in found.candidates
    ]
    st.dataframe(rows, hide_index=True)
    with st.expander("Reasons"):
        reasons = {
            one.b_id: {reason.field: f"{reason.outcome} ({reason.weight:+.1f})" for reason in one.reasons}
            for one in found.candidates
        }
        st.caption("How each field compares, with its weight. A positive weight speaks for a match.")
        st.dataframe(pd.DataFrame.from_dict(reasons, orient="index").fillna("").rename_axis("Id"))
