"""How alike two columns are: in the values that they hold, and in how often they agree on records that match."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats
from erl_core.intake.values.kinds import UNSPACED

Cells = Sequence[Sequence[str]]
"""The words of a column in each anchor."""
Vector = Mapping[Hashable, float]

_SYLLABLES = f"{UNSPACED}\uac00-\ud7af"  # Korean names have no space either.
_WORD = re.compile(rf"[{_SYLLABLES}]|[^\s!-/:-@\[-`{{-~{_SYLLABLES}]+")
_AMOUNT = re.compile(r"(?!(?:[12]?\d|3[01]|(?:1[89]|20)\d\d)$)\d+(?:\.\d+)?")
"""A number that is not a day, a month or a year."""


@dataclass(frozen=True, eq=False)
class Agreement:
    """For each column of A (down) and of B (across), on the anchors in which both are filled."""

    found: Floats
    """The mean cosine of the two values' words."""
    chance: Floats
    """The same between the values of different anchors."""
    anchors: Floats

    @property
    def lift(self) -> Floats:
        """0 when the values share no more words than those of unrelated records do, and 1 when they are the same."""
        return np.maximum(self.found - self.chance, 0) / np.maximum(1 - self.chance, 0.05)

    def evidence(self, least_lift: Floats | float) -> Floats:
        """The log of the likelihood ratio of a lift of at least so much to none, with each anchor a Bernoulli trial.

        By Chernoff's bound, unrelated columns reach x with a probability under exp(-x).
        """
        chance = np.clip(self.chance, 1 / (self.anchors**2 + 4), 0.98)
        related = np.clip(self.found, chance + least_lift * (1 - chance), 0.999)
        each = self.found * np.log(related / chance) + (1 - self.found) * np.log((1 - related) / (1 - chance))
        return self.anchors * each

    @property
    def transposed(self) -> "Agreement":
        return Agreement(self.found.T, self.chance.T, self.anchors.T)


def words_of(value: str, kind: Kind) -> list[str]:
    """The words of a standard value, in order. Dates fall into parts, so they agree however they are read."""
    if kind is Kind.NUMBER and _AMOUNT.fullmatch(value) and float(value) > 0:
        size = 2 * math.log(min(float(value), 1e300))  # Two shops' prices are near rather than equal.
        return [value, f"<{math.floor(size)}", f">{round(size)}"]
    if kind is Kind.CODE and len(value) >= 7 and value.isdigit():
        return [value[-8:].lstrip("0"), value[-4:].lstrip("0")]  # The other file may hold only the last four digits.
    words = ((word[-8:].lstrip("0") or "0") if word.isdigit() else word for word in _WORD.findall(value[:300]))
    return list(dict.fromkeys(filter(None, words)))


def agreement(a: Sequence[Cells], b: Sequence[Cells]) -> Agreement:
    def in_place(cells: Cells) -> Vector:
        return {(row, word): len(words) ** -0.5 for row, words in enumerate(cells) for word in words}

    def anywhere(vector: Mapping) -> Vector:
        total: dict[Hashable, float] = {}
        for (_, word), weight in vector.items():
            total[word] = total.get(word, 0) + weight
        return total

    left, right = [in_place(cells) for cells in a], [in_place(cells) for cells in b]
    filled_a, filled_b = (np.array([[bool(words) for words in cells] for cells in side], float) for side in (a, b))
    both = filled_a @ filled_b.T
    together = _dots(left, right)
    apart = _dots([*map(anywhere, left)], [*map(anywhere, right)]) - together
    chance = np.clip(apart / np.maximum(np.outer(filled_a.sum(1), filled_b.sum(1)) - both, 1), 0, 1)
    return Agreement(np.minimum(together / np.maximum(both, 1), 1), chance, both)


def shared_words(a: Sequence[Sequence[str]], b: Sequence[Sequence[str]]) -> Floats:
    """From samples of values: 1 when two columns use the same words equally often, and 0 when they share none."""
    return _overlap(*([chain.from_iterable(words_of(v, Kind.TEXT) for v in column) for column in s] for s in (a, b)))


def shared_form(a: Sequence[Sequence[str]], b: Sequence[Sequence[str]]) -> Floats:
    """The same for pairs of letters and for lengths, which are alike even where no value occurs twice."""

    def letters(column: Sequence[str]) -> Iterable[Hashable]:
        return chain.from_iterable(zip(f"^{value[:40]}", f"{value[:40]}$", strict=True) for value in column)

    def lengths(column: Sequence[str]) -> Iterable[Hashable]:
        return (round(3 * math.log(len(value))) + step for value in column for step in (0, 1))

    by_letters, by_lengths = (_overlap([*map(parts, a)], [*map(parts, b)]) for parts in (letters, lengths))
    return by_letters * np.sqrt(by_lengths)


def _overlap(a: Sequence[Iterable[Hashable]], b: Sequence[Iterable[Hashable]]) -> Floats:
    """The Bhattacharyya coefficient of each two distributions."""

    def roots(items: Iterable[Hashable]) -> Vector:
        counts = Counter(items)
        total = counts.total()
        return {item: math.sqrt(count / total) for item, count in counts.items()}

    return _dots([*map(roots, a)], [*map(roots, b)])


def _dots(a: Sequence[Vector], b: Sequence[Vector]) -> Floats:
    vectors = [*a, *b]
    places: dict[Hashable, int] = {}
    keys = [places.setdefault(key, len(places)) for vector in vectors for key in vector]
    weights = [weight for vector in vectors for weight in vector.values()]
    starts = np.cumsum([0, *map(len, vectors)])
    matrix = sparse.csr_array((np.array(weights), np.array(keys, int), starts), shape=(len(vectors), len(places) + 1))
    return (matrix[: len(a)] @ matrix[len(a) :].T).toarray()
