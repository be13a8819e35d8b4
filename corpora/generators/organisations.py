"""Firms, the institutions that authors give as their affiliation, and sites compiled from several lists."""

import random

from anyascii import anyascii

from corpora.generators.addresses import Gazetteer, address_columns, phone
from corpora.generators.corruptions import Swaps, acronym, clipped, reordered, unpunctuated, word_dropped
from corpora.generators.words import Lexicon, code, coined, joined, one, options
from corpora.generators.world import Record, Source, World, populate, sources

_LEGAL = (
    "Limited|Limited|Limited|PLC|LLP|Company Limited|",
    "Incorporated|Incorporated|LLC|LLC|Corporation|Company|LP|",
    "GmbH|GmbH|AG|GmbH & Co. KG|KG|e.V.",
    "SA|SARL|SAS|SpA|Srl|SL|Ltda",
    "Limited|Incorporated|Corporation|GmbH|AG|SA|BV|NV|AB|Oy|A/S|KK|Pty Ltd|Company Limited|SpA",
)
_LEGAL_SHORT = Swaps(
    """Limited=Ltd=Ltd.|Incorporated=Inc=Inc.|Corporation=Corp=Corp.|Company=Co=Co.|LLC=L.L.C.
    PLC=Public Limited Company
    GmbH=G.m.b.H.=Gesellschaft mit beschränkter Haftung|AG=Aktiengesellschaft|SA=S.A.=Société Anonyme|BV=B.V.|SpA=S.p.A.
    KK=Kabushiki Kaisha|AB=Aktiebolag|SARL=S.à r.l."""
)
_TRADES = """Services|Engineering|Construction|Technologies|Systems|Consulting|Properties|Energy|Electric|Power|Foods
    Logistics|Transport|Manufacturing|Industries|Capital|Partners|Associates|Solutions|Management|Insurance|Bank|Motors
    Pharmaceuticals|Chemicals|Communications|Development|Investments|Trading|Media|Medical|Laboratories|Steel|Supply
    Gas and Electric|Oil and Gas|Plumbing and Heating|Research and Development|Brothers|and Sons|Products|Equipment"""
_GENERIC = (
    "National|International|General|United|American|First|Global|Northern|Southern|Central|Pacific|Advanced|Royal"
)
_SHORT = Swaps(
    """and=&|International=Intl=Int'l|Services=Svcs=Service|Manufacturing=Mfg|Technologies=Tech=Technology|Brothers=Bros
    Management=Mgmt|Associates=Assoc|Engineering=Eng|National=Natl|Systems=Sys|Laboratories=Labs
    Development=Dev|Group=Grp
    Electric=Elec|Industries=Ind|Holdings=Hldgs|University=Univ.=Univ|Institute=Inst.|Department=Dept.|Center=Centre=Ctr
    Saint=St.=St|School=Sch|Academy=Acad|Community=Comm|Elementary=Elem|Research=Res."""
)
_FIELDS = """Computer Science|Computer Science|Computer Science and Engineering|Electrical Engineering
    Mathematics|Physics
    Information Systems|Medicine|Chemistry|Biology|Economics|Informatics|Statistics|Public Health|Management"""
_INSTITUTIONS = (
    "University of {town}|University of {town}|{town} University|Universität {town}",
    "{name} University|{name} University|University of {name}",
    "{town} State University|{town} State Univ.",
    "{town} Institute of Technology|{town} Institute of Technology|{town} Tech",
    "Technical University of {town}|TU {town}|{town} University of Technology",
    "University of {name} at {town}|University of {name}, {town}|{name} University {town}",
    "{name} Research|{name} Research Center|{name} Labs|{name} {town} Research Center",
    "{name} Corporation|{name}|{name} Inc.",
    "National {name} University|National University of {name}",
    "{town} University Hospital|University Hospital of {town}",
)
_SITES = (
    "Child Care Center|Day Care|Learning Center|Academy|Elementary School|Head Start|Preschool|Community Center",
    "Medical Center|Clinic|Health Center|Surgery|Family Practice|Pharmacy|Dental Care|Care Home",
    "Community Church|Library|Food Bank|Youth Club|Family Services|Sports Center|Community Hall",
)


