"""How one file is read, prepared and identified."""

from typing import Literal

from erl_core.domain.settings.base import Frozen


class ReadOptions(Frozen):
    """Corrections to how a file is read. Whatever is left unset is detected."""

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    decimal: Literal[".", ","] | None = None


class Source(Frozen):
    """The settings of file A or file B."""

    id: tuple[str, ...] | None = None
    """The columns that identify a record. None looks for one; an empty tuple means row numbers."""
    read: ReadOptions = ReadOptions()
