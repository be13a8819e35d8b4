"""`erlink dedupe`: the duplicates in one file."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from erl_core.cli import options
from erl_core.cli.running import run_linkage
from erl_core.cli.terminal import printable
from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import address_of, shown

if TYPE_CHECKING:
    from erl_core.domain.records import Records
    from erl_core.domain.settings import Settings


def dedupe(
    a: Annotated[str, typer.Argument(help="The file in which duplicates are looked for.")],
    out: options.Out,
    merged: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Also write one record for each cluster, and beside it FILE-retired."),
    ] = None,
    carry: options.Carry = False,
    replace: options.Replace = False,
    newest_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="For --merged: the date on which a record was last changed.")
    ] = None,
    labels: options.LabelFile = None,
    id: options.Id = None,
    row_numbers: options.RowNumbers = False,
    ignore: options.Ignore = None,
    config: options.Config = None,
    method: options.Method = None,
    k: options.K = None,
    threshold: options.Threshold = None,
    fine_tune: options.FineTune = False,
    seed: options.Seed = None,
    save_model: options.SaveModel = None,
    model: options.SavedModel = None,
    engine: options.Engine = "local",
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    header_row: options.HeaderRow = None,
    names: options.Names = None,
    widths: options.Widths = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
) -> None:
    """Group the records of one file into clusters of duplicates."""
    if merged and engine == "spark":
        raise InputError("--merged needs the local engine. Leave it out, or --engine spark.")
    if linked := run_linkage(a, None, out, locals(), [merged, retired_path(merged)] if merged else []):
        clusters = linked.table["cluster_id"].nunique()
        typer.echo(f"Grouped {len(linked.a):,} records into {clusters:,} clusters. Wrote {shown(out)}.", err=True)
        if merged:
            write_merged(linked.a, linked.table["cluster_id"], linked.run.settings, merged, replace, newest_by)


def retired_path(merged: str) -> str:
    path = Path(merged)
    return f"{merged}_retired" if address_of(merged) else str(path.parent / f"{path.stem}-retired{path.suffix}")


def write_merged(
    records: "Records",
    cluster_ids: Iterable[str],
    settings: "Settings",
    path: str,
    replace: bool,
    newest_by: str | None,
    prefer: str | None = None,
) -> None:
    from erl_core.entities.merge_rules import complete_rules, date_columns, suggested_date
    from erl_core.entities.merging import merge_records
    from erl_core.intake.formats.writing import write_table

    newest_by = settings.newest_by if newest_by is None else newest_by
    rules = complete_rules(records, settings.merge, newest_by, prefer)
    merged = merge_records(records, cluster_ids, rules)
    write_table(merged.table(), path, replace=replace)
    write_table(merged.retired, retired_path(path), replace=replace)
    warnings = list(merged.warnings)
    if newest_by is None and not prefer and len(dates := date_columns(records)) > 1:
        guess = f"“{name}”" if (name := suggested_date(records)) else "none of them"
        warnings.append(
            f"The file has several dates ({', '.join(dates)}), and the merge went by {guess}. "
            "Name the one on which a record was last changed with --newest-by."
        )
    for warning in warnings:
        typer.echo(printable(f"Warning: {warning}"), err=True)
    how = (" ".join(filter(None, (rule.keep, rule.by and f"by {rule.by}", rule.source))) for rule in rules)
    kept = ", ".join(f"{rule.column} ({words})" for rule, words in zip(rules, how, strict=True))
    typer.echo(printable(f"Merged {kept}. Wrote {shown(path)} and {shown(retired_path(path))}."), err=True)
