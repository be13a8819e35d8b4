"""How well two values agree, as one of a few levels. Each kind of field has its own tests."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from typing import Any

import jellyfish
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, JaroWinkler, Postfix, Prefix
from rapidfuzz.process import cpdist

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Mask, Pairs, Rows
from erl_core.intake.values.text import fold
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.values import Vocabulary

Nicknames = tuple[tuple[str, ...], ...]


class Level(IntEnum):
    BLANK = 0
    DIFFERENT = 1
    SIMILAR = 2
    PARTIAL = 3
    """One value is a part of the other: an initial, a year alone, the start of a code."""
    CLOSE = 4
    VARIANT = 5
    """Another form of the same value: a nickname, swapped day and month, words in another order."""
    ONE_EDIT = 6
    EXACT = 7


def levels(kind: Kind, vocabulary: Vocabulary, a: Rows, b: Rows, nicknames: Nicknames) -> Rows:
    """The level of each pair of codes. Each distinct pair of values is compared once."""
    result = np.where(a == b, np.int8(Level.EXACT), np.int8(Level.DIFFERENT))
    result[(a == 0) | (b == 0)] = Level.BLANK
    open_ = np.flatnonzero(result == Level.DIFFERENT)
    if kind in (Kind.NAME, Kind.ADDRESS, Kind.CATEGORY):
        open_ = open_[_may_agree(vocabulary, a[open_], b[open_], nicknames if kind == Kind.NAME else ())]
    if len(open_):
        which, distinct = pd.factorize(Pairs(a[open_], b[open_]).keys)
        tests = _TESTS[kind](_Two(vocabulary, Pairs.from_keys(distinct), nicknames))
        result[open_] = np.select(list(tests.values()), list(tests), Level.DIFFERENT)[which]
    return result


def as_numbers(texts: pa.Array) -> Floats:
    plain = pc.match_substring_regex(texts, r"^-?[0-9]*\.?[0-9]+$")
    return pc.if_else(plain, texts, "nan").cast(pa.float64()).to_numpy()


@dataclass(frozen=True, eq=False)
class _Two:
    """Pairs of unequal, filled values."""

    vocabulary: Vocabulary
    codes: Pairs
    nicknames: Nicknames

    @cached_property
    def strings(self) -> list[list[str]]:
        return [side.tolist() for side in self.both(self.vocabulary.derived(_beginnings))]

    @cached_property
    def shorter(self) -> Rows:
        return np.minimum(*self.both(self.vocabulary.lengths))

    @cached_property
    def edits(self) -> Floats:
        return self.measure(OSA.distance, score_cutoff=2)

    @cached_property
    def common_start(self) -> Floats:
        return self.measure(Prefix.similarity)

    def both(self, of_value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return of_value[self.codes.a], of_value[self.codes.b]

    def measure(self, scorer: Callable[..., float], **options: Any) -> Floats:
        return cpdist(*self.strings, scorer=scorer, dtype=np.float32, **options)

    def same(self, form: Callable[[pa.Array], np.ndarray]) -> Mask:
        """Whether both values have the same form. A form of 0 equals nothing."""
        a, b = self.both(self.vocabulary.derived(form))
        return (a == b) & (a != 0)


Tests = dict[Level, Mask]
"""The first test that holds gives the level."""


def _names(two: _Two) -> Tests:
    likeness = two.measure(JaroWinkler.similarity)
    several_words = np.logical_or(*two.both(two.vocabulary.derived(_has_space)))
    within = np.zeros(len(likeness), bool)
    if several_words.any():
        within[several_words] = _Two(two.vocabulary, two.codes[several_words], ()).measure(fuzz.token_set_ratio) >= 90
    return {
        Level.ONE_EDIT: (two.edits == 1) & (two.shorter > 1),
        Level.VARIANT: two.same(_words_in_any_order) | _nicknamed(two.vocabulary, two.codes, two.nicknames),
        Level.CLOSE: (two.shorter > 2) & ((likeness >= 0.88) | (two.same(_sound) & (likeness >= 0.7))),
        Level.PARTIAL: (two.common_start >= two.shorter) | within | (two.same(_initials) & several_words),
        Level.SIMILAR: likeness >= 0.78,
    }


def _dates(two: _Two) -> Tests:
    same_year = two.common_start >= 4
    year_alone = np.logical_or(*two.both(two.vocabulary.derived(_first_of_january)))
    return {
        Level.VARIANT: two.same(day_and_month_in_any_order),
        Level.ONE_EDIT: two.edits == 1,
        Level.PARTIAL: same_year & (year_alone | (two.common_start >= two.shorter)),
        Level.CLOSE: two.edits == 2,
        Level.SIMILAR: same_year,
    }


def _codes(two: _Two) -> Tests:
    at_an_end = np.maximum(two.common_start, two.measure(Postfix.similarity))
    return {
        Level.ONE_EDIT: two.edits == 1,
        Level.PARTIAL: (at_an_end >= two.shorter) & (two.shorter >= 3),
        Level.CLOSE: (two.edits == 2) & (two.shorter >= 6),
        Level.SIMILAR: (two.common_start >= 3) & (2 * two.common_start >= two.shorter),
    }


def _emails(two: _Two) -> Tests:
    return {Level.ONE_EDIT: two.edits == 1, Level.VARIANT: two.same(_mailbox), Level.CLOSE: two.edits == 2}


def _numbers(two: _Two) -> Tests:
    a, b = two.both(two.vocabulary.derived(as_numbers))
    apart = np.abs(a - b) / np.maximum(np.maximum(np.abs(a), np.abs(b)), 1e-300)
    return {Level.ONE_EDIT: two.edits == 1, Level.CLOSE: apart <= 0.1, Level.SIMILAR: apart <= 0.35}


def _categories(two: _Two) -> Tests:
    return {Level.ONE_EDIT: (two.edits == 1) & (two.shorter > 1), Level.PARTIAL: two.common_start >= two.shorter}


def _phrases(two: _Two) -> Tests:
    likeness = two.measure(fuzz.ratio)
    alike = np.flatnonzero((likeness >= 45) & (two.edits > 1))
    shared = np.zeros(len(likeness))
    if len(alike):
        shared[alike] = _Two(two.vocabulary, two.codes[alike], ()).measure(fuzz.token_set_ratio)
    return {
        Level.ONE_EDIT: two.edits <= 1,
        Level.VARIANT: two.same(_words_in_any_order),
        Level.CLOSE: likeness >= 85,
        Level.PARTIAL: shared >= 90,
        Level.SIMILAR: np.maximum(likeness, shared) >= 72,
    }


_TESTS: dict[Kind, Callable[[_Two], Tests]] = {
    Kind.NAME: _names,
    Kind.DATE: _dates,
    Kind.CODE: _codes,
    Kind.PHONE: _codes,
    Kind.EMAIL: _emails,
    Kind.NUMBER: _numbers,
    Kind.CATEGORY: _categories,
    Kind.ADDRESS: _phrases,
    Kind.TEXT: _phrases,
}


def day_and_month_in_any_order(dates: pa.Array) -> cutting.Hashes:
    return cutting.hashed(dates) + cutting.hashed(pc.replace_substring_regex(dates, r"^(....)(..)(..)$", r"\1\3\2"))


def _may_agree(vocabulary: Vocabulary, a: Rows, b: Rows, nicknames: Nicknames) -> Mask:
    """False for values with so few characters in common that no test could hold."""
    letters = vocabulary.derived(_characters)
    fewer = np.minimum(np.bitwise_count(letters[a]), np.bitwise_count(letters[b]))
    alike = np.bitwise_count(letters[a] & letters[b]) >= np.minimum(0.7 * fewer, np.maximum(fewer, 2) - 1)
    return alike | _nicknamed(vocabulary, Pairs(a, b), nicknames) if nicknames else alike


def _nicknamed(vocabulary: Vocabulary, codes: Pairs, nicknames: Nicknames) -> Mask:
    names, related = _nickname_table(nicknames)
    place = vocabulary.derived(names)
    return related[place[codes.a], place[codes.b]]


@cache
def _nickname_table(nicknames: Nicknames) -> tuple[Callable[[pa.Array], Rows], Mask]:
    """A function that gives each value's place in the list, and which places share a group. The last is for none."""
    groups = [fold(pa.array(group, pa.large_string())).to_pylist() for group in nicknames]
    names = sorted({name for group in groups for name in group})
    related = np.zeros((len(names) + 1,) * 2, bool)
    for group in groups:
        places = np.searchsorted(names, group)
        related[np.ix_(places, places)] = True
    return lambda texts: pc.index_in(texts, pa.array(names, texts.type)).fill_null(-1).to_numpy(), related


