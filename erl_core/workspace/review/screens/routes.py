"""The card's requests. They are private to the card, and speak of rows, never of record ids."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StrictInt, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse

from erl_core.domain.wording import probability
from erl_core.server import running
from erl_core.server.widgets.problems import explain, status_of
from erl_core.server.widgets.text import moment
from erl_core.workspace.core.services.access import Actor, Role, actor_for
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.cards import Line
from erl_core.workspace.review.services.holders import Taken
from erl_core.workspace.review.services.queueing import keep_going
from erl_core.workspace.review.store.rows import Desk

BODY_BYTES = 64_000
Rows = Annotated[list[StrictInt], Field(max_length=1000)]
Json = dict[str, Any]
OnAnswer = Callable[[Workspace, str], object]
"""Told the project of each answer that was stored."""


class Message(BaseModel):
    desk: Desk
    do: Literal["show", "answer", "skip", "undo", "revisit", "more", "search", "group", "note", "answers", "check"]
    id: str = ""
    """The lease, or for undo and revisit the earlier answer."""
    chosen: Rows = []
    found: Rows = []
    apart: Rows = []
    unsure: bool = False
    take: bool = False
    note: str = ""
    text: str = ""
    page: int = Field(0, ge=0, lt=2**24)


async def desk_route(request: Request, on_answer: OnAnswer) -> JSONResponse:
    if not (actor := await run_in_threadpool(actor_for, running.workspace(), request.cookies)):
        return _reply({"error": "Your session has ended."}, 401)
    try:
        if not 0 < int(request.headers.get("content-length", 0)) <= BODY_BYTES:
            return _reply({"error": "The card sent too much or nothing. Reload the page."}, 400)
        message = Message.model_validate({**await request.json(), "desk": request.path_params["desk"]})
    except (ValidationError, ValueError, TypeError):
        return _reply({"error": "The server could not read what the card sent. Reload the page."}, 400)
    try:
        return _reply(await run_in_threadpool(_handle, actor, request.path_params["project_id"], message, on_answer))
    except Exception as error:
        return _reply({"error": explain(error)}, status_of(error))


def _reply(content: Json, status: int = 200) -> JSONResponse:
    return JSONResponse(content, status, {"Cache-Control": "no-store"})


def _handle(actor: Actor, project_id: str, message: Message, on_answer: OnAnswer) -> Json:
    desk = message.desk
    if message.do == "check":
        review.check_seat(actor, project_id, desk)
        return {}
    if message.do == "search":
        return {"lines": [_line(line) for line in review.search(actor, project_id, message.id, message.text, desk)]}
    if message.do == "group":
        row = message.found[0] if message.found else -1
        return {"lines": [_line(line) for line in review.add_group(actor, project_id, message.id, row, desk)]}
    if message.do == "note":
        review.keep_note(actor, project_id, message.id, message.note, desk)
        return {}
    if message.do == "answers":
        answers = review.my_answers(actor, project_id, message.page, desk)
        return {"answers": list(map(_earlier, answers)), "more": len(answers) == review.PAGE}
    reply: Json = {"may_extend": desk == "review" and actor.may(Role.ANALYST)}
    try:
        _act(actor, project_id, message, on_answer)
    except review.CaseGone as error:
        reply["notice"] = str(error)
    except Taken as warning:
        return {"taken": str(warning)}
    card = review.next_card(actor, project_id, desk)
    if message.do == "answer" and "notice" not in reply:
        reply["last"] = message.id
    elif message.do != "skip":
        last = review.last_answer(actor, project_id, desk)
        reply["last"] = last and last.id
    return reply | {"card": card and _card(card)}


def _act(actor: Actor, project_id: str, message: Message, on_answer: OnAnswer) -> None:
    if message.do == "skip" and "note" in message.model_fields_set:
        review.keep_note(actor, project_id, message.id, message.note, message.desk)
    match message.do:
        case "answer":
            said = message.model_dump(include={"unsure", "found", "apart", "take", "note", "desk"})
            review.answer(actor, project_id, message.id, message.chosen, **said)
            on_answer(actor.ws, project_id)
        case "skip":
            review.skip(actor, project_id, message.id, message.desk)
        case "undo":
            review.undo(actor, project_id, message.id, message.desk)
        case "revisit":
            review.revisit(actor, project_id, message.id, message.desk)
        case "more":
            keep_going(actor, project_id)


def _card(card: review.Card) -> Json:
    """Nothing here tells a second review or a known case from any other."""
    lease, case, task = card.lease, card.lease.case, card.run.task
    rows = {one.id: one.row for one in case.candidates} | ({case.a_id: case.a_row} if task.clusters else {})

    def at(ids: Sequence[str]) -> list[int]:
        return [rows[b_id] for b_id in ids if b_id in rows]

    answers = [
        vars(one)
        | {"chosen": at(one.chosen), "rejected": at(one.rejected)}
        | {"about": None if one.about == case.a_id else card.rivals.get(one.about) or rows.get(one.about, [])}
        for one in card.answers
    ]
    return {
        "id": lease.id,
        "one_file": task.clusters,
        "grouped": case.is_grouped(task),
        "row": case.a_row,
        "audit": bool(case.audit_id),
        "reason": case.reason,
        "fields": card.fields,
        "record": card.record,
        "lines": [_line(line) for line in card.lines],
        "ticked": at(card.ticked),
        "changing": bool(lease.replaces),
        "note": card.note,
        "instructions": card.instructions,
        "left": card.left,
        "run": card.run.number,
        "answers": answers,
    }


def _line(line: Line) -> Json:
    """`asdict` would copy every piece of every cell, which takes milliseconds."""
    score = None if line.probability is None else probability(line.probability)
    return vars(line) | {"cells": [vars(cell) for cell in line.cells], "probability": score}


def _earlier(earlier: review.Earlier) -> Json:
    judgement = earlier.judgement
    return {
        "id": judgement.id,
        "when": judgement.created_at and moment(judgement.created_at),
        "record": earlier.record,
        "unsure": judgement.verdict == "unsure",
        "partners": len(judgement.chosen),
        "note": judgement.note,
    }
