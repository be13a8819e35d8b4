"""An index as a folder of arrays and tables, which are mapped into memory rather than read."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.domain.lookup import INDEX_FORMAT
from erl_core.engines.lookup.indexing import Indexed, Keyed, Known
from erl_core.linkage.blocking.keys import KeyIndex
from erl_core.linkage.blocking.tfidf import TermIndex
from erl_core.linkage.terms.census import Commonest, Counted
from erl_core.linkage.terms.copies import Side
from erl_core.workflows.lookup.sources import IndexedSources, Part

_KINDS = {
    kind.__name__: kind
    for kind in (IndexedSources, Part, Indexed, Known, Keyed, KeyIndex, TermIndex, Side, Counted, Commonest)
}


def save_index(indexed: Indexed | IndexedSources, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    count = 0

    def plain(value: Any) -> Any:
        nonlocal count
        if is_dataclass(value):
            return {"$kind": type(value).__name__} | {one.name: getattr(value, one.name) for one in fields(value)}
        if isinstance(value, np.generic):
            return value.item()
        count += 1
        if isinstance(value, np.ndarray):
            np.save(folder / f"{count}.npy", value, allow_pickle=False)
            return {"$array": count}
        with pa.ipc.new_file(folder / f"{count}.arrow", value.schema) as file:
            file.write_batch(value)
        return {"$table": count}

    (folder / "index.json").write_text(json.dumps([INDEX_FORMAT, indexed], default=plain), encoding="utf-8")


def load_index(folder: Path) -> Indexed | IndexedSources:
    def rebuilt(item: dict[str, Any]) -> Any:
        if isinstance(item.get("$array"), int):
            return np.asarray(np.load(folder / f"{item['$array']}.npy", mmap_mode="c", allow_pickle=False))
        if isinstance(item.get("$table"), int):
            return pa.ipc.open_file(pa.memory_map(str(folder / f"{item['$table']}.arrow"))).get_batch(0)
        return _KINDS[item.pop("$kind")](**item) if item.get("$kind") in list(_KINDS) else item

    try:
        version, indexed = json.loads((folder / "index.json").read_bytes(), object_hook=rebuilt)
    except (OSError, ValueError, TypeError, EOFError):
        version = None
    if version != INDEX_FORMAT:
        raise InputError(f"{folder} holds no whole index of this version of erlink. Build and save it again.")
    return indexed
