"""`erlink unify`: one id for each person or thing, across any number of files."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Annotated, Any

import typer
from typer import Option

from erl_core.cli import options
from erl_core.cli.merging import merged_targets, retired_path, write_merged
from erl_core.cli.progress import progress_bar
from erl_core.cli.running import check_targets, importing, model_and_settings, report_on
from erl_core.cli.spark import spark_linkages
from erl_core.cli.terminal import compared, tell
from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import shown


def unify(
    files: Annotated[list[str], typer.Argument(help="Two to twenty sources, each known by its file's name.")],
    out: options.Out,
    unique: Annotated[
        list[str] | None, Option(metavar="FILE", help="A source that has no duplicates. Repeat it for several.")
    ] = None,
    merged: Annotated[str | None, Option(metavar="FILE", help="Also write one record for each entity.")] = None,
    prefer: Annotated[
        str | None, Option(metavar="FILE", help="For --merged: the source whose values come first.")
    ] = None,
    newest_by: options.NewestBy = None,
    previous: options.Previous = None,
    carry: Annotated[bool, Option("--carry", help="Also write each record's values.")] = False,
    replace: options.Replace = False,
    report: options.Report = None,
    labels: options.LabelFile = None,
    id: options.Id = None,
    row_numbers: options.RowNumbers = False,
    ignore: options.Ignore = None,
    distinct: options.Distinct = None,
    config: options.Config = None,
    method: options.Method = None,
    k: options.K = None,
    threshold: options.Threshold = None,
    seed: options.Seed = None,
    save_model: options.SaveModel = None,
    model: options.SavedModel = None,
    engine: options.Engine = "local",
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    header_row: options.HeaderRow = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
) -> None:
    """Give every record of any number of files the id of its entity.

    The options for reading apply to every file. Use --config to read each in its own way.
    """
    _unify(locals())


def _unify(given: Mapping[str, Any]) -> None:
    with importing():
        from erl_core.intake.formats.writing import write_table
        from erl_core.model.saving import save_model
        from erl_core.workflows.file_unifying import source_name, unify_files

    files, out, previous, prefer = (given[name] for name in ("files", "out", "previous", "prefer"))
    check_targets([out, *merged_targets(given), *([retired_path(out)] if previous else [])], [*files, previous], given)
    names = [source_name(file) for file in files]
    if prefer and (prefer := prefer if prefer in names else source_name(prefer)) not in names:
        raise InputError(f"--prefer needs one of the sources: {', '.join(names)}.")
    model, settings = model_and_settings(given)
    engine = spark_linkages(settings, given) if given["engine"] == "spark" else nullcontext()
    with engine as link, progress_bar() as progress:
        inputs = given["unique"] or (), given["labels"], model, previous
        done = unify_files(files, settings, *inputs, progress, carry=given["carry"], link=link)
        write_table(done.table, out, replace=given["replace"])
    if previous:
        write_table(done.retired, retired_path(out), replace=given["replace"])
    if given["save_model"]:
        save_model(done.run.model, given["save_model"])
    report_on(done, given)
    entities = done.table["entity_id"]
    summary = f"Found {entities.nunique():,} entities in {len(entities):,} records of {len(files)} sources."
    tell(*done.read, *compared(done.run.settings), *done.left_out, *done.notes, f"{summary} Wrote {shown(out)}.")
    if given["merged"]:
        write_merged(done.a, entities, done.run.settings, given, prefer, retired=done.retired)
