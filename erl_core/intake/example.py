"""Seeded, made-up files with their truth, for the demo and for trying things out. Nobody in them is real."""

import datetime as dt
import random
import string
from dataclasses import dataclass
from itertools import combinations

import pandas as pd
from faker.providers.address.en_GB import Provider as Places
from faker.providers.person.en_US import Provider as Names

Record = dict[str, str]

_NICKNAMES = {"Michael": "Mike", "Robert": "Bob", "William": "Bill", "James": "Jim", "Elizabeth": "Liz"}
_NICKNAMES |= {"Jennifer": "Jenny", "Christopher": "Chris", "Matthew": "Matt", "Daniel": "Dan", "Thomas": "Tom"}
_GOODS = ("Kettle", "Toaster", "Blender", "Headphones", "Speaker", "Monitor", "Keyboard", "Camera", "Router", "Lamp")
_TRAITS = ("Compact", "Wireless", "Digital", "Portable", "Classic", "Pro", "Smart", "Slim", "Quiet", "Travel")
_COLOURS = ("Black", "White", "Silver", "Red", "Blue")


@dataclass(frozen=True, eq=False)
class Example:
    """Tables of text with an `id` column, and the true pairs as a_id and b_id. With one file, b is a."""

    a: pd.DataFrame
    b: pd.DataFrame
    truth: pd.DataFrame


def people(size: int = 1000, seed: int = 42, *, overlap: float = 0.8, noise: float = 0.15) -> Example:
    """Two files of `size` people, with relatives. `noise` is the share of B's cells that are mistyped or blank."""
    rng = random.Random(seed)
    everyone = _population(rng, 2 * size - round(size * overlap))
    return _two_files(
        rng, everyone[:size], [_miscopied(rng, one, everyone, noise) for one in everyone[-size:]], everyone
    )


def duplicates(size: int = 1000, seed: int = 42, *, repeats: float = 0.3, noise: float = 0.12) -> Example:
    """One file of `size` records, of which the share `repeats` are further records of somebody already in it."""
    rng = random.Random(seed)
    everyone = _population(rng, size - round(size * repeats))
    rows = list(enumerate(everyone))
    again = rng.choices(rows, k=size - len(rows))
    rows += [(who, _miscopied(rng, person, everyone, noise)) for who, person in again]
    rng.shuffle(rows)
    table = _table("r", [person for _, person in rows])
    clusters = table["id"].groupby([who for who, _ in rows])
    return Example(table, table, _truth([pair for _, ids in clusters for pair in combinations(ids, 2)]))


def products(size: int = 500, seed: int = 42, *, overlap: float = 0.8) -> Example:
    """Two shops' lists of `size` products, with variants that differ only in model number and colour."""
    rng = random.Random(seed)
    brands = [name + rng.choice(("tec", "ix", "ware", "on")) for name in rng.sample(list(Names.last_names), 25)]
    goods: dict[str, Record] = {}
    while len(goods) < 2 * size - round(size * overlap):
        family = {"brand": rng.choice(brands), "what": " ".join([*rng.sample(_TRAITS, 2), rng.choice(_GOODS)])}
        series, price = "".join(rng.choices(string.ascii_uppercase, k=2)), rng.uniform(15, 400)
        for colour in rng.sample(_COLOURS, rng.randint(1, 3)):
            model = f"{series}-{rng.randrange(100, 1000)}{colour[0]}"
            goods[model] = family | {"model": model, "colour": colour, "price": f"{price * rng.uniform(1, 1.2):.2f}"}
    everything = rng.sample(list(goods.values()), 2 * size - round(size * overlap))

    def first_shop(item: Record) -> Record:
        name = "{brand} {what} {model}".format_map(item)
        about = "{what} by {brand} in {colour}, with a two-year guarantee".format_map(item)
        return {"name": name, "description": about, "price": item["price"]}

    def second_shop(item: Record) -> Record:
        model = rng.choices([item["model"], item["model"].replace("-", ""), ""], [5, 4, 1])[0]
        what = item["what"].split(" ", rng.randrange(2))[-1]
        name = " ".join(filter(None, [item["brand"].upper(), model, what]))
        price = f"{float(item['price']) * rng.uniform(0.9, 1.1):.2f}" if rng.random() < 0.8 else ""
        return {"name": name, "description": "{colour} {what} from {brand}".format_map(item), "price": price}

    return _two_files(rng, [*map(first_shop, everything[:size])], [*map(second_shop, everything[-size:])], everything)