def _brand(words: Lexicon) -> str:
    rng = words.rng
    return rng.choice(
        (
            words.surname,
            words.surname,
            lambda: coined(rng),
            lambda: coined(rng, 2) + one(rng, "tech|co|ex|ia|soft|gen"),
            lambda: code(rng, "???"),
            lambda: f"{words.surname()} and {words.surname()}",
            lambda: f"{words.adjective()} {words.noun()}".title(),
            lambda: f"{one(rng, _GENERIC)} {words.noun().title()}",
            words.town,
            words.person,
        )
    )()


def _varied(source: Source, name: str) -> str:
    rng = source.rng
    if source.tends("short words", 0.4) or source.slips(2):
        name = _SHORT.throughout(rng, name)
    for change, weight in ((clipped, 0.6), (word_dropped, 0.8), (reordered, 0.2)):
        if source.slips(weight):
            name = change(rng, name)
    return source.typed(name)


def firms(rng: random.Random, size: int) -> World:
    words, legal = Lexicon(rng, size), rng.choice(_LEGAL)
    gazetteer, trade = Gazetteer(words, size), words.ranked(options(_TRADES)[: rng.choice((12, 50, 50))])
    details = rng.choice((0, 0, 0.3, 0.8))

    def fresh() -> Record:
        brand = _brand(words)
        name = joined(brand, *dict.fromkeys(trade() for _ in range(rng.choice((0, 1, 1, 1, 2)))))
        web = anyascii(unpunctuated(brand)).lower().replace(" ", "") + ".example"
        firm = {"brand": brand, "name": name, "legal": one(rng, legal), "web": web, "country": words.country()}
        return gazetteer.address() | firm | {"phone": code(rng, "2#########"), "tax": code(rng, "#########")}

    def related(firm: Record) -> Record:
        if rng.random() < 0.45:
            return fresh() | {"brand": firm["brand"], "name": f"{firm['brand']} {trade()}"}
        word = rng.choice(
            ("Holdings", "Group", "Finance", "International", "II", str(rng.randint(2, 9)), words.country())
        )
        parent = firm.get("parent", firm["name"])
        own = {"name": f"{parent} {word}", "parent": parent, "legal": one(rng, legal), "tax": code(rng, "#########")}
        return (firm if rng.random() < 0.5 else fresh() | {"brand": firm["brand"], "web": firm["web"]}) | own

    def write(source: Source, firm: Record) -> Record:
        name, form = _varied(source, firm["name"]), firm["legal"]
        if source.tends("short forms", 0.8):
            form = _LEGAL_SHORT.throughout(rng, form)
        if source.tends("no forms", 0.3) or source.slips(2):
            form = one(rng, legal) * (rng.random() < 0.2)
        if firm["name"].count(" ") > 1 and source.slips(0.3):
            name = rng.choice((acronym(firm["name"]), f"{name} ({acronym(firm['name'])})", firm["brand"]))
        name = joined(name, form, by=source.style("comma", (" ", " ", ", ")))
        if source.slips(1.5):
            name = one(rng, "The {0}|{0} (The)|{0} {1}|{0} - {1}|{0} ({1})|{0} t/a {2}|{2} dba {0}|{0} #{3}").format(
                name, firm["town"], _brand(words), code(rng, "####")
            )
        name = unpunctuated(name) if source.tends("no stops", 0.3) else name
        row = {"!name|company|organisation|supplier": name[: source.own.pick("width", (200,) * 7 + (24, 30))]}
        if source.keeps("address", details):
            row |= address_columns(source, gazetteer.address() if source.slips(1.5) else firm)
        elif source.keeps("city", details):
            row["city|town"] = source.typed(firm["town"])
        if source.keeps("country", details / 2):
            row["country|nation"] = firm["country"]
        if source.keeps("phone", details / 2):
            row["phone|tel"] = phone(source, code(rng, "2#########") if source.slips(2) else firm["phone"])
        if source.keeps("web", details / 2):
            row["website|url|web"] = source.style("web", ("", "www.", "https://www.")) + firm["web"]
        if source.keeps("tax", details / 4):
            row["vat_number|tax_number|registration"] = source.keyed(firm["tax"])
        return row

    return World(populate(rng, size, fresh, related, "name"), write, *sources(rng, size))


