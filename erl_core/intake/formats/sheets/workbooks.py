"""Choosing a workbook's sheet, and making a table of it."""

import datetime as dt
import struct
import zipfile
import zlib
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.formats import limits
from erl_core.intake.formats.layout import HEAD, Grid, columns_of, find_header
from erl_core.intake.formats.sheets.cells import Book, Cells
from erl_core.intake.formats.sheets.excel import ExcelBook
from erl_core.intake.formats.sheets.opendocument import OpenDocumentBook
from erl_core.intake.formats.typed import cell_text, with_midnights

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, struct.error, ExpatError, ParseError)


def read_workbook(path: Path, name: str, options: ReadOptions) -> Grid:
    """The chosen sheet, or else the first visible one that holds a table."""
    try:
        with ExitStack() as stack:
            book = _open(path, name, stack)
            sheets = tuple(book.sheets)
            if options.sheet is not None and options.sheet not in sheets:
                raise InputError(f"{name} has no sheet “{options.sheet}”. Choose one of: {', '.join(sheets)}.")
            visible = [sheet for sheet, is_visible in book.sheets.items() if is_visible]
            choices = [options.sheet] if options.sheet is not None else visible or list(sheets)
            sheet, rows = _first_table(book, choices)
    except InputError:
        raise
    except (*_DAMAGE, LookupError, ValueError, RuntimeError, OverflowError, OSError):
        raise InputError(
            f"{name} is not a workbook that can be opened: it may be damaged, locked with a password, or another kind "
            "of file. Unpack or unlock it, and save it as .xlsx or CSV."
        ) from None
    head = [[cell_text(cell) for cell in row] for row in rows[: HEAD + (options.header_row or 0)]]
    top = find_header(head, options)
    columns = columns_of(([cell_text(cell) for cell in row] for row in rows[top:]), max(map(len, rows), default=0))
    timed = {at for row in rows[top : top + HEAD] for at, cell in enumerate(row) if isinstance(cell, dt.datetime)}
    columns = [with_midnights(column) if at in timed else column for at, column in enumerate(columns)]
    header = head[top - 1] if 0 < top <= len(head) else ()
    return Grid("workbook", header, columns, options.but(sheet=sheet, header_row=top), sheets)


def _open(path: Path, name: str, stack: ExitStack) -> Book:
    with path.open("rb") as file:
        is_archive = file.read(2) == b"PK"  # By its end, an .xls file passes for one too: its theme is zipped.
    if not is_archive:
        return ExcelBook(path, name, None, stack)
    archive = stack.enter_context(zipfile.ZipFile(path))
    if (size := sum(entry.file_size for entry in archive.infolist())) > limits.UNPACKED_WORKBOOK_BYTES:
        raise InputError(
            f"{name} unpacks to {size / 1e9:.1f} GB, and the limit for a workbook is "
            f"{limits.UNPACKED_WORKBOOK_BYTES / 1e9:g} GB. Save the sheet as CSV."
        )
    if "content.xml" in archive.namelist():
        return OpenDocumentBook(archive, name)
    return ExcelBook(path, name, archive, stack)


def _first_table(book: Book, choices: list[str]) -> tuple[str, Cells]:
    """A table has more than one row and column. Without any, the first sheet is taken."""
    first = None
    for sheet in choices:
        rows = book.cells(sheet)
        filled = list(islice((row for row in rows if row.count("") < len(row)), HEAD))
        if len(filled) > 1 and len({at for row in filled for at, cell in enumerate(row) if cell != ""}) > 1:
            return sheet, rows
        first = first or (sheet, rows)
    return first or (choices[0], [])
