"""A final result as tables for a file, a batch at a time, with the columns that stood in the input."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from erl_core.domain.results import LINK_COLUMNS
from erl_core.intake.headers import beside, repeats_id, require_columns
from erl_core.workspace.core.store.versions import Side, Version
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.store.final import Final


def result_batches(
    ws: Workspace,
    final: Final,
    a_columns: Sequence[str] = (),
    b_columns: Sequence[str] = (),
    all_partners: bool = False,
) -> Iterator[pd.DataFrame]:
    """The links or the clusters, with a status. With two files, the name of an input column ends in _a or _b."""
    all_partners |= final.run.settings.resolve == "all-partners"
    if final.run.task.clusters:
        names = {"a_id": "id"} | {name: name for name in ["cluster_id", *LINK_COLUMNS[2:], "status", "weakest_join"]}
        added = _beside(names, {f"in_a_{key}": name for key, name in _stored(final.a, a_columns).items()})
    else:
        ranked = ["rank"] if all_partners else []
        names = {name: name for name in [*LINK_COLUMNS, *ranked, "status"]}
        added = {f"in_a_{key}": f"{name}_a" for key, name in _stored(final.a, a_columns).items()}
        added |= {f"in_b_{key}": f"{name}_b" for key, name in _stored(final.b, b_columns).items()}
    files = {"a": final.a.records, "b": final.b.records}
    batches = ws.batches(
        "results.export", **final.parameters, **files, columns=["in_a_row", *added], all_partners=all_partners
    )
    return (_named(batch, names | added) for batch in batches)


def unlinked_batches(ws: Workspace, final: Final, side: Side, without: Collection[str]) -> Iterator[pd.DataFrame]:
    """The records of one file that have no link, with their id and status."""
    version = final.a if side == "a" else final.b
    wanted = [name for name in version.layout.original_columns if name not in without]
    names, stored = {"id": "id", "status": "status"}, _stored(version, wanted)
    batches = ws.batches(
        f"results.unlinked_{side}", **final.parameters, records=version.records, columns=["row", *stored]
    )
    return (_named(batch, names | _beside(names, stored)) for batch in batches)


def _stored(version: Version, wanted: Sequence[str]) -> dict[str, str]:
    """The wanted original columns under their stored names. One that only repeats our own id column is left out."""
    layout = version.layout
    require_columns(version.name, layout.original_columns, wanted, "to export")
    stored = layout.stored(original=True)
    return {key: name for key, name in stored.items() if name in wanted and not repeats_id(name, layout.id_columns)}


def _beside(ours: dict[str, str], theirs: dict[str, str]) -> dict[str, str]:
    return dict(zip(theirs, beside(ours.values(), [*theirs.values()]), strict=True))


def _named(batch: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    text = [key for key in names if key not in ("probability", "gap", "risk", "rank", "weakest_join")]
    table = batch[list(names)].astype(dict.fromkeys(text, "str")).fillna(dict.fromkeys(text, ""))
    return table.set_axis(list(names.values()), axis="columns")
