"""Series: different things that share most of their columns, as the documents of one party or the parts of one work do.

Each task draws its own schema. Some columns describe the parent, and the others tell its members apart.
"""

import datetime as dt
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from corpora.generators.corruptions import clipped, unpunctuated, word_dropped
from corpora.generators.words import Lexicon, code, coined, joined, one
from corpora.generators.world import Record, Source, World, sources

_EPOCH = dt.date(2018, 1, 1)


@dataclass(frozen=True)
class _Column:
    headers: str
    draw: Callable[[Record, int], str]
    """A value, from the parent's habits and the member's place in its series."""
    write: Callable[[Source, str], str]


def ledgers(rng: random.Random, size: int) -> World:
    """Orders, claims and bills. A party's amounts recur, and its numbers run on."""
    parent = [one(rng, "firm|firm|firm|person"), *_some(rng, "town|account|class", 0.25)]
    own = _some(rng, "serial", 0.85) + _some(rng, "day|amount", 0.9) + _some(rng, "remark|class", 0.25)
    return _world(rng, size, parent, own if len(own) > 1 else ["serial", "day", "amount"])


def parts(rng: random.Random, size: int) -> World:
    """The papers of a volume, the tracks of a disc, the lots of a sale."""
    parent = ["title", *_some(rng, "person|firm|year|account|class|town|count", rng.choice((0.3, 0.7)))]
    return _world(rng, size, parent, ["title", *_some(rng, "person", 0.6), *_some(rng, "range|place|amount", 0.4)])


def members(rng: random.Random, size: int) -> World:
    """Any parent, and members that a person, a label, a number or a day tells apart."""
    parent = [one(rng, "firm|title|street"), *_some(rng, "town|account|class|year|person|street|day", 0.4)]
    own = [one(rng, "person|person|label|label|serial|account"), *_some(rng, "day|amount|class|place|count", 0.3)]
    return _world(rng, size, parent, own)


def editions(rng: random.Random, size: int) -> World:
    """The issues of a work or the variants of an article, which read alike and have a number each."""
    parent = [one(rng, "title|title|label"), *_some(rng, "person|firm|class", 0.5)]
    return _world(rng, size, parent, ["account", *_some(rng, "year|amount", 0.2)], lengths=(0.4, 0.7, 1.5))


def attributes(rng: random.Random, size: int) -> World:
    """A name, and many more columns of which each record fills only a few."""
    palette, filled = _palette(rng, size), rng.choice((0.03, 0.1, 0.3))
    columns = [palette[one(rng, "person|firm|title")]]
    columns += [palette[one(rng, "account|day|town|class|count|person")] for _ in range(rng.randint(8, 30))]

    def fresh(habits: Record) -> list[str]:
        return [column.draw(habits, 0) if not n or rng.random() < filled else "" for n, column in enumerate(columns)]

    def write(source: Source, values: list[str]) -> Record:
        row = {"!name": columns[0].write(source, values[0])}
        for n, (column, value) in enumerate(zip(columns[1:], values[1:], strict=True)):
            row[f"!field_{n}"] = column.write(source, value) if value and not source.slips(2) else ""
        return row

    return World([fresh(_habits(rng)) for _ in range(size)], write, *sources(rng, size, same_layout=1))


def _some(rng: random.Random, names: str, share: float) -> list[str]:
    return [name for name in names.split("|") if rng.random() < share]


