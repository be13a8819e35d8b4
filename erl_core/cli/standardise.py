"""`erlink standardise`: one standard spelling for each value of a column."""

from typing import Annotated

import typer

from erl_core.cli import options
from erl_core.cli.progress import progress_bar
from erl_core.cli.terminal import tell
from erl_core.intake.databases.addresses import shown
from erl_core.intake.outputs import check_outputs


def standardise(
    file: Annotated[str, typer.Argument(help="The file that has the column.")],
    column: Annotated[str, typer.Argument(help="The column whose values are spelt in several ways.")],
    out: options.Out,
    previous: Annotated[
        str | None, typer.Option(metavar="FILE", help="An earlier mapping, whose values keep their standards.")
    ] = None,
    standardised: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write the file, with the new column COLUMN_standard.")
    ] = None,
    replace: options.Replace = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    header_row: options.HeaderRow = None,
    names: options.Names = None,
    widths: options.Widths = None,
) -> None:
    """Group the spellings in one column, and propose a standard one for each group."""
    given = dict(locals())
    from erl_core.intake.formats.writing import check_target, write_table
    from erl_core.intake.mappings import with_standard
    from erl_core.workflows.standardising.proposing import standardise_file

    check_outputs([out, standardised], [file, previous])
    for target in filter(None, (out, standardised)):
        check_target(target, replace=replace)
    with progress_bar() as progress:
        done = standardise_file(file, column, previous, options.settings_from(given).a.read, progress)
        write_table(done.table, out, replace=replace)
        if standardised:
            write_table(with_standard(done.records, column, done.table), standardised, replace=replace)
    here = done.table[done.table["rows"] > 0]
    new = f" New values: {here['new'].sum():,}, which the column new marks." if previous else ""
    written = " and ".join(map(shown, filter(None, (out, standardised))))
    tell(
        *done.notes,
        f"Grouped {len(here):,} values under {here['standard'].nunique():,} standards.{new} Wrote {written}.",
    )
