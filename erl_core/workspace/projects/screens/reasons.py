"""What the Data screen says beside the fields: the columns left out, the synonyms, and a few sample matches."""

from collections.abc import Sequence

import streamlit as st

from erl_core.domain.settings.fields import FieldPair
from erl_core.intake.pairing.explaining import Advice, in_sentences
from erl_core.intake.pairing.wording import how_compared
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.services.fields import sample_matches


def why_used(pair: FieldPair, advice: Advice) -> str:
    suggested = any((one.a, one.b) == (pair.a, pair.b) and one.name == pair.name for one in advice.fields)
    why = f"It {advice.used[pair.name]}." if suggested else "You chose it."
    return f"{why} {how[0].upper()}{how[1:]}." if (how := how_compared(pair)) else why


def left_out_columns(fields: Sequence[FieldPair], advice: Advice, a: Version, b: Version) -> None:
    if sentences := in_sentences(advice.left_out(fields), a.name, b.name):
        st.markdown("**Left out**")
    with st.container(gap="xxsmall"):
        for sentence in sentences:
            st.caption(plain(sentence))


def samples(actor: Actor, project: Project, fields: Sequence[FieldPair]) -> None:
    with st.expander("Sample matches", not project.run_id, key="samples", on_change="rerun") as box:
        if not box.open:  # They are fetched from both files, which takes a while on large ones.
            return
        if (table := sample_matches(actor, project.id, fields)).empty:
            st.caption("No records match so plainly that a quick look finds them. A run looks much harder.")
        else:
            st.caption("A quick look found these. Check that the two values of each field say the same kind of thing.")
            st.dataframe(table, hide_index=True, height="content")
