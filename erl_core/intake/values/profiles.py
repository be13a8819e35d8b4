"""How a file was read and what its columns hold, for people to check."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.formats.delimited import DELIMITERS
from erl_core.intake.values.columns import column_of
from erl_core.intake.values.standard import Ambiguous, UnknownZone


@dataclass(frozen=True)
class Profile:
    name: str
    kind: Kind
    filled: float
    """The share of records with a value. Placeholders such as "unknown" do not count."""
    distinct: int
    common: tuple[tuple[str, int], ...]
    """The most common values as they are written, with the number of records that hold each."""
    question: str = ""
    """What the user must say before the column can be compared with another."""

    @property
    def common_text(self) -> str:
        shown = ((value if len(value) <= 30 else value[:29] + "…", count) for value, count in self.common)
        return "; ".join(f"{value} ({count:,})" if count > 1 else value for value, count in shown)


def profile(records: Records) -> tuple[Profile, ...]:
    return tuple(_profile(records, name) for name in records.values.columns)


def _profile(records: Records, name: str) -> Profile:
    column = column_of(records, name)
    kind, question = Kind.CODE if name in records.id_columns else column.kind, ""
    try:
        column.standard(kind)
    except UnknownZone:
        pass  # No choice cures it, and it matters only if the column is compared, which then says so.
    except Ambiguous as error:
        question = str(error)
    standard = column.folded if name in records.id_columns else column.guessed(kind)
    tally = pa.table(pc.value_counts(pa.array(records.values[name]).filter(standard.codes > 0)))
    top = tally.take(pc.select_k_unstable(tally, 3, [("counts", "descending"), ("values", "ascending")]))
    common = tuple((row["values"][:100], row["counts"]) for row in top.to_pylist())
    return Profile(name, kind, float((standard.codes > 0).mean()), len(standard.values) - 1, common, question)


def describe_reading(format: str, read: ReadOptions, sheets: tuple[str, ...]) -> dict[str, str]:
    facts = {"Format": format, "Encoding": read.encoding}
    if format == "delimited text":
        facts["Delimiter"] = DELIMITERS.get(read.delimiter or "", repr(read.delimiter))
    if sheets:
        others = [sheet for sheet in sheets if sheet != read.sheet]
        facts["Sheet"] = f"{read.sheet}" + f" (not read: {', '.join(others)})" * bool(others)
    if read.header_row is not None:
        above = ", and what is above it is left out" * (read.header_row > 1)
        facts["Header"] = f"row {read.header_row}{above}" if read.header_row else "none"
    return {fact: value for fact, value in facts.items() if value}


def reading_in_words(format: str, read: ReadOptions, sheets: tuple[str, ...]) -> str:
    facts = describe_reading(format, read, sheets)
    return ", ".join(value if fact == "Format" else f"{fact.lower()} {value}" for fact, value in facts.items())


def how_read(records: Records) -> str:
    known_by = f"ids in “{' + '.join(records.id_columns)}”" if records.id_columns else "row numbers as ids"
    read_as = reading_in_words(records.format, records.read, records.sheets)
    return f"Read {len(records):,} records from {records.name}, with {known_by}: {read_as}."
