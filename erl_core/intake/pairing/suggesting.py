"""Which columns of A and B hold the same thing. Contents decide, and names settle what the contents leave open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress
from statistics import fmean
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csgraph, csr_array

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.stages import Floats, Mask, Rows
from erl_core.intake.headers import name_likeness, words
from erl_core.intake.ids import is_called_id
from erl_core.intake.pairing.anchors import Anchors, find_anchors
from erl_core.intake.pairing.likeness import Cells, agreement, shared_form, shared_words, words_of
from erl_core.intake.values.columns import Column, column_of, sample

MOST_FIELDS = 24

_WORDS = (Kind.ORGANISATION, Kind.ADDRESS, Kind.TEXT, Kind.NAME, Kind.CATEGORY)
_DIGITS = (Kind.DATE, Kind.TIME, Kind.PHONE, Kind.NUMBER, Kind.CODE, Kind.CATEGORY)
_ALTERNATIVE = {"maiden", "nee", "former", "previous", "alias", "aka", "alt", "alternative", "other"}


@dataclass(frozen=True, eq=False)
class _Seen:
    """A column with its words in each anchor."""

    column: Column
    cells: Cells


def common_kind(a: Kind, b: Kind) -> Kind:
    """The kind as which two columns are compared: of two related kinds, the one that takes more to detect."""
    if a == b:
        return a
    return next(
        (kind for family in (_DIGITS, _WORDS) if {a, b} <= {*family} for kind in family if kind in (a, b)), Kind.TEXT
    )


def suggest_fields(a: Records, b: Records) -> tuple[FieldPair, ...]:
    """The fields worth comparing, in the order of A's columns. With one file, pass it twice."""
    left, right = _filled_columns(a), _filled_columns(b)
    if a is b:
        pairs = [FieldPair(a=c.names, b=c.names, kind=c.kind) for c in left if not _is_serial(c)]
    else:
        pairs = _pair_columns(left, right) if left and right else []

    def information(pair: FieldPair) -> float:
        return max(_information(column_of(a, pair.a[0])), _information(column_of(b, pair.b[0])))

    useful = [pair for pair in pairs if information(pair) > 0] or pairs
    kept = sorted(useful, key=information, reverse=True)[:MOST_FIELDS]
    return tuple(pair for pair in pairs if pair in kept)


def _filled_columns(records: Records) -> list[Column]:
    columns = (column_of(records, name) for name in records.values.columns if name not in records.id_columns)
    return [column for column in columns if len(column.guessed(column.kind).values) > 1]


def _information(column: Column) -> float:
    """The entropy of the values, times the share of records that have one."""
    counts = column.guessed(column.kind).counts
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum() * counts.sum() / len(column.folded.codes))


def _is_serial(column: Column) -> bool:
    """Whether the values only number the records, as 1, 2, 3 or r1, r2, r3 do, or as a column called "id" does."""
    if is_called_id(column.name):
        return True
    values = column.folded.values[1:]
    if len(values) < max(3, len(column.folded.codes)) or not re.fullmatch(r"\D{0,12}\d+", values[0].as_py()):
        return False
    numbers = pc.struct_field(pc.extract_regex(values, r"^\D{0,12}(?P<n>\d{1,15})$"), "n").cast(pa.int64())
    return not numbers.null_count and 0.9 * len(values) <= np.ptp(numbers.to_numpy()) + 1 <= 1.5 * len(values)


def _pair_columns(left: list[Column], right: list[Column]) -> list[FieldPair]:
    anchors = find_anchors(*([c.guessed(c.kind) for c in side if not _is_serial(c)] for side in (left, right)))
    a, b = [_see(column, anchors.pairs.a) for column in left], [_see(column, anchors.pairs.b) for column in right]
    scores = _scores(a, b, anchors)
    # Each column of A may also stay unpaired, at a score just above none.
    choices = csr_array(np.hstack([scores, 1e-6 * np.eye(len(a))]))
    chosen = zip(*csgraph.min_weight_full_bipartite_matching(choices, maximize=True), strict=True)
    couples = [(a[i], b[j]) for i, j in chosen if j < len(b)]
    spare_a = [seen for seen in a if all(seen is not x for x, _ in couples)]
    spare_b = [seen for seen in b if all(seen is not y for _, y in couples)]

    pairs = []
    for x, y in couples:
        kind = common_kind(x.column.kind, y.column.kind)
        combine: Literal["join", "any"] = "join"
        xs, ys = _alternatives(y, x, spare_a), _alternatives(x, y, spare_b)
        if xs[1:] or ys[1:]:
            combine = "any"
        elif (ys := _parts(x, y, spare_b))[1:]:
            kind = x.column.kind
        elif (xs := _parts(y, x, spare_a))[1:]:
            kind = y.column.kind
        spare_a, spare_b = [s for s in spare_a if s not in xs], [s for s in spare_b if s not in ys]
        a_names, b_names = (tuple(seen.column.name for seen in side) for side in (xs, ys))
        pairs.append(FieldPair(a=a_names, b=b_names, kind=kind, combine=combine))
    return pairs


