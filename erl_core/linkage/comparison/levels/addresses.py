"""Addresses: the same one may lack its town or postcode, and another house or flat is another address."""

from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.stages import Mask, Rows
from erl_core.intake.values.addresses import COMPASS, FLAT
from erl_core.linkage.comparison.levels.phrases import phrases
from erl_core.linkage.comparison.levels.two import Level, Tests, Two
from erl_core.linkage.comparison.levels.wording import Wording, kept, size, unshared
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.cutting import Hashes

_MOST_WORDS = 16
_BOXES = ("box", "postfach", "postbus", "apartado", "bp")
_POINTS = {point: 1 << place for place, point in enumerate(COMPASS.split("|"))}
_LETTERS = 32
"""Flat 3b is numbered 3 times this, plus 2."""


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
    numbers: Rows
    """The numbers of the house, the flat and the postcode, since a line does not always show which is which."""
    door: Rows
    """The sum of the house's and the flat's numbers."""
    compass: Rows
    """A bit for each compass point that it names."""
    postcode: Rows
    """The word, where it has letters and digits. Such a postcode covers a few houses only."""
    street: Rows
    """The word after the house number."""


def addresses(two: Two) -> Tests:
    """Streets and towns without a number are phrases like any other."""
    parsed = two.vocabulary.derived(_parsed)
    numbered = np.logical_and(*two.both((parsed.houses[:, 0] != 0) | (parsed.flat != 0)))
    tests = {level: np.zeros(len(numbered), bool) for level in sorted(Level, reverse=True)[1:-2]}
    postcodes = two.both(parsed.postcode)
    same_house = np.where(numbered, np.equal(*two.both(parsed.door)), np.equal(*two.both(parsed.names[:, 0])))
    tests[Level.PARTIAL] = np.equal(*postcodes) & (postcodes[0] != 0) & same_house
    for which, work in ((~numbered, phrases), (numbered, _word_by_word)):
        if which.any():
            for level, holds in work(two[which]).items():
                tests[level][which] |= holds
    return tests


def neighbours(two: Two) -> Mask:
    """Another house or flat, where most of the words are the same."""
    parsed = two.vocabulary.derived(_parsed)
    a, b = two.both(parsed.bits)
    alike = np.flatnonzero(2 * np.bitwise_count(a & b) > np.minimum(np.bitwise_count(a), np.bitwise_count(b)))
    result = np.zeros(len(a), bool)
    if len(alike):
        result[alike] = _other_door(parsed, two.codes.a[alike], two.codes.b[alike])
    return result


def _other_door(parsed: _Addresses, a: Rows, b: Rows) -> Mask:
    """Each has a number or a compass point that the other lacks. "5 Rose Court" may be flat 5 of Rose Court."""

    def has_own(one: Rows, other: Rows) -> Mask:
        flat = np.maximum(parsed.flat[one], 0) // _LETTERS * (parsed.houses[one, 0] != 0)
        return size(unshared(np.column_stack([parsed.houses[one], flat]), parsed.numbers[other])[0]) > 0

    x, y = parsed.flat[a], parsed.flat[b]
    opposite = (parsed.compass[a] & ~parsed.compass[b] != 0) & (parsed.compass[b] & ~parsed.compass[a] != 0)
    # But 5 Oak Lane is not flat 5 of 17 Oak Lane.
    on_one_street = (parsed.street[a] == parsed.street[b]) & (parsed.street[a] != 0) & (np.maximum(x, y) > 0)
    houses = parsed.houses[a][:, :, None], parsed.houses[b][:, None, :]
    other_house = on_one_street & ~(np.equal(*houses) & (houses[0] != 0)).any(axis=(1, 2))
    return (has_own(a, b) & has_own(b, a)) | other_house | opposite | ((np.sign(x) * np.sign(y) > 0) & (x != y))


