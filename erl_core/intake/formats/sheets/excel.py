"""Excel workbooks. Calamine reads the values, but tells nothing of number formats, formulas or a sheet's reach."""

import posixpath
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from erl_core.domain.errors import InputError
from erl_core.intake.formats import limits
from erl_core.intake.formats.sheets import xls, xlsb, xlsx
from erl_core.intake.formats.sheets.cells import Cells, padded


class ExcelBook:
    def __init__(self, path: Path, name: str, archive: zipfile.ZipFile | None, stack: ExitStack) -> None:
        self._path, self._name, self._archive = path, name, archive
        self._book = stack.enter_context(CalamineWorkbook.from_filelike(stack.enter_context(path.open("rb"))))
        found = (sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)
        self.sheets = {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in found}

    def cells(self, sheet: str) -> Cells:
        formats = self._survey(sheet)
        values = self._book.get_sheet_by_name(sheet, load_merged_cells=False)
        limits.check_shape(self._name, rows=values.height, columns=values.width)
        rows = _rows(values, self._name)
        for row, column, code in formats:
            cell = rows[row][column] if row < len(rows) and column < len(rows[row]) else None
            if isinstance(cell, int | float) and not isinstance(cell, bool) and cell >= 0 and cell % 1 == 0:
                rows[row][column] = padded(int(cell), code)
        return rows

    def _survey(self, sheet: str) -> Iterable[tuple[int, int, str]]:
        """Refuse a sheet that cannot be read right. Else the row, column and format of each cell padded with zeros."""
        if self._archive is None:
            return xls.survey(self._path, sheet)
        # Calamine, too, overlooks letter case and backslashes in the names of parts.
        parts = {
            entry.replace("\\", "/").lower(): zipfile.Path(self._archive, entry) for entry in self._archive.namelist()
        }
        book = next((part for part in _targets(parts, "").values() if "workbook" in part), "xl/workbook.xml")
        linked = {key: parts[target] for key, target in _targets(parts, book).items() if target in parts}
        styles = parts.get(posixpath.join(posixpath.dirname(book), "styles" + posixpath.splitext(book)[1]))
        return (xlsb if book.endswith(".bin") else xlsx).survey(self._name, sheet, parts[book], linked, styles)


def _targets(parts: dict[str, zipfile.Path], source: str) -> dict[str, str]:
    """The parts that one refers to, by the ids of their relationships."""
    folder, file = posixpath.split(source)
    listed = parts.get(posixpath.join(folder, "_rels", f"{file}.rels"))
    links = (link.attrib for link in ElementTree.fromstring(listed.read_bytes())) if listed else ()
    return {link["Id"]: posixpath.normpath(posixpath.join("/", folder, link["Target"]))[1:].lower() for link in links}


def _rows(sheet: CalamineSheet, name: str) -> Cells:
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
