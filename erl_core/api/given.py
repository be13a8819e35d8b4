"""What a program hands over, turned into what the commands read: a path, an address or a pandas table."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

import pandas as pd
import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.intake.entity_files import LABEL_COLUMNS
from erl_core.intake.formats.reading import Data
from erl_core.intake.formats.typed import TEXT, cell_text
from erl_core.intake.ids import joined_ids
from erl_core.model.saving import load_model
from erl_core.workflows.choosing import choose_settings


@runtime_checkable
class ArrowStream(Protocol):
    """A table of Polars, Arrow or DuckDB, or any other with the Arrow stream interface."""

    def __arrow_c_stream__(self) -> object: ...


AnyTable: TypeAlias = Path | str | pd.DataFrame | pd.Series | ArrowStream | Sequence[Mapping[str, Any]]
AnyPairs: TypeAlias = AnyTable | Sequence[tuple[Any, ...]]
Config: TypeAlias = Path | str | Mapping[str, Any]
"""A settings file, its text, or what the text would be read as."""
RecordId: TypeAlias = str | int | tuple[str | int, ...]

_TUPLES = {2: ["a_id", "b_id"], 3: ["a_id", "b_id", "label"], 4: LABEL_COLUMNS, 5: [*LABEL_COLUMNS, "label"]}


def as_table(given: object, name: str) -> Data:
    """A stream is read here, once, since some cannot be read again."""
    if isinstance(given, Data):
        return given
    if isinstance(given, os.PathLike):
        return Path(given)
    if hasattr(given, "__arrow_c_stream__"):
        return _from_arrow(given, name)
    if isinstance(given, list | tuple) and given and all(isinstance(row, Mapping) for row in given):
        return pd.DataFrame([*map(dict, given)], dtype=object)  # Else whole numbers beside a blank become floats.
    what = "empty" if isinstance(given, list | tuple) and not given else f"of the type {type(given).__name__}"
    cure = "Give a path, a table of pandas, Polars, Arrow or DuckDB, or a list of dicts."
    raise InputError(f"{name} is {what}. {'Call its collect() first.' if hasattr(given, 'collect') else cure}")


def as_pairs(given: object, name: str) -> Data:
    """Labels or a truth, which may also be tuples."""
    if not (isinstance(given, list | tuple | set) and given and all(isinstance(row, tuple | list) for row in given)):
        return as_table(given, name)
    width, *others = {len(row) for row in given}
    if others or width not in _TUPLES:
        raise InputError(f"Each tuple of {name} must be (a_id, b_id), or each (a_id, b_id, label) with 1 or 0.")
    rows = [[as_id(cell) if isinstance(cell, tuple) else cell for cell in row] for row in given]
    return pd.DataFrame(rows, columns=_TUPLES[width], dtype=object)


def as_labels(given: object) -> Data | None:
    """A table without rows, as of a project in which nobody has answered yet, is no labels."""
    if given is None or (isinstance(given, list | tuple | set) and not given):
        return None
    pairs = as_pairs(given, "labels")
    return None if isinstance(pairs, pd.DataFrame) and not len(pairs) else pairs


def as_id(given: RecordId) -> str:
    """As in a result. A tuple holds the values of several id columns, or a source and an id."""
    if isinstance(given, tuple) and len(given) > 1:
        return str(joined_ids([pd.Series([cell_text(part).strip()]) for part in given]).iloc[0])
    return cell_text(given).strip()


def settings_file(config: Config | None) -> Path | None:
    """The file that `config` names, if any. TOML that sets anything has an equals sign."""
    if isinstance(config, str):
        is_text = not config or (("=" in config or "\n" in config) and not os.path.exists(config))  # noqa: PTH110
        return None if is_text else Path(config)
    return Path(config) if isinstance(config, os.PathLike) else None


def as_settings(config: Config | None, model: Model | None, **choices: Any) -> Settings:
    """A choice beats `config`, which beats the model's own settings."""
    base, file = model.settings if model else None, settings_file(config)
    if isinstance(config, Mapping):
        base = Settings.from_dict(config, "config", base)
    elif isinstance(config, str) and not file:
        base = Settings.from_toml(config, "config", base)
    elif config is not None and not file:
        raise InputError(f"config is of the type {type(config).__name__}. Give a dict, TOML text, or a file's path.")
    return choose_settings(file, base, **choices)


def as_model(folder: object) -> Model:
    if not isinstance(folder, str | os.PathLike):
        raise InputError("model is a folder. Save the result's model with save_model(folder), and give that folder.")
    return load_model(Path(folder))


def _from_arrow(stream: object, name: str) -> pd.DataFrame:
    try:
        rows = pa.chunked_array(stream)
        table = pa.Table.from_struct_array(rows) if pa.types.is_struct(rows.type) else pa.table({"value": rows})
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} cannot be read: {error}") from None
    kept = [place for place, label in enumerate(table.column_names) if not label.startswith("__index_level_")]
    columns = [_plain(table.column(place)) for place in kept]
    return pa.table(columns, names=[table.column_names[place] for place in kept]).to_pandas(types_mapper=pd.ArrowDtype)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Polars hands over views and dictionaries of text, for which pandas and Arrow lack most functions."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        values = TEXT if pa.types.is_string_view(kind.value_type) else kind.value_type
        return column.cast(pa.dictionary(kind.index_type, values)).cast(values)
    if pa.types.is_string_view(kind):
        return column.cast(TEXT)
    return column.cast(pa.large_binary()) if pa.types.is_binary_view(kind) else column
