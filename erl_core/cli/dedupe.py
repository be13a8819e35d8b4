"""`erlink dedupe`: the duplicates in one file."""

from typing import Annotated

import typer

from erl_core.cli import options
from erl_core.cli.merging import merged_targets, write_merged
from erl_core.cli.running import run_linkage
from erl_core.cli.terminal import tell
from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import shown


def dedupe(
    a: Annotated[str, typer.Argument(help="The file in which duplicates are looked for.")],
    out: options.Out,
    merged: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Also write one record for each cluster, and beside it FILE-retired."),
    ] = None,
    households: Annotated[
        bool, typer.Option("--households", help="Add a household_id, and with --merged write FILE-households.")
    ] = False,
    address: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="For --households: a column of the address. Repeat it.")
    ] = None,
    carry: options.Carry = False,
    replace: options.Replace = False,
    report: options.Report = None,
    newest_by: options.NewestBy = None,
    previous: options.Previous = None,
    labels: options.LabelFile = None,
    id: options.Id = None,
    row_numbers: options.RowNumbers = False,
    ignore: options.Ignore = None,
    distinct: options.Distinct = None,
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
    given = dict(locals())
    if address and not households:
        raise InputError("--address needs --households.")
    if linked := run_linkage(a, None, out, given, merged_targets(given)):
        clusters = linked.table["cluster_id"]
        tell(f"Grouped {len(linked.a):,} records into {clusters.nunique():,} clusters. Wrote {shown(out)}.")
        if homes := linked.households:
            tell(f"By {', '.join(homes.columns)}, they are in {homes.ids.nunique():,} households.")
        if merged:
            write_merged(linked.a, clusters, linked.run.settings, given, households=homes)