def _see(column: Column, rows: Rows) -> _Seen:
    standard = column.guessed(column.kind)
    return _Seen(column, [words_of(v, column.kind) for v in standard.values.take(standard.codes[rows]).to_pylist()])


def _scores(a: Sequence[_Seen], b: Sequence[_Seen], anchors: Anchors) -> Floats:
    """How well each two columns go together, and 0 for those that may not be paired."""
    left, right = [seen.column for seen in a], [seen.column for seen in b]
    samples = [[sample(column.guessed(column.kind), 300) for column in side] for side in (left, right)]
    vocabulary, form = shared_words(*samples), shared_form(*samples)
    agree = agreement([seen.cells for seen in a], [seen.cells for seen in b])
    named = name_likeness([column.name for column in left], [column.name for column in right])
    kind_a, kind_b = np.array([c.kind for c in left])[:, None], np.array([c.kind for c in right])[None, :]

    def both(*kinds: Kind) -> Mask:
        return np.isin(kind_a, kinds) & np.isin(kind_b, kinds)

    same_kind = kind_a == kind_b
    related = same_kind | both(*_WORDS) | both(*_DIGITS)
    serial = np.logical_or.outer([*map(_is_serial, left)], [*map(_is_serial, right)])
    least = np.where(both(*_WORDS), 0.06, np.where(related & ~both(Kind.DATE), 0.15, 0.35))  # Dates may share a year.
    agrees = (agree.lift >= least) & (agree.sigmas >= 3) & (agree.anchors >= min(5, anchors.tried / 3))
    same_name = (named == 1) & ~serial
    same_words = related & ~serial & (vocabulary >= np.where(both(*_WORDS), 0.2, 0.5)) & (form >= 0.5)
    same_form = same_kind & ~serial & (form >= np.where(both(Kind.EMAIL, Kind.PHONE, Kind.DATE), 0.3, 0.75))
    same_form &= ~both(*_WORDS) | (vocabulary >= 0.1) | np.isnan(named)  # All words look much alike.
    # Any two files may each hold some dates, numbers or prose, so that alone is no field in common.
    firm = (agrees & (agree.lift >= 0.25)) | same_name | (same_words & both(*_WORDS))
    if not (firm | (same_form & both(Kind.EMAIL, Kind.PHONE))).any():
        return np.zeros_like(form)
    # The anchors may be relatives, and then the columns on which they disagree are the very ones that matter. So their
    # word is taken only against columns that are called differently or are not much alike, and never for names.
    disagree = anchors.plentiful & (agree.anchors >= 20) & (agree.lift < least / 2)
    refuted = disagree & ~(same_form & ~(named < 0.5)) & ~(same_words & both(Kind.NAME))
    plausible = same_words | same_form | (related & ~serial & (named >= 0.5))
    lift = agree.lift * agree.anchors / (agree.anchors + 3)
    score = 3 * lift**2 + lift + 0.5 * (vocabulary + form) + 0.1 * same_kind + 0.4 * np.nan_to_num(named)
    return np.where(agrees | same_name | (plausible & ~refuted), score + 0.05, 0)


def _parts(whole: _Seen, part: _Seen, spare: Sequence[_Seen]) -> list[_Seen]:
    """The part, with any spare columns that make up the rest of the whole, as a surname does for a full name."""

    def lifts(*choices: list[_Seen]) -> Floats:
        rows = (zip(*(seen.cells for seen in choice), strict=True) for choice in choices)
        return agreement([whole.cells], [[list(dict.fromkeys(chain(*row))) for row in cells] for cells in rows]).lift[0]

    def place(seen: _Seen) -> float:
        rows = zip(whole.cells, seen.cells, strict=True)
        return fmean([full.index(words[0]) for full, words in rows if words and words[0] in full] or [0])

    parts, rest = [part], list(compress(spare, lifts(*([seen] for seen in spare)) >= 0.15)) if spare else []
    while rest:
        now, *with_another = lifts(parts, *([*parts, seen] for seen in rest))
        if max(with_another) < max(1.07 * now, 0.35):
            break
        parts.append(rest.pop(int(np.argmax(with_another))))
    return sorted(parts, key=place)


def _alternatives(other: _Seen, first: _Seen, spare: Sequence[_Seen]) -> list[_Seen]:
    """The column, with any spare ones that agree where it does not, as a maiden name or a second phone does."""

    def rescues(seen: _Seen) -> bool:
        rows = zip(other.cells, first.cells, seen.cells, strict=True)
        same = [wanted == second for wanted, usual, second in rows if wanted and second and not {*wanted} & {*usual}]
        name = {*words(seen.column.name)}
        called_so = name & _ALTERNATIVE and name - _ALTERNATIVE <= {*words(first.column.name)}
        named_maiden = name & {"maiden", "nee"} and {"surname", "last", "family"} & {*words(first.column.name)}
        return bool(sum(same) >= max(3, 0.3 * len(same)) or called_so or named_maiden)

    if first.column.kind in (Kind.CATEGORY, Kind.NUMBER):
        return [first]
    return [first, *(seen for seen in spare if seen.column.kind == first.column.kind and rescues(seen))]
