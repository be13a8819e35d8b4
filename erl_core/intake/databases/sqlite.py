"""SQLite files, which have no comments to hold a mark."""

import hashlib
import re
from typing import Any

import sqlalchemy as sa

from erl_core.intake.databases.alchemy import Alchemy
from erl_core.intake.databases.connections import MARK, Place


class SQLite(Alchemy):
    BEFORE_READING = ("PRAGMA query_only = ON",)
    BEFORE_WRITING = ("BEGIN IMMEDIATE",)  # Python's driver would begin only after the table had been dropped.

    def _is_marked(self, place: Place, column: Any = None) -> bool:
        [made] = self._values("SELECT sql FROM sqlite_master WHERE type = 'table' AND name = :name", name=place.name)
        mark = _mark_of(column["name"]) if column else MARK
        return bool(re.search(rf"CONSTRAINT\W+{mark}\W+CHECK", made))

    def _marks(self, column: str) -> list[sa.CheckConstraint]:
        return [sa.CheckConstraint("1 = 1", name=_mark_of(column))]


def _mark_of(column: str) -> str:
    return f"{MARK}_{hashlib.sha256(column.encode()).hexdigest()[:12]}"
