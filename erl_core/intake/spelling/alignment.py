"""The odds that two texts spell the same thing: a stochastic edit distance, after Ristad and Yianilos (1998).

Of two texts, x is the one in another script or else the shorter. Each letter of either is kept or left out, with a
probability that depends on its neighbours and, in y, on whether the letter before was left out. The kept letters pair
up in order, and each pair multiplies the odds by how much more often matches show it than chance would. The odds are
the sum over all alignments. So silent vowels, "sh" for one letter and the lost ends of words are all learnt.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from erl_core.domain.odds import expit
from erl_core.domain.stages import Floats, Pairs, Rows
from erl_core.intake.spelling.lattice import Lattice
from erl_core.intake.spelling.letters import NONE, PLAIN, SPACE, Alphabet, Spelt, plain

Cells = tuple[Rows, Rows, Rows]
"""For each letter of some texts, a table, a row and a column of the weights."""

LONGEST_X = 60
"""With more letters, the odds could overflow."""

_TABLES = ("pair", "x", "x<", "x>", "y", "y<", "y>", "y+", "y-", "y@")
"""The weights for a pair of letters; then for leaving one out: alone, by the letter before, by the letter after,
after a kept one, after a lost one, and by the script of x."""
_PAIR, _X, _Y, _AFTER_KEPT, _BY_SCRIPT = 0, 1, 4, 7, 9
_LEFT_OUT, _PAIRED = -2.0, np.where(np.eye(len(PLAIN), dtype=bool), 2.7, -2.5)
"""The log odds before anything is learnt. The weights add to them."""
_PRECISION, _PSEUDO_COUNT, _LEAST_WEIGHT = 1.5, 0.5, 0.25
_CELLS_AT_ONCE = 12_000


@dataclass(frozen=True, eq=False)
class Aligner:
    alphabet: Alphabet
    weights: Floats

    @classmethod
    def untaught(cls, alphabet: Alphabet) -> Self:
        return cls(alphabet, np.zeros((len(_TABLES), len(alphabet), len(alphabet))))

    @classmethod
    @lru_cache(maxsize=32)
    def read(cls, text: str) -> Self:
        entries = [entry.split(" ") for entry in text.split("; ") if entry]
        result = cls.untaught(alphabet := Alphabet.of(sorted({name for _, *names, _ in entries for name in names})))
        for table, row, column, weight in entries:
            result.weights[_TABLES.index(table), alphabet.places[row], alphabet.places[column]] = float(weight)
        return result

    def written(self) -> str:
        names = self.alphabet.names
        return "; ".join(
            f"{_TABLES[table]} {names[row]} {names[column]} {self.weights[table, row, column]:.1f}"
            for table, row, column in np.argwhere(np.abs(self.weights) >= _LEAST_WEIGHT)
        )

    def log_odds(self, spelt: Spelt, pairs: Pairs) -> Floats:
        """`pairs` are of an x and a y. Each pair's result is the same in any company."""
        result = np.zeros(len(pairs))
        for part, lattice in self._lattices(spelt, pairs):
            result[part] = lattice.log_odds()
        return result

    def taught(self, spelt: Spelt, matches: Pairs) -> Self:
        """After one round of EM. No text may be in two matches."""
        size = len(spelt.letters) + 1
        paired, x_fates, y_fates = np.zeros(self._lifts.size), np.zeros((2, size)), np.zeros((4, size))
        scripts = np.zeros(size, np.intp)
        for part, lattice in self._lattices(spelt, matches):
            pairs, y_fates[:, lattice.y] = lattice.expected()
            paired += lattice.by_letters(pairs)
            x_fates[:, lattice.x] = pairs.sum(0), 1 - pairs.sum(0)
            scripts[lattice.y] = spelt.scripts[matches.a[part]]
        weights = self.weights.copy()
        weights[_PAIR] = self._pair_weights(paired.reshape(self._lifts.shape))
        _fit(weights, _contexts(spelt, _X), *x_fates[:, :-1])
        by_script = np.full(size - 1, _BY_SCRIPT), scripts[:-1], spelt.letters
        ways = ([_after(spelt, lost), by_script, *_contexts(spelt, _Y)] for lost in (0, 1))
        _fit(weights, [np.hstack(both) for both in zip(*ways, strict=True)], *y_fates[:, :-1].reshape(2, -1))
        return type(self)(self.alphabet, weights)

    def readings(self, spelt: Spelt, matches: Pairs) -> tuple[tuple[str, str], ...]:
        """The letters of other scripts that these matches mostly write otherwise than the transliteration does."""
        paired, seen = np.zeros(self._lifts.size), np.zeros(len(self.alphabet))
        for _, lattice in self._lattices(spelt, matches):
            paired += lattice.by_letters(lattice.expected()[0])
            seen += np.bincount(lattice.rows.ravel() // len(PLAIN), minlength=len(seen))
        counts = paired.reshape(self._lifts.shape)
        counts[:, NONE] = seen - counts.sum(1)
        rows = zip(self.alphabet.names, counts, strict=True)
        usual = {name: PLAIN[row.argmax()] for name, row in rows if name[1:] and row.sum() >= 5}
        read = {c: "".join(usual.get(x + c, x) for x in plain(c)) for c in sorted({name[1:] for name in usual})}
        return tuple((c, re.sub("[*.']", "", new).replace("_", " ")) for c, new in read.items() if new != plain(c))

    @cached_property
    def _lifts(self) -> Floats:
        """For a letter of x by its source, and a plain letter of y."""
        learnt = self.weights[_PAIR, :, : len(PLAIN)]
        total = (_PAIRED + learnt[: len(PLAIN)])[self.alphabet.plain_places]
        total[len(PLAIN) :] += learnt[len(PLAIN) :]
        return np.exp(np.minimum(total, 4.5))

    def _pair_weights(self, paired: Floats) -> Floats:
        """Counts over those of chance. A source's letter leans on its plain letter, and that on the prior."""
        places, prior = self.alphabet.plain_places, np.exp(_PAIRED)
        chance = np.outer(paired.sum(1), paired.sum(0)) / max(paired.sum(), 1)
        is_form = places == np.arange(len(PLAIN))[:, None]
        of_plain = (is_form @ paired + _PSEUDO_COUNT) / (is_form @ chance * prior + _PSEUDO_COUNT)
        ratios = (paired + _PSEUDO_COUNT) / (chance * (of_plain * prior)[places] + _PSEUDO_COUNT)
        ratios[: len(PLAIN)] = of_plain
        return np.pad(np.log(ratios), ((0, 0), (0, len(places) - len(PLAIN))))

    def _lattices(self, spelt: Spelt, pairs: Pairs) -> Iterator[tuple[Rows, Lattice]]:
        """Pairs of like lengths together. The place -1, of padding, finds what is appended here."""
        x_odds, y_odds = (_LEFT_OUT + sum(self.weights[c] for c in _contexts(spelt, table)) for table in (_X, _Y))
        x_out = np.append(expit(x_odds).clip(0.005, 0.995), 1)
        y_odds = np.array([np.append(y_odds + self.weights[_after(spelt, lost)], np.inf) for lost in (0, 1)])
        rows = np.append(np.where(spelt.sources > 0, spelt.sources, spelt.letters), NONE) * len(PLAIN)
        columns = np.append(spelt.letters, NONE)
        order = np.lexsort((spelt.lengths[pairs.a], spelt.lengths[pairs.b] // 6))
        cells = np.cumsum(spelt.lengths[pairs.a[order]].clip(8, LONGEST_X))
        for part in np.split(order, np.flatnonzero(np.diff(cells // _CELLS_AT_ONCE)) + 1) if len(order) else ():
            x, y = spelt.places(pairs.a[part], LONGEST_X), spelt.places(pairs.b[part])
            y_out = expit(y_odds[:, y] + self.weights[_BY_SCRIPT, spelt.scripts[pairs.a[part]], columns[y]])
            yield part, Lattice(x, y, rows[x], columns[y], x_out[x], y_out, self._lifts.ravel())


def _contexts(spelt: Spelt, table: int) -> list[Cells]:
    """The cells whose weights add up to each letter's log odds of being left out. The first is the same for all."""
    none = np.full_like(spelt.letters, NONE)
    beside = list(enumerate((none, np.roll(spelt.letters, 1), np.roll(spelt.letters, -1)), table))
    own = [(none + place, other, letters) for letters in (spelt.letters, spelt.sources) for place, other in beside]
    return [(none + table, none + SPACE, none), *own]


def _after(spelt: Spelt, lost: int) -> Cells:
    """In y, the cell that adds what became of the letter before, apart for a space and for the start of a word."""
    space = np.where(spelt.letters == SPACE, SPACE, NONE)
    return np.full_like(space, _AFTER_KEPT + lost), np.roll(space, 1), space


def _fit(weights: Floats, cells: Sequence[Cells | Rows], kept: Floats, lost: Floats) -> None:
    """Logistic regression with a normal prior, in place, by a Newton step for one list of cells after another."""
    used = np.flatnonzero(kept + lost > 1e-3)
    lost, seen, flat = lost[used], (kept + lost)[used], weights.reshape(-1)
    found = [np.unique(np.ravel_multi_index([at[used] for at in c], weights.shape), return_inverse=True) for c in cells]
    odds = _LEFT_OUT + np.sum([flat[places][which] for places, which in found], axis=0)
    for places, which in found * 2:
        chance = expit(odds)
        slope = np.bincount(which, lost - seen * chance) - _PRECISION * flat[places]
        step = (slope / (np.bincount(which, seen * chance * (1 - chance)) + _PRECISION)).clip(-1, 1)
        flat[places] += step
        odds += step[which]
