"""What all formats of workbook share: the messages about a sheet's cells, and numbers that are shown with zeros."""

import re
from typing import Any, Protocol

from xlsxwriter.utility import xl_rowcol_to_cell

from erl_core.domain.errors import InputError
from erl_core.intake.formats import limits

Cells = list[list[Any]]
"""Rows from the sheet's first, each from column A. A blank is ""."""

_PIECE = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].|.', re.DOTALL)
_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])+')
_CONDITION = re.compile(r"\[([<>=]+)(\d+)]")


class Book(Protocol):
    sheets: dict[str, bool]
    """Each sheet's name, and whether it is visible."""

    def cells(self, sheet: str) -> Cells: ...


def check_reach(name: str, sheet: str, rows: int, columns: int, filled: int) -> None:
    """Every cell before the farthest filled one takes memory."""
    if rows * columns > min(limits.WORKBOOK_CELLS, limits.BLANK_CELLS + limits.BLANKS_PER_FILLED * filled):
        problem = "is nearly all blank" if filled < rows * columns / limits.BLANKS_PER_FILLED else "is too large"
        raise InputError(
            f"{name}: the sheet “{sheet}” reaches cell {xl_rowcol_to_cell(rows - 1, columns - 1)}, and {problem}. "
            "Delete the rows and columns beyond the data, choose another sheet, or save as CSV."
        )
    limits.check_shape(name, rows=rows, columns=columns)


def uncalculated(name: str, sheet: str, row: int, column: int) -> InputError:
    return InputError(
        f"{name}, sheet “{sheet}”, cell {xl_rowcol_to_cell(row, column)}: a formula was saved without its result. "
        "Open the file in a spreadsheet program, recalculate it, and save it."
    )


def pads(code: str) -> bool:
    """Whether a number format writes zeros before a whole number, as 00000, 000-00-0000 and "0"# do."""
    pieces = _pieces(next(iter(_SECTION.findall(code)), ""))
    if any(piece in ".,%/@" or piece.isalpha() for piece in pieces if len(piece) == 1):
        return False
    digits = re.sub(r"[^0#?]", "", "".join(pieces))
    return "0" in digits[:-1]


def padded(number: int, code: str) -> str:
    """A whole number that is not negative, as such a format shows it."""
    pieces = _pieces(next((section for section in _SECTION.findall(code) if _applies(section, number)), "0"))
    places = [at for at, piece in enumerate(pieces) if piece in ("0", "#", "?")]
    if not places:
        return str(number)
    shown, digits = [piece.strip('"').removeprefix("\\") for piece in pieces], str(number)
    for at in reversed(places):
        taken = len(digits) if at == places[0] else 1
        shown[at], digits = digits[-taken:] or ("0" if pieces[at] == "0" else ""), digits[:-taken]
    return "".join(shown).strip()


def _pieces(section: str) -> list[str]:
    """Without colours, locales, conditions and spacing."""
    return [piece for piece in _PIECE.findall(section) if piece[0] not in "[_*"]


def _applies(section: str, number: int) -> bool:
    found = _CONDITION.search(section)
    return not found or ("<" if number < int(found[2]) else ">" if number > int(found[2]) else "=") in found[1]
