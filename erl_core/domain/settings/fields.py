"""Which columns are compared, and as what."""

import datetime as dt
from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from erl_core.domain.settings.base import Frozen
from erl_core.domain.settings.spelling import Spelling

Columns = Annotated[tuple[str, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str) else v), Field(min_length=1)]
Side = Literal["a", "b"]
SIDES: tuple[Side, Side] = ("a", "b")
Phrase = Annotated[str, Field(pattern=r"\S")]

LONGEST_TEXT = 5000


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


class Form(StrEnum):
    """Something that is written in several ways, which are brought to one before they are compared."""

    PLAIN = "plain"
    """Nothing of the sort."""
    ISBN = "isbn"
    DOI = "doi"
    WEB = "web-address"
    LINKED_ID = "linked-id"
    """An identifier, bare or at the end of a web address."""
    COUNTRY = "country"
    NUMERALS = "numerals"
    """Text with numbers in digits or in Chinese characters."""
    WORDS = "words"
    """Text whose long numbers belong to another field."""


class Relation(Frozen):
    """How the numbers, dates or times of one file become those of the other. The default is that they are equal."""

    model_config = ConfigDict(allow_inf_nan=False)

    of: Side = "a"
    """The file whose values are converted."""
    unsigned: bool = False
    """The other file gives no signs."""
    factor: float = 1
    shift: float = Field(default=0, gt=-1e9, lt=1e9)
    """Added after the factor. For dates it is in days, and for times in seconds."""
    decimals: int | None = Field(default=None, ge=-9, le=9)
    age_on: dt.date | None = None
    """The file holds dates of birth, and the other the ages on this day."""
    within: float = Field(default=0, ge=0)
    """Values that are then so far apart still agree..."""
    within_share: float = Field(default=0, ge=0, lt=1)
    """...and so do numbers that differ by this share."""
    chance: float = Field(default=0, ge=0, le=1)
    """The share of unrelated records that agree so nearly."""

    @property
    def converts(self) -> bool:
        return self.unsigned or (self.factor, self.shift, self.decimals, self.age_on) != (1, 0, None, None)

    @property
    def is_loose(self) -> bool:
        return bool(self.within or self.within_share)

    def allowed(self, size: Any) -> Any:
        """How far apart two values may be and agree, given the larger. It has room for a difference's rounding."""
        return self.within * (1 + 1e-6) + self.within_share * size


class FieldPair(Frozen):
    """Columns of A and of B that hold the same thing."""

    a: Columns
    b: Columns
    kind: Kind = Kind.TEXT
    combine: Literal["join", "any", "pool"] = "join"
    """Several columns are joined into one value (first and last name), or any may agree (surname and maiden name).

    Columns that are seldom filled are pooled into one text, in which each value keeps the place of its column.
    """
    embed: bool = False
    """Also compare by the cosine of the values' embeddings."""
    synonyms: tuple[tuple[Phrase, Phrase], ...] | None = None
    """Words, each with what it is read as. None leaves them to be learnt from the files."""
    spelling: Spelling | None = None
    """None leaves it to be learnt, where the files need one."""
    aliases: Columns | None = None
    """Those of the columns whose cells list several values, of which any may agree. They are never joined."""
    form: Form | None = None
    """None leaves it to be told from the values."""
    digits: tuple[Annotated[int, Field(ge=3)], Annotated[int, Field(le=30)]] | None = None
    """Only the numbers with from so many to so many digits are compared, wherever in a value they stand."""
    longest: int | None = Field(default=None, ge=1, le=LONGEST_TEXT)
    """So many characters of a text are compared. None is its first few hundred, which is much quicker."""
    relation: Relation | None = None
    """None leaves it to be learnt from the files."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.digits and self.digits[0] > self.digits[1]:
            raise ValueError("digits are the least and then the most")
        if self.aliases and (self.combine == "pool" or not (self.kind.has_words or self.kind is Kind.DATE)):
            raise ValueError("only words and dates can have aliases")
        if (relation := self.relation) and self.kind is not Kind.NUMBER:
            if relation != Relation() and not self.kind.is_dated:
                raise ValueError("only numbers, dates and times can have a relation")
            if relation.factor != 1 or relation.unsigned or relation.age_on or relation.within_share:
                raise ValueError("dates and times can only be shifted, and an age is of the kind number")
        return self

    @property
    def name(self) -> str:
        """How screens and charts call this field."""
        if self.combine == "pool":
            return f"{self.a[0]} and {len(self.a) - 1} more"
        if self.a == self.b and len(self.a) == 1:
            return self.a[0]
        a, b = (" or ".join(map(" + ".join, self.parts(side))) for side in SIDES)
        return a if a == b else f"{a} / {b}"

    def is_completed_by(self, other: "FieldPair") -> bool:
        """Whether the other differs only in what this one leaves to be learnt."""
        return all(value is None or value == getattr(other, name) for name, value in self)

    def parts(self, side: Side) -> list[tuple[str, ...]]:
        """The columns that make each of a record's values."""
        names: tuple[str, ...] = getattr(self, side)
        apart = [(name,) for name in names if self.combine == "any" or name in (self.aliases or ())]
        joined = tuple(name for name in names if (name,) not in apart)
        return [joined, *apart] if joined else [*apart]

    def lists(self, side: Side) -> list[bool]:
        """Which of the parts are lists of aliases."""
        return [part[0] in (self.aliases or ()) for part in self.parts(side)]

    def kind_of(self, side: Side) -> Kind:
        """How a file's values are read, before any relation converts them."""
        return Kind.DATE if self.relation and self.relation.age_on and self.relation.of == side else self.kind


class _Turned(FieldPair):
    @property
    def name(self) -> str:
        return turned(self).name


def turned(pair: FieldPair) -> FieldPair:
    """With its sides exchanged. It keeps its name, by which a model knows it."""
    if pair.relation:
        pair = pair.but(relation=pair.relation.but(of="b" if pair.relation.of == "a" else "a"))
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