def _word_by_word(two: Two) -> Tests:
    parsed, a, b = two.vocabulary.derived(_parsed), two.codes.a, two.codes.b
    door = ~_other_door(parsed, a, b)
    same_door = (parsed.flat[a] == parsed.flat[b]) & (parsed.houses[a, 0] == parsed.houses[b, 0])
    # "Flat 3, 14" is also written "3/14" or "14/3".
    unlabelled = (np.minimum(parsed.flat[a], parsed.flat[b]) == 0) & (np.maximum(parsed.flat[a], parsed.flat[b]) > 0)
    same_door = door & (same_door | (unlabelled & (parsed.door[a] == parsed.door[b])))
    fewer = np.minimum(*two.both(size(parsed.names)))
    left = unshared(parsed.names[a], parsed.names[b])
    unequal = np.minimum(*map(size, left))
    missing, unexplained = unequal.copy(), unequal.copy()
    open_ = door & (unequal > 0)
    left = unshared(left[0][open_], left[1][open_], parsed.wording.slipped)
    missing[open_] = np.minimum(*map(size, left))
    unexplained[open_] = np.minimum(*map(size, unshared(*left, parsed.wording.shortened)))
    return {
        Level.ONE_EDIT: same_door & (two.edits <= 1),
        Level.VARIANT: same_door & (unequal == 0) & (fewer > 0),
        Level.CLOSE: same_door & (((missing == 0) & (fewer > 0)) | (two.edits == 2)),
        Level.PARTIAL: door & (fewer > 0) & ((unexplained == 0) | (4 * missing < fewer)),
        Level.SIMILAR: 2 * missing < fewer,
    }


def _parsed(texts: pa.Array) -> _Addresses:
    wording = Wording.of(texts, _MOST_WORDS)
    rows, words = wording.rows, wording.words
    digits, letter = pc.extract_regex(words, r"^(?P<digits>\d{0,5})(?:(?P<letter>[a-z]?)|st|nd|rd|th)$").flatten()
    number = pc.utf8_lpad(digits.fill_null(""), 1, "0").cast(pa.int32()).to_numpy()[rows]
    letter = pc.index_in(letter, pa.array(["", *ascii_lowercase], words.type)).fill_null(0).to_numpy()[rows]
    figures = pc.binary_length(digits).fill_null(0).to_numpy().astype(np.int8)[rows]
    says_flat = wording.among([FLAT])[rows]
    of_flat = _shifted(says_flat) & ((number > 0) | (letter > 0))
    # A long number is a postcode, unless the address begins with it or it is that of a post box.
    leading = (np.arange(rows.shape[1]) == 0) | _shifted(of_flat | wording.among(_BOXES)[rows])
    house = (number > 0) & ~of_flat & ((figures <= 3) | leading)
    # In the Americas a house may have four digits after its street.
    long = (number > 0) & ~of_flat & (figures == 4)
    house |= long & (np.cumsum(long, axis=1, dtype=np.int8) == 1) & ~house.any(axis=1, keepdims=True)
    lettered = (letter > 0) & (house | (_shifted(house) & (number == 0)))
    flat = kept(np.where(of_flat & (number > 0), _LETTERS * number + letter, -letter), of_flat | lettered)[:, 0]
    houses = np.hstack([kept(number, house), np.zeros_like(number[:, :1])])[:, :3]
    names = kept(rows, ~(house | lettered | of_flat | says_flat))
    filled = np.nonzero(names)
    bits = cutting.signatures(cutting.Terms(filled[0], wording.hashes[names[filled]]), len(rows))
    door = houses.sum(axis=1) + np.maximum(flat, 0) // _LETTERS
    postcode = (
        rows * wording.matching(r"^(?:[a-z]{1,2}\d[a-z\d]?\d[a-z]{2}|(?:[a-z]\d){3}|\d{4}[a-z]{2})$")[rows]
    ).max(1)
    points = np.array([_POINTS.get(word, 0) for word in wording.strings], np.uint8)
    compass = np.bitwise_or.reduce(points[rows], axis=1)
    numbers, street = kept(number, number > 0)[:, :5], kept(rows, _shifted(house) & ~house & ~lettered & ~says_flat)
    return _Addresses(wording, names, bits, houses, flat, numbers, door, compass, postcode, street[:, 0])


def _shifted(places: Mask) -> Mask:
    """The words that follow the chosen ones."""
    result = np.zeros_like(places)
    result[:, 1:] = places[:, :-1]
    return result
