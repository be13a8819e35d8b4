"""The rows of one file after those of another."""

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.intake.formats.layout import Table


def append_rows(table: Table, more: Table) -> pd.DataFrame:
    """Columns are matched by name. One that only one of the files has is blank in the other's rows."""
    return pd.concat([table.cells, more.cells], ignore_index=True).fillna("")


def require_new_ids(known: pd.Index, more: Records, name: str) -> None:
    """Appending the same rows twice, as a scheduled job might, must not count them twice."""
    if more.id_columns and len(repeated := more.ids[more.ids.isin(known)]):
        raise InputError(
            f"{more.name}: {len(repeated):,} of its ids, such as “{repeated[0]}”, are in {name} already. "
            "Append only new records, or give the whole file as a new version."
        )
