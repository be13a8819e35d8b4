"""Questions on Results: the offer, one question at a time, what the answers have changed, and undo."""

from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st

from erl_core.domain.questions import Effect
from erl_core.domain.wording import count
from erl_core.server.shell import current_actor
from erl_core.server.widgets.components import component
from erl_core.server.widgets.jobs import job_panel
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.services.jobs import job_status
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.results.services.results import overview
from erl_core.workspace.results.store.results import Counts
from erl_core.workspace.review.screens.card import CARD_FOLDER
from erl_core.workspace.runs.services import questions
from erl_core.workspace.runs.services.questions import Asking, Pair, QuestionCard, asking_state

_HERE = Path(__file__).parent
_ASSETS = (
    *(CARD_FOLDER / name for name in ("values.css", "card.css", "values.js", "records.js")),
    *(_HERE / name for name in ("question.css", "question.js")),
)


@dataclass
class _Sitting:
    """From opening the questions to leaving them."""

    began: Counts
    card: QuestionCard | None = None
    """It stays until it is answered, whichever run comes into force meanwhile."""
    effect: Effect | None = None
    """Of the latest answer or undo, as forecast. It is shown until the refit gives the counts."""
    answered: list[QuestionCard] = field(default_factory=list)
    skipped: list[Pair] = field(default_factory=list)


def offer(actor: Actor, project: Project, counts: Counts) -> None:
    state = asking_state(actor, project.id)
    if state.job and state.job.state == "running":
        st.caption("The model is still learning from the answers. These results will follow.")
        _watch(project.id)
    if not state.possible or state.hindrance:
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        so_far = f"You have answered {count(len(state.answers), 'question')}."
        about = so_far if state.answers else "Answer a few questions. Each settles many pairs like it."
        st.markdown(f"**What counts as the same?** {about}", width="stretch")
        if st.button("Answer more" if state.answers else "Answer questions"):
            st.session_state[_key(project.id)] = _Sitting(counts)
            st.rerun()


def ask(actor: Actor, project: Project) -> None:
    """While the user answers, the questions take the whole screen."""
    if (sitting := st.session_state.get(_key(project.id))) is None:
        return
    state = asking_state(actor, project.id)
    if state.hindrance or not state.possible:
        del st.session_state[_key(project.id)]
        st.info(f"The questions wait, because {state.hindrance or 'the run in force has none'}.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Are these the same?", anchor=False, width="stretch")
        if st.button("Back to the results"):
            del st.session_state[_key(project.id)]
            st.rerun()
    with problems():
        sitting.card = sitting.card or questions.next_question(actor, project.id, sitting.skipped)
    _buttons(project.id, sitting, state)
    effect = st.container()
    if card := sitting.card:
        about = (
            f"It stands for about {card.question.pairs:,} pairs." if card.question.pairs > 1 else "No other is like it."
        )
        st.markdown(f"**What differs:** {plain(card.differs)}  \n{about}")
        pairs = [(record, [vars(cell) for cell in cells]) for record, cells in card.pairs]
        component("question", *_ASSETS)(key="question", data={"fields": card.fields, "pairs": pairs})
    else:
        st.markdown("No question is left.")
    with effect, problems():
        _effect(actor, project, sitting, state)
    distinct_offers(actor, project)
    st.stop()


def _buttons(project_id: str, sitting: _Sitting, state: Asking) -> None:
    """They stand above the records, so that they never move. A button answers only the pair that it was drawn for."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if card := sitting.card:
            turn = f"{card.question.a_id}-{card.question.b_id}"
            for label, same in (("Same", True), ("Different", False)):
                st.button(
                    label, f"{label}-{turn}", type="primary", on_click=_answer, args=(project_id, sitting, card, same)
                )
            st.button("Skip", f"skip-{turn}", on_click=_skip, args=(sitting, card))
        last = state.answers[0] if state.answers else ""
        st.button("Undo", f"undo-{last}", disabled=not last, on_click=_undo, args=(project_id, sitting, last))
        st.caption(f"{len(state.answers)} answered. About twenty are usually enough.")


def _effect(actor: Actor, project: Project, sitting: _Sitting, state: Asking) -> None:
    job = state.job
    if job and job.state == "running":
        st.markdown(f"{_forecast(sitting.effect)} Learning from the answers…")
        _watch(project.id)
        return
    now = overview(actor, project.id).counts
    figures = {"Linked records": (sitting.began.linked, now.linked)}
    if project.task.clusters:
        groups = "Entities of several records" if project.settings.sources else "Clusters with duplicates"
        figures[groups] = sitting.began.partners, now.partners
    changes = (
        f"{name}: **{new:,}**" + (f", from {old:,}" if old != new else "") for name, (old, new) in figures.items()
    )
    st.markdown(" · ".join(changes))
    if job and job.state != "done":
        st.warning(f"The answers are saved, but the model has not learnt from the latest. {plain(job.message)}")
        if st.button("Learn from them now"):
            questions.learn_from_answers(actor, project.id)
            st.rerun()


def _forecast(effect: Effect | None) -> str:
    if effect is None:
        return ""
    ways = (("gain", effect.gain), ("lose", effect.lose))
    changes = " and ".join(f"**{count(records, 'record')}** will {way} a link" for way, records in ways if records)
    return f"About {changes}." if changes else "Few links will change, if any."


def distinct_offers(actor: Actor, project: Project) -> None:
    state = asking_state(actor, project.id)
    for one in () if state.hindrance or (state.job and state.job.state == "running") else state.distinct:
        with st.container(border=True, horizontal=True, vertical_alignment="center"), problems():
            name = plain(str(one.rule.when[0].a))
            st.markdown(f"**Are records that differ in “{name}” never the same?** {one.because}", width="stretch")
            if st.button("Keep them apart", f"distinct-{one.rule.when[0].a}"):
                questions.start_with_distinct(actor, project.id, one.rule)
                st.session_state.pop(_key(project.id), None)
                st.session_state["keeping-apart"] = project.id
                st.rerun()
    if st.session_state.get("keeping-apart") == project.id and not job_panel(actor, project.id, kinds=("link",)):
        del st.session_state["keeping-apart"]


@st.fragment(run_every=0.5)
def _watch(project_id: str) -> None:
    if (status := job_status(current_actor(), project_id)) is None or status.job.state != "running":
        st.rerun()


def _answer(project_id: str, sitting: _Sitting, card: QuestionCard, same: bool) -> None:
    if sitting.card is card:
        with problems():
            pair = card.question.a_id, card.question.b_id
            sitting.effect = questions.answer_question(current_actor(), project_id, *pair, same)
            sitting.answered.append(card)
            sitting.card = None


def _skip(sitting: _Sitting, card: QuestionCard) -> None:
    sitting.skipped += [(card.question.a_id, card.question.b_id), *card.question.like_it]
    sitting.card = None


def _undo(project_id: str, sitting: _Sitting, batch: str) -> None:
    with problems():
        sitting.effect = questions.undo_answer(current_actor(), project_id, batch)
        sitting.card = sitting.answered.pop() if sitting.answered else None


def _key(project_id: str) -> str:
    return f"questions-{project_id}"
