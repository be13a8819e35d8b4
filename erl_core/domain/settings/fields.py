"""Which columns are compared, and as what."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from erl_core.domain.settings.base import Frozen

Columns = Annotated[tuple[str, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str) else v), Field(min_length=1)]
Side = Literal["a", "b"]
Phrase = Annotated[str, Field(pattern=r"\S")]


class Kind(StrEnum):
    """What a field holds. The kind chooses how its values are standardised and compared."""

    NAME = "name"
    TEXT = "text"
    CODE = "code"
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    EMAIL = "email"
    PHONE = "phone"
    ADDRESS = "address"
    ORGANISATION = "organisation"
    PLACE = "place"
    """A point on the map: latitude and longitude, in two joined columns or in one."""
    TIME = "time"

    @property
    def is_text(self) -> bool:
        """Whether values are also compared by the words and trigrams that they share."""
        return self in (Kind.TEXT, Kind.ORGANISATION)

    @property
    def is_dated(self) -> bool:
        return self in (Kind.DATE, Kind.TIME)

    @property
    def has_words(self) -> bool:
        """Whether values are made of words, which may have synonyms."""
        return self.is_text or self in (Kind.NAME, Kind.ADDRESS, Kind.CATEGORY)


class FieldPair(Frozen):
    """Columns of A and of B that hold the same thing."""

    a: Columns
    b: Columns
    kind: Kind = Kind.TEXT
    combine: Literal["join", "any"] = "join"
    """Several columns are joined into one value (first and last name), or any may agree (surname and maiden name)."""
    embed: bool = False
    """Also compare by the cosine of the values' embeddings."""
    synonyms: tuple[tuple[Phrase, Phrase], ...] | None = None
    """Words, each with what it is read as. None leaves them to be learnt from the files."""

    @property
    def name(self) -> str:
        """How screens and charts call this field."""
        glue = " + " if self.combine == "join" else " or "
        a, b = glue.join(self.a), glue.join(self.b)
        return a if a == b else f"{a} / {b}"


class _Turned(FieldPair):
    @property
    def name(self) -> str:
        return turned(self).name


def turned(pair: FieldPair) -> FieldPair:
    """With its sides exchanged. It keeps its name, by which a model knows it."""
    if pair.a == pair.b:
        return pair
    kind = FieldPair if isinstance(pair, _Turned) else _Turned
    return kind.model_validate(dict(pair) | {"a": pair.b, "b": pair.a})


def without(fields: Iterable[FieldPair], columns: Collection[str]) -> tuple[FieldPair, ...]:
    """The fields with these columns taken out. A field goes when a side is left with none, or with half a point."""
    kept = []
    for pair in fields:
        a, b = (tuple(name for name in names if name not in columns) for names in (pair.a, pair.b))
        if a and b and (pair.kind is not Kind.PLACE or (a, b) == (pair.a, pair.b)):
            kept.append(pair.but(a=a, b=b))
    return tuple(kept)
