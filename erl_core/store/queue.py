"""The queue: the cases to ask, each with its card's candidates."""

from functools import lru_cache

import numpy as np
import pandas as pd

from erl_core.domain.review import MOST_CANDIDATES, Policy
from erl_core.store.runs import StoredRun
from erl_core.store.versions import get_version
from erl_core.store.workspace import Workspace

_parse_policy = lru_cache(maxsize=256)(Policy.model_validate_json)


def get_policy(ws: Workspace, project_id: str) -> Policy:
    return _parse_policy(ws.value("queue.policy", project_id=project_id) or "{}")


def set_policy(ws: Workspace, project_id: str, policy: Policy) -> None:
    with ws.transaction():
        ws.run("queue.set_policy", project_id=project_id, policy=policy.model_dump_json())
        mark_stale(ws, project_id)


def mark_stale(ws: Workspace, project_id: str) -> None:
    ws.run("queue.mark_stale", project_id=project_id)


def run_candidates(ws: Workspace, run: StoredRun, asked: pd.DataFrame, size: int) -> pd.DataFrame:
    """What the cards of these cases show of a run, in order: a_id, b_id and the rest of a `Candidate`."""
    query = "queue.cluster_candidates" if run.one_file else "queue.pair_candidates"
    return ws.table(query, cases=run.cases, candidates=run.candidates, asked=asked, size=size, most=MOST_CANDIDATES)


def with_cards(
    ws: Workspace, project_id: str, versions: tuple[str, str], asked: pd.DataFrame, shown: pd.DataFrame
) -> pd.DataFrame:
    """Cases (a_id, look, position, origin, and optionally reason and wanted) with their candidates in `shown`."""
    a, b = (get_version(ws, project_id, version) for version in versions)
    shown = shown.astype({"a_id": "str", "b_id": "str"}).assign(place=np.arange(len(shown)))
    return ws.table("queue.cards", asked=asked, shown=shown, a_records=a.records, b_records=b.records)


def add_cases(ws: Workspace, project_id: str, audit_id: str, versions: tuple[str, str], cards: pd.DataFrame) -> None:
    """Queue what `with_cards` made."""
    a, b = versions
    ws.run("queue.add", project_id=project_id, audit_id=audit_id, a_version=a, b_version=b, cards=cards)
