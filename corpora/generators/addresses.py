"""Addresses in British, American, German and French forms, alone or as part of other records."""

import random

from corpora.generators.corruptions import Swaps, word_dropped
from corpora.generators.words import Lexicon, Zipf, code, coined, joined, one
from corpora.generators.world import Record, Source, World, populate, sources

_FORMS = {"en_US": "US", "de_DE": "DE", "nl_NL": "DE", "sv_SE": "DE", "da_DK": "DE", "fr_FR": "FR", "es_ES": "FR"}
_STREETS = {
    "UK": "{} Road|{} Road|{} Street|{} Lane|{} Close|{} Avenue|{} Gardens|{} Crescent|{} Drive|{} Terrace|{} Place",
    "US": "{} Street|{} Street|{} Avenue|{} Drive|{} Road|{} Boulevard|North {} Street|West {} Avenue|South {} Court",
    "DE": "{}straße|{}straße|{}straße|{}weg|{}platz|{}gasse|{}er Straße|Am {}berg|{}allee",
    "FR": "Rue {}|Rue de {}|Rue de la {}|Avenue {}|Boulevard {}|Chemin du {}|Place Saint {}|Impasse {}",
}
_COMMON = {
    "UK": "High|Church|Station|Park|Victoria|Mill|Green|Manor|Queens|Kings|School|Willow|Grange|York",
    "US": "Main|Oak|Park|1st|2nd|3rd|5th|12th|21st|47th|63rd|Maple|Washington|Lake|Hill|Cedar",
    "DE": "Haupt|Schul|Garten|Bahnhof|Dorf|Berg|Linden|Kirch|Wald|Mühlen",
    "FR": "Gare|Paix|Mairie|Moulin|Fontaine|République|Château|Stade",
}
_FLATS = {"UK": "Flat", "US": "Apartment", "DE": "Wohnung", "FR": "Appartement"}
_SHORT = Swaps(
    """Road=Rd|Street=St=St.|Lane=Ln|Close=Cl|Avenue=Ave=Av.|Gardens=Gdns|Crescent=Cres|Drive=Dr|Terrace=Ter|Place=Pl
    Boulevard=Blvd=Bd|North=N=N.|West=W=W.|South=S|Court=Ct|Straße=Str.|Rue=R.|Chemin=Ch.|Impasse=Imp|Saint=St
    Apartment=Apt=Unit=#|Flat=Flt=Apartment|Wohnung=Whg.|Appartement=Appt|House=Hse"""
)


