"""Tokens for lookups, and the records that callers have added."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from erl_core.domain.lookup import Cells
from erl_core.domain.sources import key_of
from erl_core.store.versions import Version, all_versions
from erl_core.store.workspace import Workspace, new_id

BY_LOOKUP = "lookup"
"""The name under which a version with added records, and its refresh, are recorded."""


@dataclass(frozen=True)
class Token:
    id: str
    project_id: str
    name: str
    columns: list[str]
    """Those of B, or of the only file, that its holder may see."""
    also_matches: list[str]
    """The others on which it may match, and which its holder can therefore find out by guessing."""
    may_add: bool
    per_minute: int
    """The most records that it may look up."""
    created_by: str
    created_at: datetime

    @property
    def matchable(self) -> tuple[str, ...]:
        return tuple(sorted({*self.columns, *self.also_matches}))


@dataclass(frozen=True)
class Addition:
    key: str
    a_id: str
    cells: Cells | None
    """None once file A holds the record."""
    problem: str = ""

    @property
    def waits(self) -> bool:
        return self.cells is not None and not self.problem


def add_token(ws: Workspace, project_id: str, secret: str, **row: object) -> None:
    ws.run("lookups.add_token", id=new_id(), project_id=project_id, token_hash=_hash(secret), **row)


def remove_token(ws: Workspace, project_id: str, token_id: str, user: str) -> None:
    ws.run("lookups.revoke_token", id=token_id, project_id=project_id, user=user)


def set_also_matches(ws: Workspace, project_id: str, token_id: str, columns: Sequence[str]) -> None:
    ws.run("lookups.set_also_matches", id=token_id, project_id=project_id, columns=list(columns))


def matchable_columns(ws: Workspace, project_id: str) -> tuple[tuple[str, ...] | None, ...]:
    """Each set of columns on which the project's lookups match. None is all of them, as on the Look up tab."""
    return None, *dict.fromkeys(token.matchable for token in live_tokens(ws) if token.project_id == project_id)


def live_tokens(ws: Workspace) -> list[Token]:
    """Those of every project that were not revoked, oldest first."""
    return list(_by_hash(ws).values())


def token_for(ws: Workspace, secret: str) -> Token | None:
    return _by_hash(ws).get(_hash(secret))


def has_answers(ws: Workspace, project_id: str) -> bool:
    return ws.remembered(("has answers", project_id), lambda: ws.value("lookups.has_answers", project_id=project_id))


def any_claim_on(ws: Workspace, project_id: str, ids: Collection[str]) -> bool:
    """Many times quicker than fetching the claims, of which most records have none."""
    return bool(ids) and ws.value("labels.any_claim_on", project_id=project_id, ids=list(ids))


def add_addition(ws: Workspace, project_id: str, addition: Addition, token_id: str) -> None:
    """It takes the place of any earlier one of the same record."""
    cells = None if addition.cells is None else json.dumps(addition.cells)
    ws.run("lookups.add", project_id=project_id, key=addition.key, a_id=addition.a_id, cells=cells, token_id=token_id)


def all_additions(ws: Workspace, project_id: str) -> list[Addition]:
    rows = ws.rows("lookups.additions", project_id=project_id)
    return [Addition(row["key"], row["a_id"], json.loads(row["cells"] or "null"), row["problem"]) for row in rows]


def added_cases(ws: Workspace, project_id: str) -> pd.DataFrame:
    """As the queue takes them: a_id, origin and reason."""
    ids = [one.a_id for one in all_additions(ws, project_id) if one.cells is None]
    return pd.DataFrame({"a_id": ids, "origin": "queue", "reason": ""}, dtype="str")


def settle_additions(ws: Workspace, project_id: str, additions: Sequence[Addition], problem: str = "") -> None:
    """They are in file A now, or else there was a `problem`."""
    ws.run("lookups.settle", project_id=project_id, keys=[one.key for one in additions], problem=problem)


def added_ids(ws: Workspace, version: Version) -> list[str]:
    """The version's records that came by lookup, and that no upload has held."""
    stored = [row["record_id"] for row in ws.rows("lookups.added_records", version_id=version.id)]
    if stored or version.created_by != BY_LOOKUP:
        return stored
    # 0.2.0 kept no list. They are the additions that the last upload before it lacks.
    earlier = [one for one in all_versions(ws, version.project_id) if one.source_name == version.source_name]
    uploads = (one.ids() for one in earlier if one.number < version.number and one.created_by != BY_LOOKUP)
    new = version.ids().difference(next(uploads, version.ids()), sort=False)
    sent = {one.a_id for one in all_additions(ws, version.project_id)}
    return [one for one in new if one in sent or key_of(version.source_name, one) in sent]


def projects_with_waiting(ws: Workspace) -> list[str]:
    return ws.remembered(
        "waiting additions", lambda: [row["project_id"] for row in ws.rows("lookups.waiting_projects")]
    )


def _by_hash(ws: Workspace) -> dict[str, Token]:
    def read() -> dict[str, Token]:
        return {
            row["token_hash"]: Token(*(row[name] for name in Token.__match_args__)) for row in ws.rows("lookups.tokens")
        }

    return ws.remembered("tokens", read)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
