"""People and their relatives: in registers and contact lists, in old censuses, and in surveys that hold no names."""

import datetime as dt
import random

from anyascii import anyascii

from corpora.generators.addresses import Gazetteer, address_columns, phone
from corpora.generators.corruptions import SOUNDS, Swaps
from corpora.generators.words import Lexicon, Zipf, code, joined, one, provider
from corpora.generators.world import Record, Source, World, populate, sources

_NICKNAMES = Swaps(
    """William=Bill=Will=Wm|Robert=Bob=Rob|James=Jim=Jas|John=Jack=Jno|Michael=Mike|Richard=Dick=Rick|Thomas=Tom=Thos
    Charles=Chuck=Chas|Joseph=Joe|Edward=Ted=Ed|Anthony=Tony|Andrew=Andy|David=Dave|Henry=Harry|George=Geo|Stephen=Steve
    Elizabeth=Liz=Betty|Margaret=Peggy=Maggie|Katherine=Kate|Susan=Sue|Mary=Molly|Sarah=Sally|Patricia=Pat=Trish
    Rebecca=Becky|Jennifer=Jenny|José=Pepe|Francisco=Paco|Giuseppe=Beppe|Johannes=Hans|Josef=Sepp|Dolores=Lola"""
)
_HOME = ("form", "flat", "building", "number", "street", "locality", "town", "region", "postcode")


class _Population:
    def __init__(self, rng: random.Random, size: int, earliest: int) -> None:
        self.rng, self.words = rng, Lexicon(rng, size)
        self.gazetteer = Gazetteer(self.words, size)
        self._earliest, self._years = dt.date(earliest, 1, 1), rng.choice((10, 30, 70, 70))
        self._middles, self._areas = rng.choice((0, 0.3, 0.8)), [str(rng.randint(200, 989)) for _ in range(6)]
        self._closeness = rng.choice((1, 1, 0.5, 0.25))
        self._job = self.words.ranked(sorted(provider("job.en_US").jobs), 1)
        self._number = rng.choice(("#########", "###-##-####", "??######", "#######"))

    def person(self, **known: str) -> Record:
        rng, words = self.rng, self.words
        sex = known.get("sex") or rng.choice("MF")
        person = {
            "sex": sex,
            "given": words.given(sex),
            "middle": words.given(sex) if rng.random() < self._middles else "",
            "surname": words.surname(),
            "maiden": words.surname(),
            "suffix": "",
            "born": str(self._earliest + dt.timedelta(rng.randrange(self._years * 365))),
            "birthplace": words.town(),
            "job": self._job(),
            "phone": rng.choice(self._areas) + code(rng, "#######"),
            "reference": code(rng, self._number),
        } | known
        return (
            ({} if "street" in known else self.gazetteer.address())
            | {"email": self.email(person), "employer": f"{words.term()} {one(rng, 'Ltd|Inc|Group|Services|')}"}
            | person
        )

    def email(self, person: Record) -> str:
        rng = self.rng
        form = one(rng, "{0}.{1}|{0}.{1}|{0[0]}{1}|{0}{1}{2}|{1}{2}|{0}_{1[0]}{2}|{0}{2}")
        local = "info" if rng.random() < 0.01 else form.format(person["given"], person["surname"], rng.randrange(100))
        host = one(rng, "mail|mail|mail|post|inbox|web") if rng.random() < 0.7 else self.words.term()
        return anyascii(f"{local}@{host}.example").lower().replace(" ", "")

    def relative(self, kin: Record) -> Record:
        rng, how = self.rng, self.rng.random() ** self._closeness
        shared = {field: kin[field] for field in ("surname", *_HOME)}
        shared |= {field: kin[field] for field, rate in (("phone", 0.4), ("email", 0.12)) if rng.random() < rate}
        born = dt.date.fromisoformat(kin["born"])

        def apart(least: int, most: int) -> str:
            direction = 1 if born < self._earliest + dt.timedelta(self._years * 182) else -1
            return str(born + dt.timedelta(direction * rng.randint(least * 365, most * 365)))

        if how < 0.4:
            return self.person(**shared, sex="F" if kin["sex"] == "M" else "M", born=apart(0, 6))
        if how < 0.65:
            return self.person(**shared, born=apart(1, 8), birthplace=kin["birthplace"])
        if how < 0.85:
            return self.person(**shared, born=apart(20, 38))
        if how < 0.91:
            number = kin["reference"][:-1] + str((int(kin["reference"][-1]) + 1) % 10)
            return self.person(**shared, born=kin["born"], birthplace=kin["birthplace"], reference=number)
        if how < 0.98 and kin["sex"] == "M" and not kin["suffix"]:
            son = self.person(**shared, sex="M", given=kin["given"], born=apart(20, 38))
            (kin if kin["born"] > son["born"] else son)["suffix"] = "Jr"
            (son if kin["suffix"] else kin)["suffix"] = one(rng, "Sr|")
            return son
        return self.person(sex=kin["sex"], given=kin["given"], surname=kin["surname"])


