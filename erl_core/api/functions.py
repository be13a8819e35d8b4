"""The functions that `erl_core` offers to Python programs. They mirror the commands of the same names."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from erl_core.api.given import (
    AnyPairs,
    AnyTable,
    Config,
    as_labels,
    as_model,
    as_pairs,
    as_settings,
    as_table,
    settings_file,
)
from erl_core.api.result import Result, result_of
from erl_core.domain.errors import InputError
from erl_core.evaluation.clusters import ClusterRates
from erl_core.intake.formats.reading import Data
from erl_core.intake.outputs import pinned
from erl_core.workflows import evaluating
from erl_core.workflows.file_linking import link_files
from erl_core.workflows.file_unifying import unify_files
from erl_core.workflows.progress_bars import watched


def link(
    a: AnyTable,
    b: AnyTable,
    *,
    labels: AnyPairs | None = None,
    id: str | Sequence[str] | None = None,
    id_b: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    distinct: str | Sequence[str] | None = None,
    config: Config | None = None,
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
    """Link the records of table A to those of B, and return a `Result` with a row for each record of A.

    A table is a path, URL#table, a table of pandas, Polars, Arrow or DuckDB, or a list of dicts.
    `labels` are known pairs, which teach the model and beat it: a table, or tuples of (a_id, b_id, 1 or 0).
    `id` names the id columns of both tables, and `id_b` those of B where they differ; `id=()` numbers the rows from 1.
    It can name an index, and `carry` adds the original columns of both tables to the result.
    `ignore` names columns of either table that are not to be compared.
    `distinct` names columns, such as a size or a year, in which records that clearly differ are never the same.
    `config` holds settings: a dict, TOML text such as `Result.settings`, or a file's path. Other keywords beat it.
    `method` names the linker, `k` is the number of candidates for each record, and `seed` fixes all chance.
    `threshold` is the least probability of a link. `one_to_one` links each record of B at most once, and
    `all_partners` lists every partner. `fine_tune` trains a transformer on the labels.
    `model` is a saved model's folder, to apply without fitting. Bad input raises InputError.
    """
    if b is None:
        raise InputError("link needs two tables. To find the duplicates in one, use dedupe.")
    if one_to_one and all_partners:
        raise InputError("one_to_one and all_partners cannot be used together. Choose one.")
    resolve = "one-to-one" if one_to_one else "all-partners" if all_partners else None
    choices: dict[str, Any] = {"id": id, "id_b": id_b, "ignore": ignore, "distinct": distinct}
    choices |= {"method": method, "k": k, "threshold": threshold, "seed": seed}
    tables = as_table(a, "a"), as_table(b, "b")
    return _run(*tables, labels, config, model, carry, resolve=resolve, fine_tune=fine_tune or None, **choices)


def dedupe(
    a: AnyTable,
    *,
    labels: AnyPairs | None = None,
    previous: Result | AnyTable | None = None,
    id: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    distinct: str | Sequence[str] | None = None,
    config: Config | None = None,
    method: str | None = None,
    k: int | None = None,
    threshold: float | None = None,
    fine_tune: bool = False,
    seed: int | None = None,
    model: Path | str | None = None,
    carry: bool = False,
    households: bool | Sequence[str] = False,
) -> Result:
    """Group the records of one table into clusters of duplicates, and return a `Result` with a row for each.

    `previous` is an earlier result whose cluster ids are kept. `households` adds a `household_id`, and may list the
    columns of the address. The other arguments are those of `link`.
    """
    choices: dict[str, Any] = {"id": id, "ignore": ignore, "distinct": distinct}
    choices |= {"method": method, "k": k, "threshold": threshold, "seed": seed}
    columns = () if isinstance(households, bool) else [households] if isinstance(households, str) else households
    address = columns if households else None
    return _run(
        as_table(a, "a"), None, labels, config, model, carry, previous, address, fine_tune=fine_tune or None, **choices
    )


def unify(
    sources: Sequence[AnyTable] | Mapping[str, AnyTable],
    *,
    unique: AnyTable | Iterable[AnyTable] = (),
    labels: AnyPairs | None = None,
    previous: Result | AnyTable | None = None,
    id: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    distinct: str | Sequence[str] | None = None,
    config: Config | None = None,
    method: str | None = None,
    k: int | None = None,
    threshold: float | None = None,
    seed: int | None = None,
    model: Path | str | None = None,
    carry: bool = False,
) -> Result:
    """Give every record of two to twenty sources the id of its entity, and return a `Result`.

    `sources` lists files, each named by its file's name without the extension, or maps names to tables.
    `unique` names the sources that have no duplicates, and `previous` is an earlier result whose ids are kept.
    The other arguments are those of `link`. In `labels`, an id is written with its source, as in "patients|17".
    """
    saved = None if model is None else as_model(model)
    choices: dict[str, Any] = {"method": method, "k": k, "threshold": threshold, "seed": seed}
    settings = as_settings(config, saved, id=id, ignore=ignore, distinct=distinct, **choices)
    given = list(sources.values()) if isinstance(sources, Mapping) else _several(sources)
    tables = [as_table(one, "A source") for one in given]
    sole = [
        next((table for one, table in zip(given, tables, strict=True) if one is wanted), wanted)
        for wanted in _several(unique)
    ]
    named = dict(zip(sources, tables, strict=True)) if isinstance(sources, Mapping) else tables
    known, earlier = as_labels(labels), _earlier(previous)
    with watched() as progress:
        sole = [as_table(one, "unique") for one in sole]
        linked = unify_files(named, settings, sole, known, saved, earlier, progress, carry=carry, refittable=True)
    return result_of(linked, pinned([*tables, known, earlier, settings_file(config)]))


def evaluate(
    result: Result | AnyTable, truth: AnyPairs, b: AnyTable | None = None
) -> evaluating.LinkEvaluation | ClusterRates:
    """Return the error rates of links or clusters, under the names that `erlink evaluate --json` gives them.

    `truth` lists every true pair as an A id and a B id. `b` is table B, whose size the FPR needs.
    """
    table = result.table if isinstance(result, Result) else as_table(result, "result")
    return evaluating.evaluate(table, as_pairs(truth, "truth"), None if b is None else as_table(b, "b"))


def _several(given: Any) -> list[Any]:
    is_one = isinstance(given, Data) or hasattr(given, "__arrow_c_stream__") or not isinstance(given, Iterable)
    return [] if given is None else [given] if is_one else list(given)


def _earlier(previous: Result | AnyTable | None) -> Data | None:
    if isinstance(previous, Result):
        return previous.table
    return None if previous is None else as_table(previous, "previous")


def _run(
    a: Data,
    b: Data | None,
    labels: AnyPairs | None,
    config: Config | None,
    folder: Path | str | None,
    carry: bool,
    previous: Result | AnyTable | None = None,
    address: Sequence[str] | None = None,
    **choices: Any,
) -> Result:
    model = None if folder is None else as_model(folder)
    settings = as_settings(config, model, **choices)
    known, earlier = as_labels(labels), _earlier(previous)
    with watched() as progress:
        linked = link_files(a, b, settings, known, model, progress, carry=carry, previous=earlier, address=address)
    return result_of(linked, pinned([a, b, known, earlier, settings_file(config)]))
