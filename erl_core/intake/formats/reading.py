"""Any file, DataFrame or database table, as a table of text. A file's contents decide its format, not its name."""

import re
from pathlib import Path
from typing import TypeAlias

import chardet
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.databases.addresses import address_of
from erl_core.intake.databases.tables import read_database
from erl_core.intake.formats import decoding, delimited, limits, references, typed
from erl_core.intake.formats.layout import Grid, Table, tabulate
from erl_core.intake.formats.parquet import read_parquet

Data: TypeAlias = Path | str | pd.DataFrame | pd.Series

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_CALLED = {"pdf": "a PDF document", "gzip": "a compressed archive"}
_FENCED = re.compile(rb"(?s)```\w*(\r?\n.*\n)```\s*")
"""A table that was copied out of Markdown. Its first line stays as a blank one, so that row numbers hold."""
_OTHER_TEXT = {
    rb"(?i)\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb'\s*\[\s*\{\s*"': "one JSON array",
    rb"\{\\rtf": "a word-processor document",
}


def read_table(data: Data, options: ReadOptions | None = None, name: str | None = None) -> Table:
    """The table may have no records, but it has columns."""
    options = options or ReadOptions()
    if isinstance(data, pd.Series):
        data = data.to_frame("value" if data.name is None else data.name)
    if isinstance(data, pd.DataFrame):
        name = name or "The table"
        return tabulate(name, typed.read_frame(data, name, options))
    if address := address_of(data):
        return tabulate(name or address.name, typed.read_arrow(read_database(address), options))
    path = Path(data)
    name = name or path.name or str(path)
    if not (path.is_file() or path.is_dir()):
        problem = "is not an ordinary file" if path.exists() else "does not exist"
        table = ", or a database's table as in sqlite:///crm.db#contacts" * ("#" in path.name)
        raise InputError(f"{path} {problem}. Give the path of a CSV, Excel, Parquet or JSON Lines file{table}.")
    try:
        return tabulate(name, (read_parquet if path.is_dir() else _read_file)(path, name, options))
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Check the file and its permissions.") from None


def _read_file(path: Path, name: str, options: ReadOptions) -> Grid:
    limits.check_size(name, path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(512)
    if not start:
        return Grid("empty", (), (), options)
    # Other libraries of signatures take a first column called BMI, ID3 or MZ for a picture, a song or a program.
    found = chardet.detect(start)
    kind = "" if found["encoding"] else (found["mime_type"] or "").removeprefix("application/")
    if kind.endswith("parquet"):
        return read_parquet(path, name, options)
    if kind == "zip" or "spreadsheet" in kind or start.startswith(_OLD_EXCEL):
        from erl_core.intake.formats.sheets.workbooks import read_workbook

        return read_workbook(path, name, options)
    if "sqlite" in kind or start[8:12] == b"DUCK":
        url = f"{'sqlite' if 'sqlite' in kind else 'duckdb'}:///{name}#TABLE"
        raise InputError(f"{name} is a database. Name one of its tables, as in {url}, or export the table as a file.")
    if kind not in ("", "octet-stream"):
        raise _not_a_table(name, _CALLED.get(kind, f"a file of the type {kind}"))
    delimited.check_lines(path, name)
    text, encoding = decoding.as_utf8(path.read_bytes(), name, options.encoding)
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    for opening, what in _OTHER_TEXT.items():
        if re.match(opening, text):
            raise _not_a_table(name, what)
    options = options.but(encoding=encoding)
    if options.widths:
        return delimited.read_fixed_width(text, name, options)
    if not options.delimiter and (found_references := references.read_references(text, name, options)):
        return found_references
    # Below a stray line or two as well, which is then named rather than the whole file read as CSV.
    if re.match(rb'\s*(\{\s*["}]|(.*\n){1,2}\{"[^"]+":)', text) and not options.delimiter:
        return typed.read_json_lines(text, name, options)
    return delimited.read_delimited(text, name, options)


def _not_a_table(name: str, what: str) -> InputError:
    return InputError(f"{name} is {what}, not a table. Save the data as CSV, Excel, Parquet or JSON Lines.")
