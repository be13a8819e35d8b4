"""`erlink dedupe`: the duplicates in one file."""

from pathlib import Path
from typing import Annotated

import typer

from erl_core.cli import options
from erl_core.cli.running import run_linkage


def dedupe(
    a: Annotated[Path, typer.Argument(help="The file in which duplicates are looked for.")],
    out: options.Out,
    labels: options.LabelFile = None,
    id: options.Id = None,
    row_numbers: options.RowNumbers = False,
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
    if linked := run_linkage(a, None, out, locals()):
        clusters = linked.table["cluster_id"].nunique()
        typer.echo(f"Grouped {len(linked.a):,} records into {clusters:,} clusters. Wrote {out}.", err=True)
