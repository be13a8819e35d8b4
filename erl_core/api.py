"""The functions that `erl_core` offers to Python programs. They mirror the commands of the same names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.lookup import Candidate
from erl_core.domain.results import Model
from erl_core.evaluation.clusters import ClusterRates
from erl_core.intake.databases.addresses import Address
from erl_core.intake.formats.reading import Data
from erl_core.intake.formats.writing import write_table
from erl_core.intake.outputs import check_outputs, pinned
from erl_core.model.saving import check_model_folder, load_model, save_model
from erl_core.workflows import evaluating
from erl_core.workflows.choosing import choose_settings
from erl_core.workflows.file_linking import link_files
from erl_core.workflows.file_unifying import unify_files
from erl_core.workflows.lookup.standalone import build_finder, load_finder, look_up, save_finder

_TYPES = {"probability": "float64", "reasons": "object", "record": "object", "query": "int64"}
"""The columns of a lookup's result that are not text."""


@dataclass(frozen=True, eq=False)
class Result:
    """What `link`, `dedupe` and `unify` return."""

    table: pd.DataFrame = field(repr=False)
    """The links or the clusters, with the columns of the file that the command writes. Ids are text."""
    notes: tuple[str, ...]
    """Warnings worth reading, such as that next to nothing matched."""
    _model: Model = field(repr=False)
    _inputs: tuple[Path | Address, ...] = field(default=(), repr=False)

    @property
    def settings(self) -> str:
        """The settings as used, with the paired fields, as the TOML that `config` reads."""
        return self._model.settings.to_toml()

    def write(self, path: Path | str, *, replace: bool = False) -> None:
        """Write the table as .csv, .parquet or .xlsx, or to URL#table.

        `replace` allows a database's table that erlink did not make to be replaced. An input never is.
        """
        check_outputs([path], self._inputs)
        write_table(self.table, path, replace=replace)

    def save_model(self, folder: Path | str) -> None:
        """Save the fitted model, for `model=` or `--model`."""
        check_model_folder(Path(folder))
        save_model(self._model, Path(folder))


class Index:
    """A table, laid out so that single records can be looked up in it with a saved model. Threads may share it."""

    def __init__(self, table: Data, model: Path | str, *, id: str | Sequence[str] | None = None) -> None:
        """The table takes the place of the model's file B, or of its only file. `id` names its id columns."""
        self._finder = build_finder(table, _saved(model), id)

    def lookup(
        self, record: Mapping[str, Any] | Iterable[Mapping[str, Any]] | pd.DataFrame, n: int = 5
    ) -> pd.DataFrame:
        """The n best candidates, best first. A column that the record lacks is blank, unless it has an unknown key.

        Given a list of records or a DataFrame, the result also has `query`, the position of each row's record.
        """
        is_one = isinstance(record, Mapping | pd.Series | str) or hasattr(record, "_asdict")
        several = isinstance(record, Iterable) and not is_one
        given: Any = record.to_dict("records") if isinstance(record, pd.DataFrame) else record if several else [record]
        found = look_up(self._finder, given, n)
        best = [one for answer in found for one in answer.candidates]
        table = {column.name: [getattr(one, column.name) for one in best] for column in fields(Candidate)}
        table["reasons"] = [[vars(reason) for reason in one.reasons] for one in best]
        if several:
            table["query"] = [place for place, answer in enumerate(found) for _ in answer.candidates]
        return (
            pd.DataFrame(table)
            if best
            else pd.DataFrame(table).astype({name: _TYPES.get(name, "str") for name in table})
        )

    def save(self, folder: Path | str) -> None:
        """Save the index in a new folder, with its model and the table's records."""
        save_finder(self._finder, Path(folder))

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        """Open a saved index. Its files are mapped into memory, so its size plays no part."""
        index = cls.__new__(cls)
        index._finder = load_finder(Path(folder))
        return index


