"""Words to make things up from, with the skewed frequencies of real ones."""

import random
import re
import string
from bisect import bisect
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from itertools import accumulate
from typing import Any

LOCALES = "en_US|en_US|en_US|en_GB|en_GB|en_IE|en_NZ|en_IN|de_DE|fr_FR|es_ES|it_IT|nl_NL|pt_BR|sv_SE|da_DK|cs_CZ|tr_TR"
_ONSETS = "b|c|d|f|g|h|j|k|l|l|m|m|n|p|r|r|s|s|t|t|v|w|z|br|ch|cl|cr|dr|fl|gr|kh|pl|pr|sh|st|th|tr"
_VOWELS = "a|a|a|a|e|e|e|i|i|i|o|o|o|u|u|y|ai|ea|ia|ou"
_CODAS = "||||||||n|n|r|r|l|s|m|t|nd|rt|x"


@cache
def options(text: str) -> tuple[str, ...]:
    """The items of a list that is written with bars, over one line or several."""
    return tuple(re.split(r"\s*[|\n]\s*", text.strip()))


def one(rng: random.Random, text: str) -> str:
    return rng.choice(options(text))


def joined(*parts: str, by: str = " ") -> str:
    return by.join(filter(None, parts))


def coined(rng: random.Random, syllables: int = 0) -> str:
    """A word of no language."""
    count = syllables or rng.choice((2, 2, 2, 3))
    return ("".join(one(rng, _ONSETS) + one(rng, _VOWELS) for _ in range(count)) + one(rng, _CODAS)).capitalize()


def code(rng: random.Random, pattern: str) -> str:
    """The pattern with a digit for each # and a capital for each ?."""
    pools = {"#": string.digits, "?": string.ascii_uppercase}
    return "".join(rng.choice(pools[mark]) if mark in pools else mark for mark in pattern)


def provider(name: str) -> Any:
    return import_module(f"faker.providers.{name}").Provider


@cache
def english(part: str) -> tuple[str, ...]:
    return tuple(sorted({word for word in provider("lorem.en_US").parts_of_speech[part] if len(word) > 2}))


@cache
def countries() -> tuple[str, ...]:
    return tuple(sorted(name for name in provider("address.en").countries if len(name) < 14))


@cache
def _names(locale: str, kind: str) -> tuple[str, ...]:
    return tuple(sorted(getattr(provider(f"person.{locale}"), kind)))  # Some of Faker's lists are built from sets.


class Zipf:
    """Draws the item of rank r in proportion to (r + offset) ** -1. A larger offset gives a flatter head."""

    def __init__(self, rng: random.Random, items: Sequence[str], offset: float = 3) -> None:
        self._rng, self._items = rng, items
        self._sums = list(accumulate(1 / (rank + offset) for rank in range(len(items))))

    def __call__(self) -> str:
        return self._items[bisect(self._sums, self._rng.random() * self._sums[-1])]


class Lexicon:
    """The names, towns and words of one task of `size` entities."""

    def __init__(self, rng: random.Random, size: int, locale: str = "") -> None:
        self.rng, self.locale = rng, locale or one(rng, LOCALES)
        self._foreign = rng.choice((0.02, 0.1, 0.3))
        self._given = {
            "M": self.ranked(_names(self.locale, "first_names_male"), rng.choice((2, 5, 15))),
            "F": self.ranked(_names(self.locale, "first_names_female"), rng.choice((2, 5, 15))),
        }
        self._surname = self.ranked(_names(self.locale, "last_names"), rng.choice((3, 10, 40)))
        self.noun, self.adjective = self.ranked(english("noun"), 10), self.ranked(english("adjective"), 8)
        self.country = self.ranked(countries())
        self.term = Zipf(rng, [coined(rng) for _ in range(50 + min(size, 4000))], 20)
        towns = rng.choice((8, 30, 100, 300)) + size // 20
        self.town = Zipf(rng, [self.place() for _ in range(towns)], rng.choice((1, 3, 10)))

    def ranked(self, items: Sequence[str], offset: float = 3) -> Zipf:
        return Zipf(self.rng, self.rng.sample(items, len(items)), offset)

    def given(self, sex: str) -> str:
        if self.rng.random() < self._foreign:
            kind = "first_names_male" if sex == "M" else "first_names_female"
            return self.rng.choice(_names(one(self.rng, LOCALES), kind))
        return self._given[sex]()

    def surname(self) -> str:
        if self.rng.random() < 0.15:  # The long tail, which Faker's lists lack.
            return coined(self.rng)
        if self.rng.random() < self._foreign:
            return self.rng.choice(_names(one(self.rng, LOCALES), "last_names"))
        return self._surname()

    def person(self) -> str:
        return f"{self.given(self.rng.choice('MMF'))} {self.surname()}"

    def place(self) -> str:
        rng = self.rng
        stem = coined(rng, rng.choice((1, 2, 2))) if rng.random() < 0.6 else self.surname()
        ending = one(rng, "||||ton|ton|ville|burg|ford|field|ham|bury|dale|wood|port|bach|heim|ia|ovo")
        return joined(one(rng, "North|South|East|West|New|Port|Saint|Mount|San") * (rng.random() < 0.12), stem + ending)

    def phrase(self, length: int, coinage: float = 0.15) -> str:
        """Lower-case words that read somewhat like a title. `coinage` is the share of rare terms."""
        rng, words = self.rng, []
        for left in range(length, 0, -1):
            draw = self.adjective if left > 1 and rng.random() < 0.35 else self.noun
            words.append(self.term().lower() if rng.random() < coinage else draw())
            if left > 1 and draw is self.noun and rng.random() < 0.35:
                words.append(one(rng, "of|of|for|in|and|of the|with|on|in the|to"))
        return " ".join(words)
