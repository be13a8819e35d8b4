"""Any supported file or DataFrame, read into a table of text. The contents decide the format, never the extension."""

import re
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.formats import delimited, limits, typed
from erl_core.intake.formats.layout import Grid, Table, tabulate

Data: TypeAlias = Path | str | pd.DataFrame

_NOT_TABLES = {
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd": "a compressed archive",
    rb"SQLite format": "a database",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb'(\xef\xbb\xbf)?\s*\[\s*\{\s*"': "one JSON array",
    rb"\{\\rtf": "a word-processor document",
}


def read_table(data: Data, options: ReadOptions | None = None, name: str | None = None) -> Table:
    """The table may have no records, but it has columns."""
    options = options or ReadOptions()
    if isinstance(data, pd.DataFrame):
        name = name or "The table"
        return tabulate(name, typed.read_frame(data, name, options))
    path = Path(data)
    name = name or path.name or str(path)
    if parts := sorted(path.glob("part-*.parquet")):
        return tabulate(name, typed.read_parquet(parts, name, options))
    if not path.is_file():
        problem = "is not an ordinary file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Give the path of a CSV, Excel, Parquet or JSON Lines file.")
    try:
        return tabulate(name, _read_file(path, name, options))
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}. Check the file and its permissions.") from None


def _read_file(path: Path, name: str, options: ReadOptions) -> Grid:
    limits.check_size(name, path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(256)
    if not start:
        return Grid("empty", (), (), options)
    for signature, what in _NOT_TABLES.items():
        if re.match(signature, start):
            raise InputError(f"{name} is {what}, not a table. Save the data as CSV, Excel, Parquet or JSON Lines.")
    if start.startswith(b"PAR1\x15") or (start.startswith(b"PAR1") and b"\0" in start):
        return typed.read_parquet([path], name, options)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from erl_core.intake.formats.workbooks import read_workbook

        return read_workbook(path, name, options)
    text, encoding = delimited.as_utf8(path, name, options.encoding)
    options = options.but(encoding=encoding)
    if options.widths:
        return delimited.read_fixed_width(text, name, options)
    if re.match(rb'\s*\{\s*["}]', text) and not options.delimiter:
        return typed.read_json_lines(text, name, options)
    return delimited.read_delimited(text, name, options)
