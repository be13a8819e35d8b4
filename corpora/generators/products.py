"""Two shops' lists of goods with model codes, or of software and groceries without."""

import random

from corpora.generators.corruptions import Swaps, clipped, reordered, unpunctuated, word_dropped
from corpora.generators.words import Lexicon, Zipf, code, coined, joined, one, options
from corpora.generators.world import Record, Source, World, populate, sources

_GOODS = """Digital Camera|LCD TV|Headphones|Speaker System|Microwave Oven|Refrigerator|Laser Printer|Router|Hard Drive
    Camcorder|Dishwasher|Vacuum Cleaner|Keyboard|Monitor|Laptop|Cordless Phone|Coffee Maker|Drill|Receiver
    Memory Card"""
_TRAITS = """Wireless|Portable|Compact|Digital|Stainless Steel|HD|Smart|Slim|Built-In|Rechargeable|Professional|Dual
    USB|Bluetooth|Heavy Duty|Energy Saving|Widescreen|Mini|Ultra|Premium"""
_VARIANTS = {
    "goods": {
        "colour": "Black|Black|White|Silver|Red|Blue|Pink|Grey",
        "size": "8 GB|16 GB|32 GB|64 GB|19 inch|26 inch|32 inch|46 inch|500 W|900 W|||",
    },
    "software": {
        "colour": "||Standard|Professional|Deluxe|Premium|Home|Upgrade|Academic|Small Business",
        "size": "||2006|2007|2008|2.0|3.0|4|5.5|8|10|3 User|5 User",
    },
    "groceries": {
        "colour": "Original|Light|Organic|Vanilla|Lemon|Chocolate|Strawberry|Unsalted|Spicy",
        "size": "100 g|250 g|500 g|1 kg|330 ml|500 ml|2 l|6 Pack|12 Pack",
    },
}
_OTHERS = Swaps(
    """Black=Blk|White=Wht|Grey=Gray|Professional=Pro|Upgrade=Upg|Standard=Std|Deluxe=Dlx|Pack=pk=ct|inch=in.=in|and=&
    TV=Television=HDTV|Laptop=Notebook|Headphones=Earphones|Refrigerator=Fridge|Wireless=Wi-Fi|User=Users=PC
    Academic=Edu"""
)
_PUFF = "New|Retail|Free Shipping|(Win/Mac)|OEM|- Boxed|Genuine|Complete Package|Each|Best Value"
_RATES = (0.05, 0.2, 0.4, 0.6)


def products(rng: random.Random, size: int) -> World:
    words, sort = Lexicon(rng, size), one(rng, "goods|goods|goods|software|software|groceries")
    brand = Zipf(rng, [rng.choice((coined(rng), words.surname())) for _ in range(5 + size // 25)], 2)
    variants, trait = _VARIANTS[sort], words.ranked(options(_TRAITS))

    def fresh() -> Record:
        item = {name: one(rng, choices) for name, choices in variants.items()} | {"brand": brand(), "model": ""}
        if sort == "goods":
            item["what"] = joined(words.term() * (rng.random() < 0.4), trait(), one(rng, _GOODS))
            item["model"] = code(rng, one(rng, "??-###|???-?###|??##?###|?####|??-##??#|###-####"))
        else:
            item["what"] = words.phrase(rng.randint(1, 4), 0.3).title()
        price = rng.lognormvariate(1 if sort == "groceries" else 4.5, 1)
        return item | {"price": str(price), "about": words.phrase(rng.randint(8, 30)), "ean": code(rng, "#" * 12)}

    def variant(item: Record) -> Record:
        what, model, factor = one(rng, "colour|size"), item["model"], rng.choice((1, 1, 0.7, 1.3))
        other = item | {what: one(rng, variants[what]), "ean": code(rng, "#" * 12)}
        if model and rng.random() < 0.15 and " for " not in item["what"]:
            accessory = f"{one(rng, 'Case|Battery|Wall Mount|Charger|Filter|Cable')} for {model} {item['what']}"
            return fresh() | {"brand": item["brand"], "what": accessory, "size": ""}
        if model:
            stem = model.partition("/")[0]
            other["model"] = f"{stem}/{other['colour'][0]}" if what == "colour" else stem[:-2] + code(rng, "##")
        elif rng.random() < 0.3:
            other["what"] = f"{item['what'].partition(':')[0]}: {words.phrase(2).title()}"
        return other | {"price": str(float(item["price"]) * factor)}

    def write(source: Source, item: Record) -> Record:
        model, what = item["model"], item["what"]
        if source.tends("bare codes", 0.6):
            model = model.replace("-", rng.choice(("", "", " "))).replace("/", "")
        if model and source.slips():
            model = rng.choice((model + code(rng, "??"), model.partition("/")[0], code(rng, "#######")))
        if source.tends("fewer words") or source.slips(3):
            what = word_dropped(rng, what)
        if source.tends("blurb", 0.3):
            what = joined(what, words.phrase(rng.randint(1, 5)).title())
        if source.tends("more words") or source.slips(2):
            what = joined(trait() if sort == "goods" else words.noun().title(), what)
        parts = {
            "brand": item["brand"] * (not source.tends("no brand", 0.25)),
            "model": model * (not source.slips(1.2) and not source.tends("no codes", 0.1)),
            "what": reordered(rng, what) if source.slips(0.7) else what,
            "colour": item["colour"] * (not source.slips(2 if model else 0.7)),
            "size": item["size"].replace(" ", source.style("units", (" ", "")))
            * (not source.slips(2 if model else 0.5)),
        }
        orders = ("brand|what|size|colour|model", "brand|model|size|what|colour", "brand|colour|what|size|model")
        title = joined(*(parts[part] for part in options(source.style("order", orders))))
        if source.tends("other words", 0.6):
            title = _OTHERS.throughout(rng, title)
        if source.tends("puff", 0.4):
            title = joined(title, rng.choice((one(rng, _PUFF), code(rng, "#####"))))
        title = clipped(rng, title) if source.tends("clipped", 0.12) else title
        row = {
            "!name|title|product": source.typed(unpunctuated(title) if source.tends("no stops", 0.2) else title, 0.3)
        }
        if source.keeps("description", 0.6):
            about = item["about"] if source.task.has("maker's text", 0.4) else words.phrase(rng.randint(8, 40))
            brief = joined(item["colour"], item["size"], trait(), by=" - ")
            row["description|details"] = source.own.pick("description", (f"{title} / {about}", about, brief))
        if source.keeps("brand", 0.55):
            row["manufacturer|brand|maker"] = joined(item["brand"], one(rng, "Inc.|Corp|Ltd") * source.slips(2))
        if model and source.keeps("model", 0.25):
            row["model|mpn|part_number"] = model
        if source.keeps("ean", 0.1):
            row["ean|upc|barcode"] = source.keyed(item["ean"], 0.2)
        if source.keeps("price", 0.75):
            price = float(item["price"]) * rng.lognormvariate(0, source.task.pick("prices", (0.01, 0.08, 0.2, 0.35)))
            row["price|cost|list_price"] = f"{source.layout.pick('currency', ('', '', '$'))}{price:.2f}"
        return row

    items = populate(rng, size, fresh, variant, "brand|model" if sort == "goods" else "brand|what|colour|size", _RATES)
    return World(items, write, *sources(rng, size))
