"""Judgements, which are only ever added. Those made on a card are written by the `QueueState`."""

from collections.abc import Sequence

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.questions import CORRECTED
from erl_core.linkage.deciding.claims import ClaimStatus
from erl_core.workspace.core.store.frames import JUDGED_PAIR, columns, frame
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.versions import versions_of
from erl_core.workspace.core.store.workspace import Workspace, new_id
from erl_core.workspace.review.store.disputes import unsure_cases
from erl_core.workspace.review.store.labels import absent_ids, weighed_answers
from erl_core.workspace.review.store.rows import CaseKey, Judgement

_CORRECTION = columns(str="batch clerk note", time="created_at", int="cases")
_EVENT_TEXTS = columns(str="id a_id clerk purpose answer chosen shown status note origin fields_shown replaces further")
_EVENT = _EVENT_TEXTS | columns(time="created_at", float="seconds", boolean="scores_shown", Int32="a_version b_version")


def stored_answer(ws: Workspace, project_id: str, clerk: str, judgement_id: str) -> Judgement | None:
    row = ws.one("judgements.get", id=judgement_id, project_id=project_id, clerk=clerk)
    return Judgement(**row) if row else None


def own_judgements(
    ws: Workspace, project_id: str, clerk: str, purposes: Sequence[str], *, only: str | None, limit: int, offset: int
) -> list[Judgement]:
    """A user's answers that were neither changed, undone nor reopened, newest first. `only` names one of them."""
    which = {"project_id": project_id, "clerk": clerk, "purposes": list(map(str, purposes)), "id": only}
    return [Judgement(**row) for row in ws.rows("judgements.own", **which, limit=limit, offset=offset)]


def judgements_on(ws: Workspace, project_id: str, key: CaseKey) -> list[Judgement]:
    """Those that count on one case, oldest first."""
    return [Judgement(**row) for row in ws.rows("judgements.of_case", project_id=project_id, **key._asdict())]


def add_corrections(
    ws: Workspace, project_id: str, pairs: pd.DataFrame, user: str, note: str = "", origin: str = CORRECTED
) -> str:
    """Rule on pairs (a_id, b_id, match) of the run in force: one judgement for each A record. Returns the batch."""
    pairs = pairs[list(JUDGED_PAIR)].astype(JUDGED_PAIR).drop_duplicates()
    if pairs.empty:
        raise InputError("No pair was selected. Select the rows to correct.")
    if pairs.duplicated(["a_id", "b_id"]).any():
        raise InputError("A pair cannot be both accepted and rejected. Choose one.")
    run = run_in_force(ws, project_id)
    if run.task.clusters and (pairs["a_id"] == pairs["b_id"]).any():
        raise InputError("A record cannot be its own partner. Choose another record.")
    for version, end in zip(versions_of(ws, project_id, run), ("a_id", "b_id"), strict=True):
        if len(unknown := absent_ids(ws, project_id, version.id, pairs[end])):
            raise InputError(f"“{unknown.min()}” is not an id in {version.name}. Check it, and try again.")
    batch = new_id()
    ws.run("judgements.add_corrections", **run.on_files, id=batch, pairs=pairs, user=user, note=note, origin=origin)
    return batch


def all_corrections(ws: Workspace, project_id: str) -> pd.DataFrame:
    """The batches in force, newest first."""
    return frame(ws, _CORRECTION, "judgements.corrections", project_id=project_id)


def history(ws: Workspace, project_id: str, a_id: str | None = None, *, with_audits: bool) -> pd.DataFrame:
    claims = weighed_answers(ws, project_id).claims
    standings = pd.concat([claims[claims["standing"] == one] for one in (ClaimStatus.DISPUTED, ClaimStatus.OVERRULED)])
    standings = standings[["answer", "case_id", "standing"]].drop_duplicates(["answer", "case_id"])
    fared = {"standings": standings, "unsure": list(unsure_cases(ws, project_id))}
    table = frame(ws, _EVENT, "judgements.history", project_id=project_id, a_id=a_id, with_audits=with_audits, **fared)
    return table.fillna(dict.fromkeys(_EVENT_TEXTS, ""))


def cases_seen_by(ws: Workspace, project_id: str, clerk: str) -> set[str]:
    return {row["a_id"] for row in ws.rows("queue.seen_by", project_id=project_id, clerk=clerk)}


def undo_corrections(ws: Workspace, project_id: str, batch: str, user: str) -> None:
    ws.run("judgements.undo_corrections", id=new_id(), project_id=project_id, batch=batch, user=user)


def set_clerk_aside(ws: Workspace, project_id: str, clerk: str, user: str, *, aside: bool) -> None:
    ws.run("judgements.set_aside" if aside else "judgements.restore", project_id=project_id, clerk=clerk, user=user)


def clerks_set_aside(ws: Workspace, project_id: str) -> set[str]:
    return {row["clerk"] for row in ws.rows("judgements.clerks_set_aside", project_id=project_id)}
