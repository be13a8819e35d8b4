"""A field's spelling, learnt without labels: find the clear matches, learn from them, and look again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz
from rapidfuzz.process import cdist

from erl_core.domain.settings.spelling import Spelling
from erl_core.domain.stages import Floats, Pairs
from erl_core.intake.spelling.alignment import Aligner
from erl_core.intake.spelling.letters import Alphabet
from erl_core.intake.spelling.odds import best_order, orders, oriented
from erl_core.intake.spelling.rewriting import Rewrites, learn_rewrites, rewritten
from erl_core.intake.spelling.scripts import LATIN, script_of, scripts_differ

Matches = Sequence[tuple[str, str]]

NO_VOWELS: Rewrites = tuple((vowel, "") for vowel in "aeiouy")
_ASKED, _AMONG, _NEAREST = 1_500, 5_000, 8
_ROUNDS, _STEPS = 3, 2
_TEMPERATURE = 1.5
"""Letters are not independent, so the odds overstate what they know."""
_FEWEST = 3
_PASSABLE, _OF_THE_USUAL = 0.4, 0.45
"""The least likeness of a likely pair, and of any match as a share of their median."""
_OFTEN_TURNED = 0.04


@dataclass(frozen=True, eq=False)
class Pool:
    """Some values of each file, drawn so that partners are among them, and some pairs that may well match."""

    asked: list[str]
    among: list[str]
    likely: Matches = ()
    across_scripts: bool = False
    """Partners are sought in other scripts only."""

    @classmethod
    def of(cls, a: pa.Array, b: pa.Array, likely: Matches = (), most: int = _ASKED) -> Self:
        """Of distinct values. Where there are two scripts, those that are not in Latin letters are asked about."""
        sides = [side.filter(pc.not_equal(side, "")).to_pylist() for side in (a, b)]
        if (size := max(map(len, sides))) > _AMONG:
            sides = [_drawn(side, _AMONG / size) for side in sides]
        likely = _shuffled({*likely})[:most]
        sides = [_shuffled({*side, *(pair[n] for pair in likely)}) for n, side in enumerate(sides)]
        if not scripts_differ(*sides):
            return cls(sides[0][:most], sides[1], likely)
        foreign = [[text for text in side if script_of(text) not in (LATIN, "")] for side in sides]
        n = int(len(foreign[1]) * len(sides[0]) > len(foreign[0]) * len(sides[1]))
        return cls(foreign[n][:most], sides[1 - n], likely, across_scripts=True)

    def matches(self, aligner: Aligner, rewrites: Rewrites, turned: bool) -> tuple[Matches, bool]:
        """The pairs that are spelt alike and stand out at both ends, and whether their words often change places."""
        texts = [*self.asked, *self.among, *(text for pair in self.likely for text in pair)]
        near, start = self._nearest(rewrites, turned), len(self.asked) + len(self.among)
        given = np.arange(start, len(texts), 2)
        pairs = oriented(texts, Pairs(np.append(near.a, given), np.append(near.b + len(self.asked), given + 1)))
        odds, likeness, y = best_order(aligner, texts, pairs, turned)
        clear = np.append(_probabilities(odds[: len(near)], near) > 0.6, likeness[len(near) :] > _PASSABLE)
        if clear.any():  # Two people with one surname may stand out too, but are less alike than most matches.
            clear &= likeness >= _OF_THE_USUAL * np.median(likeness[clear])
        values = np.array(texts, object)
        moved = int((y[clear] != values[pairs.b[clear]]).sum())
        found = _shuffled({*zip(values[pairs.a[clear]], y[clear], strict=True)})
        return found[:_ASKED], moved >= max(3, _OFTEN_TURNED * len(found))

    def _nearest(self, rewrites: Rewrites, turned: bool) -> Pairs:
        def keys(texts: list[str]) -> list[str]:
            return [key.replace(" ", "")[:64] for key in rewritten(texts, rewrites)]

        asked, ways = keys(self.asked), [self.among, *(orders(self.among) if turned else ())]
        ways = [way for n, way in enumerate(ways) if way not in ways[:n]]
        likeness = np.maximum.reduce([cdist(asked, keys(way), scorer=fuzz.ratio, dtype=np.uint8) for way in ways])
        told = [*map(script_of, self.asked + self.among)] if self.across_scripts else self.asked + self.among
        x, y = np.split(pd.factorize(np.array(told, object))[0], [len(asked)])
        if self.across_scripts or self.asked == self.among[: len(asked)]:  # In one file, no value is its own partner.
            likeness[x[:, None] == y] = 0
        best = np.argsort(~likeness, axis=1, kind="stable")[:, :_NEAREST]
        rows, places = np.nonzero(np.take_along_axis(likeness, best, axis=1))
        return Pairs(rows, best[rows, places])


def learn_spelling(pool: Pool, abbreviated: bool = False) -> Spelling:
    """Abbreviations start from the likely pairs. With too few matches, nothing but the transliteration is used."""
    aligner = Aligner.untaught(Alphabet.found_in([*pool.asked, *pool.among, *(y for _, y in pool.likely)]))
    rewrites: Rewrites = ()
    found: Matches = [(x, y) if len(x) <= len(y) else (y, x) for x, y in pool.likely]
    found, turned = (found, False) if abbreviated else pool.matches(aligner, NO_VOWELS, turned=True)
    for left in reversed(range(_ROUNDS)):
        if len(found) < _FEWEST:
            break
        x, y = zip(*found, strict=True)
        spelt, pairs = aligner.alphabet.spelt([*x, *y]), Pairs(*np.arange(2 * len(x)).reshape(2, -1))
        for _ in range(_STEPS):
            aligner = aligner.taught(spelt, pairs)
        if not abbreviated:
            rewrites = learn_rewrites(x, y, aligner.readings(spelt, pairs))
        if left:
            found, turned = pool.matches(aligner, rewrites, turned)
    return Spelling(rewrites=rewrites, edits=aligner.written(), turned=turned, abbreviated=abbreviated)


def _probabilities(odds: Floats, pairs: Pairs) -> Floats:
    """Each pair competes with the others of both its values, and with there being no partner."""
    weight = np.exp(np.minimum(odds / _TEMPERATURE, 300))
    rivals = np.bincount(pairs.a, weight)[pairs.a] + np.bincount(pairs.b, weight)[pairs.b] - weight
    return weight / (rivals + np.exp(3))


def _shuffled(values: set) -> list:
    """In an order that depends on the values alone."""
    listed = sorted(values)
    return [listed[n] for n in np.argsort(_hashes([*map(str, listed)]), kind="stable")]


def _drawn(texts: list[str], share: float) -> list[str]:
    """About this share of the texts. Those with the same first consonants, in any order, are drawn together."""
    keys = ["".join(sorted(key.replace(" ", "")[:5])) for key in rewritten(texts, (*NO_VOWELS, ("h", ""), ("w", "")))]
    hashes = _hashes(keys)
    drawn = np.argsort(hashes, kind="stable")[: min(np.count_nonzero(hashes < share * 2.0**64), 2 * _AMONG)]
    return [texts[n] for n in drawn]


def _hashes(texts: list[str]) -> np.ndarray:
    return pd.util.hash_array(np.array(texts, object), categorize=False)
