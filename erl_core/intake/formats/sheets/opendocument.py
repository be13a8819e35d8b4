"""OpenDocument spreadsheets. Calamine lays out every sheet on opening, so one far-off cell would cost gigabytes."""

import datetime as dt
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from erl_core.intake.formats import limits
from erl_core.intake.formats.sheets.cells import Cells, check_reach, uncalculated

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{space}:1.0}}" for space in ("office", "style", "table", "text")
)
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_WHITE_SPACE = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")

Run = tuple[int, int, Any]
"""Where equal rows or cells begin, how many there are, and what each holds."""


class OpenDocumentBook:
    def __init__(self, archive: zipfile.ZipFile, name: str) -> None:
        self._name = name
        self.sheets: dict[str, bool] = {}
        self._rows: dict[str, list[Run]] = {}
        hidden, rows, number = set(), [], 0
        with archive.open("content.xml") as file:
            for _, element in iterparse(file):
                if element.tag == f"{_TABLE}table-row":
                    count = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                    if cells := list(_filled(element)):
                        rows.append((number, count, cells))
                    number += count
                    element.clear()
                elif element.tag == f"{_STYLE}style" and element.find(f"*[@{_TABLE}display='false']") is not None:
                    hidden.add(element.get(f"{_STYLE}name"))
                elif element.tag == f"{_OFFICE}text":
                    raise ValueError("a text document")
                elif element.tag == f"{_TABLE}table":
                    if (sheet := element.get(f"{_TABLE}name")) is not None:
                        self.sheets[sheet], self._rows[sheet] = element.get(f"{_TABLE}style-name") not in hidden, rows
                    rows, number = [], 0
                    element.clear()

    def cells(self, sheet: str) -> Cells:
        runs = self._rows[sheet]
        height = max((start + count for start, count, _ in runs), default=0)
        width = max((cells[-1][0] + cells[-1][1] for _, _, cells in runs), default=0)
        filled = sum(count * across for _, count, cells in runs for _, across, _ in cells)
        check_reach(self._name, sheet, height, width, filled)
        rows: Cells = [[""] * width] * height
        for number, count, cells in runs:
            row = [""] * width
            for place, across, value in cells:
                if value is None:
                    raise uncalculated(self._name, sheet, number, place)
                row[place : place + across] = [value] * across
            rows[number : number + count] = [row] * count
        return rows


def _filled(row: Element) -> Iterator[Run]:
    place = 0
    for cell in row:
        count = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if (value := _value(cell)) != "":
            yield place, count, value
        place += count


def _value(cell: Element) -> Any:
    """None for a formula without its result. An error is blank."""
    if cell.get(_CALC_TYPE) == "error":
        return ""
    paragraphs = cell.findall(f"{_TEXT}p")
    shown = "\n".join(map(_text, paragraphs))
    if (number := cell.get(f"{_OFFICE}value")) is not None and cell.get(f"{_OFFICE}value-type") != "string":
        digits = re.sub(r"\D", "", shown)
        is_padded = digits.startswith("0") and not re.fullmatch(r"\D*0(?:[.,]\d+)?\D*", shown)
        return shown if is_padded and float(digits) == float(number) else float(number)
    if date := cell.get(f"{_OFFICE}date-value"):
        return dt.datetime.fromisoformat(date) if "T" in date else date
    if found := _DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", "")):
        days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
        time = dt.timedelta(days, seconds, minutes=minutes, hours=hours) * (-1 if found[1] else 1)
        return time if time.days else (dt.datetime.min + time).time()
    if truth := cell.get(f"{_OFFICE}boolean-value"):
        return truth.lower()
    text = cell.get(f"{_OFFICE}string-value") or shown
    has_result = text or paragraphs or cell.get(f"{_OFFICE}value-type") == "string"
    return text if has_result or not cell.get(f"{_TABLE}formula") else None


def _text(element: Element) -> str:
    if space := _WHITE_SPACE.get(element.tag):
        return space * min(int(element.get(f"{_TEXT}c", 1)), limits.CELL_CHARACTERS + 1)
    return (element.text or "") + "".join(_text(child) + (child.tail or "") for child in element)
