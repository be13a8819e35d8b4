"""Two registers of people, with names, an address and a date of birth but no number. Only B has errors."""

import datetime as dt
import random
from collections.abc import Iterator

import pandas as pd
from anyascii import anyascii

from benchmarks.made import Record, two_files
from corpora.generators.corruptions import misnumbered, mistyped
from corpora.generators.words import Lexicon, Zipf, code, one
from erl_core.intake.example import Example

MOVED, NAMES_SWAPPED, DAY_AND_MONTH_SWAPPED = 0.1, 0.05, 0.03
"""The shares of B's records."""
BLANK, MISTYPED = 0.05, 0.1
"""The shares of B's cells."""
RELATIVES, SAME_SURNAME, TWINS = 0.6, 0.85, 0.02
"""In households: the share who live with the person before them, and of those the shares who have more in common."""
SUBURBS, STREETS = 3_000, 5_000


def people(size: int, *, households: bool = False, overlap: float = 0.8, seed: int = 42) -> Example:
    rng = random.Random(seed)
    country = _Country(rng)
    everyone = [country.person() for _ in range(2 * size - round(size * overlap))]
    if households:
        for row in range(1, len(everyone)):
            if rng.random() < RELATIVES:
                _move_in(rng, everyone[row], everyone[row - 1])
        rng.shuffle(everyone)
    in_b = range(len(everyone) - size, len(everyone))
    return two_files(rng, dict(enumerate(everyone[:size])), {i: _copied(rng, everyone[i], country) for i in in_b})


def registers(rng: random.Random, count: int, size: int, overlap: float = 0.8) -> Iterator[pd.DataFrame]:
    """So many registers, of which any two share `overlap` of their people. All but the first have errors."""
    country = _Country(rng)
    everyone = [country.person() for _ in range(round(size / overlap))]
    for number in range(count):
        held = [_copied(rng, one, country) if number else one for one in rng.sample(everyone, size)]
        yield pd.DataFrame(held).rename_axis("id").reset_index()


class _Country:
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.words = rng, Lexicon(rng, 0, "en_NZ")
        self.suburbs = [
            {"suburb": _plain(self.words.place()), "postcode": code(rng, "####"), "state": one(rng, "n|n|e|e|s|w|c")}
            for _ in range(SUBURBS)
        ]
        streets = [f"{self.words.surname()} {one(rng, 'street|street|road|avenue|place|lane')}" for _ in range(STREETS)]
        self.street = Zipf(rng, [*map(_plain, streets)], 100)

    def address(self) -> Record:
        number = 1 + int(self.rng.expovariate(1 / 60))
        return {"street_number": str(number), "address_1": self.street()} | self.rng.choice(self.suburbs)

    def person(self) -> Record:
        names = {"given_name": _plain(self.words.given(self.rng.choice("MF"))), "surname": _plain(self.words.surname())}
        born = dt.date(1930, 1, 1) + dt.timedelta(self.rng.randrange(80 * 365))
        return names | self.address() | {"date_of_birth": born.strftime("%Y%m%d")}


def _move_in(rng: random.Random, person: Record, host: Record) -> None:
    own = ["given_name"]
    own += [column for column, rate in (("surname", SAME_SURNAME), ("date_of_birth", TWINS)) if rng.random() >= rate]
    person.update({column: value for column, value in host.items() if column not in own})


def _copied(rng: random.Random, person: Record, country: _Country) -> Record:
    copy = person | (country.address() if rng.random() < MOVED else {})
    if rng.random() < NAMES_SWAPPED:
        copy |= {"given_name": person["surname"], "surname": person["given_name"]}
    if rng.random() < DAY_AND_MONTH_SWAPPED:
        born = person["date_of_birth"]
        copy["date_of_birth"] = born[:4] + born[6:] + born[4:6]
    return {column: _cell(rng, value) for column, value in copy.items()}


def _cell(rng: random.Random, value: str) -> str:
    luck = rng.random()
    if luck >= BLANK + MISTYPED:
        return value
    return "" if luck < BLANK else (misnumbered if value.isdigit() else mistyped)(rng, value).lower()


def _plain(text: str) -> str:
    return anyascii(text).lower()
