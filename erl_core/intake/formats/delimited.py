"""Text files: delimited and fixed-width."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise
from pathlib import Path
from statistics import multimode

import pyarrow as pa
import pyarrow.csv

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.formats import limits
from erl_core.intake.formats.formulas import unguarded
from erl_core.intake.formats.layout import HEAD, Grid, Row, columns_of, find_header

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
_SEP_LINE = re.compile(rb'"?sep=([\t!-~])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_CHUNK = 2**24

# Python's own limit is only a little above ours, and would leave less room for a clear message.
csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.CELL_CHARACTERS))


def read_fixed_width(data: bytes, name: str, options: ReadOptions) -> Grid:
    spans = list(pairwise([0, *accumulate(options.widths or ())]))
    limits.check_shape(name, columns=len(spans))

    def rows() -> Iterator[Row]:
        for number, line in enumerate(_lines(data), 1):
            if number > (options.header_row or 0) and line[spans[-1][1] :].strip():
                raise InputError(
                    f"{name}, row {number}: the line is longer than the column widths, which add up to "
                    f"{spans[-1][1]}. Correct the widths."
                )
            yield [line[start:end].strip() for start, end in spans]

    head = list(islice(rows(), HEAD + (options.header_row or 0)))
    top = find_header(head, options)
    columns = columns_of(islice(rows(), top, None), len(spans))
    return Grid("fixed-width text", head[top - 1] if 0 < top <= len(head) else (), columns, options.but(header_row=top))


def read_delimited(data: bytes, name: str, options: ReadOptions) -> Grid:
    declared = _SEP_LINE.match(data)
    if declared:
        data = data[declared.end() :]  # The line stays as a blank one, so that row numbers hold.
    delimiter = options.delimiter or (declared[1].decode() if declared else _detect_delimiter(data))
    head = list(islice(_rows(data, name, delimiter), HEAD + (options.header_row or 0)))
    top = find_header(head, options)
    header = head[top - 1] if 0 < top <= len(head) else ()
    below = [row for row in head[top:] if any(row)]
    usual = min(multimode(map(len, below)), default=0)
    # A delimiter at the end of each record adds a blank cell that the header need not have.
    ends_blank = not any(row[-1].strip() for row in below if len(row) == usual)
    width = max(len(header), len(options.names or ()), usual if ends_blank or not top else 0, 1)
    limits.check_shape(name, columns=width)
    breaks = sum(len(re.findall(r"\r\n?|\n", cell)) for row in head[:top] for cell in row)
    columns = _read_regular(data, delimiter, top + breaks, width)
    if columns is None:
        columns = columns_of(_records(data, name, delimiter, top, width), width)
    header = unguarded(pa.array(header, pa.large_string())).to_pylist()
    return Grid("delimited text", header, [*map(unguarded, columns)], options.but(delimiter=delimiter, header_row=top))


def check_lines(path: Path, name: str) -> None:
    """Refuse too many lines or columns, or an endless line, before the file is held in memory."""
    if path.stat().st_size <= min(limits.ROWS, _CHUNK):
        return
    lines = 0
    with path.open("rb") as file:
        first = re.sub(rb'"[^"]*"', b"", file.readline(_CHUNK).partition(b"\r")[0])
        if not first.lstrip().startswith(b"{"):
            limits.check_shape(name, columns=max(first.count(delimiter.encode()) for delimiter in DELIMITERS))
        file.seek(0)
        while chunk := file.read(_CHUNK):
            ends = chunk.count(b"\n") or chunk.count(b"\r")
            if not ends and len(chunk) == _CHUNK:
                raise limits.long_cell(name, lines + 1)
            lines += ends
            limits.check_shape(name, rows=lines - 1)


def _detect_delimiter(data: bytes) -> str:
    lines = [line for line in islice(_lines(data), HEAD) if line.strip()]
    head = "".join(lines)[:20_000]
    present = [delimiter for delimiter in DELIMITERS if delimiter in head] or [","]
    throughout = [delimiter for delimiter in present if all(delimiter in line for line in lines)]
    if present == [","] or len(throughout) == 1:
        return (throughout or present)[0]
    if steady := _steady_delimiter(lines, present):
        return steady
    import clevercsv  # Importing it takes longer than reading most files, which leave nothing to choose.

    dialect = clevercsv.Detector().detect(head, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _steady_delimiter(lines: list[str], present: list[str]) -> str | None:
    """Of several that cut equally many lines alike, as in `Last, First<tab>Born`, the least likely inside a value."""
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    usual = {mark: Counter(line.count(mark) for line in bare if mark in line).most_common(1) for mark in present}
    agreeing = {mark: counts[0][1] for mark, counts in usual.items() if counts}
    tied = [mark for mark, count in agreeing.items() if count == max(agreeing.values()) and 2 * count > len(lines)]
    if len(tied) < 2:
        return None
    text = "".join(bare)
    if "\t" in tied and not re.search("[,;|]\t", text):
        return "\t"
    # Within a value, a space follows the mark.
    return max(tied, key=lambda mark: (text.count(mark) - text.count(f"{mark} "), mark != ","))


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _rows(data: bytes, name: str, delimiter: str) -> Iterator[Row]:
    """Every row. A stray quotation mark is forgiven within a line, but may never swallow the lines after it."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in _lines(data):
            if line.count(delimiter) > limits.CELL_CHARACTERS:
                limits.check_shape(name, columns=line.count(delimiter))
            taken.append(line)
            yield line

    reader = csv.reader(lines(), delimiter=delimiter, strict=True)
    number = 0
    while True:
        number += 1
        taken.clear()
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise limits.long_cell(name, number) from None
            if len(taken) > 1 or "end of data" in str(error):
                raise InputError(
                    f"{name}, row {number}: a quotation mark opens a cell and is never closed. Remove it or close it."
                ) from None
            yield next(csv.reader([taken[0].rstrip("\r\n")], delimiter=delimiter))


def _records(data: bytes, name: str, delimiter: str, top: int, width: int) -> Iterator[Row]:
    for number, row in enumerate(islice(_rows(data, name, delimiter), top, None), top + 1):
        if len(row) > width and any(row):
            raise InputError(
                f"{name}, row {number}: there are {len(row)} cells, but only {width} columns. Put quotation marks "
                f"around any value that holds a {DELIMITERS.get(delimiter, delimiter)}, or choose another delimiter."
            )
        yield row[:width]


def _read_regular(data: bytes, delimiter: str, skipped: int, width: int) -> list[pa.ChunkedArray] | None:
    """The columns, read ten times faster, if each line after the skipped ones is one full record. Otherwise None."""
    names = [str(i) for i in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skipped, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    last = table.slice(max(len(table) - 1, 0)).to_pylist()
    closed = not any("\n" in cell for row in last for cell in row.values())
    return table.columns if closed and len(table) + skipped == lines and b"\r" not in data[:1] else None