def _population(rng: random.Random, size: int) -> list[Record]:
    given = rng.choices(list(Names.first_names), list(Names.first_names.values()), k=size)
    surnames = list(Names.last_names)
    towns = [name + rng.choice(Places.city_suffixes) for name in rng.sample(surnames, 80)]
    everyone: list[Record] = []
    for first_name in given:
        person = {
            "first_name": first_name,
            "surname": rng.choice(surnames),
            "date_of_birth": (dt.date(1935, 1, 1) + dt.timedelta(rng.randrange(70 * 365))).isoformat(),
            "street": f"{rng.randint(1, 150)} {rng.choice(surnames)} {rng.choice(('Road', 'Street', 'Lane', 'Close'))}",
            "town": rng.choice(towns),
            "postcode": str(rng.randrange(10_000, 99_000)),
        }
        if everyone and rng.random() < 0.35:  # A relative, and now and then a twin.
            shared = ["surname", "street", "town", "postcode"] + ["date_of_birth"] * (rng.random() < 0.05)
            person |= {column: everyone[-1][column] for column in shared}
        everyone.append(person)
    rng.shuffle(everyone)
    return everyone


def _miscopied(rng: random.Random, person: Record, everyone: list[Record], noise: float) -> Record:
    copy = dict(person)
    if rng.random() < noise:  # Moved house.
        elsewhere = rng.choice(everyone)
        copy |= {"street": f"{rng.randint(1, 150)} {elsewhere['surname']} Avenue", "town": elsewhere["town"]}
        copy["postcode"] = str(rng.randrange(10_000, 99_000))
    if rng.random() < noise / 3:
        copy["surname"] = rng.choice(everyone)["surname"]
    if rng.random() < 3 * noise:
        copy["first_name"] = _NICKNAMES.get(copy["first_name"], copy["first_name"])
    for column, value in copy.items():
        if rng.random() < noise:
            copy[column] = "" if rng.random() < 0.45 else _mistyped(rng, value)
    return copy


def _mistyped(rng: random.Random, value: str) -> str:
    at = rng.choice([i for i, character in enumerate(value) if i and character.isalnum()])
    if value[at].isdigit():
        return value[:at] + rng.choice(string.digits) + value[at + 1 :]
    return value[:at] + rng.choice(["", value[at] * 2, rng.choice(string.ascii_lowercase)]) + value[at + 1 :]


def _two_files(rng: random.Random, a: list[Record], b: list[Record], everyone: list[Record]) -> Example:
    """A is the start of `everyone` and B its end, so that they overlap in the middle."""
    order = rng.sample(range(len(b)), len(b))
    origins = sorted((len(everyone) - len(b) + source, row) for row, source in enumerate(order))
    truth = [(f"a{origin + 1}", f"b{row + 1}") for origin, row in origins if origin < len(a)]
    return Example(_table("a", a), _table("b", [b[source] for source in order]), _truth(truth))


def _table(prefix: str, records: list[Record]) -> pd.DataFrame:
    return pd.DataFrame([{"id": f"{prefix}{row}"} | record for row, record in enumerate(records, 1)], dtype="str")


def _truth(pairs: list[tuple[str, str]]) -> pd.DataFrame:
    return pd.DataFrame(pairs, columns=["a_id", "b_id"], dtype="str")
