"""Firms: one name with and without its legal form, and the members of a group, whose names differ by a word."""

from dataclasses import dataclass
from functools import cache, partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, LCSseq
from rapidfuzz.process import cpdist

from erl_core.domain.stages import Mask, Rows
from erl_core.intake.values.organisations import CLEAR_FORMS, LEADING_FORMS, TRADES, TRADING_AS, legal_forms
from erl_core.intake.values.text import fold
from erl_core.intake.values.words import slips
from erl_core.linkage.comparison.levels.two import Level, Tests, Two
from erl_core.linkage.comparison.levels.wording import Wording, kept, last, size, unshared
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.cutting import Hashes
from erl_core.linkage.terms.values import Vocabulary

_MOST_WORDS = 12
_JOINING = ("and", "of", "for", "de", "la", "the")
_OF_A_GROUP = ("holdings", "group", "international", "finance", "investments", "overseas", "europe", "foundation")
_NUMBER = r"^(?:\d+[a-z]?|[ivx]{2,4}|two|three|four|five)$"


@dataclass(frozen=True, eq=False)
class _Firms:
    """Each name as "core, legal form, town, dba, trade name", of which all but the core may be missing."""

    wording: Wording
    core: Rows
    count: Rows
    whole: Hashes
    """The core's words in any order."""
    spelt: np.ndarray
    """The core without spaces."""
    form: Hashes
    town: Hashes
    trade_name: Hashes
    marks: Hashes
    """The words of the core that tell the members of a group apart."""
    numbers: Hashes
    acronym: Hashes
    initials: Hashes
    trade: Mask
    """Of each word: whether it says what a firm does."""


def organisations(two: Two) -> Tests:
    firms = two.vocabulary.derived(_parsed)
    a, b = two.codes.a, two.codes.b
    spelt = [side.tolist() for side in two.both(firms.spelt)]
    edits = cpdist(*spelt, scorer=OSA.distance, score_cutoff=1, dtype=np.int8)
    likeness = cpdist(*spelt, scorer=fuzz.ratio, dtype=np.float32)
    agreeing = _compatible(*two.both(firms.form)) & _compatible(*two.both(firms.town))
    traded = (firms.trade_name[a] == firms.whole[b]) | (firms.trade_name[b] == firms.whole[a])
    written, spelt_out = acronyms(two.vocabulary)
    acronym = ((written[a] == spelt_out[b]) & (written[a] != 0)) | ((written[b] == spelt_out[a]) & (written[b] != 0))
    found, added_town = np.zeros((2, len(a)), bool)
    alike = np.flatnonzero((likeness >= 55) & (edits > 0))
    found[alike], added_town[alike] = _word_by_word(firms, a[alike], b[alike])
    as_long = np.equal(*two.both(firms.count))
    return {
        Level.EXACT: (edits == 0) & agreeing,
        Level.ONE_EDIT: (edits == 1) & agreeing & (likeness >= 78),
        Level.VARIANT: ((firms.whole[a] == firms.whole[b]) & agreeing) | traded | added_town,
        Level.CLOSE: (edits == 0) | ((edits == 1) & (likeness >= 78)) | (found & as_long),
        Level.PARTIAL: found | acronym,
        Level.SIMILAR: likeness >= 72,
    }


def other_members(two: Two) -> Mask:
    """Names that begin alike, and differ in a number, a country or a word such as Holdings."""
    firms = two.vocabulary.derived(_parsed)
    alike = np.equal(*two.both(firms.core[:, 0])) & (np.maximum(*two.both(firms.count)) <= 7)
    # Without a legal form these may be no firms, and a country or a number on one side only may be an address.
    registered = np.logical_or(*two.both(firms.form != 0))
    return alike & ((registered & np.not_equal(*two.both(firms.marks))) | ~_compatible(*two.both(firms.numbers)))


def acronyms(vocabulary: Vocabulary) -> tuple[Hashes, Hashes]:
    """A key for each name that may be an acronym, and the key that an acronym of each name would have. 0 for none."""
    firms = vocabulary.derived(_parsed)
    return firms.acronym, firms.initials


def _word_by_word(firms: _Firms, a: Rows, b: Rows) -> tuple[Mask, Mask]:
    """Whether each word of the shorter core is in the longer, and whether the longer only adds what may be a town."""
    swap = firms.count[a] > firms.count[b]
    short, long = np.where(swap, b, a), np.where(swap, a, b)
    left = unshared(firms.core[short], firms.core[long])
    near = np.flatnonzero(size(left[0]) <= 2)
    missing, added = unshared(left[0][near], left[1][near], partial(_same_word, firms.wording))
    found, town = np.zeros((2, len(a)), bool)
    found[near] = ~missing.any(axis=1)
    # A name that has its legal form is complete. So a word that follows it, in a name that has none, is no part of it.
    extra = last(firms.core[long[near]])
    town[near] = (size(added) == 1) & (added.max(axis=1) == extra) & ~firms.trade[extra]
    return found, town & found & (firms.form[short] != 0) & (firms.form[long] == 0)


