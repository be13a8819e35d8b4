"""What Calamine does not tell of a sheet in an .xlsb file. Records are named as in [MS-XLSB]."""

import struct
import zipfile
from collections.abc import Iterator, Mapping

from erl_core.intake.formats.sheets.cells import check_reach, pads

_ROW_HDR, _FMT, _XF, _BUNDLE_SH, _BEGIN_CELL_XFS = 0, 44, 47, 156, 617
_FILLED_CELLS = range(2, 12)


def survey(
    name: str, sheet: str, book: zipfile.Path, linked: Mapping[str, zipfile.Path], styles: zipfile.Path | None
) -> list[tuple[int, int, str]]:
    bundles = (_strings(data[8:], 2) for kind, data in _records(book) if kind == _BUNDLE_SH)
    [part] = (linked[key] for key, title in bundles if title == sheet)
    padding = _padding(styles) if styles else {}
    padded = []
    row = rows = columns = filled = 0
    for kind, data in _records(part):
        if kind == _ROW_HDR:
            [row] = struct.unpack_from("<I", data)
        elif kind in _FILLED_CELLS:
            column, style = struct.unpack_from("<IH", data)
            rows, columns, filled = max(rows, row + 1), max(columns, column + 1), filled + 1
            if style in padding:
                padded.append((row, column, padding[style]))
    check_reach(name, sheet, rows, columns, filled)
    return padded


def _padding(styles: zipfile.Path) -> dict[int, str]:
    codes: dict[bytes, str] = {}
    used: list[str] = []
    for kind, data in _records(styles):
        if kind == _FMT:
            [codes[data[:2]]] = _strings(data[2:], 1)
        elif kind == _BEGIN_CELL_XFS:
            used.clear()  # Those before it are the named styles.
        elif kind == _XF:
            used.append(codes.get(data[2:4], ""))
    return {style: code for style, code in enumerate(used) if pads(code)}


def _records(part: zipfile.Path) -> Iterator[tuple[int, bytes]]:
    data, at = part.read_bytes(), 0
    while at < len(data):
        kind, at = _varint(data, at)
        size, at = _varint(data, at)
        yield kind, data[at : (at := at + size)]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    number = 0
    for place, byte in enumerate(data[at : at + 4]):
        number |= (byte & 127) << 7 * place
        if byte < 128:
            return number, at + place + 1
    raise ValueError("a record is cut short")


def _strings(data: bytes, count: int) -> Iterator[str]:
    for _ in range(count):
        end = 4 + 2 * max(struct.unpack_from("<i", data)[0], 0)
        yield data[4:end].decode("utf-16-le", "replace")
        data = data[end:]