def _name_columns(source: Source, person: Record, respelling: float) -> Record:
    rng = source.rng
    given, middle, surname = person["given"], person["middle"], person["surname"]
    if source.slips(2):
        given = _NICKNAMES.once(rng, given)
    if source.slips(0.4):
        given = given[: rng.randint(3, 4)] + one(rng, "||y|ie")
    if middle and source.slips(0.3):
        given, middle = middle, given * (rng.random() < 0.5)
    if person["sex"] == "F" and source.slips(0.6):
        surname = rng.choice((person["maiden"], f"{person['maiden']}-{surname}", f"{surname} {person['maiden']}"))
    if source.slips(respelling):
        surname = SOUNDS.once(rng, surname)
    given, surname = source.typed(given, 0.8), source.typed(surname)
    if source.tends("initials", 0.06) or source.slips(0.3):
        given = given[0] + source.own.pick("stop", ("", "."))
    middle = source.style("middle", (middle, middle[:1], middle[:1], ""))
    if source.slips(0.2):
        given, surname = surname, given
    suffix = person["suffix"] * (not source.slips(2))
    shape = source.layout.pick("name", ("split", "split", "three", "full", "full"))
    if shape == "full":
        title = one(rng, "Mr|Mr|Mr.|Dr" if person["sex"] == "M" else "Mrs|Ms|Miss|Dr") * source.tends("titles", 0.2)
        forwards, backwards = (
            joined(title, given, middle, surname, suffix),
            joined(surname + ",", given, middle, suffix),
        )
        return {"!name|full_name|person": source.style("order", (forwards, forwards, backwards))}
    columns = {"!first_name|given_name|forename": given if shape == "three" else joined(given, middle)}
    if shape == "three":
        columns["middle_name|middle"] = middle
    return columns | {"!last_name|surname|family_name": joined(surname, suffix)}


def _birth_columns(source: Source, person: Record) -> Record:
    rng, born = source.rng, dt.date.fromisoformat(person["born"])
    if source.slips(0.8):
        day = min(born.day, 28)
        born = rng.choice(
            (
                born.replace(year=born.year + rng.choice((-10, -1, 1, 2)), day=day),
                born.replace(day=rng.randint(1, 28)),
                born.replace(month=day, day=born.month)
                if day <= 12
                else born.replace(month=rng.randint(1, 12), day=day),
                born.replace(month=1, day=1),
                born + dt.timedelta(rng.randint(-5000, 5000)),
            )
        )
    if source.task.has("year only", 0.2):
        return {"birth_year|yob|year_of_birth": str(born.year)}
    return {"date_of_birth|dob|birth_date|born": source.date(born)}


def _sex(source: Source, person: Record) -> str:
    codes = source.layout.pick("sex", (("M", "F"), ("M", "F"), ("male", "female"), ("1", "2")))
    return codes[(person["sex"] == "F") != source.slips(0.1)]


def people(rng: random.Random, size: int) -> World:
    """A register, a list of contacts, or names with little else."""
    population = _Population(rng, size, 1935)
    register = {"born": 0.95, "sex": 0.6, "home": 0.75, "phone": 0.15, "email": 0.05, "reference": 0.45, "place": 0.3}
    contacts = {"born": 0.25, "sex": 0.1, "home": 0.6, "phone": 0.75, "email": 0.85, "employer": 0.35, "job": 0.2}
    thin = {"born": 0.35, "sex": 0.2, "home": 0.3, "place": 0.3, "job": 0.15}
    kept = rng.choice((register, register, register, contacts, contacts, contacts, thin, thin, {}))
    key = "given|surname|born" if kept else "given|surname"

    def write(source: Source, person: Record) -> Record:
        def keeps(column: str) -> bool:
            return source.keeps(column, kept.get(column, 0))

        row, moved = _name_columns(source, person, 0.3), source.slips(source.task.pick("moves", (0.2, 1, 2)))
        if keeps("born"):
            row |= _birth_columns(source, person)
        if keeps("sex"):
            row["sex|gender"] = _sex(source, person)
        if keeps("place"):
            row["birthplace|place_of_birth"] = source.typed(person["birthplace"])
        if keeps("home"):
            row |= address_columns(source, population.gazetteer.address() if moved else person)
        if keeps("phone"):
            changed = source.slips() or (moved and rng.random() < 0.4)
            row["phone|telephone|mobile"] = phone(source, code(rng, "7#########") if changed else person["phone"])
        if keeps("email"):
            row["email|e_mail|mail"] = (
                population.email(person) if source.slips(1.5) else source.typed(person["email"], 0.3)
            )
        if keeps("reference"):
            number = source.keyed(person["reference"], 0.7)
            row["ssn|member_no|national_number"] = number[-4:] if source.layout.has("last four", 0.15) else number
        for column, headers in (("employer", "company|employer"), ("job", "occupation|job_title")):
            if keeps(column):
                row[headers] = source.typed((population.person() if source.slips(1.5) else person)[column])
        return row

    return World(populate(rng, size, population.person, population.relative, key), write, *sources(rng, size))


