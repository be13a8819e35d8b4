"""The paired fields, to confirm or change. Each change is saved at once."""

from collections.abc import Sequence

import streamlit as st

from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.intake.pairing.matching import common_kind
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.screens.reasons import left_out_columns, samples, why_used
from erl_core.workspace.projects.services.fields import project_advice, set_fields

KINDS = {
    Kind.NAME: "Person's name",
    Kind.TEXT: "Free text",
    Kind.CODE: "Code",
    Kind.NUMBER: "Number",
    Kind.DATE: "Date",
    Kind.CATEGORY: "Category",
    Kind.EMAIL: "Email",
    Kind.PHONE: "Phone",
    Kind.ADDRESS: "Address or town",
    Kind.ORGANISATION: "Organisation",
    Kind.PLACE: "Coordinates",
    Kind.TIME: "Date and time",
}
_COMBINE = {"join": "Joined", "any": "Any may agree", "pool": "Pooled"}
_WIDTHS = (4, 4, 2.6, 1.6, 2.7, 1.2)
_TIPS = {
    "Compared as": "Names may sound alike or be swapped. Addresses may change, numbers be near, codes mistyped.",
    "Meaning": "Also compare what the words mean, with a language model. It is slower, and is downloaded once.",
    "Several columns": "Joined suits a first and a last name. Any may agree suits a surname and a maiden name. "
    "Pooled suits many columns that are seldom filled.",
}


def fields_editor(actor: Actor, project: Project, fields: Sequence[FieldPair], a: Version, b: Version) -> None:
    # New fields get new widgets, so that none keeps the value of a row that has moved or gone.
    key = f"field-{hash((a.id, b.id, *fields))}"
    sides = {
        project.task.of_side("Columns", side): file for side, file in zip(project.task.sides, (a, b), strict=False)
    }
    widths, advice = _WIDTHS[2 - len(sides) :], project_advice(actor, project.id)
    if fields:
        whose = (
            "You chose these fields." if project.settings.fields else "Suggested from the columns' names and contents."
        )
        st.caption(f"{whose} Records are compared on them, and on nothing else.")
    with st.container(gap="xsmall"):
        several = any(pair.a[1:] or pair.b[1:] for pair in fields)
        titles = [*sides, *_TIPS][: None if several else -1] if fields else sides
        for cell, title in zip(st.columns(widths), titles, strict=False):
            cell.markdown(f"**{title}**", help=_TIPS.get(title))
        edited = []
        for number, pair in enumerate(fields, 1):
            with st.container(gap="xxsmall"):
                changed = _row(f"{key}-{number}", number, pair, sides, widths)
                forget = _reason(f"{key}-{number}", pair, why_used(pair, advice))
            edited.append(pair.but(synonyms=()) if forget else changed)
        cells = st.columns(widths)
        new = [
            cell.selectbox(
                title.replace("Columns", "Add a column"),
                version.layout.columns,
                None,
                key=f"{key}-add-{version.side}",
                placeholder="Add a field",
                label_visibility="collapsed",
            )
            for cell, (title, version) in zip(cells, sides.items(), strict=False)
        ]
    if new[0] and new[-1]:
        edited.append(FieldPair(a=(new[0],), b=(new[-1],), kind=common_kind(_kind(a, new[0]), _kind(b, new[-1]))))
    if edited != list(fields):
        with problems():
            set_fields(actor, project.id, [pair for pair in edited if pair])
            st.rerun()
    if project.settings.fields and st.button("Go back to the suggestions"):
        set_fields(actor, project.id, None)
        st.rerun()
    left_out_columns(fields, advice, a, b)
    if fields:
        samples(actor, project, fields)


def _reason(key: str, pair: FieldPair, why: str) -> bool:
    """Say why the field is used, and which words it takes as the same. True when those are to be forgotten."""
    listed = ", ".join(f"{old} = {new}" for old, new in pair.synonyms or ())
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(plain(f"{why} Taken as the same: {listed}." if listed else why), width="content")
        return bool(listed) and st.button(":small[Keep them apart]", f"{key}-synonyms", type="tertiary")


def _row(
    key: str, number: int, pair: FieldPair, sides: dict[str, Version], widths: Sequence[float]
) -> FieldPair | None:
    """The field as its controls now stand. None when it is to go."""
    *column_cells, kind_cell, embed_cell, combine_cell, remove_cell = st.columns(widths, vertical_alignment="center")
    columns = [
        cell.multiselect(
            f"{title} in field {number}",
            version.layout.columns,
            [name for name in getattr(pair, version.side) if name in version.layout.columns],
            key=f"{key}-{version.side}",
            label_visibility="collapsed",
            placeholder="Choose a column",
            select_all=False,
        )
        for cell, (title, version) in zip(column_cells, sides.items(), strict=True)
    ]

    def pick(cell: st.delta_generator.DeltaGenerator, label: str, names: dict, now: str) -> str:
        index = [*names].index(now)
        return cell.selectbox(
            label, names, index, names.__getitem__, key=f"{key}-{label}", label_visibility="collapsed"
        )

    kind, combine = pick(kind_cell, f"Kind of field {number}", KINDS, pair.kind), pair.combine
    if max(map(len, columns)) > 1:
        combine = pick(combine_cell, f"Several columns in field {number}", _COMBINE, combine)  # type: ignore[assignment]
    embed = embed_cell.checkbox(f"Meaning in field {number}", pair.embed, f"{key}-embed", label_visibility="collapsed")
    if remove_cell.button("Remove", f"{key}-remove", type="tertiary"):
        return None
    # A side that is empty for the moment, while its column is being swapped, keeps what it had.
    a, b = columns[0] or pair.a, columns[-1] or pair.b
    if len(columns) == 1 and tuple(a) == pair.a:
        b = pair.b
    changed = FieldPair(a=tuple(a), b=tuple(b), kind=Kind(kind), combine=combine, embed=embed)
    return pair.but(embed=embed) if changed.is_completed_by(pair.but(embed=embed)) else changed


def _kind(version: Version, name: str) -> Kind:
    return next(column.kind for column in version.layout.profiles if column.name == name)
