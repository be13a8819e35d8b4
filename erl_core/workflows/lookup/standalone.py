"""A finder with no workspace, as `erl_core.Index` holds it."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.domain.lookup import Found
from erl_core.domain.results import Model
from erl_core.engines.lookup.finding import Finder
from erl_core.engines.lookup.indexing import Indexed, cells_of
from erl_core.intake.formats.reading import Data
from erl_core.model.saving import load_model, save_model
from erl_core.workflows.given_tables import load_table
from erl_core.workflows.linking import link_records
from erl_core.workflows.lookup.saving import load_index, save_index

ENTITIES = "entities.arrow"


def build_finder(table: Data, model: Model, id_columns: str | Sequence[str] | None = None) -> Finder:
    """Unless the model is known to be of two files, the table's duplicates are found first, and share an entity id."""
    if model.task == "unify":
        raise InputError(
            "Index needs a model of one or two files, and this one is of many sources. Look records up in their "
            "project, or index one source with a model from link or dedupe."
        )
    one_file = model.task == "dedupe"
    source = model.settings.a if one_file else model.settings.b
    if id_columns is not None:
        source = source.but(id=(id_columns,) if isinstance(id_columns, str) else tuple(id_columns))
    records, entities = load_table(table, source, "The table"), None
    if model.task != "link":
        clusters = link_records(records, None, model.settings.but(a=source), model=model).cases["cluster_id"]
        entities = pa.array(clusters.tolist(), pa.large_string())
    return Finder(Indexed.of(records, model, one_file), model, entities)


def look_up(finder: Finder, records: Iterable[Any], n: int) -> list[Found]:
    """A record may also have the columns of the table that are not compared."""
    columns = list(cells_of(finder.indexed.table[:0]))
    return finder.find([finder.reader.cells(record, columns) for record in records], n)


def save_finder(finder: Finder, folder: Path) -> None:
    """The folder appears only once it is whole."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty, and another program may have it open. Name a new folder.")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".erlink-", dir=folder.parent) as scratch:
            save_index(finder.indexed, draft := Path(scratch, "index"))
            save_model(finder.model, draft / "model")
            if finder.entities is not None:
                with pa.ipc.new_file(draft / ENTITIES, pa.schema({"id": finder.entities.type})) as file:
                    file.write_batch(pa.record_batch({"id": finder.entities}))
            if folder.exists():
                folder.rmdir()
            draft.replace(folder)
    except OSError as error:
        cause = error.strerror or "it could not be written in full"
        raise InputError(f"The index cannot be saved in {folder}: {cause}. Name another folder.") from None


def load_finder(folder: Path) -> Finder:
    indexed, entities = load_index(folder), None
    if not isinstance(indexed, Indexed):
        raise InputError(f"{folder} is a project's index of many sources, which only its server can use.")
    if indexed.one_file or (folder / ENTITIES).exists():
        entities = pa.ipc.open_file(pa.memory_map(str(folder / ENTITIES))).get_batch(0).column(0)
    return Finder(indexed, load_model(folder / "model"), entities)
