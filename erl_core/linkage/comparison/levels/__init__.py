"""How well two values agree, as one of a few levels. Each kind of field has its own tests."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter

import numpy as np
import pandas as pd
import pyarrow as pa

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Mask, Pairs, Rows
from erl_core.intake.values.words import FEW
from erl_core.linkage.comparison.levels import addresses, identifiers, measures, organisations, people, phrases
from erl_core.linkage.comparison.levels.measures import as_numbers, day_and_month_in_any_order
from erl_core.linkage.comparison.levels.organisations import acronyms
from erl_core.linkage.comparison.levels.two import Level, Nicknames, Tests, Two
from erl_core.linkage.comparison.nicknames import BUILT_IN
from erl_core.linkage.terms.cutting import Hashes
from erl_core.linkage.terms.values import Vocabulary

__all__ = [
    "Level",
    "Nicknames",
    "acronyms",
    "as_numbers",
    "cells",
    "clashes",
    "day_and_month_in_any_order",
    "distances",
    "in_words",
    "levels",
]

_TESTS: dict[Kind, Callable[[Two], Tests]] = {
    Kind.NAME: people.names,
    Kind.ORGANISATION: organisations.organisations,
    Kind.ADDRESS: addresses.addresses,
    Kind.TEXT: phrases.phrases,
    Kind.CATEGORY: phrases.categories,
    Kind.CODE: identifiers.codes,
    Kind.PHONE: identifiers.codes,
    Kind.EMAIL: identifiers.emails,
    Kind.NUMBER: measures.numbers,
    Kind.DATE: measures.dates,
    Kind.TIME: measures.moments,
    Kind.PLACE: measures.points,
}
_MAY_AGREE: dict[Kind, Callable[[Two], Mask]] = {
    Kind.NAME: people.may_agree,
    Kind.ADDRESS: attrgetter("share_letters"),
    Kind.CATEGORY: attrgetter("share_letters"),
}
"""Quick tests that spare most pairs the slow ones."""
_CLASHES: dict[Kind, Callable[[Two], Mask]] = {
    Kind.NAME: people.relatives,
    Kind.ORGANISATION: organisations.other_members,
    Kind.ADDRESS: addresses.neighbours,
    Kind.CODE: identifiers.consecutive,
    Kind.CATEGORY: people.generations,
}
_DISTANCES = {
    Kind.NUMBER: measures.numbers_apart,
    Kind.DATE: measures.days_apart,
    Kind.TIME: measures.seconds_apart,
    Kind.PLACE: measures.metres_apart,
}
_TIMES = {Level.EXACT: 1, Level.CLOSE: 1.5, Level.SIMILAR: 2.5}
"""How many times as far apart as a relation allows."""
_CELLS = {Kind.PLACE: measures.place_cells, Kind.TIME: measures.time_cells}

_WORDS = {
    Level.BLANK: "blank",
    Level.DIFFERENT: "different",
    Level.SIMILAR: "a little alike",
    Level.PARTIAL: "one is part of the other",
    Level.CLOSE: "close",
    Level.VARIANT: "another form",
    Level.ONE_EDIT: "one character apart",
    Level.EXACT: "the same",
}
_OWN_WORDS = {
    Kind.NAME: {Level.VARIANT: "a nickname or another form", Level.PARTIAL: "an initial or a part of the name"},
    Kind.ORGANISATION: {
        Level.EXACT: "the same name",
        Level.VARIANT: "another form of the name",
        Level.PARTIAL: "a longer name or an acronym",
    },
    Kind.ADDRESS: {
        Level.VARIANT: "the same, in another order or with a part left out",
        Level.PARTIAL: "partly the same",
    },
    Kind.CODE: {Level.VARIANT: "one of several"},
    Kind.PHONE: {Level.VARIANT: "one of several"},
    Kind.EMAIL: {Level.VARIANT: "the same mailbox name, or one of several"},
    Kind.NUMBER: {Level.ONE_EDIT: "off by one, or in one digit"},
    Kind.DATE: {Level.VARIANT: "day and month swapped", Level.SIMILAR: "the same year"},
    Kind.PLACE: {level: f"within {most:,} m" for level, most in measures.METRES.items()}
    | {Level.DIFFERENT: "far apart"},
    Kind.TIME: {level: f"within {most} seconds" for level, most in measures.SECONDS.items()}
    | {Level.PARTIAL: "within 10 minutes", Level.SIMILAR: "within an hour, or whole hours apart"},
}
_CLASH_WORDS = {
    Kind.NAME: "another given name or generation, as a relative has",
    Kind.ORGANISATION: "another number, country or part of a group",
    Kind.ADDRESS: "another house, flat or compass point",
    Kind.CODE: "consecutive numbers",
    Kind.CATEGORY: "another generation",
}


def levels(kind: Kind, vocabulary: Vocabulary, a: Rows, b: Rows, nicknames: Nicknames) -> Rows:
    """The level of each pair of codes. Each distinct pair of values is compared once."""
    result = np.where(a == b, np.int8(Level.EXACT), np.int8(Level.DIFFERENT))
    result[(a == 0) | (b == 0)] = Level.BLANK
    open_ = np.flatnonzero(result == Level.DIFFERENT)
    if loose := vocabulary.loose:
        apart = _DISTANCES[kind](vocabulary, a[open_], b[open_])
        allowed = measures.allowed_apart(loose, vocabulary, a[open_], b[open_])
        result[open_] = np.select([apart <= times * allowed for times in _TIMES.values()], [*_TIMES], Level.DIFFERENT)
        return result
    if kind in _MAY_AGREE and len(open_):
        open_ = open_[_MAY_AGREE[kind](Two(vocabulary, Pairs(a[open_], b[open_]), nicknames))]
    if len(open_):
        keys = Pairs(a[open_], b[open_]).keys
        which, distinct = pd.factorize(keys) if len(keys) > FEW else (slice(None), keys)
        tests = _TESTS[kind](Two(vocabulary, Pairs.from_keys(distinct), nicknames))
        found = np.full(len(distinct), Level.DIFFERENT, np.int8)
        for level, holds in reversed(tests.items()):
            found[holds] = level
        result[open_] = found[which]
        alike = open_[result[open_] > Level.SIMILAR]
        result[alike[clashes(kind, vocabulary, a[alike], b[alike], nicknames)]] = Level.SIMILAR
    return result


def clashes(kind: Kind, vocabulary: Vocabulary, a: Rows, b: Rows, nicknames: Nicknames = BUILT_IN) -> Mask:
    """Where two values name different things however alike they look, as Jr and Sr or two house numbers do."""
    result = np.zeros(len(a), bool)
    if kind in _CLASHES and len(a) and len(open_ := np.flatnonzero((a != b) & (a != 0) & (b != 0))):
        result[open_] = _CLASHES[kind](Two(vocabulary, Pairs(a[open_], b[open_]), nicknames))
    return result


def distances(kind: Kind, vocabulary: Vocabulary, a: Rows, b: Rows) -> Floats | None:
    """Metres, seconds, days or the difference of two numbers. NaN where a value is blank or cannot be read.

    What a relation allows does not count.
    """
    if loose := vocabulary.loose:
        return np.maximum(_DISTANCES[kind](vocabulary, a, b) - measures.allowed_apart(loose, vocabulary, a, b), 0)
    return _DISTANCES[kind](vocabulary, a, b) if kind in _DISTANCES else None


def cells(kind: Kind, texts: pa.Array) -> list[Hashes]:
    """For places and times, each value's cell in several grids, so that near values share some. A blank has 0."""
    return _CELLS[kind](texts) if kind in _CELLS else []


@cache
def in_words(kind: Kind, level: int, clash: bool = False) -> str:
    if clash and kind in _CLASH_WORDS:
        return _CLASH_WORDS[kind]
    return _OWN_WORDS.get(kind, {}).get(Level(level)) or _WORDS[Level(level)]
