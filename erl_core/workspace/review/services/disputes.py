"""A case that comes again, as a dispute does: the records concerned, what each answer said, and what none contests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.linkage.known import known_truth
from erl_core.workflows.label_files import rows_in_words
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.versions import rows_of, versions_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services.grouping import Opening
from erl_core.workspace.review.store.disputes import contested_claims
from erl_core.workspace.review.store.judgements import judgements_on
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.review.store.rows import Candidate, Case, CaseKey, Judgement, Purpose

MOST_RECORDS = 100
"""A larger conflict is settled in several turns."""


@dataclass(frozen=True)
class Opinion:
    """What one answer said about one record."""

    clerk: str
    about: str
    chosen: tuple[str, ...]
    rejected: tuple[str, ...]
    note: str
    unsure: bool = False


def opinions_on(ws: Workspace, project_id: str, key: CaseKey) -> list[Opinion]:
    """The clerks' answers to the case itself, then the claims from elsewhere that clash."""
    answers = _reviews(ws, project_id, key)
    opinions = [Opinion(one.clerk, one.a_id, one.chosen, (), one.note, one.verdict == "unsure") for one in answers]
    if key.audit_id:
        return opinions
    claims = contested_claims(ws, project_id, key.a_id)
    claims = claims[~(claims["answer"].isin([one.id for one in answers]) & (claims["a_id"] == key.a_id))]
    for _, said in claims.groupby(["answer", "a_id"], sort=False):
        first, rows = said.iloc[0], said["row"][said["row"] > 0]
        chosen, rejected = (tuple(said["b_id"][said["match"] == match].unique()) for match in (True, False))
        note = f"{first['note']}, {rows_in_words(rows).lower()}" if len(rows) else first["note"]
        opinions.append(Opinion(first["clerk"], first["a_id"], chosen, rejected, note))
    return opinions[:MOST_RECORDS]


def disputed_case(ws: Workspace, run: StoredRun, key: CaseKey, queued: Case | None) -> Case:
    """On the files in force, with every record that the answers name."""
    answers, claims = judgements_on(ws, run.project_id, key), contested_claims(ws, run.project_id, key.a_id)
    named = list(claims["b_id"][claims["a_id"] == key.a_id])
    if run.task.clusters:
        named += [*claims["a_id"][claims["b_id"] == key.a_id], *claims["a_id"], *claims["b_id"]]
    shown = [b_id for one in answers for b_id in one.shown]
    ids = dict.fromkeys([*(one for one in named if one not in shown), *shown])
    others = [one for one in ids if not (run.task.clusters and one == key.a_id)][:MOST_RECORDS]
    return _case(ws, run, key, answers[-1].origin if answers else "queue", others, queued)


def answered_case(ws: Workspace, answers: list[Judgement], queued: Case | None) -> Case:
    """On the files of the last answer, with every record that was shown."""
    last = answers[-1]
    shown = [b_id for one in answers if one.b_version == last.b_version for b_id in one.shown]
    ids = [b_id for one in answers for b_id in one.chosen if b_id not in shown] + shown
    return _case(ws, last, last.key, last.origin, ids, queued).but(reason=queued.reason if queued else "")


def opening_of(ws: Workspace, run: StoredRun, case: Case) -> Opening:
    """A dispute starts with the partners that are not in question: a label or two answers give them, and no answer
    leaves them out. A card of groups shows every label, since it starts from the clusters as they stand."""
    project_id, task = run.project_id, run.task
    shown, claims = [one.id for one in case.candidates], contested_claims(ws, project_id, case.a_id)
    pairs = pd.DataFrame({"b_id": shown}, dtype="str").assign(a_id=case.a_id)
    views = {one.id: pairs["b_id"].isin(one.chosen).to_numpy(float) for one in _reviews(ws, project_id, case.key)}
    labelled = np.zeros(len(pairs), dtype=bool)
    if not case.audit_id:
        labelled = known_truth(pairs, project_labels(ws, project_id), task.clusters) == 1
        for answer, own in claims.groupby("answer"):
            views.setdefault(answer, known_truth(pairs, Labels(own, pd.Index([], dtype="str")), task.clusters))
    said = np.array([*views.values()]).reshape(len(views), len(pairs))
    agreed = (labelled | ((said == 1).sum(axis=0) > 1)) & ~(said == 0).any(axis=0)
    others = claims[claims["a_id"].isin(shown) & claims["b_id"].isin(shown)]
    return Opening(
        questioned={*claims["a_id"], *claims["b_id"]},
        partners=set(pairs["b_id"][agreed | (labelled & case.is_grouped(task))]),
        loose={*others["a_id"], *others["b_id"]},
    )


def _reviews(ws: Workspace, project_id: str, key: CaseKey) -> list[Judgement]:
    return [one for one in judgements_on(ws, project_id, key) if one.purpose == Purpose.REVIEW]


def _case(
    ws: Workspace, on: StoredRun | Judgement, key: CaseKey, origin: str, ids: list[str], queued: Case | None
) -> Case:
    """The candidates that the queue has keep their scores."""
    a, b = versions_of(ws, on.project_id, on)
    scored = {one.id: one for one in queued.candidates} if queued and queued.b_version == b.id else {}
    return Case(
        **key._asdict(),
        origin=origin,
        a_version=a.id,
        b_version=b.id,
        a_row=rows_of(ws, a, [key.a_id])[key.a_id],
        candidates=tuple(scored.get(b_id) or Candidate(id=b_id, row=row) for b_id, row in rows_of(ws, b, ids).items()),
    )