def link(
    a: Data,
    b: Data,
    *,
    labels: Data | None = None,
    id: str | Sequence[str] | None = None,
    id_b: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    config: Path | str | None = None,
    method: str | None = None,
    k: int | None = None,
    threshold: float | None = None,
    one_to_one: bool = False,
    all_partners: bool = False,
    fine_tune: bool = False,
    seed: int | None = None,
    model: Path | str | None = None,
    carry: bool = False,
) -> Result:
    """Link the records of A to those of B. Each of `a`, `b` and `labels` is a DataFrame, a Series, a path or URL#table.

    `id` names the id columns of both tables, and `id_b` those of B where they differ; `id=()` numbers the rows from 1.
    It can name an index, and `carry` adds the original columns of both tables to the result.
    `ignore` names columns of either table that are not to be compared.
    `config` is the path of a settings file and `model` a saved model's folder. Bad input raises InputError.
    """
    if b is None:
        raise InputError("link needs two tables. To find the duplicates in one, use dedupe.")
    if one_to_one and all_partners:
        raise InputError("one_to_one and all_partners cannot be used together. Choose one.")
    resolve = "one-to-one" if one_to_one else "all-partners" if all_partners else None
    choices = {"id": id, "id_b": id_b, "ignore": ignore, "method": method, "k": k, "threshold": threshold, "seed": seed}
    return _run(a, b, labels, config, model, carry, resolve=resolve, fine_tune=fine_tune or None, **choices)


def dedupe(
    a: Data,
    *,
    labels: Data | None = None,
    previous: "Result | Data | None" = None,
    id: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    config: Path | str | None = None,
    method: str | None = None,
    k: int | None = None,
    threshold: float | None = None,
    fine_tune: bool = False,
    seed: int | None = None,
    model: Path | str | None = None,
    carry: bool = False,
) -> Result:
    """Group the records of one table into clusters of duplicates.

    `previous` is an earlier result whose cluster ids are kept. The other arguments are those of `link`.
    """
    earlier = previous.table if isinstance(previous, Result) else previous
    choices = {"id": id, "ignore": ignore, "method": method, "k": k, "threshold": threshold, "seed": seed}
    return _run(a, None, labels, config, model, carry, earlier, fine_tune=fine_tune or None, **choices)


def unify(
    sources: Sequence[Data] | Mapping[str, Data],
    *,
    unique: Data | Iterable[Data] = (),
    labels: Data | None = None,
    previous: "Result | Data | None" = None,
    id: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    config: Path | str | None = None,
    method: str | None = None,
    k: int | None = None,
    threshold: float | None = None,
    seed: int | None = None,
    model: Path | str | None = None,
    carry: bool = False,
) -> Result:
    """Give every record of two to twenty sources the id of its entity.

    `sources` lists files, each named by its file's name without the extension, or maps names to files or DataFrames.
    `unique` names the sources that have no duplicates, and `previous` is an earlier result whose ids are kept.
    """
    saved = None if model is None else _saved(model)
    choices: dict[str, Any] = {"method": method, "k": k, "threshold": threshold, "seed": seed}
    settings = choose_settings(config, saved.settings if saved else None, id=id, ignore=ignore, **choices)
    sole = [unique] if isinstance(unique, Data) else unique or ()
    earlier = previous.table if isinstance(previous, Result) else previous
    done = unify_files(sources, settings, sole, labels, saved, earlier, carry=carry)
    inputs = (*(sources.values() if isinstance(sources, Mapping) else sources), labels, previous, config)
    return Result(done.table, done.run.notes, done.run.model, pinned(inputs))


def evaluate(result: Result | Data, truth: Data, b: Data | None = None) -> evaluating.LinkEvaluation | ClusterRates:
    """The error rates of links or clusters, under the names that `erlink evaluate --json` gives them.

    `truth` lists every true pair as an A id and a B id. `b` is table B, whose size the FPR needs.
    """
    return evaluating.evaluate(result.table if isinstance(result, Result) else result, truth, b)


def _saved(folder: Path | str) -> Model:
    if isinstance(folder, Result):
        raise InputError("model is a folder. Save the result's model with save_model(folder), and give that folder.")
    return load_model(Path(folder))


def _run(
    a: Data,
    b: Data | None,
    labels: Data | None,
    config: Path | str | None,
    folder: Path | str | None,
    carry: bool,
    previous: Data | None = None,
    **choices: Any,
) -> Result:
    model = None if folder is None else _saved(folder)
    settings = choose_settings(config, model.settings if model else None, **choices)
    linked = link_files(a, b, settings, labels, model, carry=carry, previous=previous)
    return Result(linked.table, linked.run.notes, linked.run.model, pinned([a, b, labels, config, previous]))
