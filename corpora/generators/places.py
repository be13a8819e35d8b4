"""Shops and other places with coordinates, as two maps hold them."""

import math
import random

from corpora.generators.addresses import Gazetteer, address_columns
from corpora.generators.corruptions import Swaps, unpunctuated
from corpora.generators.words import Lexicon, Zipf, coined, joined, one, options
from corpora.generators.world import Record, Source, World, populate, sources

_KINDS = """Cafe|Restaurant|Bar|Hotel|Takeaway|Bakery|Pharmacy|Store|Inn|Kitchen|Primary School|Nursery|Butchers|Deli
    Guest House|Fish and Chips|Coffee House|Service Station|Newsagent|Gallery|Salon|Care Home"""
_OTHERS = Swaps("and=&|Cafe=Café=Coffee Shop|Store=Stores=Shop|Bar=Pub=Lounge|Pharmacy=Chemist|Restaurant=Bistro")
_AXES = (("latitude", "longitude"), ("lat", "lon"), ("lat", "lng"))
_METRES_IN_A_DEGREE = 111_000


def places(rng: random.Random, size: int) -> World:
    words = Lexicon(rng, size)
    gazetteer, kind = Gazetteer(words, size), words.ranked(options(_KINDS))
    chain, chains = Zipf(rng, [coined(rng) for _ in range(3 + size // 60)], 1), rng.choice((0, 0.1, 0.25, 0.7))
    centre = {"lat": str(rng.uniform(-40, 60)), "lon": str(rng.uniform(-120, 140))}
    spread, jitter = rng.choice((2000, 5000, 30_000, 200_000)), rng.choice((10, 20, 50, 100, 200))
    streets: dict[str, Record] = {}

    def near(point: Record, metres: float) -> Record:
        lat, degrees = float(point["lat"]), metres / _METRES_IN_A_DEGREE
        lon = float(point["lon"]) + rng.gauss(0, degrees) / math.cos(math.radians(lat))
        return {"lat": str(lat + rng.gauss(0, degrees)), "lon": str(lon)}

    def business() -> Record:
        if rng.random() < chains:
            return {"name": chain(), "kind": one(rng, "||Express|Local")}
        name = rng.choice(
            (f"{words.surname()}'s", f"The {words.adjective()} {words.noun()}".title(), coined(rng), words.surname())
        )
        return {"name": name, "kind": kind()}

    def fresh() -> Record:
        home = gazetteer.address()
        street = streets.setdefault(home["street"] + home["town"], near(centre, spread))
        place = home | near(street, 150) | business()
        return place | ({"name": home["street"]} if rng.random() < 0.06 else {})

    def next_door(place: Record) -> Record:
        home = place if rng.random() < 0.4 else gazetteer.neighbour(place)
        return home | near(place, 15) | business()

    def write(source: Source, place: Record) -> Record:
        name = joined(place["name"], place["kind"] * (not source.tends("bare", 0.4) and not source.slips(2)))
        if source.slips(2):
            name = _OTHERS.once(rng, name.removeprefix("The "))
        if source.tends("branches", 0.3) or source.slips(1.5):
            name = joined(name, rng.choice((place["locality"], f"({place['street']})", "Ltd", f"& {kind()}")))
        if source.slips(0.2):
            name = f"{words.surname()} Catering Ltd"
        row = {"!name|business_name|title": source.typed(unpunctuated(name) if source.slips(2) else name, 0.5)}
        point = near(place, jitter * (0.5 if source.noise else 0.1) * (8 if source.slips(0.4) else 1))
        decimals, lost = source.own.pick("decimals", (4, 5, 6, 7)), source.slips(0.2)
        for axis, headers in zip(("lat", "lon"), source.layout.pick("axes", _AXES), strict=True):
            row[f"!{headers}"] = "" if lost else f"{float(point[axis]):.{decimals}f}"
        if source.keeps("address"):
            row |= address_columns(source, place)
        elif source.keeps("postcode"):
            row["postcode|zip"] = source.keyed(place["postcode"])
        if source.keeps("category", 0.3):
            row["category|type"] = kind() if source.slips(2) else place["kind"]
        return row

    return World(populate(rng, size, fresh, next_door, "name|street|town"), write, *sources(rng, size))
