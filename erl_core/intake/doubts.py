"""What may have been misread without any error: the accents, a header that is a record, and rows that are none."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.records import Doubt
from erl_core.domain.settings.files import Filter, ReadOptions
from erl_core.domain.stages import Rows
from erl_core.intake.formats.layout import Table
from erl_core.intake.prepare import apply_step

WORDS = 5
USUAL = 200
"""The number of rows that show what a column usually holds."""
FOOT = 4
"""The number of rows at the end among which totals and notes are looked for."""

_ACCENTED_WORD = re.compile(r"[a-zA-Z]{0,15}(?:[^\x00-\x7f][a-zA-Z]{0,15}){1,12}")
_ESCAPED_WORD = re.compile(r"\w{0,15}\\x[89a-f][0-9a-f]\w{0,15}")
_NUMBER = re.compile(r"\W{0,3}\d[\d\s.,']*\W{0,3}")
_UNIT = re.compile(r"[^\s\d]{1,10}\d?( [^\s\d]{1,10})?|[(\[].{1,20}[)\]]")
_NOTHING = re.compile(r"[-–—.?]*|(?i:n/?a|nan|null|none|unknown|missing)")
_TOTAL = re.compile(
    r"(?i)\W*((grand|sub|overall)\W?)?(tota+l(s|e|es|t)?|sum(me|ma|a)?|(ins)?gesamt\w*|razem|celkem|toplam|итого|всего"
    r"|合計|合计|总计|합계)(\W+(general|général|generale|geral))?[\W\d]*"
)


def encoding_doubts(table: Table, asked: ReadOptions) -> Iterator[Doubt]:
    """Only Unicode can be told for certain. Any other encoding reads nearly all bytes as something."""
    encoding = table.read.encoding
    if encoding and not encoding.startswith("utf") and (words := _accented_words(table.cells)):
        shown = ", ".join(f"“{word}”" for word in words)
        yield Doubt(
            f"{table.name} is not Unicode text. Read as {encoding}, it has the words {shown}.",
            answered=bool(asked.encoding),
        )
    elif encoding and not asked.encoding:
        yield from islice(_stray_bytes(table), 1)


def _stray_bytes(table: Table) -> Iterator[Doubt]:
    for _, column in table.cells.items():
        for place, cell in column[column.str.contains("\\x", regex=False)][:USUAL].items():
            if found := _ESCAPED_WORD.search(cell):
                yield Doubt(
                    f"{table.name}, row {table.rows[place]} has a stray byte. Such bytes are no letters in "
                    f"{table.read.encoding}, and are kept as in “{found[0]}”."
                )


def _accented_words(cells: pd.DataFrame) -> list[str]:
    """Each shows a character that the ones before it do not."""
    columns = (pa.array(column) for _, column in cells.items())
    accented = (column.filter(pc.invert(pc.string_is_ascii(column)))[:USUAL].to_pylist() for column in columns)
    words: list[str] = []
    for cell in chain(cells.columns, chain.from_iterable(accented)):
        for word in _ACCENTED_WORD.findall(cell):
            if not "".join(set(word).difference(*words)).isascii():
                words.append(word)
        if len(words) >= WORDS:
            break
    return words[:WORDS]


def header_is_record(table: Table) -> bool:
    """A record has digits in each column in which the others have them, and in one of those in the same places."""
    alike = False
    for name, column in table.cells[:USUAL].items():
        shapes = [_shape(cell) for cell in column.tolist() if cell.strip()]
        if not re.fullmatch(r"column \d+", name) and sum("9" in shape for shape in shapes) > 0.9 * len(shapes):
            if "9" not in _shape(name):
                return False
            alike |= 2 * shapes.count(_shape(name)) > len(shapes)
    return alike


def header_doubts(table: Table, asked: ReadOptions) -> Iterator[Doubt]:
    if table.read.header_row == 0 and asked.header_row is None and not asked.names:
        row = quoted_row(table.cells.iloc[0])
        yield Doubt(f"{table.name}, row 1 looks like a record, and counts as one, not as a header: {row}.", header=True)


def _shape(cell: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d", "9", cell.strip()))


def row_doubts(name: str, values: pd.DataFrame, rows: Rows) -> Iterator[Doubt]:
    """Units under the header, and totals or notes at the foot. They stay records until the user leaves them out."""
    size, foot = len(values), max(len(values) - FOOT, 2)
    if size < 3 or values.shape[1] < 2:
        return
    usual = [
        [cell.strip() for cell in column.tolist()] for _, column in values.iloc[1 : min(USUAL, max(foot, 3))].items()
    ]
    numeric = [_is_numeric(column) for column in usual]
    for place in (0, *range(foot, size)):
        row = [cell.strip() for cell in values.iloc[place].tolist()]
        if place == 0:
            kind = "units" if _are_units(row, usual, numeric) else None
        elif _are_totals(row, values.iloc[:place], numeric):
            kind = "totals"
        else:
            kind = "notes" if _is_note(row, usual) else None
        if kind and (step := _leaving_out(values, place)):
            text = f"{name}, row {rows[place]} looks like a row of {kind}, but counts as a record: {quoted_row(row)}."
            yield Doubt(text, step)


def quoted_row(cells: Iterable[str]) -> str:
    text = ", ".join(filter(None, map(str.strip, cells)))
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def _is_numeric(cells: Sequence[str]) -> bool:
    numbers = [bool(_NUMBER.fullmatch(cell)) for cell in cells if not _NOTHING.fullmatch(cell)]
    return bool(numbers) and sum(numbers) >= 0.95 * len(numbers)


def _are_units(row: Sequence[str], usual: Sequence[Sequence[str]], numeric: Sequence[bool]) -> bool:
    """Short words over columns of numbers. One alone may be a record's odd value, unless the rest is blank."""
    said = [place for place, cell in enumerate(row) if not _NOTHING.fullmatch(cell)]
    units = sum(numeric[place] for place in said)
    wordy = all(_UNIT.fullmatch(row[place]) and row[place] not in usual[place] for place in said)
    return wordy and units >= 1 and (units > 1 or len(said) == 1)


