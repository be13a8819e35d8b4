"""What stays of erased records: a keyed hash of each id."""

import hashlib
import secrets

import pandas as pd

from erl_core.workspace.core.store.workspace import Workspace


def add_erasure(ws: Workspace, project_id: str, erasure_id: str, source_name: str, record_id: str | None) -> None:
    """A record that was known by its row number has no id."""
    earlier = ws.one("erasures.all", project_id=project_id)
    key = earlier["hash_key"] if earlier else secrets.token_hex(32)
    hashed = {"hash_key": key, "id_hash": record_id and _hash(bytes.fromhex(key), record_id)}
    ws.run("erasures.add", id=erasure_id, project_id=project_id, source_name=source_name, **hashed)


def erasure_ids(ws: Workspace, project_id: str) -> set[str]:
    return {row["id"] for row in ws.rows("erasures.all", project_id=project_id)}


def erased_among(ws: Workspace, project_id: str, source_name: str, ids: pd.Index) -> list[str]:
    rows = [row for row in ws.rows("erasures.all", project_id=project_id) if row["source_name"] == source_name]
    if not (hashes := {row["id_hash"] for row in rows if row["id_hash"]}):
        return []
    key = bytes.fromhex(rows[0]["hash_key"])
    return [one for one in ids.tolist() if _hash(key, one) in hashes]


def _hash(key: bytes, record_id: str) -> str:
    return hashlib.blake2s(record_id.encode(), key=key).hexdigest()
