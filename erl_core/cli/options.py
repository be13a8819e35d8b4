"""The options that several commands share, and the settings that they stand for."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from erl_core.domain.errors import InputError

if TYPE_CHECKING:
    from erl_core.domain.settings import Settings

Out = Annotated[str, Option(metavar="FILE", help="Where to write the result: .csv, .parquet, .xlsx or URL#table.")]
Report = Annotated[Path | None, Option(metavar="FILE", help="Also write the linkage report, as HTML.")]
Carry = Annotated[bool, Option("--carry", help="Also write the original columns, and name near misses.")]
Replace = Annotated[bool, Option("--replace", help="Replace a database's table even if erlink did not make it.")]
NewestBy = Annotated[
    str | None, Option(metavar="COLUMN", help="For --merged: the date on which a record was last changed.")
]
Previous = Annotated[
    str | None, Option(metavar="FILE", help="An earlier result whose ids are kept. Retired ones go beside --out.")
]
LabelFile = Annotated[str | None, Option(metavar="FILE", help="Known pairs of ids, which teach and beat the model.")]
Method = Annotated[str | None, Option(metavar="NAME", help="The linkage method.  [default: auto]")]
K = Annotated[int | None, Option("-k", metavar="N", help="The number of candidates for each record.")]
Threshold = Annotated[float | None, Option(metavar="P", help="The least probability of a link.")]
FineTune = Annotated[bool, Option("--fine-tune", help="Fine-tune a transformer on the labels.")]
Seed = Annotated[int | None, Option(metavar="N", help="The same input and seed give the same result.  [default: 42]")]
SaveModel = Annotated[Path | None, Option(metavar="DIR", help="Save the fitted model in this folder.")]
SavedModel = Annotated[Path | None, Option(metavar="DIR", help="Apply a saved model instead of fitting one.")]
Engine = Annotated[Literal["local", "spark"], Option(help="Spark reads and writes Parquet, and needs erlink[spark].")]
Config = Annotated[Path | None, Option(metavar="FILE", help="Settings, as the TOML that the app exports.")]
Id = Annotated[list[str] | None, Option("--id", metavar="COLUMN", help="The id column. Repeat it for several.")]
IdB = Annotated[list[str] | None, Option(metavar="COLUMN", help="The id column of B, when it differs from that of A.")]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="A column not to compare. Repeat it for several.")]
Distinct = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Records that differ in it are never the same. Repeat it for several."),
]
RowNumbers = Annotated[bool, Option("--row-numbers", help="Use row numbers as ids, even if there is an id column.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text encoding, such as utf-8 or cp1252.")]
Delimiter = Annotated[str | None, Option(metavar="CHAR", help="The character between cells, or 'tab'.")]
HeaderRow = Annotated[int | None, Option(metavar="N", help="The row with the column names; 0 for none.")]
Names = Annotated[str | None, Option(metavar="A,B,...", help="The column names of a file without a header.")]
Widths = Annotated[str | None, Option(metavar="N,N,...", help="The column widths of a fixed-width file.")]
DateOrder = Annotated[Literal["day-first", "month-first"] | None, Option(help="For dates such as 07/03/1984.")]
Decimal = Annotated[Literal[".", ","] | None, Option(help="The decimal mark, for numbers such as 1,234.")]

_READ = ("sheet", "encoding", "delimiter", "header_row", "names", "widths", "date_order", "decimal")


def settings_from(given: Mapping[str, Any], base: "Settings | None" = None) -> "Settings":
    """The settings that a command's options ask for. An option beats --config, which beats `base`."""
    from erl_core.workflows.choosing import choose_settings

    read = {option: given[option] for option in _READ if given.get(option) is not None}
    read |= {option: [part.strip() for part in read[option].split(",")] for option in {"names", "widths"} & set(read)}
    if read.get("delimiter") in ("tab", r"\t"):
        read["delimiter"] = "\t"
    if given.get("one_to_one") and given.get("all_partners"):
        raise InputError("--one-to-one and --all-partners cannot be used together. Choose one.")
    if given.get("row_numbers") and given.get("id"):
        raise InputError("--row-numbers and --id cannot be used together. Choose one.")
    return choose_settings(
        given.get("config"),
        base,
        id=() if given.get("row_numbers") else given.get("id") or None,
        id_b=given.get("id_b") or None,
        read=read,
        resolve="one-to-one" if given.get("one_to_one") else "all-partners" if given.get("all_partners") else None,
        fine_tune=given.get("fine_tune") or None,
        **{option: given.get(option) for option in ("method", "k", "seed", "threshold", "ignore", "distinct")},
    )