class Gazetteer:
    """Towns with their streets and postcodes. The common street names recur in every town."""

    def __init__(self, words: Lexicon, size: int) -> None:
        self._words, self._rng = words, words.rng
        rng = words.rng
        self._form = _FORMS.get(words.locale, "UK")
        self._flats = rng.choice((0, 0.1, 0.25, 0.6))
        self._districts: dict[str, Record] = {}
        self._region = Zipf(rng, [coined(rng) + "shire" * (self._form == "UK") for _ in range(12)])
        self._streets = [self._street() for _ in range(3 + size // rng.choice((1, 2, 5, 20)))]

    def _street(self) -> Record:
        rng, form, town = self._rng, self._form, self._words.town()
        if town not in self._districts:
            self._districts[town] = {"code": code(rng, "??#" if form == "UK" else "####"), "region": self._region()}
        stem = one(rng, _COMMON[form]) if rng.random() < 0.3 else self._words.surname()
        return {
            "form": form,
            "street": one(rng, _STREETS[form]).format(stem),
            "locality": self._words.term(),
            "town": town,
            "region": self._districts[town]["region"],
            "postcode": self._districts[town]["code"] + code(rng, " #??" if form == "UK" else "#"),
        }

    def address(self) -> Record:
        rng = self._rng
        number = str(1 + int(rng.expovariate(1 / (2000 if self._form == "US" else 45))))
        home = rng.choice(self._streets) | {"number": number, "flat": "", "building": ""}
        if rng.random() < self._flats:
            home["flat"] = self._flat()
        if self._form == "UK" and rng.random() < (0.4 if home["flat"] else 0.06):
            home["building"] = f"{self._words.surname()} {one(rng, 'House|House|Court|Lodge|Cottage|Mansions')}"
            home["number"] *= rng.random() < 0.5
        return home

    def _flat(self) -> str:
        rng = self._rng
        label = rng.choice((str(rng.randint(1, 12)), str(rng.randint(1, 40)), code(rng, "#") + rng.choice("ABCD")))
        return f"{_FLATS[self._form]} {label}"

    def neighbour(self, home: Record) -> Record:
        rng, how = self._rng, self._rng.random()
        if home["flat"] and how < 0.8:
            return home | {"flat": self._flat()}
        if how > 0.92:
            return home | rng.choice(self._streets) | {"street": home["street"]}
        number = int(home["number"].rstrip("AB") or 1)
        number_or_part = f"{number}{rng.choice('AB')}" if how < 0.08 else str(number + rng.choice((1, 2, 2, 4, 10)))
        return home | {"number": number_or_part, "building": "", "flat": ""}


def address_columns(source: Source, home: Record, *, only: bool = False) -> Record:
    """The address as one line, a few columns or many. With `only`, it is all that the record says."""
    rng, form = source.rng, home["form"]
    street, flat, building = home["street"], home["flat"], home["building"]
    if source.tends("short streets", 0.6) or source.slips():
        street, flat = _SHORT.throughout(rng, street).replace("straße", "str."), _SHORT.once(rng, flat)
    if source.slips(0.2 if only else 1.5):
        flat = flat.rpartition(" ")[2] * (rng.random() < 0.5)
    if home["number"] and source.slips(2):
        building = ""
    if source.slips(0.4):
        street = word_dropped(rng, street)
    street, number = source.typed(street), source.keyed(home["number"], 0.05 if only else 0.3)
    town = source.typed(home["town"], 0.5) * (not source.slips(0.7))
    postcode = source.keyed(home["postcode"], 0.4) * (not source.slips(0.7))
    if source.tends("other postcodes", 0.2):
        postcode = postcode + code(rng, "-####") if postcode and form == "US" else postcode.replace(" ", "")
    comma = source.own.pick("comma", (", ", " "))
    line = joined(street, number) if form == "DE" else joined(number, street)
    line = joined(flat, building, line, by=comma) if form == "UK" else joined(line, flat, by=comma)
    line = joined(line, home["locality"] * source.tends("locality", 0.2), by=comma)
    shape = source.layout.pick("address", ("line", "line", "few", "few", "few", "many"))
    if shape == "line":
        region = home["region"] * source.tends("region", 0.3)
        rest = (town, region, postcode) if form in ("UK", "US") else (joined(postcode, town),)
        return {"!" * only + "address|full_address|addr": joined(line, *rest, by=comma)}
    columns = {"!" * only + "address|street_address|address_1": line}
    if shape == "many":
        columns = {"!flat|unit|apartment": joined(flat, building), "!number|house_no|street_number": number}
        columns["!street|street_name|road"] = street
    if source.keeps("town", 0.85):
        columns["town|city|locality"] = town
    if source.keeps("region", 0.25):
        columns["region|county|state"] = home["region"]
    if source.keeps("postcode", 0.85):
        columns["postcode|zip|postal_code"] = postcode
    return columns


def phone(source: Source, digits: str) -> str:
    digits = source.keyed(digits)
    form = source.style("phone", ("{}{}{}", "({}) {}-{}", "{}-{}-{}", "0{} {}{}", "{} {} {}"))
    return form.format(digits[:3], digits[3:6], digits[6:])


def addresses(rng: random.Random, size: int) -> World:
    gazetteer = Gazetteer(Lexicon(rng, size, one(rng, "en_GB|en_GB|en_US|en_US|de_DE|fr_FR")), size)
    key = "flat|building|number|street|town"
    homes = populate(rng, size, gazetteer.address, gazetteer.neighbour, key, (0, 0.2, 0.5, 0.8, 0.93))
    return World(homes, lambda source, home: address_columns(source, home, only=True), *sources(rng, size))