def institutions(rng: random.Random, size: int) -> World:
    """The entity is the institution, so that the department, the street and the country tell nothing apart."""
    words = Lexicon(rng, size)
    departments, field = rng.choice((0.1, 0.4, 0.7)), words.ranked(options(_FIELDS), 1)

    def named(body: Record) -> Record:
        forms = rng.choice(_INSTITUTIONS).format_map(body)
        return body | {"forms": forms, "title": forms.partition("|")[0]}

    def fresh() -> Record:
        town = words.town() if rng.random() < 0.3 else words.place()
        return named({"town": town, "name": words.surname(), "country": words.country(), "zip": code(rng, "#####")})

    def write(source: Source, body: Record) -> Record:
        name = rng.choice(body["forms"].split("|")) if source.slips(3) else body["title"]
        if name.count(" ") > 1 and source.slips(0.8):
            name = rng.choice((acronym(name), f"{name} ({acronym(name)})"))
        unit = one(rng, "Department of {}|Department of {}|{} Department|School of {}|Institute for {}|Faculty of {}")
        parts = [unit.format(field()) * (rng.random() < departments), name]
        if rng.random() < 0.15:
            parts.reverse()
        if source.slips(0.7):
            parts.append(f"{rng.randint(1, 900)} {words.surname()} Street")
        town = joined(body["town"], body["zip"] * (rng.random() < 0.25))
        parts += [town * (rng.random() < 0.45), body["country"] * (rng.random() < 0.45)]
        text = joined(*parts, by=source.style("comma", (", ", ", ", " ")))
        if rng.random() < 0.2:
            text = _SHORT.throughout(rng, text)
        return {"!affiliation|institution|organisation": source.typed(text, 0.5)}

    return World(populate(rng, size, fresh, named, "title"), write, *sources(rng, size, same_layout=1))


def sites(rng: random.Random, size: int) -> World:
    """Each record comes from one of several lists, which fill different columns and spell in their own ways."""
    words = Lexicon(rng, size, one(rng, "en_US|en_GB"))
    gazetteer, kinds = Gazetteer(words, size), rng.choice(_SITES)
    area, lists = code(rng, "3##"), [coined(rng) + " list" for _ in range(rng.randint(2, 8))]

    def fresh() -> Record:
        brand = f"Saint {words.given('F')}" if rng.random() < 0.1 else _brand(words)
        site = {"brand": brand, "branch": "", "kind": one(rng, kinds), "agency": f"{_brand(words)} Services"}
        return gazetteer.address() | site | {"phone": area + code(rng, "#######"), "head": words.person()}

    def branch(site: Record) -> Record:
        shared = ("agency", "brand", "kind", "phone")[: rng.randint(1, 4)]
        return fresh() | {"branch": words.term()} | {field: site[field] for field in shared}

    def write(source: Source, site: Record) -> Record:
        origin = rng.choice(lists)
        kind = rng.choice(("", one(rng, kinds))) if source.slips(2) else site["kind"]
        name = joined(site["brand"], kind, site["branch"] * (not source.slips(2)))
        if source.task.has(f"{origin} names the agency", 0.25):
            name = f"{site['agency']} - {name}"
        row = {"!site_name|name|facility": _varied(source, name)} | address_columns(source, site)
        number = area + code(rng, "#######") if source.slips(1.5) else site["phone"]
        sparse = {"phone|telephone": phone(source, number), "agency|operator": site["agency"]}
        sparse |= {
            "director|contact": site["head"],
            "capacity|places": str(rng.randint(10, 200)),
            "type|programme": kind,
        }
        for headers, value in sparse.items():
            if source.keeps(headers, 0.9 if "phone" in headers else 0.4):
                row[headers] = value * source.task.has(f"{origin} {headers}", 0.8 if "phone" in headers else 0.4)
        return row | ({"!source|list": origin} if source.keeps("source") else {})

    return World(populate(rng, size, fresh, branch, "number|street|town"), write, *sources(rng, size, same_layout=0.8))
