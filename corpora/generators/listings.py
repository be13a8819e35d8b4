"""Short texts that many hands have typed: sellers' listings, a shop's own catalogue, and answers in a free field."""

import random

from corpora.generators.corruptions import acronym, clipped, mistyped, reordered, word_dropped
from corpora.generators.words import Lexicon, Zipf, code, coined, joined, one
from corpora.generators.world import Record, Source, World, populate, sources


def listings(rng: random.Random, size: int) -> World:
    """A model's code says which it is. Each seller adds a choice of its figures, which its siblings mostly share."""
    words = Lexicon(rng, size)
    brand, sort = (Zipf(rng, [coined(rng, 2) for _ in range(rng.choice(counts))], 1) for counts in ((2, 6, 25), (1, 4)))
    units = [one(rng, "{}|{}| {}").format(code(rng, "??").lower()) for _ in range(rng.randint(2, 7))]
    figures = [[f"{rng.choice((rng.randint(1, 64), rng.randint(10, 45) / 10))}{u}" for _ in range(8)] for u in units]
    filler = words.ranked([words.noun() for _ in range(rng.choice((8, 40)))], 2)
    line, shops = Zipf(rng, [coined(rng, 2) for _ in range(3 + size // 40)]), rng.choice((4, 20, 80))

    def fresh() -> Record:
        model = code(rng, one(rng, "?####|####?|?# ####|###|??##?##|?#-####?"))
        item = {"brand": brand(), "line": line(), "sort": sort(), "model": model, "part": code(rng, "??#####?####")}
        return item | {"figures": "|".join(map(rng.choice, figures))}

    def sibling(item: Record) -> Record:
        model, digit = item["model"], code(rng, "#")
        model = rng.choice((model[:-2] + code(rng, "##"), model[:-3] + digit + model[-2:], model + code(rng, "?")))
        kept = zip(item["figures"].split("|"), figures, strict=True)
        own = "|".join(figure if rng.random() < 0.7 else rng.choice(others) for figure, others in kept)
        return item | {"model": model, "figures": own, "part": item["part"][:-3] + code(rng, "###")}

    def write(source: Source, item: Record) -> Record:
        shop = rng.randrange(shops)
        habits = random.Random(f"{shop} {source.own.pick('shops', range(100))}")
        detail, puff = habits.choice((0.1, 0.4, 0.7, 0.95)), habits.choice((0, 1, 2, 4))
        shown = [figure for figure in item["figures"].split("|") if habits.random() < detail]
        tail = [*shown, item["sort"] * (habits.random() < 0.8), *(filler() for _ in range(rng.randint(0, puff)))]
        habits.shuffle(tail)
        model = item["model"].replace("-", habits.choice(("", " ", "-")))
        title = joined(item["brand"] * (not source.slips()), item["line"] * (not source.slips(2)), model, *tail)
        row = {"!title|listing": source.typed(joined(title, item["part"] * (habits.random() < 0.25)), 0.3)}
        return row | ({"seller|shop": str(shop)} if source.keeps("seller") else {})

    return World(populate(rng, size, fresh, sibling, "brand|model", (0.3, 0.6, 0.8)), write, *sources(rng, size))


def ranges(rng: random.Random, size: int) -> World:
    """One maker's goods. Most come in several kinds, which differ in one word from a short list."""
    words = Lexicon(rng, size)
    lists = [[rng.choice((words.adjective, words.noun, words.term))() for _ in range(n)] for n in (3, 6, 14)]
    lists += [[code(rng, one(rng, "?|#|##")) for _ in range(12)]]
    noun = words.ranked([words.noun() for _ in range(30 + size // rng.choice((1, 4)))], 5)

    def fresh() -> Record:
        stem, which = [noun() for _ in range(rng.randint(2, 5))], rng.randrange(len(lists))
        stem.insert(rng.choice((0, len(stem), rng.randrange(len(stem)))), "{}")
        item = {"stem": " ".join(stem), "list": str(which), "kind": rng.choice(lists[which]) * (rng.random() < 0.8)}
        return item | {"price": f"{rng.randint(1, 60) * 0.25 + 0.2:.2f}"}

    def variant(item: Record) -> Record:
        price = item["price"] if rng.random() < 0.7 else fresh()["price"]
        if rng.random() < 0.25:
            return item | {"stem": joined(item["stem"].rpartition(" ")[0], noun()), "price": fresh()["price"]}
        return item | {"kind": rng.choice(lists[int(item["list"])]), "price": price}

    def write(source: Source, item: Record) -> Record:
        name = " ".join(item["stem"].format(item["kind"]).split())
        for change in (reordered, clipped, mistyped, word_dropped, lambda _, text: joined(text, noun())):
            name = change(rng, name) if source.slips(1.5) else name
        price = fresh()["price"] if source.slips(3) else item["price"]
        return {"!description|item|name": name} | ({"price|unit_price": price} if source.keeps("price") else {})

    return World(populate(rng, size, fresh, variant, "stem|kind", (0.3, 0.5, 0.7)), write, *sources(rng, size))


def answers(rng: random.Random, size: int) -> World:
    """A free field of a form. A few answers are given very often, mostly in their usual spelling."""
    words = Lexicon(rng, size)
    generic = [words.noun().title() for _ in range(rng.choice((3, 10, 30)))]
    stems = (words.town, words.surname, words.term, lambda: words.noun().title())
    wordy = rng.choice((0.1, 0.6, 0.9))

    def fresh() -> Record:
        return named(rng.choice(stems)())

    def named(stem: str) -> Record:
        form = one(rng, "{0} {1}|{0} {1}|{1} of {0}|{0} {1} {2}") if rng.random() < wordy else "{0}"
        return {"stem": stem, "name": form.format(stem, *rng.sample(generic, 2))}

    def write(source: Source, answer: Record) -> Record:
        name = answer["name"]
        if source.slips(1.5):
            short = acronym(name) if name.count(" ") > 1 and rng.random() < 0.2 else clipped(rng, name)
            name = rng.choice((short, f"The {name}", f"{name} {one(rng, 'Inc|Ltd|Co')}"))
        return {"!answer|place|organisation": source.typed(name, 1.5)}

    found = populate(rng, size, fresh, lambda answer: named(answer["stem"]), "name", (0, 0.1, 0.3))
    return World(found, write, *sources(rng, size), is_skewed=True)
