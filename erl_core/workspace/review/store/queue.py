"""The queue: the cases to ask, each with its card's candidates."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from erl_core.workspace.core.store.frames import JUDGED_PAIR, PAIR, SCORED_PAIR, columns, frame
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.versions import get_version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.store.rows import MOST_CANDIDATES, Policy

_CASE = columns(str="a_id origin reason")
_RUN_CASE = SCORED_PAIR | columns(str="best_b_id", float="gap risk", bool="review")
_CARD = columns(str="a_id origin candidates", int="look position a_row")
_parse_policy = lru_cache(maxsize=256)(Policy.model_validate_json)


@dataclass(frozen=True)
class QueueStatus:
    """What the queue should now be made from, and whether it is."""

    run_id: str
    made_from: str
    depth: int
    fresh: bool
    usable: bool
    """Only the run has changed, and on the same files, so clerks can go on until it is built again."""


def get_policy(ws: Workspace, project_id: str) -> Policy:
    return _parse_policy(ws.value("queue.policy", project_id=project_id) or "{}")


def set_policy(ws: Workspace, project_id: str, policy: Policy) -> None:
    ws.run("queue.set_policy", project_id=project_id, policy=policy.model_dump_json())


def queue_status(ws: Workspace, project_id: str) -> QueueStatus | None:
    """None until the project has a run."""

    def read() -> QueueStatus | None:
        row = ws.one("queue.state", project_id=project_id)
        return QueueStatus(**row) if row else None

    return ws.remembered(("queue", project_id), read)


def run_cases(ws: Workspace, run: StoredRun, *, everything: bool) -> pd.DataFrame:
    """What `review_order` takes: every case of a run, or only those that it sent to review."""
    return frame(ws, _RUN_CASE, "queue.run_cases", cases=run.cases, everything=everything)


def earlier_cases(ws: Workspace, project_id: str) -> pd.DataFrame:
    """Those that were answered or reopened before."""
    return frame(ws, _CASE, "queue.earlier_cases", project_id=project_id)


def known_cases(ws: Workspace, project_id: str, limit: int) -> list[str]:
    return [row["a_id"] for row in ws.rows("queue.known_cases", project_id=project_id, limit=limit)]


def pairs_seen(ws: Workspace, project_id: str) -> pd.DataFrame:
    return frame(ws, JUDGED_PAIR, "queue.pairs_seen", project_id=project_id)


def run_candidates(ws: Workspace, run: StoredRun, asked: pd.DataFrame, size: int) -> pd.DataFrame:
    """What the cards of these cases show of a run, in order."""
    query = "queue.cluster_candidates" if run.task.clusters else "queue.pair_candidates"
    files = {"cases": run.cases, "candidates": run.candidates}
    return frame(ws, SCORED_PAIR, query, **files, asked=asked, size=size, most=MOST_CANDIDATES)


def with_cards(
    ws: Workspace, project_id: str, versions: tuple[str, str], asked: pd.DataFrame, shown: pd.DataFrame
) -> pd.DataFrame:
    """Cases (a_id, look, position, origin, and optionally reason and wanted) with their candidates in `shown`."""
    a, b = (get_version(ws, project_id, version) for version in versions)
    shown = shown.astype(PAIR).assign(place=np.arange(len(shown)))
    return frame(ws, _CARD, "queue.cards", asked=asked, shown=shown, a_records=a.records, b_records=b.records)


def add_cases(ws: Workspace, project_id: str, audit_id: str, versions: tuple[str, str], cards: pd.DataFrame) -> None:
    """Queue what `with_cards` made."""
    a, b = versions
    ws.run("queue.add", project_id=project_id, audit_id=audit_id, a_version=a, b_version=b, cards=cards)