def households(rng: random.Random, size: int) -> World:
    """A mailing list, on which most people live with others and share their telephone or their mailbox."""
    population, sharing = _Population(rng, size, 1935), rng.choice((0, 0.3, 0.7))

    def housemate(kin: Record) -> Record:
        person = population.relative(kin)
        shared = {field: kin[field] for field in ("phone", "email") if rng.random() < sharing}
        return person | shared if person["street"] == kin["street"] and person["given"] != kin["given"] else person

    def write(source: Source, person: Record) -> Record:
        row = {}
        if source.keeps("title"):
            row["title|salutation"] = one(rng, "Mr|Mr|Mr|Mr|Dr" if person["sex"] == "M" else "Mrs|Ms|Ms|Miss")
        row |= _name_columns(source, person, 0.3)
        if source.keeps("born", 0.2):
            row |= _birth_columns(source, person)
        row |= address_columns(source, population.gazetteer.address() if source.slips(0.7) else person)
        if source.keeps("phone", 0.7):
            row["phone|telephone"] = phone(source, code(rng, "7#########") if source.slips() else person["phone"])
        if source.keeps("email", 0.7):
            row["email|mail"] = population.email(person) if source.slips(1.5) else person["email"]
        if source.keeps("employer", 0.2):
            row["company|employer"] = source.typed(person["employer"])
        return row | ({"consent|active": one(rng, "Y|Y|Y|N")} if source.keeps("consent", 0.4) else {})

    found = populate(rng, size, population.person, housemate, "given|surname|street", (0.2, 0.4, 0.6))
    return World(found, write, *sources(rng, size, same_layout=0.85))


def census(rng: random.Random, size: int) -> World:
    """Names as an enumerator heard them, a rough year and a place. Namesakes are common."""
    population = _Population(rng, size, 1810)
    state = Zipf(rng, [population.words.place() for _ in range(rng.choice((6, 20, 50)))], 1)
    men_only = {"sex": "M"} if rng.random() < 0.4 else {}
    everyone = populate(rng, size, lambda: population.person(**men_only), population.relative, "given|surname|born")
    states: Record = {}
    for person in everyone:
        person["state"] = states.setdefault(person["birthplace"], state())

    def write(source: Source, person: Record) -> Record:
        row, year = _name_columns(source, person, 1.5), int(person["born"][:4])
        if rng.random() < source.task.pick("rough years", (0.1, 0.3, 0.6)):
            year += rng.choice((-1, -1, -1, -1, 1, 1, 1, 1, -2, 2, 2, -3, 5))
        row |= {"!age": str(1900 - year)} if source.task.has("age", 0.25) else {"!birth_year|byear|born": str(year)}
        if source.keeps("state", 0.8):
            row["birthplace|birth_state|bpl"] = state() if source.slips(0.5) else person["state"]
        if source.keeps("town", 0.5):
            row["residence|parish|county"] = (
                population.words.town() if source.slips(2) else source.typed(person["town"])
            )
        if source.keeps("sex", 0.4):
            row["sex|gender"] = _sex(source, person)
        if source.keeps("job", 0.25):
            row["occupation|trade"] = (population.person() if source.slips(3) else person)["job"]
        return row

    return World(everyone, write, *sources(rng, size, same_layout=0.8))


def survey(rng: random.Random, size: int) -> World:
    """Coded answers in two waves. Some cannot change, and others do."""
    questions = rng.sample(
        ("region", "district", "education", "marital", "sector", "status_work", "tenure", "rooms"), 8
    )
    levels = {question: rng.choice((3, 5, 8, 20, 100)) for question in questions[: rng.randint(3, 8)]}
    answers = {name: Zipf(rng, [str(level + 1) for level in range(count)], 2) for name, count in levels.items()}
    answers["sex"] = Zipf(rng, "12", 50)
    answers["birth_year"] = Zipf(rng, [str(year) for year in range(1990, 1920, -1)], 60)
    if rng.random() < 0.4:
        answers["birth_month"] = Zipf(rng, [str(month) for month in range(1, 13)], 200)
        answers["birth_day"] = Zipf(rng, [str(day) for day in range(1, 32)], 200)
    change = {name: rng.choice((0.05, 0.3, 1, 2)) if name in levels else 0.1 for name in answers}

    def fresh() -> Record:
        return {name: draw() for name, draw in answers.items()} | {"who": code(rng, "#########")}

    def housemate(kin: Record) -> Record:
        return fresh() | {name: kin[name] for name in list(levels)[::2]}

    def write(source: Source, person: Record) -> Record:
        return {f"!{name}": draw() if source.slips(change[name]) else person[name] for name, draw in answers.items()}

    return World(populate(rng, size, fresh, housemate, "who"), write, *sources(rng, size, same_layout=1))
