"""`erlink inspect`: how a file is read."""

import sys
from typing import Annotated

import typer

from erl_core.cli import options
from erl_core.cli.terminal import printable, tell


def inspect(
    file: Annotated[str, typer.Argument(help="A CSV, Excel, Parquet, JSON Lines or fixed-width file, or URL#table.")],
    rows: Annotated[bool, typer.Option("--rows", help="Print the records as UTF-8 CSV instead.")] = False,
    id: options.Id = None,
    row_numbers: options.RowNumbers = False,
    config: options.Config = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    header_row: options.HeaderRow = None,
    names: options.Names = None,
    widths: options.Widths = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
) -> None:
    """Show how a file is read, and what each column holds."""
    source = options.settings_from(locals()).a
    from erl_core.intake.formats.writing import write_csv
    from erl_core.intake.records import load_records
    from erl_core.intake.values.profiles import describe_reading, profile

    records = load_records(file, source.but(id=()) if rows else source)
    tell(*records.notes)
    if rows:
        write_csv(records.values, sys.stdout.buffer, guard=False)
        return
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160)
    facts = describe_reading(records.format, records.read, records.sheets) | {"Records": f"{len(records):,}"}
    for fact, value in (facts | {"Id": " + ".join(records.id_columns) or "row numbers"}).items():
        console.print(printable(f"{fact + ':':<12}{value}"))
    columns = Table("Column", "Kind", "Filled", "Distinct", "Common values", box=None, pad_edge=False)
    profiles = profile(records)
    for column in profiles:
        cells = column.name, column.kind, f"{column.filled:.0%}", f"{column.distinct:,}", column.common_text
        columns.add_row(*map(printable, cells))
    console.print("", columns, sep="\n")
    for question in filter(None, (column.question for column in profiles)):
        console.print(printable(question))
