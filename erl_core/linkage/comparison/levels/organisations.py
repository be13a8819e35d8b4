"""Firms: one name with and without its legal form, and the members of a group, whose names differ by a word."""

from dataclasses import dataclass
from functools import cache, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from erl_core.domain.stages import Mask, Rows
from erl_core.intake.values.addresses import COMPASS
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
_AT_HOME = ("de_DE", "de_AT", "de_CH", "fr_CH", "fr_BE", "es_ES", "it_IT", "nl_NL", "pt_BR", "pl_PL", "sv_SE")
"""The countries whose own name for themselves is known too."""
_OTHER_COUNTRIES = "uk gb england scotland wales us usa america nz zealand kong emea apac"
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
    marked: Rows
    """The number of their letters."""
    numbers: Hashes
    """Its numbers, compass points and closing letter, as in "Solar Park 2 North" and "Block B"."""
    is_town: Mask
    """Of each word: whether some name in these files has it after its legal form."""
    letters: Hashes
    """Of each word of up to six letters: those as one number."""
    leading: tuple[Hashes, Hashes]
    """Of each word: its first letter, and its second if it has only two, since "RJ Stewart" has three initials."""

    def initials_of(self, rows: Rows) -> Hashes:
        return reduce(_appended, (letter[column] for column in rows.T for letter in self.leading))


def organisations(two: Two) -> Tests:
    firms = two.vocabulary.derived(_parsed)
    a, b = two.codes.a, two.codes.b
    spelt = [side.tolist() for side in two.both(firms.spelt)]
    edits = cpdist(*spelt, scorer=OSA.distance, score_cutoff=2, dtype=np.int8)
    likeness = cpdist(*spelt, scorer=fuzz.ratio, dtype=np.float32)
    agreeing = _compatible(*two.both(firms.form)) & _compatible(*two.both(firms.town))
    traded = (firms.trade_name[a] == firms.whole[b]) | (firms.trade_name[b] == firms.whole[a])
    acronym = _stands_for(firms, a, b) | _stands_for(firms, b, a)
    found, all_found, added_town = np.zeros((3, len(a)), bool)
    alike = np.flatnonzero((likeness >= 55) & (edits > 0))
    found[alike], all_found[alike], added_town[alike] = _word_by_word(firms, a[alike], b[alike])
    one_edit = (edits == 1) & (likeness >= 78)
    two_edits = (edits == 2) & (likeness >= 85) & np.equal(*two.both(firms.core[:, 0]))
    return {
        Level.EXACT: (edits == 0) & agreeing,
        Level.ONE_EDIT: one_edit & agreeing,
        Level.VARIANT: ((firms.whole[a] == firms.whole[b]) & agreeing) | traded | added_town,
        Level.CLOSE: (edits == 0) | one_edit | two_edits | all_found,
        Level.PARTIAL: found | acronym,
        Level.SIMILAR: likeness >= 72,
    }


def other_members(two: Two) -> Mask:
    """Names that begin alike, and differ in a number, a country or a word such as Holdings."""
    firms = two.vocabulary.derived(_parsed)
    alike = np.equal(*two.both(firms.core[:, 0])) & (np.maximum(*two.both(firms.count)) <= 7)
    # Without a legal form these may be no firms, and a country or a number on one side only may be an address.
    registered = np.logical_or(*two.both(firms.form != 0))
    result = alike & ((registered & np.not_equal(*two.both(firms.marks))) | ~_compatible(*two.both(firms.numbers)))
    # A long mark that one name lacks, though the two are spelt almost alike, is there and mistyped.
    lacking = np.flatnonzero(result & (np.abs(np.subtract(*two.both(firms.marked))) > 3))
    result[lacking] = cpdist(*two[lacking].both(firms.spelt), scorer=OSA.distance, score_cutoff=2) > 2
    return result


def acronyms(vocabulary: Vocabulary) -> tuple[Hashes, Hashes]:
    """A key for each name that may be an acronym, and the key that an acronym of each name would have. 0 for none."""
    firms = vocabulary.derived(_parsed)
    return firms.letters[firms.core[:, 0]] * (firms.count <= 2), firms.initials_of(firms.core) * (firms.count >= 2)