def _same_word(wording: Wording, x: Rows, y: Rows) -> Mask:
    """Mistyped, or abbreviated as in "pub" and "optg"."""
    result, shorter = wording.slipped(x, y), np.minimum(wording.lengths[x], wording.lengths[y])
    short = np.flatnonzero((wording.initials[x] == wording.initials[y]) & (shorter >= 3) & (shorter <= 5))
    if len(short):
        common = cpdist(wording.strings[x[short]], wording.strings[y[short]], scorer=LCSseq.similarity)
        result[short] |= common == shorter[short]
    return result


def _compatible(a: Hashes, b: Hashes) -> Mask:
    return (a == b) | (a == 0) | (b == 0)


def _parsed(texts: pa.Array) -> _Firms:
    wording = Wording.of(texts, _MOST_WORDS)
    rows, places = wording.rows, np.arange(wording.rows.shape[1], dtype=np.int8)
    form, joining = wording.among(legal_forms())[rows], wording.among(_JOINING)[rows]
    trading = np.logical_or.accumulate(wording.among([TRADING_AS])[rows] & (places > 0), axis=1)
    named = (rows != 0) & ~trading
    # The core ends at a clear legal form that at most a town follows, or else before the forms that end the name.
    clear = wording.among(CLEAR_FORMS)[rows] & named & (places > 0) & (places >= size(named)[:, None] - 3)
    after = np.logical_or.accumulate(clear, axis=1)
    ending = np.logical_and.accumulate((form | joining | after | ~named)[:, ::-1], axis=1)[:, ::-1] & (places > 0)
    ending |= wording.among(LEADING_FORMS)[rows] & (places == 0) & ~ending[:, 1:2]
    core = kept(rows, ~ending & ~(joining & (places > 0)))
    marks = _marks(wording)
    return _Firms(
        wording,
        core,
        size(core),
        wording.total(core),
        _joined(wording.words, kept(rows, ~ending)).to_numpy(zero_copy_only=False),
        wording.hashes[last(kept(rows, ending & named & form))],
        wording.total(rows * (ending & named & ~form & ~joining)),
        wording.total(rows * (trading & ~form & ~joining & ~wording.among([TRADING_AS])[rows])),
        sum(marks[column] for column in core.T[1:]),
        wording.total(core * wording.matching(_NUMBER)[core]),
        _as_number(wording, 6)[core[:, 0]] * (size(core) <= 2) * wording.matching("^[a-z]{2,6}$")[core[:, 0]],
        _initials(wording, core) * (size(core) >= 2),
        wording.among(TRADES.values()) | (marks != 0),
    )


def _joined(words: pa.Array, rows: Rows) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(size(rows), dtype=np.int64)])
    return pc.binary_join(
        pa.LargeListArray.from_arrays(offsets, words.take(rows[rows != 0])), pa.scalar("", words.type)
    )


def _initials(wording: Wording, rows: Rows) -> Hashes:
    """A word of two letters, as in "RJ Stewart", is initials already."""
    first, both = _as_number(wording, 1), _as_number(wording, 2)
    second = (both - first * np.uint64(257)) * (wording.lengths == 2)
    return reduce(_appended, (letter[column] for column in rows.T for letter in (first, second)))


def _as_number(wording: Wording, letters: int) -> Hashes:
    """The first letters of each word, as the digits of one number."""
    codes = wording.strings.astype(f"U{letters}").view(np.uint32).reshape(-1, letters)
    return reduce(_appended, codes.T.astype(np.uint64))


def _appended(number: Hashes, digit: Hashes) -> Hashes:
    return np.where(digit != 0, number * np.uint64(257) + digit, number)


def _marks(wording: Wording) -> Hashes:
    """For each word that tells the members of a group apart, a number that its misspellings share. Else 0."""
    result = wording.hashes * (wording.matching(_NUMBER) | wording.among(_countries()))
    for word, number in zip(_OF_A_GROUP, cutting.hashed(pa.array(_OF_A_GROUP)), strict=True):
        result[wording.among(slips(word)) | wording.matching(f"^{word}|{word}$")] = number
    return result


@cache
def _countries() -> list[str]:
    from babel import Locale

    return ["uk", "gb", "us", "usa", "emea", *fold(pa.array(Locale("en").territories.values())).to_pylist()]
