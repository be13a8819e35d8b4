"""The sources of a project that has any number of them."""

from erl_core.domain.settings.base import Frozen
from erl_core.domain.settings.fields import Columns
from erl_core.domain.settings.files import Name, Source


class Mapped(Frozen):
    """A column of the table of all records, and the columns of one source that are joined to fill it."""

    name: Name
    of: Columns


class Member(Source):
    """One source. Fields, rules and merge rules name the columns that its own are mapped to."""

    name: Name
    unique: bool | None = None
    """It has no duplicates, so an entity has at most one of its records. None leaves that to be found out."""
    columns: tuple[Mapped, ...] = ()

    @property
    def mapping(self) -> dict[str, tuple[str, ...]]:
        return {column.name: column.of for column in self.columns}
