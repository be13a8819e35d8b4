"""An audit's blind cases in the clerks' queue, and their answers. These reach the labels only by `release_audit`."""

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.evaluation.audit.slips import budget
from erl_core.workspace.core.store.frames import JUDGED_PAIR, PAIR, columns, frame
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.store.labels import add_import
from erl_core.workspace.review.store.queue import add_cases, with_cards
from erl_core.workspace.review.store.rows import CaseKey

_STATE = columns(str="a_id state", int32="answers", bool="pending confirmed split")
_LOOK = columns(str="a_id", int="look position")


def ask_audit(
    ws: Workspace, project_id: str, audit_id: str, a_version: str, b_version: str, cases: pd.DataFrame
) -> None:
    """Queue cases (a_id, b_id), to be asked and shown in this order. A case without candidates has b_id "".

    An A record that the audit has asked about before gets one more look, at just these records.
    """
    cases = cases[["a_id", "b_id"]].astype(PAIR).drop_duplicates()
    with ws.transaction():
        before = frame(ws, _LOOK, "audit_cases.looks_so_far", project_id=project_id, audit_id=audit_id).set_index(
            "a_id"
        )
        asked = cases[["a_id"]].drop_duplicates()
        asked = asked.assign(
            look=before["look"].reindex(asked["a_id"], fill_value=0).to_numpy() + 1,
            position=np.arange(len(asked)) + before["position"].to_numpy().max(initial=-1) + 1,
            origin="sample",
        )
        shown = cases.assign(probability=np.nan)
        versions = a_version, b_version
        add_cases(ws, project_id, audit_id, versions, with_cards(ws, project_id, versions, asked, shown))


def add_checks(ws: Workspace, project_id: str, audit_id: str, checks: pd.DataFrame, links: pd.DataFrame) -> None:
    """Ask these cases (a_id, anyway) twice if the answer differs from their links (a_id, b_id), or `anyway`."""
    ws.run("audit_cases.add_checks", project_id=project_id, audit_id=audit_id, checks=checks, links=links.astype(PAIR))


def ask_again(ws: Workspace, project_id: str, audit_id: str, a_ids: pd.Series) -> None:
    ws.run("audit_cases.add_rechecks", project_id=project_id, audit_id=audit_id, cases=a_ids.to_frame("a_id"))


def asked_twice(ws: Workspace, project_id: str) -> set[CaseKey]:
    """The answered audit cases that are to have a second answer, or have had it."""
    rows = ws.rows("audit_cases.second_answers", project_id=project_id)
    return {CaseKey(row["audit_id"], row["look"], row["a_id"]) for row in rows if row["turn"] <= budget(row["size"])}


def audit_asked(ws: Workspace, project_id: str, audit_id: str) -> pd.DataFrame:
    """Every a_id and b_id that `ask_audit` was given."""
    return frame(ws, PAIR, "audit_cases.asked", project_id=project_id, audit_id=audit_id)


def audit_answers(ws: Workspace, project_id: str, audit_id: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The state of each case, and each record that was seen.

    A state is "answered", "unsure" or "waiting". A case is pending while any look is open, split if its clerks'
    answers differ, and confirmed by a second answer or a manager.
    """
    audit = {"project_id": project_id, "audit_id": audit_id}
    with ws.transaction():
        return frame(ws, _STATE, "audit_cases.states", **audit), frame(ws, JUDGED_PAIR, "audit_cases.looks", **audit)


def close_audit(ws: Workspace, project_id: str, audit_id: str) -> None:
    """Take its open cases off the queue. Its answers can no longer be changed."""
    ws.run("audit_cases.close", project_id=project_id, audit_id=audit_id)


def release_audit(ws: Workspace, project_id: str, audit_id: str, user: str) -> None:
    """Close the audit, and turn its sure and finished answers into complete labels."""
    with ws.transaction():
        close_audit(ws, project_id, audit_id)
        states, looks = audit_answers(ws, project_id, audit_id)
        sure = states.loc[(states["state"] == "answered") & ~states["pending"], "a_id"]
        if len(sure):
            labels = Labels(looks[looks["a_id"].isin(sure)].assign(origin="sample"), pd.Index(sure))
            add_import(ws, project_id, "Released audit", labels, user, origin="sample")