def _are_totals(row: Sequence[str], above: pd.DataFrame, numeric: Sequence[bool]) -> bool:
    """Numbers under a word for "total", or with blanks beside them and one that is the sum of its column."""
    words = [cell for cell in row if not (_NOTHING.fullmatch(cell) or _NUMBER.fullmatch(cell))]
    if len(words) == 1 and _TOTAL.fullmatch(words[0]):
        return True
    if len(words) > 1 or all(row) or len(above) < 3:
        return False
    return any(_is_sum(cell, above.iloc[:, place]) for place, cell in enumerate(row) if cell and numeric[place])


def _is_sum(cell: str, column: pd.Series) -> bool:
    first, total = (pd.to_numeric(part, errors="coerce") for part in (column[:USUAL], cell))
    # A sum is larger than its parts, which spares nearly every true record the adding up.
    if not (first != 0).sum() > 2 or not total >= first.sum() * (1 - 1e-9) > first.max():
        return False
    return math.isclose(total, pd.to_numeric(column, errors="coerce").sum(), rel_tol=1e-9)


def _is_note(row: Sequence[str], usual: Sequence[Sequence[str]]) -> bool:
    """Alone in the first column: a ruled line, or a sentence where the values are shorter."""
    is_sentence = len(row[0].split()) > 1 + max(len(cell.split()) for cell in usual[0])
    return not any(row[1:]) and (is_sentence or bool(re.fullmatch(r"(\W)\1\1+", row[0])))


def _leaving_out(values: pd.DataFrame, place: int) -> Filter | None:
    """A filter that only this row fails. Next month's totals will differ, so a number is the last resort."""
    cells = sorted(values.iloc[place].items(), key=lambda item: (bool(_NUMBER.fullmatch(item[1])), not item[1].strip()))
    for column, cell in cells:
        step = Filter(column=column, test="is not" if cell.strip() else "is filled", value=cell.strip())
        if len(apply_step(step, values[[column]], ReadOptions())) == len(values) - 1:
            return step
    return None
