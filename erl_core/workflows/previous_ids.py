"""The ids of an earlier result, kept without a workspace: `--previous` of `dedupe` and `unify`."""

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.entities.cluster_ids import keep_ids
from erl_core.entities.ledger import id_changes


def require_own_ids(records: Records) -> None:
    """A result holds no values, so nothing would show that a row number has passed to somebody else."""
    if not records.id_columns:
        raise InputError(
            f"{records.name} has no id column, and a row number may now stand for another record than it did in the "
            "previous result. Name its id column, or add one that gives each record the number that it had then."
        )


def require_overlap(ids: pd.Index, earlier: pd.Series) -> None:
    if (earlier.index.get_indexer(ids) < 0).all():
        raise InputError(
            "The previous result has none of these records' ids, so no id could be kept. Check that it is the result "
            "for these records, and that their id column is the same."
        )


def kept_ids(clusters: pd.Series, earlier: pd.Series | None, name: str) -> tuple[pd.Series, pd.DataFrame]:
    """Each record's cluster, and each retired id with its successor in the column `name`."""
    if earlier is None:
        return clusters, pd.DataFrame({"retired_id": [], name: []}, dtype="str")
    kept = keep_ids(clusters, earlier)
    joined = id_changes(earlier, kept).query("change == 'joined'")
    return kept, joined[["before", "after"]].set_axis(["retired_id", name], axis=1)
