"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.formats import limits
from erl_core.intake.formats.layout import HEAD, Grid, columns_of, find_header
from erl_core.intake.formats.typed import cell_text

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,9})(\d{1,12})"[^<>/]{0,150}>')


def read_workbook(path: Path, name: str, options: ReadOptions) -> Grid:
    """The chosen sheet, or else the first visible one that holds a table."""
    try:
        if zipfile.is_zipfile(path):
            _check_archive(path, name)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            sheets = tuple(sheet.name for sheet in found)
            if options.sheet is not None and options.sheet not in sheets:
                raise InputError(f"{name} has no sheet “{options.sheet}”. Choose one of: {', '.join(sheets)}.")
            visible = [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible]
            choices = [options.sheet] if options.sheet is not None else visible or list(sheets)
            tables = (book.get_sheet_by_name(choice) for choice in choices)
            sheet = next((table for table in tables if table.height > 1 and table.width > 1), None)
            sheet = sheet or book.get_sheet_by_name(choices[0])
            limits.check_shape(name, rows=sheet.height, columns=sheet.width)
            rows = _cells(sheet, name)
    except (CalamineError, zipfile.BadZipFile, zlib.error, IndexError, RuntimeError):
        raise InputError(
            f"{name} is not a workbook that can be opened: it may be damaged, locked with a password, or another kind "
            "of file. Unpack or unlock it, and save it as .xlsx or CSV."
        ) from None
    head = [[cell_text(cell) for cell in row] for row in rows[: HEAD + (options.header_row or 0)]]
    top = find_header(head, options)
    columns = columns_of(([cell_text(cell) for cell in row] for row in rows[top:]), len(head[0]) if head else 0)
    header = head[top - 1] if 0 < top <= len(head) else ()
    return Grid("workbook", header, columns, options.but(sheet=sheet.name, header_row=top), sheets)


def _cells(sheet: CalamineSheet, name: str) -> list[list[Any]]:
    try:
        return sheet.to_python(skip_empty_area=False)
    except OverflowError:
        sound = 0
        with suppress(OverflowError):
            for _ in sheet.iter_rows():
                sound += 1
        raise InputError(
            f"{name}, row {sound + 1}: a cell is formatted as a duration, but its number is far too large for one. "
            "Format it as a number or as text."
        ) from None


def _check_archive(path: Path, name: str) -> None:
    """A small file can unpack to any size, and one far-off cell makes the reader lay out every cell before it."""
    with zipfile.ZipFile(path) as archive:
        if (size := sum(entry.file_size for entry in archive.infolist())) > limits.UNPACKED_WORKBOOK_BYTES:
            raise InputError(
                f"{name} unpacks to {size / 1e9:.1f} GB, and the limit for a workbook is "
                f"{limits.UNPACKED_WORKBOOK_BYTES / 1e9:g} GB. Save the sheet as CSV."
            )
        for entry in archive.infolist():
            with archive.open(entry) as part:
                _check_reach(part, name)


def _check_reach(part: IO[bytes], name: str) -> None:
    """Go by the filled cells. The size that a sheet declares may be missing, or count cells that are only coloured."""
    letters, row, tail = b"", 0, b""
    while chunk := part.read(2**22):
        if cells := _FILLED_CELL.findall(tail + chunk):
            columns, rows = map(set, zip(*cells, strict=True))
            letters, row = max([letters, *columns], key=lambda text: (len(text), text)), max(row, *map(int, rows))
        tail = chunk[-200:]
        if row * sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])) > limits.WORKBOOK_CELLS:
            raise InputError(
                f"{name} has a sheet that reaches cell {letters.decode()}{row}, and the limit is "
                f"{limits.WORKBOOK_CELLS:,} cells. Delete the rows and columns beyond the data, or save as CSV."
            )
