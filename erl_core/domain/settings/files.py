"""How one file is read, prepared and identified."""

import codecs
import json
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveInt, field_validator

from erl_core.domain.settings.base import Frozen

Name = Annotated[str, Field(min_length=1)]


class ReadOptions(Frozen):
    """Corrections to how a file is read. Whatever is left unset is detected."""

    encoding: str | None = None
    delimiter: str | None = Field(default=None, pattern=r"^[\t\x01-\x08\x1c-\x21\x23-\x7e]$")
    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=0, le=1000)
    """The row that holds the column names, counted from 1. 0 means that there is none."""
    names: tuple[str, ...] | None = None
    """The column names of a file without a header."""
    widths: tuple[PositiveInt, ...] | None = Field(default=None, min_length=1)
    """The number of characters in each column of a fixed-width file."""
    date_order: Literal["day-first", "month-first"] | None = None
    """For columns whose own values do not show the order."""
    decimal: Literal[".", ","] | None = None
    """For columns whose own values do not show the decimal mark."""

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        if encoding is None:
            return None
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError("use the name of an encoding, such as utf-8, utf-16 or cp1252") from None
        return codecs.lookup(encoding).name


class Split(Frozen):
    """Cut a column at a separator. The last new column keeps whatever is left over."""

    do: Literal["split"] = "split"
    column: str
    at: Name
    into: tuple[Name, ...] = Field(min_length=2)


class Join(Frozen):
    """Put the filled values of several columns into one."""

    do: Literal["join"] = "join"
    columns: tuple[str, ...] = Field(min_length=2)
    into: Name
    separator: str = " "


class Replace(Frozen):
    do: Literal["replace"] = "replace"
    column: str
    find: Name
    by: str = ""
    regex: bool = False


class Extract(Frozen):
    """Copy a part of each value into a new column."""

    do: Literal["extract"] = "extract"
    column: str
    into: Name
    part: Literal["first word", "last word", "first number", "first characters", "last characters", "pattern"]
    length: PositiveInt = 1
    pattern: str = ""
    """A regular expression. Its first group is taken, or else all that it matches."""


class Missing(Frozen):
    """Treat these values as blank, whatever their letter case."""

    do: Literal["missing"] = "missing"
    column: str | None = None
    """None is every column."""
    values: tuple[str, ...] = Field(min_length=1)


class Filter(Frozen):
    """Keep only the rows that pass a test. Dates and numbers are ordered as such."""

    do: Literal["filter"] = "filter"
    column: str
    test: Literal["is", "is not", "contains", "does not contain", "is filled", "is blank", "is at least", "is at most"]
    value: str = ""

    @property
    def advice(self) -> str:
        given = (f"{key} = {json.dumps(text, ensure_ascii=False)}" for key, text in self if text)
        return f"add the step {{{', '.join(given)}}} to the file's “prepare” in a settings file"


Step = Annotated[Split | Join | Replace | Extract | Missing | Filter, Field(discriminator="do")]


class Source(Frozen):
    """The settings of file A or file B."""

    id: Annotated[tuple[str, ...] | None, BeforeValidator(lambda v: (v,) if isinstance(v, str) else v)] = None
    """The columns that identify a record. None looks for one; an empty tuple means row numbers."""
    read: ReadOptions = ReadOptions()
    prepare: tuple[Step, ...] = ()
