"""What Calamine does not tell of a sheet in an .xlsx file."""

import re
import zipfile
from collections.abc import Mapping
from functools import cache
from xml.etree import ElementTree
from xml.parsers import expat

from erl_core.intake.formats.sheets.cells import check_reach, pads, uncalculated

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,9})(\d{1,12})"[^<>/]{0,150}>')
_FORMULA_OR_UNPLACED = re.compile(rb"[<:](?:f[ >]|c(?: (?![^>]*r=\")|>))")


def survey(
    name: str, sheet: str, book: zipfile.Path, linked: Mapping[str, zipfile.Path], styles: zipfile.Path | None
) -> list[tuple[int, int, str]]:
    root = ElementTree.fromstring(book.read_bytes())
    [entry] = (entry for entry in root.iterfind("{*}sheets/{*}sheet") if entry.get("name") == sheet)
    [part] = (linked[key] for attribute, key in entry.items() if attribute.endswith("}id"))
    padding = _padding(styles) if styles else {}
    if not padding and (reach := _plain_reach(part)):
        check_reach(name, sheet, *reach)
        return []
    walk = _Walk(padding)
    with part.open("rb") as file:
        walk.parser.ParseFile(file)
    check_reach(name, sheet, walk.rows, walk.columns, walk.filled)
    # Programs that cannot calculate store no result, or store 0 and ask for all to be calculated on opening.
    postponed = root.find("{*}calcPr[@fullCalcOnLoad]") is not None and not walk.calculated
    if place := walk.without_result or (walk.first_formula if postponed else None):
        raise uncalculated(name, sheet, *place)
    return walk.padded


def _padding(styles: zipfile.Path) -> dict[str, str]:
    """The number format of each style that pads with zeros."""
    root = ElementTree.fromstring(styles.read_bytes())
    codes = {entry.get("numFmtId"): entry.get("formatCode", "") for entry in root.iterfind("{*}numFmts/{*}numFmt")}
    used = (codes.get(style.get("numFmtId"), "") for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {str(style): code for style, code in enumerate(used) if pads(code)}


def _plain_reach(part: zipfile.Path) -> tuple[int, int, int] | None:
    """Rows, columns and filled cells, several times quicker than by a walk. None if the sheet needs one.

    The size that a sheet declares may be missing, or count cells that are only coloured.
    """
    rows = columns = filled = 0
    tail = b""
    with part.open("rb") as file:
        while chunk := file.read(2**22):
            whole, _, rest = (tail + chunk).rpartition(b"<")
            if _FORMULA_OR_UNPLACED.search(whole):
                return None
            if cells := _FILLED_CELL.findall(whole):
                letters, numbers = map(set, zip(*cells, strict=True))
                rows, filled = max(rows, *map(int, numbers)), filled + len(cells)
                columns = max(columns, *(_column(text.decode()) for text in letters))
            tail = b"<" + rest[:1000]
    return rows, columns, filled


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


class _Walk:
    """One pass over the cells. A row or cell that does not state its place follows the one before."""

    def __init__(self, padding: Mapping[str, str]) -> None:
        self.rows = self.columns = self.filled = 0
        self.padded: list[tuple[int, int, str]] = []
        self.first_formula: tuple[int, int] | None = None
        self.without_result: tuple[int, int] | None = None
        self.calculated = False
        """Some formula has a result other than 0."""
        self._padding, self._row, self._column = padding, 0, 0
        self._cell: dict[str, str] = {}
        self._result: str | None = None
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "c":
                letters = (place := attributes.get("r", "")).rstrip("0123456789")
                self._row = int(place[len(letters) :] or self._row)
                self._column, self._cell = _column(letters) or self._column + 1, attributes
            case "v" | "is":
                self.rows, self.columns = max(self.rows, self._row), max(self.columns, self._column)
                self.filled += 1
                if code := self._padding.get(self._cell.get("s", "0")):
                    self.padded.append((self._row - 1, self._column - 1, code))
                if self.parser.EndElementHandler:
                    self._result, self.parser.CharacterDataHandler = "", self._add_to_result
            case "row":
                self._row, self._column, self._cell = int(attributes.get("r", self._row + 1)), 0, {}
            case "f" if self._column:
                self._result, self.parser.EndElementHandler = None, self._end_in_formula
            case "extLst":  # Its formulas belong to validations and sparklines.
                self._column = 0

    def _add_to_result(self, text: str) -> None:
        self._result = (self._result or "") + text.strip()

    def _end_in_formula(self, tag: str) -> None:
        if tag.rpartition(":")[2] != "c":
            return
        self.parser.EndElementHandler = self.parser.CharacterDataHandler = None
        place = self._row - 1, self._column - 1
        self.first_formula = self.first_formula or place
        self.calculated |= self._result != "0"
        if self._result is None or not (self._result or self._cell.get("t") in ("str", "inlineStr")):
            self.without_result = self.without_result or place