def _word_by_word(firms: _Firms, a: Rows, b: Rows) -> tuple[Mask, Mask, Mask]:
    """Whether each word of the shorter core is in the longer; the reverse too; the longer adds only a town."""
    swap = firms.count[a] > firms.count[b]
    short, long = np.where(swap, b, a), np.where(swap, a, b)
    left = unshared(firms.core[short], firms.core[long])
    near = np.flatnonzero(size(left[0]) <= np.maximum(2, (firms.count[short] + 1) // 2))
    missing, added = unshared(left[0][near], left[1][near], firms.wording.slipped)
    # The first word is what sets a firm apart: Green is seldom short for Greenstone.
    begins_alike = missing[:, 0] == 0
    missing, added = unshared(missing, added, firms.wording.shortened)
    # "NM" for New Mexico.
    lone = np.flatnonzero((size(missing) == 1) & (size(added) > 1))
    lettered = lone[firms.letters[missing[lone].max(axis=1)] == firms.initials_of(added[lone])]
    missing[lettered] = added[lettered] = 0
    found, all_found, town = np.zeros((3, len(a)), bool)
    found[near] = ~missing.any(axis=1)
    all_found[near] = found[near] & ~added.any(axis=1) & begins_alike
    # "Bayer Leverkusen" or "Bayer AG Leverkusen". In "Bayer Leverkusen GmbH" the town is a part of the name.
    form = (added != 0) & (firms.wording.hashes[added] == firms.form[short[near], None])
    extra, added = last(firms.core[long[near]]), added * ~form
    town[near] = (size(added) == 1) & (added.max(axis=1) == extra) & (firms.is_town[extra] | form.any(axis=1))
    town[near] &= begins_alike
    return found, all_found, town & found & (firms.form[long] == 0)


def _stands_for(firms: _Firms, short: Rows, long: Rows) -> Mask:
    written = firms.letters[firms.core[short, 0]]
    result = (written != 0) & (firms.count[short] <= 2) & (firms.count[long] >= 2)
    result[result] = written[result] == firms.initials_of(firms.core[long[result]])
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
    trade = wording.among(TRADES.values())[rows] & named
    clear &= ~np.logical_or.accumulate(trade[:, ::-1], axis=1)[:, ::-1]
    after = np.logical_or.accumulate(clear, axis=1)
    ending = np.logical_and.accumulate((form | joining | after | ~named)[:, ::-1], axis=1)[:, ::-1] & (places > 0)
    ending |= wording.among(LEADING_FORMS)[rows] & (places == 0) & ~ending[:, 1:2]
    core = kept(rows, ~ending & ~(joining & (places > 0)))
    marks, town = _marks(wording), rows * (ending & named & ~form & ~joining)
    series = (wording.hashes * (wording.lengths == 1) * wording.matching("[a-z]"))[last(core)]
    letters = wording.strings.astype("U6").view(np.uint32).reshape(-1, 6).T.astype(np.uint64)
    return _Firms(
        wording,
        core,
        size(core),
        wording.total(core),
        _joined(wording.words, kept(rows, ~ending)).to_numpy(zero_copy_only=False),
        wording.hashes[last(kept(rows, ending & named & form))],
        wording.total(town),
        wording.total(rows * (trading & ~form & ~joining & ~wording.among([TRADING_AS])[rows])),
        marks[core[:, 1:]].sum(axis=1),
        (wording.lengths * (marks != 0))[core[:, 1:]].sum(axis=1, dtype=np.int32),
        wording.total(core * wording.matching(f"{_NUMBER}|^(?:{COMPASS})$")[core]) + series,
        (np.bincount(town[town != 0], minlength=len(marks)) > 0) & (marks == 0),
        reduce(_appended, letters) * wording.matching("^[a-z]{2,6}$"),
        (letters[0], letters[1] * (wording.lengths == 2)),
    )


def _joined(words: pa.Array, rows: Rows) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(size(rows), dtype=np.int64)])
    return pc.binary_join(
        pa.LargeListArray.from_arrays(offsets, words.take(rows[rows != 0])), pa.scalar("", words.type)
    )


def _appended(number: Hashes, digit: Hashes) -> Hashes:
    return np.where(digit != 0, number * np.uint64(257) + digit, number)


def _marks(wording: Wording) -> Hashes:
    """For each word that tells the members of a group apart, a number that its misspellings share. Else 0."""
    result = wording.hashes * (wording.matching(_NUMBER) | wording.among(_countries()))
    for word, number in zip(_OF_A_GROUP, cutting.hashed(pa.array(_OF_A_GROUP)), strict=True):
        joined = pc.or_(pc.starts_with(wording.words, word), pc.ends_with(wording.words, word))
        result[wording.among(slips(word)) | np.asarray(joined)] = number
    return result


@cache
def _countries() -> frozenset[str]:
    from babel import Locale

    names = [*Locale("en").territories.values(), *(Locale.parse(home).get_territory_name() for home in _AT_HOME)]
    return frozenset([*_OTHER_COUNTRIES.split(), *fold(pa.array(names)).to_pylist()])
