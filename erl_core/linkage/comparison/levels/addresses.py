"""Addresses: the same one may lack its town or postcode, and another house or flat is another address."""

from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.stages import Mask, Rows
from erl_core.intake.values.addresses import FLAT
from erl_core.linkage.comparison.levels.phrases import phrases
from erl_core.linkage.comparison.levels.two import Level, Tests, Two
from erl_core.linkage.comparison.levels.wording import Wording, kept, size, unshared
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.cutting import Hashes

_MOST_WORDS = 16


@dataclass(frozen=True, eq=False)
class _Addresses:
    wording: Wording
    names: Rows
    """The words of the building, street, town and postcode."""
    bits: Hashes
    """The same words as bits."""
    houses: Rows
    """Up to three numbers other than the flat's, such as both ends of 69-71."""
    flat: Rows
    """Its number. A letter, also that of 14a, is a negative number."""


def addresses(two: Two) -> Tests:
    """Streets and towns without a number are phrases like any other."""
    parsed = two.vocabulary.derived(_parsed)
    numbered = np.logical_and(*two.both((parsed.houses[:, 0] != 0) | (parsed.flat != 0)))
    tests = {level: np.zeros(len(numbered), bool) for level in sorted(Level, reverse=True)[1:-2]}
    for which, work in ((~numbered, phrases), (numbered, _word_by_word)):
        if which.any():
            for level, holds in work(two[which]).items():
                tests[level][which] = holds
    return tests


def neighbours(two: Two) -> Mask:
    """Another house or flat, where most of the words are the same."""
    parsed = two.vocabulary.derived(_parsed)
    a, b = two.both(parsed.bits)
    alike = np.flatnonzero(2 * np.bitwise_count(a & b) > np.minimum(np.bitwise_count(a), np.bitwise_count(b)))
    result = np.zeros(len(a), bool)
    result[alike] = _other_door(parsed, two.codes.a[alike], two.codes.b[alike])
    return result


def _other_door(parsed: _Addresses, a: Rows, b: Rows) -> Mask:
    houses, flats = (parsed.houses[a], parsed.houses[b]), (parsed.flat[a], parsed.flat[b])
    both_flats = (flats[0] != 0) & (flats[1] != 0)
    # "5 Rose Court" may be flat 5 of Rose Court.
    left = unshared(*(np.column_stack([side, flat * ~both_flats]) for side, flat in zip(houses, flats, strict=True)))
    other_house = left[0][:, :3].any(axis=1) & left[1][:, :3].any(axis=1)
    return other_house | (both_flats & (flats[0] != flats[1]) & ((flats[0] > 0) == (flats[1] > 0)))


def _word_by_word(two: Two) -> Tests:
    parsed, a, b = two.vocabulary.derived(_parsed), two.codes.a, two.codes.b
    door = ~_other_door(parsed, a, b)
    same_door = door & (parsed.flat[a] == parsed.flat[b]) & (parsed.houses[a, 0] == parsed.houses[b, 0])
    fewer = np.minimum(*two.both(size(parsed.names)))
    left = unshared(parsed.names[a], parsed.names[b])
    unequal = np.minimum(*map(size, left))
    missing = unequal.copy()
    missing[door] = np.minimum(*map(size, unshared(left[0][door], left[1][door], parsed.wording.slipped)))
    return {
        Level.ONE_EDIT: same_door & (two.edits <= 1),
        Level.VARIANT: same_door & (unequal == 0) & (fewer > 0),
        Level.CLOSE: same_door & (((missing == 0) & (fewer > 0)) | (two.edits == 2)),
        Level.PARTIAL: door & (fewer > 0) & ((missing == 0) | (4 * missing < fewer)),
        Level.SIMILAR: 2 * missing < fewer,
    }


def _parsed(texts: pa.Array) -> _Addresses:
    wording = Wording.of(texts, _MOST_WORDS)
    rows, words = wording.rows, wording.words
    digits, letter = pc.extract_regex(words, r"^(?P<digits>\d{0,5})(?P<letter>[a-z]?)$").flatten()
    number = pc.utf8_lpad(digits.fill_null(""), 1, "0").cast(pa.int32()).to_numpy()[rows]
    letter = pc.index_in(letter, pa.array(["", *ascii_lowercase], words.type)).fill_null(0).to_numpy()[rows]
    says_flat = wording.among([FLAT])[rows]
    of_flat = _shifted(says_flat) & ((number > 0) | (letter > 0))
    # A long number is a postcode, unless the address begins with it.
    leading = (np.arange(rows.shape[1]) == 0) | _shifted(of_flat)
    house = (number > 0) & ~of_flat & ((wording.lengths[rows] <= 3 + (letter > 0)) | leading)
    lettered = (letter > 0) & (house | (_shifted(house) & (number == 0)))
    flat = kept(np.where(of_flat & (number > 0), 32 * number + letter, -letter), of_flat | lettered)[:, 0]
    houses = np.pad(kept(number, house), ((0, 0), (0, 1)))[:, :3]
    names = kept(rows, ~(house | lettered | of_flat | says_flat))
    filled = np.nonzero(names)
    bits = cutting.signatures(cutting.Terms(filled[0], wording.hashes[names[filled]]), len(rows))
    return _Addresses(wording, names, bits, houses, flat)


def _shifted(places: Mask) -> Mask:
    """The words that follow the chosen ones."""
    return np.pad(places, ((0, 0), (1, 0)))[:, :-1]
