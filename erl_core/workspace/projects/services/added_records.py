"""Records that lookups added. erlink may hold their only copy, so they stay until an upload has their ids."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from erl_core.domain.records import Records
from erl_core.domain.settings.files import Source
from erl_core.intake.formats.layout import Table
from erl_core.intake.records import make_records
from erl_core.workspace.core.store.additions import added_ids
from erl_core.workspace.core.store.versions import Version, fetch_records, store_version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.carrying_over import AnswersCannotFollow


@dataclass(frozen=True, eq=False)
class NextRecords:
    """A version that is read and not yet stored."""

    records: Records
    source: Source
    added: Collection[str] = ()
    """The ids of those that came by lookup, and that no upload has held."""

    def store(self, ws: Workspace, project_id: str, name: str, upload: Path, user: str, numbering: str) -> Version:
        return store_version(ws, project_id, name, upload, self.records, self.source, user, self.added, numbering)


def with_added(
    ws: Workspace, old: Version | None, table: Table, source: Source, *, extends: bool, drop: bool = False
) -> NextRecords:
    """The records of the version after `old`. A table that `extends` it is its upload again, perhaps with more rows."""
    records = make_records(table, source)
    if not old or not (added := added_ids(ws, old)):
        return NextRecords(records, source)
    if records.id_columns != old.layout.id_columns:
        if drop:
            return NextRecords(records, source)
        raise AnswersCannotFollow(
            f"Lookups have added records to {old.name} ({len(added):,}), and with another id they would be lost. Keep "
            f"{' + '.join(f'“{name}”' for name in old.layout.id_columns)} as the id, or go on without them and the "
            "answers, in the Repeat tab of the Results screen or with erlink refresh --drop-answers."
        )
    missing = pd.Index(added).difference(records.ids, sort=False)
    if len(missing):
        rows = fetch_records(ws, old, missing, original=True).reindex(columns=table.cells.columns, fill_value="")
        cells = pd.concat([table.cells, rows.astype("str")], ignore_index=True)
        numbers = np.concatenate([table.rows, table.rows[-1] + 1 + np.arange(len(rows))])
        records = make_records(replace(table, cells=cells, rows=numbers), source)
    return NextRecords(records, source, records.ids.intersection(added if extends else missing).tolist())