def _world(
    rng: random.Random, size: int, shared: list[str], own: list[str], lengths: Sequence[float] = (2, 4, 10, 20, 50)
) -> World:
    palette, usual = _palette(rng, size), rng.choice(lengths)
    names = [*shared, *own]
    columns = [palette[name] for name in names]
    found: dict[tuple[str, ...], None] = {}
    while len(found) < size:
        habits = _habits(rng)
        head = [column.draw(habits, 0) for column in columns[: len(shared)]]
        for place in range(min(1 + int(rng.expovariate(1 / usual)), 1 + size // 4)):
            found[(*head, *(column.draw(habits, place) for column in columns[len(shared) :]))] = None
    leading = {0, len(shared)}

    def write(source: Source, values: tuple[str, ...]) -> Record:
        row = {}
        for place, (column, value) in enumerate(zip(columns, values, strict=True)):
            again = "_2" * (names[place] in names[:place])
            headers = "|".join(header + again for header in column.headers.split("|"))
            row["!" * (place in leading) + headers] = column.write(source, value)
        return row

    return World(rng.sample(list(found), size), write, *sources(rng, size, same_layout=0.85))


def _habits(rng: random.Random) -> Record:
    return {
        "prefix": one(rng, "||N|DOC-|PO|A/|20##-|??").replace("#", "1").replace("?", code(rng, "?")),
        "first": str(rng.randrange(10 ** rng.randint(3, 6))),
        "step": one(rng, "1|1|7|40"),
        "start": str(rng.randrange(700)),
        "every": one(rng, "1|7|14|30|30"),
        "usual": f"{rng.choice((rng.randint(1, 40) * 25, rng.lognormvariate(5, 1.2))):.2f}",
        "recurs": one(rng, "0|0|0.5|1"),
        "stem": coined(rng),
    }


def _palette(rng: random.Random, size: int) -> dict[str, _Column]:
    words = Lexicon(rng, size)
    sort = words.ranked([words.noun().title() for _ in range(rng.choice((3, 6, 20)))], 1)
    trade = words.ranked([words.noun().title() for _ in range(rng.choice((6, 40)))])
    remark = words.ranked([words.phrase(3, 0) for _ in range(rng.choice((10, 100)))])
    pattern, topical = one(rng, "########|??######|###-###-####|#############"), rng.choice((0, 0.3, 0.7))

    def serial(habits: Record, place: int) -> str:
        step = int(habits["step"])
        return f"{habits['prefix']}{int(habits['first']) + place * step + rng.randrange(step):05}"

    def day(habits: Record, place: int) -> str:
        every = int(habits["every"])
        return str(int(habits["start"]) + place * every + rng.randrange(1 + every // 4))

    def amount(habits: Record, place: int) -> str:
        return habits["usual"] if rng.random() < float(habits["recurs"]) else f"{rng.lognormvariate(5, 1.2):.2f}"

    def title(habits: Record, place: int) -> str:
        return joined(words.phrase(rng.randint(2, 8)), habits["stem"] * (rng.random() < topical)).capitalize()

    def label(habits: Record, place: int) -> str:
        return f"{habits['stem']} {('Unit', 'No.', 'Part')[len(habits['stem']) % 3]} {place + 1}"

    def firm(habits: Record, place: int) -> str:
        return joined(rng.choice((words.surname, words.term))(), trade(), one(rng, "Ltd|Limited|Inc|LLC|GmbH|plc|"))

    def span(habits: Record, place: int) -> str:
        return f"{1 + 12 * place}-{12 * place + rng.randint(2, 12)}"

    def street(habits: Record, place: int) -> str:
        return f"{rng.randint(1, 200)} {words.surname()} {one(rng, 'Street|Road|Avenue|Lane')}"

    return {
        "firm": _Column("supplier|company|issuer|customer", firm, _prose),
        "person": _Column("name|author|person|contact", lambda *_: words.person(), _person),
        "title": _Column("title|subject|heading", title, _prose),
        "label": _Column("label|item|unit", label, lambda source, value: source.typed(value, 0.5)),
        "remark": _Column("description|memo", lambda *_: remark(), _prose),
        "street": _Column("address|street", street, _prose),
        "town": _Column("town|city", lambda *_: words.town(), Source.typed),
        "class": _Column("category|type|department", lambda *_: sort(), lambda source, value: value),
        "account": _Column("account|code|key", lambda *_: code(rng, pattern), Source.keyed),
        "serial": _Column("number|document_no|order_ref|reference", serial, _serial),
        "day": _Column("date|issued|day", day, _day),
        "amount": _Column("amount|total|price", amount, lambda source, value: source.keyed(value, 0.2)),
        "year": _Column("year", lambda *_: str(rng.randint(1995, 2024)), lambda source, value: value),
        "count": _Column("volume|quantity|size", lambda *_: str(rng.randint(1, 90)), Source.keyed),
        "place": _Column("position|no", lambda _, place: str(place + 1), lambda source, value: value),
        "range": _Column("pages|range", span, lambda source, v: v.partition("-")[0] if source.slips(2) else v),
    }


def _prose(source: Source, text: str) -> str:
    for change in (clipped, word_dropped):
        if source.slips():
            text = change(source.rng, text)
    return source.typed(unpunctuated(text) if source.slips(2) else text, 1.5)


def _person(source: Source, name: str) -> str:
    form = source.style("person", ("{0} {1}", "{0} {1}", "{1}, {0}", "{0[0]}. {1}", "{1}, {0[0]}."))
    return source.typed(form.format(*name.rpartition(" ")[::2]))


def _serial(source: Source, number: str) -> str:
    """As it is keyed a second time: bare, marked, or with a slip."""
    if not source.slips(4):
        return number
    digits = number.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ-/")
    return source.rng.choice((digits, digits.lstrip("0"), f"{number}A", f"{number}-1", source.keyed(number, 100)))


def _day(source: Source, days: str) -> str:
    return source.date(_EPOCH + dt.timedelta(int(days) + source.rng.choice((1, 2, 5, 20)) * source.slips(2)))
