"""The records that a run, under the labels, takes for the same as a given one."""

from erl_core.domain.sources import ID, SOURCE
from erl_core.domain.tasks import UNIFY
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.versions import fetch_records
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.store.final import final_of
from erl_core.workspace.results.store.results import final_pairs, links_of


def linked_with(ws: Workspace, run: StoredRun, source: str, ids: list[str]) -> list[tuple[str, str]]:
    """Each as a source and an id. `ids` are those that the run knows the record by."""
    final = final_of(ws, run)
    if run.task.clusters:
        mates = [one for one in links_of(ws, final, ids)["a_id"] if one not in ids]
        if run.task is not UNIFY:
            return [(source, one) for one in mates]
        records = fetch_records(ws, final.a, mates)
        return list(zip(records[SOURCE], records[ID], strict=True))
    pairs = final_pairs(ws, final)
    b_ids = ids if source == "b" else pairs.loc[pairs["a_id"].isin(ids), "b_id"].tolist()
    a_ids = pairs.loc[pairs["b_id"].isin(b_ids), "a_id"].unique()
    linked = [("a", one) for one in a_ids] + [("b", one) for one in b_ids]
    return [(side, one) for side, one in linked if not (side == source and one in ids)]
