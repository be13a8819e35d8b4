"""People's names: forms of one name, and the names of relatives, which look alike and are not."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import chain, product

import jellyfish
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import JaroWinkler

from erl_core.domain.stages import Mask, Rows
from erl_core.intake.values.people import GENERATIONS, MAN, WOMAN
from erl_core.intake.values.proper_names import Use, common_names
from erl_core.intake.values.text import fold_sound
from erl_core.linkage.comparison.levels.two import Level, Nicknames, Tests, Two, letters, share_letters
from erl_core.linkage.comparison.levels.wording import Wording, kept, last, size, unshared
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.cutting import Hashes
from erl_core.linkage.terms.values import Vocabulary


@dataclass(frozen=True, eq=False)
class _Names:
    wording: Wording
    vocabulary: Vocabulary
    """The distinct words. All that follows is of each value."""
    rows: Rows
    """The words of the name itself, without title or generation."""
    count: Rows
    given: Rows
    """The first of several words, or a lone word that is known as a given name."""
    family: Rows
    """The last of several words."""
    middle: Rows
    """The middle initial."""
    only_given: Mask
    """The value has several words, or is a name that no family bears."""
    generation: Rows
    sex: Rows
    """MALE or FEMALE where the title or the given name leaves no doubt, or else 0."""


def names(two: Two) -> Tests:
    likeness = two.measure(JaroWinkler.similarity)
    several = np.flatnonzero(np.logical_or(*two.both(two.vocabulary.derived(_has_space))))
    tests = {
        Level.ONE_EDIT: (two.edits == 1) & (two.shorter > 1),
        Level.VARIANT: _nicknamed(two.vocabulary, two.codes.a, two.codes.b, two.nicknames),
        Level.CLOSE: (two.shorter > 2) & ((likeness >= 0.88) | (two.same(_sound) & (likeness >= 0.7))),
        Level.PARTIAL: two.common_start >= two.shorter,
        Level.SIMILAR: likeness >= 0.78,
    }
    if len(several):
        parsed = two.vocabulary.derived(_parsed)
        by_word = _word_by_word(parsed, two.codes.a[several], two.codes.b[several], two.nicknames)
        # A long surname in common makes any two full names alike letter by letter.
        full = np.minimum(*two.both(parsed.count))[several] > 1
        tests[Level.CLOSE][several] &= ~full | ((two.edits[several] <= 2) & (two.shorter[several] > 9))
        # "Wang Xiaoming" is "Xiao Ming Wang".
        tests[Level.VARIANT][several] |= np.not_equal(*two[several].both(parsed.count)) & two[several].same(_characters)
        # Another middle initial is one character, and no slip.
        middle = _differ(parsed.middle, two.codes.a[several], two.codes.b[several])
        for level in (Level.ONE_EDIT, Level.CLOSE):
            tests[level][several] &= ~middle
        for level, holds in by_word.items():
            tests[level][several] |= holds
    return tests


def may_agree(two: Two) -> Mask:
    return two.share_letters | _nicknamed(two.vocabulary, two.codes.a, two.codes.b, two.nicknames)


def relatives(two: Two) -> Mask:
    """Jr and Sr; or one surname with given names that are clearly two, or of a man and a woman."""
    parsed, result = two.vocabulary.derived(_parsed), np.zeros(len(two.codes), bool)
    pairs = np.flatnonzero(np.logical_or(*two.both(parsed.only_given)) & np.equal(*two.both(parsed.family)))
    if not len(pairs):
        return result
    a, b = two.codes.a[pairs], two.codes.b[pairs]
    x, y = parsed.given[a], parsed.given[b]
    of_word, lengths = parsed.vocabulary.derived(letters), parsed.wording.lengths
    initial, other_initial = np.minimum(lengths[x], lengths[y]) == 1, _differ(parsed.wording.initials, x, y)
    apart = np.where(initial, other_initial, ~share_letters(of_word[x], of_word[y])) & (x != 0) & (y != 0)
    apart = (apart | _differ(parsed.sex, a, b)) & ~_nicknamed(parsed.vocabulary, x, y, two.nicknames)
    # Some go by their middle name.
    middle = np.flatnonzero(apart & (np.maximum(parsed.count[a], parsed.count[b]) > 2))
    for given, others in ((x[middle], parsed.rows[b[middle], 1:]), (y[middle], parsed.rows[a[middle], 1:])):
        called = (others == given[:, None]) | _abbreviated(parsed.wording, given[:, None], others)
        called |= _nicknamed(parsed.vocabulary, given[:, None], others, two.nicknames)
        apart[middle] &= ~(called & (others != parsed.family[a[middle], None])).any(axis=1)
    result[pairs] = apart | _differ(parsed.generation, a, b)
    return result


def generations(two: Two) -> Mask:
    """Jr and Sr in a column of their own."""
    return _differ(two.vocabulary.derived(_generation), two.codes.a, two.codes.b)


def _word_by_word(parsed: _Names, a: Rows, b: Rows, nicknames: Nicknames) -> Tests:
    """Each word of the shorter name needs a partner. The longer may add a middle name or a second surname."""
    wording, fewer = parsed.wording, np.minimum(parsed.count[a], parsed.count[b])
    left = unshared(parsed.rows[a], parsed.rows[b])
    equal = parsed.count[a] - size(left[0])
    left = unshared(*left, lambda x, y: _nicknamed(parsed.vocabulary, x, y, nicknames))
    sure = parsed.count[a] - size(left[0])
    left = unshared(*left, wording.slipped)
    spelt = parsed.count[a] - size(left[0])
    left = unshared(*left, lambda x, y: _abbreviated(wording, x, y))
    all_found = (parsed.count[a] - size(left[0]) == fewer) & (spelt > 0)
    enough = np.minimum(np.maximum(parsed.count[a], parsed.count[b]), 2)
    return {
        Level.VARIANT: all_found & (sure >= enough) & (sure == spelt),
        Level.CLOSE: all_found & (spelt >= enough),
        Level.PARTIAL: all_found | ((equal >= 2) & ~_differ(parsed.given, a, b) & _differ(parsed.family, a, b)),
        Level.SIMILAR: spelt >= 2,
    }


def _differ(of: np.ndarray, a: Rows, b: Rows) -> Mask:
    """Both are known, and they are not the same."""
    return (of[a] != of[b]) & (of[a] != 0) & (of[b] != 0)


def _abbreviated(wording: Wording, x: Rows, y: Rows) -> Mask:
    """An initial, or two that are written together."""
    a, b = wording.lengths[x], wording.lengths[y]
    return (np.minimum(a, b) <= 1 + (a != b)) & (wording.initials[x] == wording.initials[y]) & (x != 0)


def _parsed(texts: pa.Array) -> _Names:
    wording = Wording.of(texts, 7)
    rows, known = wording.rows, common_names()
    uses = np.array([known.get(word, 0) for word in wording.strings], np.int8)
    several = size(rows) > 1
    generation = _generation(wording.words)
    title = wording.among([MAN]) * Use.MALE + wording.among([WOMAN]) * Use.FEMALE
    generation, title = generation[last(rows)] * several, title[rows[:, 0]] * several
    places = np.arange(rows.shape[1])
    rows = kept(rows, (places >= (title > 0)[:, None]) & (places < (size(rows) - (generation > 0))[:, None]))
    count, first = size(rows), rows[:, 0]
    given = np.where((count > 1) | (~several & (uses[first] & Use.GIVEN != 0)), first, 0)
    only_given = several | ((uses[first] & Use.FAMILY == 0) & (uses[first] != 0))
    middle = rows[:, 1] * ((count > 2) & (wording.lengths[rows[:, 1]] == 1))
    sex = np.where(title > 0, title, uses[given] & Use.GIVEN) % Use.GIVEN
    family = np.where(several, last(rows), 0)
    return _Names(wording, Vocabulary(wording.words), rows, count, given, family, middle, only_given, generation, sex)


def _nicknamed(vocabulary: Vocabulary, a: Rows, b: Rows, nicknames: Nicknames) -> Mask:
    names, related = _nickname_table(nicknames)
    place = vocabulary.derived(names)
    return related[place[a], place[b]]


@cache
def _nickname_table(nicknames: Nicknames) -> tuple[Callable[[pa.Array], Rows], Mask]:
    """A function that gives each value's place in the list, and which places share a group. The last is for none."""
    listed: dict[str, int] = {}
    places = {name: listed.setdefault(fold_sound(name), len(listed)) for name in dict.fromkeys(chain(*nicknames))}
    related = np.zeros((len(listed) + 1,) * 2, bool)
    for group in nicknames:
        for one, other in product(group, repeat=2):
            related[places[one], places[other]] = True
    return lambda texts: np.array([listed.get(text, -1) for text in texts.to_pylist()], np.int32), related


def _generation(words: pa.Array) -> Rows:
    return np.array([GENERATIONS.get(word.rstrip("."), 0) for word in words.to_pylist()], np.int8)


def _characters(names: pa.Array) -> Hashes:
    """The same for the same characters in any order, however they are spaced."""
    found, result = cutting.runs(pc.replace_substring(names, " ", ""), 1), np.zeros(len(names), np.uint64)
    np.add.at(result, found.rows, found.hashes)
    return result


def _has_space(texts: pa.Array) -> Mask:
    return np.asarray(pc.match_substring(texts, " "))


def _sound(names: pa.Array) -> Rows:
    return pd.factorize(np.array(["", *map(jellyfish.metaphone, names.to_pylist())], object))[0][1:]
