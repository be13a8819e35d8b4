"""A register of firms, and a list of their names as people type them. Half of the list is not in the register."""

import random

from benchmarks.made import two_files
from corpora.generators.corruptions import Swaps, mistyped
from corpora.generators.words import Lexicon, coined, joined, one
from erl_core.intake.example import Example

TRADES = """Bakeries|Builders|Capital|Cleaning|Dental|Engineering|Farms|Freight|Garages|Group|Insurance|Joinery|Lettings
    Marine|Packaging|Partners|Printing|Recruitment|Roofing|Security|Services|Studios|Technologies|Textiles|Travel"""
FORMS = "Limited|Limited|Limited|Incorporated|Corporation|Company|PLC"
SHORT = Swaps("Limited=Ltd=Ltd.|Incorporated=Inc=Inc.|Corporation=Corp|Company=Co.|PLC=P.L.C.|and=&")
SHORTENED, FORM_LEFT_OUT, MISTYPED = 0.5, 0.3, 0.3
"""The shares of the typed names."""


def firms(typed: int, register: int, *, seed: int = 42) -> Example:
    """File A holds the typed names, and B the register."""
    rng = random.Random(seed)
    words, forms = Lexicon(rng, register, "en_GB"), {}
    while len(forms) < register + typed // 2:
        forms[_stem(rng, words)] = one(rng, FORMS)
    everyone = rng.sample(list(forms.items()), len(forms))
    a = {i: {"name": _typed(rng, *everyone[i])} for i in range(len(everyone) - typed, len(everyone))}
    return two_files(rng, a, {i: {"name": joined(*firm).upper()} for i, firm in enumerate(everyone[:register])})


def _stem(rng: random.Random, words: Lexicon) -> str:
    def word() -> str:
        return rng.choice((words.surname, words.place, words.noun, lambda: coined(rng)))().title()

    second = rng.choice(("", "{}", "and {}")).format(word())
    return joined(word(), second, one(rng, TRADES) * (rng.random() < 0.7))


def _typed(rng: random.Random, stem: str, form: str) -> str:
    name = joined(mistyped(rng, stem) if rng.random() < MISTYPED else stem, form * (rng.random() >= FORM_LEFT_OUT))
    return SHORT.throughout(rng, name) if rng.random() < SHORTENED else name
