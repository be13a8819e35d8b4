"""`erlink link`: the links between two files."""

from typing import Annotated

import typer

from erl_core.cli import options
from erl_core.cli.running import run_linkage
from erl_core.cli.terminal import tell
from erl_core.intake.databases.addresses import shown


def link(
    a: Annotated[str, typer.Argument(help="The file whose records each look for a partner.")],
    b: Annotated[str, typer.Argument(help="The file in which partners are looked for.")],
    out: options.Out,
    carry: options.Carry = False,
    replace: options.Replace = False,
    report: options.Report = None,
    labels: options.LabelFile = None,
    id: options.Id = None,
    id_b: options.IdB = None,
    row_numbers: options.RowNumbers = False,
    ignore: options.Ignore = None,
    distinct: options.Distinct = None,
    config: options.Config = None,
    method: options.Method = None,
    k: options.K = None,
    threshold: options.Threshold = None,
    one_to_one: Annotated[bool, typer.Option("--one-to-one", help="Link each B record at most once.")] = False,
    all_partners: Annotated[bool, typer.Option("--all-partners", help="List every partner of an A record.")] = False,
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
    """Link the records of file A to those of file B.

    The options for reading apply to both files. Use --config to read each in its own way.
    Any FILE may be a database's table or query, as in sqlite:///crm.db#contacts.
    """
    if linked := run_linkage(a, b, out, locals()):
        found = ((linked.final["b_id"] != "") & (linked.final.get("rank", 1) == 1)).sum()
        tell(f"Linked {found:,} of the {len(linked.a):,} records of A. Wrote {shown(out)}.")
