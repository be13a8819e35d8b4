"""One entity: its records side by side, why each belongs, its history, and joining and splitting."""

import pandas as pd
import streamlit as st

from erl_core.domain.sources import KEY
from erl_core.domain.wording import count, probability
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.results.screens.overlap import changes_table
from erl_core.workspace.results.services.entities import (
    Entity,
    entity_of,
    find_entities,
    join_entities,
    open_entity,
    split_entity,
)

_PLACEHOLDER = "A name, an id, or any words of a record"


def show_entity(actor: Actor, project_id: str) -> None:
    if done := st.session_state.pop("entity-done", None):
        st.success(plain(done))
    with st.container(horizontal=True):
        chosen = _pick(actor, project_id, "Search for anyone", "entity")
    if not (entity := open_entity(actor, project_id, chosen) if chosen else None):
        return
    st.subheader(f"Entity {plain(entity.id)}", anchor=False)
    sources = entity.records[KEY[0]].nunique()
    more = f" The first {len(entity.records)} are shown." * (entity.size > len(entity.records))
    st.caption(f"{count(entity.size, 'record')} in {count(sources, 'source')}.{more}")
    st.dataframe(_filled(entity.records), height="content")
    st.dataframe(entity.reasons.rename(columns={"why": "Why it is here", "who": "Decided by"}).rename_axis("Record"))
    left, right = st.columns(2, gap="large")
    with left, problems():
        _split(actor, project_id, entity)
    with right, problems():
        _join(actor, project_id, entity)
    st.markdown("**History**")
    changes_table(entity.history, "This entity has never been joined or split.")


def _pick(actor: Actor, project_id: str, label: str, key: str, but: str | None = None, near: str = "") -> str | None:
    text = st.text_input(label, placeholder=_PLACEHOLDER, max_chars=200, key=key, width=320).strip() or near
    if not text:
        return None
    found = {entity: f"{entity}: {line}" for entity, line in find_entities(actor, project_id, text).items()}
    options = [entity for entity in found if entity != but]
    if not options:
        st.caption("No other entity holds these words." if but else "No record holds these words.")
        return None
    return st.selectbox("Found", options, format_func=found.__getitem__, key=f"{key}-{text}")


def _filled(records: pd.DataFrame) -> pd.DataFrame:
    """A column for each record, and a row for each field that any of them fills."""
    values = records.drop(columns=list(KEY))
    return values.loc[:, (values != "").any()].T


def _split(actor: Actor, project_id: str, entity: Entity) -> None:
    st.markdown("**Split**")
    if entity.size == 1:
        st.caption("It has only one record.")
        return
    records = list(entity.records.index)
    leaving = st.multiselect("Records that are someone else", records, key=f"leaving-{records}", select_all=False)
    if st.button("Split them off", disabled=not leaving):
        split_entity(actor, project_id, entity.id, leaving)
        staying = next((one for one in records if one not in leaving), leaving[0])
        gone, kept = (entity_of(actor, project_id, one) for one in (leaving[0], staying))
        _done(f"Split into the entities {kept} and {gone}. To undo this, join them.")


def _join(actor: Actor, project_id: str, entity: Entity) -> None:
    st.markdown("**Join**")
    nearest = ""
    if len(entity.near):
        near = ", ".join(f"{one} ({probability(p)})" for one, p in entity.near.items())
        st.caption(plain(f"Closest outside it: {near}"))
        nearest = entity_of(actor, project_id, str(entity.near.index[0])) or ""
    other_id = _pick(actor, project_id, "Another entity that is the same", f"join-{entity.id}", entity.id, nearest)
    if other := open_entity(actor, project_id, other_id) if other_id else None:
        with st.expander(f"Its {count(other.size, 'record')}"):
            st.dataframe(_filled(other.records), height="content")
        if st.button("Join them"):
            _done(f"Joined as the entity {join_entities(actor, project_id, entity.id, other.id)}.")


def _done(message: str) -> None:
    st.session_state["entity-done"] = message
    st.rerun()