def _beginnings(texts: pa.Array) -> np.ndarray:
    return pc.utf8_slice_codeunits(texts, 0, 150).to_numpy(zero_copy_only=False)


def _characters(texts: pa.Array) -> cutting.Hashes:
    return cutting.signatures(cutting.runs(texts, 1), len(texts))


def _has_space(texts: pa.Array) -> Mask:
    return np.asarray(pc.match_substring(texts, " "))


def _first_of_january(dates: pa.Array) -> Mask:
    return np.asarray(pc.ends_with(dates, "0101"))


def _words_in_any_order(texts: pa.Array) -> cutting.Hashes:
    found, result = cutting.words(texts), np.zeros(len(texts), np.uint64)
    np.add.at(result, found.rows, found.hashes)
    return result


def _initials(names: pa.Array) -> cutting.Hashes:
    """The first letter and the last word, as in "J. Smith"."""
    return cutting.hashed(pc.replace_substring_regex(names, r"^(.).* ", r"\1 "))


def _sound(names: pa.Array) -> Rows:
    return pd.factorize(np.array(["", *map(jellyfish.metaphone, names.to_pylist())], object))[0][1:]


def _mailbox(emails: pa.Array) -> cutting.Hashes:
    return cutting.hashed(pc.replace_substring_regex(emails, r"[+@].*|\.", ""))
