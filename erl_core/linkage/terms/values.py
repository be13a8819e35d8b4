"""The fields of both files as codes into shared lists of distinct values, so that each value is worked on once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce, wraps
from itertools import accumulate
from typing import TypeVar
from weakref import WeakKeyDictionary, ref

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.records import Field, Inputs, Standard
from erl_core.domain.settings.fields import Kind, Relation, Side
from erl_core.domain.settings.spelling import Spelling
from erl_core.domain.stages import Rows
from erl_core.domain.threads import Once
from erl_core.intake.spelling.rewriting import rewritten
from erl_core.intake.values.aliases import apart
from erl_core.intake.values.standard import Coded, texts_of
from erl_core.intake.values.words import lacks
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.cutting import Hashes

T = TypeVar("T")
_BLANK = pa.array([""], pa.large_string())
_AS_NAMES = (Kind.ADDRESS, Kind.CODE, Kind.PHONE, Kind.EMAIL, Kind.CATEGORY)
"""What is derived from a value of these kinds can be derived from any text, whatever other texts are beside it."""


def once_for_inputs(work: Callable[[Inputs], T]) -> Callable[[Inputs], T]:
    """Keep a result for as long as the inputs' fields live. It must not refer to them, nor depend on the census."""
    results: WeakKeyDictionary[Field, Once] = WeakKeyDictionary()

    @wraps(work)
    def remembered(inputs: Inputs) -> T:
        whole = inputs.one_file, *map(ref, inputs.fields)
        return results.setdefault(inputs.fields[0], Once()).get(whole, work, inputs)

    return remembered


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Distinct values. The first is the blank."""

    texts: pa.Array
    loose: Relation | None = None
    """Says how far apart two values may be and still agree."""
    longest: int | None = None
    _derived: Once = field(default_factory=Once)

    def __len__(self) -> int:
        return len(self.texts)

    def derived(self, work: Callable[[pa.Array], T]) -> T:
        """The result of a function of all the values."""
        return self._derived.get(work, work, self.texts)

    def beginnings(self, usual: Callable[[pa.Array], pa.Array]) -> pa.Array:
        """As far as the field is to be read."""
        return pc.utf8_slice_codeunits(self.texts, 0, self.longest) if self.longest else self.derived(usual)

    @cached_property
    def strings(self) -> np.ndarray:
        return self.texts.to_numpy(zero_copy_only=False)

    @cached_property
    def lengths(self) -> Rows:
        return pc.utf8_length(self.texts).to_numpy().astype(np.int32)

    @cached_property
    def hashes(self) -> Hashes:
        return cutting.hashed(self.texts)


@dataclass(frozen=True, eq=False)
class Values:
    """One field. Each side has one column of codes, or several of which any may agree."""

    name: str
    kind: Kind
    vocabulary: Vocabulary
    a: tuple[Rows, ...]
    b: tuple[Rows, ...]
    has_aliases: bool = False
    spelling: Spelling | None = None
    written: "Values | None" = None
    """With a spelling, the values are rewritten by it, and these are as they were before."""

    @cached_property
    def counts(self) -> Rows:
        """How often each value occurs in the two files together. The blank counts 0."""
        columns = self.a if self.a is self.b else self.a + self.b
        counts = reduce(np.add, (np.bincount(codes, minlength=len(self.vocabulary)) for codes in columns))
        counts[0] = 0
        return counts


@once_for_inputs
def field_values(inputs: Inputs) -> tuple[Values, ...]:
    """In the order of the fields. All name fields share one vocabulary, because names get swapped."""
    fields = [*map(_with_aliases_apart, inputs.fields)]
    names = [f for f in fields if f.kind == Kind.NAME]
    own = dict(zip(names, _without_repeats(names), strict=True))
    sharing, coded = defaultdict(list), dict[Field, Values]()
    together = inputs.few and not any(f.pair.longest for f in fields)
    for f in fields:
        sharing[_vocabulary_of(f, together)].append(f)
    for group in sharing.values():
        coded.update(zip(group, _coded([_rewritten(own.get(f, f)) for f in group]), strict=True))
    return tuple(
        replace(coded[f], spelling=f.pair.spelling, written=_coded([own.get(f, f)])[0]) if f.pair.spelling else coded[f]
        for f in fields
    )


def _vocabulary_of(f: Field, together: bool) -> Field | Kind:
    """Fields for which this is equal share one. For a few records most do, so that each step is taken once for all."""
    if f.kind is Kind.NAME or (together and f.kind in _AS_NAMES):
        return Kind.NAME
    return f.kind if together and f.kind is Kind.TEXT else f


def _with_aliases_apart(f: Field) -> Field:
    def side(end: Side) -> tuple[Standard, ...]:
        columns = zip(getattr(f, end), f.pair.lists(f.sides[end == "b"]), strict=True)
        return tuple(one for c, is_list in columns for one in (apart(texts_of(c), c.codes) if is_list else [c]))

    return _by_side(f, side) if f.pair.aliases else f


def _rewritten(f: Field) -> Field:
    if not (spelling := f.pair.spelling):
        return f

    def column(own: Standard) -> Standard:
        return Coded(pa.array(rewritten(texts_of(own).to_pylist(), spelling.rewrites), pa.large_string()), own.codes)

    return _by_side(f, lambda end: tuple(map(column, getattr(f, end))))


def _by_side(f: Field, columns: Callable[[Side], tuple[Standard, ...]]) -> Field:
    return Field(f.pair, a := columns("a"), a if f.a is f.b else columns("b"))


def _coded(fields: Sequence[Field]) -> list[Values]:
    columns = [column for f in fields for column in (f.a if f.a is f.b else f.a + f.b)]
    parts = [_BLANK, *map(texts_of, columns)]
    texts = pa.concat_arrays(parts)
    if fields[0].kind == Kind.TEXT:
        texts = cutting.in_base_units(texts)
    elif fields[0].kind == Kind.DATE:
        texts = cutting.squeezed(texts)
    encoded = pc.dictionary_encode(texts)
    places, starts = encoded.indices.to_numpy(), accumulate(map(len, parts))
    codes = (places[start:][column.codes] for start, column in zip(starts, columns, strict=False))
    relation, longest = fields[0].pair.relation, fields[0].pair.longest
    vocabulary, result = (
        Vocabulary(encoded.dictionary, relation if relation and relation.is_loose else None, longest),
        [],
    )
    for f in fields:
        a = tuple(next(codes) for _ in f.a)
        b = a if f.a is f.b else tuple(next(codes) for _ in f.b)
        result.append(Values(f.name, f.kind, vocabulary, a, b, bool(f.pair.aliases)))
    return result


def _without_repeats(names: Sequence[Field]) -> list[Field]:
    """A full name without the words that the record's other name fields hold, which would otherwise count twice."""

    def side(columns: tuple[Standard, ...], others: list[Standard]) -> tuple[Standard, ...]:
        return tuple(_without_words(column, others) for column in columns)

    result = []
    for f in names:
        a = side(f.a, [c for other in names if other is not f for c in other.a])
        b = a if f.a is f.b else side(f.b, [c for other in names if other is not f for c in other.b])
        result.append(Field(f.pair, a, b))
    return result


def _without_words(column: Standard, others: Sequence[Standard]) -> Standard:
    values = texts_of(column)
    if not others or lacks(values, " "):
        return column
    if not len(rows := np.flatnonzero(np.asarray(pc.match_substring(values, " "))[column.codes])):
        return column
    kept = []
    for value, *beside in zip(*(texts_of(c).take(c.codes[rows]).to_pylist() for c in (column, *others)), strict=True):
        repeated = {word for other in beside if other != value and other in value for word in other.split()}
        kept.append(" ".join(word for word in value.split() if word not in repeated))
    codes = column.codes.astype(np.int32)
    codes[rows] = len(values) + np.arange(len(rows))
    encoded = pc.dictionary_encode(pa.concat_arrays([values, pa.array(kept, values.type)]))
    return Coded(encoded.dictionary, encoded.indices.to_numpy()[codes])
