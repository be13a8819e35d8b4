"""Things that happened, as two systems with their own clocks logged them: passages at a gate, and payments."""

import datetime as dt
import random

from corpora.generators.corruptions import clipped
from corpora.generators.words import Lexicon, Zipf, code, coined, joined, one
from corpora.generators.world import Record, Source, World, populate, sources


def events(rng: random.Random, size: int) -> World:
    words, payments = Lexicon(rng, size), rng.random() < 0.5
    start, drift = dt.datetime(rng.randint(2015, 2024), rng.randint(1, 12), 1), rng.choice((2, 10, 60, 240))
    days = 1 + size * drift * rng.choice((5, 30, 300)) // 50_000 + payments * rng.choice((30, 365))
    crowd, pattern = 2 + size // rng.choice((2, 8, 40)), one(rng, "??## ???|######|?-####")
    names = [f"{words.surname()} {words.noun().title()}" if payments else code(rng, pattern) for _ in range(crowd)]
    who, where = Zipf(rng, names, 8), Zipf(rng, [coined(rng) for _ in range(rng.choice((3, 8, 30)))])

    def fresh() -> Record:
        second = rng.randrange(days) * 86_400 + int(rng.gauss(13, 3.5) % 24 * 3600)
        amount = rng.choice((5, 10, 20, 50, 100)) if rng.random() < 0.2 else rng.lognormvariate(3.5, 1.2)
        event = {"second": str(second), "who": who(), "where": where(), "amount": f"{amount:.2f}"}
        return event | {"reference": code(rng, "??#######")}

    def again(event: Record) -> Record:
        later = 86_400 * rng.choice((7, 14, 30)) if payments else rng.choice((drift * rng.randint(8, 60), 86_400))
        return event | {"second": str(int(event["second"]) + later), "reference": code(rng, "??#######")}

    def write(source: Source, event: Record) -> Record:
        lag = rng.gauss(source.own.pick("clock", (0, 0, 0.5)), 0.5) * drift * bool(source.noise)
        time = start + dt.timedelta(seconds=int(event["second"]) + round(lag))
        if payments and source.task.has("days only", 0.6):
            row = {
                "!date|booked|value_date": source.date(time.date() + dt.timedelta(rng.randint(1, 3) * source.slips(4)))
            }
        else:
            form = source.layout.pick("time", ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%SZ"))
            row = {"!timestamp|time|logged_at": time.strftime(form)}
        name = source.typed(event["who"], 0.5)
        if payments and source.tends("statement"):
            name = joined(one(rng, "POS|CARD|DD|"), clipped(rng, name), code(rng, "####"))
        if source.task.has("who", 0.85):
            row["!payee|description|counterparty" if payments else "!badge|plate|device"] = name
        if payments or source.keeps("amount", 0.25):
            row["!amount|value|total"] = source.keyed(event["amount"], 0.15)
        if source.keeps("where", 0.3 if payments else 0.8):
            row["category|location|channel"] = event["where"]
        if source.keeps("reference", 0.2):
            row["reference|ref"] = source.keyed(event["reference"])
        return row

    return World(populate(rng, size, fresh, again, "second|who"), write, *sources(rng, size))
