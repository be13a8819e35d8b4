"""From a grid of cells to a table: where the header is, what the columns are called, and which rows are records."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice, zip_longest
from statistics import median_low

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import ReadOptions
from erl_core.domain.stages import Rows
from erl_core.intake.formats import limits

HEAD = 60
"""The number of rows in which the header is looked for."""

Row = Sequence[str]


@dataclass(frozen=True, eq=False)
class Grid:
    """What a format's reader hands over: the header, and the columns of text below it."""

    format: str
    header: Row
    columns: Sequence[pa.ChunkedArray]
    read: ReadOptions
    sheets: tuple[str, ...] = ()
    key: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """A file as it was read. Every cell is text, and a blank is ""."""

    name: str
    format: str
    cells: pd.DataFrame
    rows: Rows
    """Where each record stands in the file, as a spreadsheet would number it."""
    read: ReadOptions
    """The options as used, with what was detected filled in."""
    sheets: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    """The primary key of a database's table."""


def find_header(head: Sequence[Row], options: ReadOptions) -> int:
    """The number of the header row, which is the first that is neither blank nor a title. 0 means none."""
    if options.header_row is not None:
        return options.header_row
    if options.names:
        return 0
    filled = {number: [i for i, cell in enumerate(row) if cell.strip()] for number, row in enumerate(head, 1)}
    filled = {number: places for number, places in filled.items() if places}
    if not filled:
        return 1
    used = sorted({place for places in filled.values() for place in places})
    reach = {number: used.index(places[-1]) + 1 for number, places in filled.items()}
    numbers = list(reach)
    for at, number in enumerate(numbers[:-1]):
        below = [reach[later] for later in numbers[at + 1 :]]
        # A title stops well short of the rows below it, or somewhat short and with a gap before the real header.
        gap = next((n for n in numbers[at + 1 : at + 8] if n - 1 not in reach), None)
        set_apart = gap is not None and all(reach[n] < len(filled[gap]) for n in numbers[at:] if n < gap)
        if not (2 * reach[number] <= median_low(below) or set_apart or _heads_groups(head, numbers[at:])):
            break
    else:
        number = numbers[-1]
    # A row that starts with a number is a record, so the short row above it was the header after all.
    return numbers[0] if head[number - 1][filled[number][0]].strip().isdecimal() else number


def _heads_groups(head: Sequence[Row], numbers: Sequence[int]) -> bool:
    """Whether the first of these rows has a few headings over groups of columns, and the second the true names."""
    first, second, *records = ([cell for cell in head[number - 1] if cell.strip()] for number in numbers)
    digits = [any(map(str.isdecimal, "".join(cells))) for cells in (second, *records)]
    return 2 * len(first) <= len(second) and not digits[0] and len(digits) > 1 and all(digits[1:])


def columns_of(rows: Iterable[Row], width: int) -> list[pa.ChunkedArray]:
    """Rows turned into columns, a batch at a time. Short rows are filled with blanks."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    rows = iter(rows)
    while batch := list(islice(rows, 1 + 200_000 // max(width, 1))):
        columns = zip_longest([""] * width, *batch, fillvalue="")
        for chunk, column in zip(chunks, columns, strict=False):
            chunk.append(pa.array(column[1:], pa.large_string()))
    return [pa.chunked_array(chunk, pa.large_string()) for chunk in chunks]


def tabulate(name: str, grid: Grid) -> Table:
    """Name the columns, and leave out blank rows and the columns that have neither a name nor a value."""
    first_row = (grid.read.header_row or 0) + 1
    header = grid.read.names or grid.header
    filled = [pc.not_equal(pc.utf8_trim_whitespace(column), "") for column in grid.columns]
    used = [i for i, cells in enumerate(filled) if pc.any(cells).as_py() or "".join(header[i : i + 1]).strip()]
    if not used and first_row > 2:
        raise InputError(f"{name} has nothing in or below row {first_row - 1}. Choose the row with the column names.")
    if not used:
        raise InputError(f"{name} is empty. Choose a file with a header row and at least one record.")
    if grid.read.names and len(header) != used[-1] + 1:
        raise InputError(f"{name} has {used[-1] + 1} columns, but {len(header)} names were given. Name each column.")
    for column in grid.columns:
        if (pc.max(pc.binary_length(column)).as_py() or 0) > limits.CELL_CHARACTERS:
            too_long = pc.index(pc.greater(pc.utf8_length(column), limits.CELL_CHARACTERS), True).as_py()
            if too_long >= 0:
                raise limits.long_cell(name, first_row + too_long)
    is_record = reduce(pc.or_, filled)
    rows = np.flatnonzero(is_record.to_numpy(zero_copy_only=False)).astype(np.int32)
    names = _distinct_names(["".join(header[i : i + 1]) for i in used])
    table = pa.table([grid.columns[i] for i in used], names=names)
    if len(rows) < len(table):
        table = table.filter(is_record)
    cells = pd.DataFrame({label: pd.array(table[label], dtype="str") for label in names}, copy=False)
    key = tuple(label for i, label in zip(used, names, strict=True) if "".join(grid.header[i : i + 1]) in grid.key)
    return Table(name, grid.format, cells, rows + first_row, grid.read, grid.sheets, key)


def _distinct_names(header: Row) -> list[str]:
    # Names that differ only by letter case count as repeats, since SQL cannot tell them apart.
    tidy = [unicodedata.normalize("NFC", " ".join(cell.replace("\ufeff", "").split())) for cell in header]
    given = {cell.casefold() for cell in tidy}
    names: dict[str, str] = {}
    for number, cell in enumerate(tidy, 1):
        name, copy = cell or f"column {number}", 1
        while name.casefold() in names or (name != cell and name.casefold() in given):
            copy += 1
            name = f"{cell or f'column {number}'} ({copy})"
        names[name.casefold()] = name
    return list(names.values())
