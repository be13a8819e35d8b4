"""Texts as arrays of Latin letters, each of which remembers the letter of another script that it came from."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from string import ascii_lowercase, digits
from typing import Self

import numpy as np

from erl_core.domain.stages import Rows
from erl_core.intake.spelling.scripts import in_letters, latin, script_of

PLAIN = ("*", "_", ".", "'", *ascii_lowercase, *digits)
"""No letter, a space, punctuation, and the rest."""
NONE, SPACE = 0, 1
LONGEST = 120
_MOST_LETTERS, _LEAST_TIMES = 300, 8
_PUNCTUATION = re.compile(r"[^a-z0-9' ]")


@dataclass(frozen=True, eq=False)
class Spelt:
    """Texts as one run of letters, with a space at the end of each."""

    letters: Rows
    sources: Rows
    """The same letters by their source, or NONE where that is not known."""
    starts: Rows
    lengths: Rows
    scripts: Rows
    """Of each text, or NONE."""

    def places(self, texts: Rows, most: int = LONGEST) -> Rows:
        """A column for each text, of its letters' places. The shorter are padded with -1."""
        lengths = self.lengths[texts]
        steps = np.arange(min(most, lengths.max()))[:, None]
        return np.where(steps < lengths, self.starts[texts] + steps, -1)


@dataclass(frozen=True, eq=False)
class Alphabet:
    names: tuple[str, ...]
    """Plain letters, letters with their source, as in "sш", and scripts by one of their letters, as in "*ш"."""

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        return cls(tuple(dict.fromkeys([*PLAIN, *names])))

    @classmethod
    def found_in(cls, texts: Sequence[str]) -> Self:
        counts = Counter(in_letters("".join(text for text in texts if not text.isascii())))
        common = [c for _, c in sorted((-n, c) for c, n in counts.items() if n >= _LEAST_TIMES and not c.isascii())]
        scripts = {script_of(c): f"*{c}" for c in reversed(common) if c.isalpha()}
        return cls.of([*scripts.values(), *[letter + c for c in common for letter in plain(c)][:_MOST_LETTERS]])

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    @cached_property
    def plain_places(self) -> Rows:
        return np.array([self.places[name[0]] for name in self.names])

    def spelt(self, texts: Sequence[str]) -> Spelt:
        whole = in_letters("".join(text[:LONGEST].replace("\n", " ") + "\n" for text in texts))
        distinct, which = np.unique(np.frombuffer(whole.encode("utf-32-le"), np.uint32), return_inverse=True)
        characters = [*map(chr, distinct)]
        each = [(self.places[x], self.places.get(x + c, NONE)) for c in characters for x in plain(c)]
        sizes = np.array([len(plain(character)) for character in characters], np.intp)
        ends = np.cumsum(sizes[which])
        places = np.arange(sizes[which].sum()) + np.repeat(np.cumsum(sizes)[which] - ends, sizes[which])
        letters, sources = np.array(each, np.intp).reshape(-1, 2)[places].T
        lengths = np.diff(stops := ends[distinct[which] == ord("\n")], prepend=0)
        known = {script_of(name): place for place, name in enumerate(self.names) if name[0] == "*" and name[1:]}
        scripts = np.array([NONE if text.isascii() else known.get(script_of(text), NONE) for text in texts], np.intp)
        return Spelt(letters, sources, stops - lengths, lengths - 1, scripts)


@lru_cache(maxsize=65536)
def plain(character: str) -> str:
    """A letter that has no sound of its own still has a place."""
    if character in " -\n":
        return "_"
    return _PUNCTUATION.sub(".", latin(character) or "'" * character.isalpha()).replace(" ", "_")
