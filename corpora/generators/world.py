"""Entities, and the two sources that keep records of them."""

import datetime as dt
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from anyascii import anyascii

from corpora.generators.corruptions import misnumbered, mistyped
from corpora.generators.words import code, options

Record = dict[str, str]
T = TypeVar("T")

_DATES = ("%Y-%m-%d",) * 5 + ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y%m%d")
_CASES: tuple[Callable[[str], str], ...] = (str,) * 6 + (str.upper, str.upper, str.lower)
_TIME = re.compile(r"\dT\d\d:")


class Habits:
    """Named choices that are random, but made once."""

    def __init__(self, rng: random.Random) -> None:
        self._seed = rng.getrandbits(64)
        self._draws: dict[str, float] = {}

    def _draw(self, name: str) -> float:
        if name not in self._draws:
            self._draws[name] = random.Random(f"{self._seed} {name}").random()
        return self._draws[name]

    def has(self, name: str, probability: float = 0.5) -> bool:
        return self._draw(name) < probability

    def pick(self, name: str, choices: Sequence[T]) -> T:
        return choices[int(self._draw(f"which {name}") * len(choices))]


@dataclass(frozen=True)
class Source:
    """One keeper of records. Both sources have the same `task`, often the same `layout`, and their `own` spelling."""

    rng: random.Random
    noise: float
    task: Habits
    layout: Habits
    own: Habits
    local_dates: bool

    def slips(self, weight: float = 1) -> bool:
        """Whether this record has an error that is `weight` times as common as a typo."""
        return self.rng.random() < min(self.noise * weight, 0.75)

    def tends(self, name: str, probability: float = 0.5) -> bool:
        """Whether this record follows a convention, which a source has with that probability, if not for every row."""
        return self.own.has(name, probability) and self.rng.random() < self.own.pick(name, (0.1, 0.3, 0.6, 0.9, 1))

    def style(self, name: str, choices: Sequence[T]) -> T:
        """The source's usual choice, and now and then another."""
        return self.rng.choice(choices) if self.slips(2) else self.own.pick(name, choices)

    def keeps(self, column: str, probability: float = 0.5) -> bool:
        """Whether the source has this column. Now and then only one of the two does."""
        return self.task.has(column, probability) and self.layout.has(f"keeps {column}", 0.92)

    def typed(self, text: str, weight: float = 1) -> str:
        for _ in range(3):
            if not self.slips(weight):
                break
            text = mistyped(self.rng, text)
        return text

    def keyed(self, number: str, weight: float = 0.5) -> str:
        return misnumbered(self.rng, number) if self.slips(weight) else number

    def date(self, day: dt.date) -> str:
        return day.strftime(self.layout.pick("date", _DATES if self.local_dates else _DATES[:1]))

    def written(self, record: Record) -> Record:
        """The record with this source's headers, case, gaps and extra columns. Keys list the possible headers, and
        those that begin with ! are hardly ever blank."""
        case = self.own.pick("case", _CASES)
        plain, gappy = self.own.has("ascii", 0.3), self.own.has("gaps", 0.75 if self.noise else 0.3)
        row = {}
        for headers, value in (record | self._extras()).items():
            rates = (0, 0, 0, 0, 0.01) if headers[0] == "!" else (0, 0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7)
            blank = gappy and len(record) > 1 and self.rng.random() < self.layout.pick(f"gaps {headers}", rates)
            header = self.layout.pick(headers, options(headers.lstrip("!")))
            text = value if _TIME.search(value) else case(anyascii(value) if plain else value)
            row[header] = "" if blank else text.strip()
        return row

    def _extras(self) -> Record:
        """Columns that say nothing about identity."""
        rng, extras = self.rng, {}
        if self.keeps("entered", 0.08):
            extras["entered|updated|created_at"] = self.date(dt.date(2019, 1, 1) + dt.timedelta(rng.randrange(1500)))
        if self.keeps("status", 0.06):
            extras["status|flag|state_code"] = rng.choice(("active", "active", "active", "closed", "pending"))
        if self.keeps("batch", 0.05):
            extras["batch|row_ref|ticket"] = code(rng, self.own.pick("batch", ("######", "??-####", "##")))
        return extras


@dataclass(frozen=True)
class World:
    """Distinct entities in random order. A is usually the noisier source."""

    entities: Sequence[Any]
    write: Callable[[Source, Any], Record]
    first: Source
    second: Source
    b_is_reference: bool = False
    """B holds each entity once at most."""
    is_skewed: bool = False
    """Within one file, a few entities have most of the records."""

    def __len__(self) -> int:
        return len(self.entities)

    def a(self, i: int) -> Record:
        return self.first.written(self.write(self.first, self.entities[i]))

    def b(self, i: int) -> Record:
        return self.second.written(self.write(self.second, self.entities[i]))


def sources(rng: random.Random, size: int, *, same_layout: float = 0.6) -> tuple[Source, Source]:
    task, layout, own = Habits(rng), Habits(rng), Habits(rng)
    noise = rng.choice((0.01, 0.03, 0.06, 0.1, 0.1, 0.15, 0.2, 0.3))
    other_noise = noise * rng.choice((0, 0, 0, 0.3, 1, 1))
    if rng.random() < 0.1:
        noise, other_noise = other_noise, noise
    alike = rng.random() < same_layout
    other_layout, other_own = layout if alike else Habits(rng), own if alike and rng.random() < 0.4 else Habits(rng)
    local_dates = size >= 300  # Fewer rows might hold no day above 12.
    return (
        Source(rng, noise, task, layout, own, local_dates),
        Source(rng, other_noise, task, other_layout, other_own, local_dates),
    )


def populate(
    rng: random.Random,
    size: int,
    fresh: Callable[[], Record],
    alike: Callable[[Record], Record],
    key: str,
    rates: Sequence[float] = (0, 0.03, 0.15, 0.3, 0.5),
) -> list[Record]:
    """`size` entities that differ in the fields `key`. A share of them, one of `rates`, looks like an earlier one."""
    rate, lasting = rng.choice(rates), rng.choice((0, 0, 0.3))
    found: dict[tuple[str, ...], Record] = {}
    made: list[Record] = []
    while len(found) < size:
        if made and rng.random() < rate:  # Going back to any earlier entity lets large families grow larger.
            entity = alike(rng.choice(made) if rng.random() < lasting else made[-1])
        else:
            entity = fresh()
        made.append(entity)
        found.setdefault(tuple(entity[field].lower() for field in options(key)), entity)
    return rng.sample(list(found.values()), size)
