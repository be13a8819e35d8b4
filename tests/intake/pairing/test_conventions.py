"""What two files hold in different terms is found from generated files, and kept for later records."""

import datetime as dt
import subprocess

import numpy as np
import pandas as pd
import pycountry
import pytest
from babel import Locale
from faker import Faker
from stdnum import ean, isbn

import erl_core
from erl_core.domain.settings import WIDE_K, Settings
from erl_core.domain.settings.fields import FieldPair, Form, Kind, Relation
from erl_core.intake.inputs import make_inputs
from erl_core.intake.pairing.explaining import left_out
from erl_core.intake.pairing.suggesting import suggest_fields
from erl_core.intake.pairing.wording import how_compared
from erl_core.intake.records import load_records
from erl_core.intake.settling import settle
from erl_core.intake.values.places import coordinate_columns
from erl_core.workflows.linking import link_records
from tests.harness.ledgers import payments_and_bills, words
from tests.harness.server import ERLINK

SIZE = 240


def folk(seed, size=SIZE):
    fake = Faker(["de_DE", "fr_FR", "pl_PL"][seed % 3])
    fake.seed_instance(seed)
    rows = [(fake.first_name(), fake.last_name(), fake.street_address()) for _ in range(size)]
    return pd.DataFrame(rows, columns=["first_name", "surname", "street"])


def days(draw, size=SIZE, first="2023-01-01", span=700):
    return np.datetime64(first) + draw.integers(span, size=size)


def records(*tables):
    loaded = [load_records(table.astype(str)) for table in tables]
    return loaded[0], loaded[-1]


def field_of(column, a, b, settings=None):
    """The field that has this column of A, with the standard values of both sides."""
    files = records(a, b)
    inputs = make_inputs(*files, settle(*files, settings or Settings()))
    field = next(field for field in inputs.fields if column in field.pair.a)
    return field.pair, np.asarray(field.a[0]), np.asarray(field.b[0])


def f1(table, truth):
    found = {*table.loc[table["b_id"] != "", ["a_id", "b_id"]].itertuples(index=False, name=None)}
    return 2 * len(found & truth) / (len(found) + len(truth))


EXACT = {
    "sign": lambda x, draw: (x, -x),
    "cents": lambda x, draw: (x, np.rint(x * 100).astype(int)),
    "tax": lambda x, draw: (x, np.floor(np.rint(x * 100) * 119 / 100 + 0.5) / 100),
    "net": lambda x, draw: (np.floor(np.rint(x * 100) * 1077 / 1000 + 0.5) / 100, x),
    "fee": lambda x, draw: (x, (x + 2.5).round(2)),
    "no sign": lambda x, draw: (x * draw.choice([-1, 1], SIZE), x),
    "fahrenheit": lambda x, draw: (np.rint(x) / 10, (np.rint(x) * 0.18 + 32).round(2)),
    "year of birth": lambda x, draw: (age := draw.integers(18, 90, SIZE), 2021 - age),
    "ten years on": lambda x, draw: (age := draw.integers(18, 80, SIZE), age + 10),
    "a week later": lambda x, draw: (day := days(draw), day + 7),
    "another clock": lambda x, draw: (
        at := days(draw).astype("datetime64[s]") + draw.integers(86400, size=SIZE),
        at + 4321,
    ),
}


@pytest.mark.parametrize(("seed", "name"), [*enumerate(EXACT)])
def test_amounts_that_are_steadily_related_become_equal(seed, name):
    draw = np.random.default_rng(seed)
    ours, theirs = EXACT[name](draw.lognormal(5, 1, SIZE).round(2), draw)
    _, a, b = field_of("wert", folk(seed).assign(wert=ours), folk(seed).assign(hodnota=theirs))
    assert (a == b).mean() >= 0.99


def test_a_date_of_birth_becomes_the_age_of_the_other_file():
    born = pd.Series(days(np.random.default_rng(0), first="1940-01-01", span=22000))
    age = 2019 - born.dt.year - (born.dt.strftime("%m%d") > "0317")
    pair, a, b = field_of("alter", folk(0).assign(alter=age), folk(0).assign(geboren=born.dt.strftime("%d.%m.%Y")))
    assert abs(pair.relation.age_on - dt.date(2019, 3, 17)).days <= 6
    assert (a == b).all()


def test_a_lag_and_a_rate_that_varies_are_told_in_words():
    draw = np.random.default_rng(1)
    day, price = days(draw), draw.lognormal(6, 1, SIZE).round(2)
    later = {"shipped": day + draw.integers(2, 9, SIZE), "yen": np.rint(price * draw.uniform(147, 153, SIZE))}
    said = {
        how_compared(pair)
        for pair in suggest_fields(*records(folk(1).assign(day=day, usd=price), folk(1).assign(**later)))
    }
    assert "B's “shipped” is 2 to 8 days after A's “day”" in said
    assert any(
        one.startswith(("B's “yen” is A's “usd” times 150", "B's “yen” is A's “usd” times 149.9")) for one in said
    )


@pytest.mark.parametrize("seed", range(4))
def test_no_relation_is_seen_between_amounts_that_only_rise_together_or_are_merely_near(seed):
    draw = np.random.default_rng(seed)
    size, price = draw.normal(size=SIZE), draw.lognormal(4, 1, SIZE)
    a = folk(seed).assign(income=np.exp(9 + size).round(2), seen=days(draw), price=price.round(2))
    rent, near = np.exp(6 + size / 2 + draw.normal(0, 0.5, SIZE)), price * draw.normal(1, 0.05, SIZE)
    b = folk(seed).assign(rent=rent.round(2), seen=days(draw), price=near.round(2))
    assert not any(pair.relation for pair in suggest_fields(*records(a, b)))


def test_a_field_that_the_user_names_learns_its_relation_unless_told_that_it_has_none():
    amount = np.random.default_rng(2).lognormal(5, 1, SIZE).round(2)
    a, b = folk(2).assign(amount=amount), folk(2).assign(amount=-amount)
    names = [FieldPair(a=name, b=name) for name in folk(2)]
    for given, factor in ((None, -1), (Relation(), 1)):
        fields = (*names, FieldPair(a="amount", b="amount", kind=Kind.NUMBER, relation=given))
        assert field_of("amount", a, b, Settings(fields=fields))[0].relation.factor == factor


def isbns(draw):
    long = [(start := f"978{n:09}") + ean.calc_check_digit(start) for n in draw.integers(10**7, 10**9, SIZE)]
    return [isbn.to_isbn10(one).lstrip("0") for one in long], [isbn.format(one) for one in long]


def dois(draw):
    bare = "10.1016/j." + words(draw, SIZE) + "." + draw.integers(2000, 2025, SIZE).astype(str)
    return "doi:" + bare, "https://dx.doi.org/" + bare.str.replace("/", "%2F")


def sites(draw):
    host = words(draw, SIZE) + draw.choice([".de", ".co.uk", ".pl"], SIZE)
    return host, draw.choice(["https://www.", "http://"], SIZE) + host + draw.choice(
        ["/", "/index.html", "/?utm_source=x"], SIZE
    )


def linked_ids(draw):
    ids = "Q" + pd.Series(draw.choice(10**7, SIZE, replace=False)).astype(str)
    return "https://data.example.org/entity/" + ids, ids


def countries(draw):
    chosen = [list(pycountry.countries)[n] for n in draw.integers(120, size=SIZE)]
    return [Locale("es").territories[one.alpha_2] for one in chosen], [one.alpha_3 for one in chosen]


@pytest.mark.parametrize(
    ("make", "form"),
    [(isbns, Form.ISBN), (dois, Form.DOI), (sites, Form.WEB), (linked_ids, Form.LINKED_ID), (countries, Form.COUNTRY)],
)
def test_one_thing_in_two_forms_is_one_value_and_others_stay_apart(make, form):
    ours, theirs = make(np.random.default_rng(3))
    pair, a, b = field_of("p", folk(3).assign(p=ours), folk(3).assign(q=theirs))
    assert pair.form is form
    assert (a == b).all()
    assert len({*a}) == len({*ours})


def test_the_codes_of_states_are_not_taken_for_countries():
    states = {"CA": "California", "IL": "Illinois", "PA": "Pennsylvania", "GA": "Georgia", "VA": "Virginia"}
    codes = pd.Series(np.random.default_rng(0).choice([*states], SIZE))
    assert field_of("state", folk(0).assign(state=codes), folk(0).assign(state=codes.map(states)))[0].form is None


@pytest.fixture(scope="module")
def statement():
    return payments_and_bills()


def test_payments_find_their_bills_in_a_batch_by_a_saved_model_and_by_lookup(statement, tmp_path):
    payments, bills, truth = statement
    result = erl_core.link(payments, bills)
    assert f1(result.table, truth) >= 0.97
    result.save_model(tmp_path)
    assert erl_core.link(payments, bills, model=tmp_path).table["b_id"].equals(result.table["b_id"])
    found = erl_core.Index(bills, model=tmp_path).lookup(payments[::8], n=1)
    assert np.mean(found["b_id"].array == result.table["b_id"][::8].array) >= 0.97


def test_a_description_is_paired_with_its_parts_and_its_own_words_for_them_are_learnt():
    draw = np.random.default_rng(5)
    colours = {"rouge": "RGE", "noir": "NR", "blanc": "white", "jaune": "JNE"}
    parts = [words(draw, 5), "chaise " + words(draw, 12, 2), colours, ["hêtre", "acier", "rotin"]]
    a = pd.MultiIndex.from_product(parts, names=["marque", "modèle", "teinte", "matière"]).to_frame(index=False)
    a = a.sample(frac=0.6, random_state=0).reset_index(drop=True)
    written = a["teinte"].where(draw.random(len(a)) < 0.5, a["teinte"].map(colours))
    b = pd.DataFrame({"libellé": a["modèle"] + " " + a["marque"] + ", " + a["matière"] + " / " + written})
    pair, ours, theirs = field_of("marque", a, b)
    assert pair.a == ("modèle", "marque", "matière", "teinte")
    assert [one.split()[-1] for one in ours] == [one.split()[-1] for one in theirs]
    assert len({one.split()[-1] for one in ours}) == 4


def test_namesakes_are_told_apart_by_hundreds_of_columns_that_are_seldom_ticked():
    draw = np.random.default_rng(6)
    ticks = pd.DataFrame(np.where(draw.random((150, 200)) < 0.03, "x", "")).add_prefix("v")
    names = (words(draw, 75) + " " + words(draw, 75)).repeat(2).reset_index(drop=True)
    a = ticks.assign(name=names, id=[f"a{n}" for n in range(150)])
    b = ticks.mask(draw.random(ticks.shape) < 0.15, "").assign(name=names, id=[f"b{n}" for n in range(150)])
    assert f1(erl_core.link(a, b).table, {(f"a{n}", f"b{n}") for n in range(150)}) >= 0.97


@pytest.mark.parametrize("titles", [("latitude", "longtitude"), ("lattitude", "lng"), ("szerokość", "długość")])
def test_coordinates_are_known_by_their_values(titles):
    draw = np.random.default_rng(7)
    points = {titles[0]: draw.uniform(49, 54, SIZE).round(4), titles[1]: draw.uniform(14, 24, SIZE).round(4)}
    assert coordinate_columns(records(folk(7).assign(**points))[0]) == titles


def test_copies_that_differ_only_in_a_flag_are_duplicates():
    draw = np.random.default_rng(8)
    flags = {"zgoda": draw.choice(["tak", "nie"], SIZE), "stan": draw.choice(["żyje", "zmarł"], SIZE, p=[0.9, 0.1])}
    table = folk(8).assign(**flags, płeć=draw.choice(["K", "M"], SIZE))
    copies = table[:60].copy()
    copies.loc[:4, ["zgoda", "stan"]] = "nie", "zmarł"
    files = records(pd.concat([table, copies], ignore_index=True))
    reasons = {one.column: one.reason for one in left_out(*files, suggest_fields(*files))}
    assert reasons == dict.fromkeys(flags, "is a flag or a status, which may change over time")


def ledger(seed, columns, twice, members=8):
    draw, size = np.random.default_rng(seed), 60 * members
    firms = pd.DataFrame(
        {"vendor": words(draw, 60) + " " + words(draw, 60) + " Ltd", "street": folk(seed, 60)["street"]}
    )
    table = firms.assign(vat=draw.integers(10**8, 10**9, 60)).loc[np.arange(60).repeat(members)].reset_index(drop=True)
    marks = {"doc": draw.choice(90_000, size, replace=False) + 7, "date": days(draw, size)}
    marks |= {"amount": draw.lognormal(5, 1, size).round(2), "reading": draw.normal(50, 9, size).round(1)}
    table = table.assign(**{name: marks[name] for name in columns})
    return pd.concat([table, table.sample(twice, random_state=seed)], ignore_index=True)


@pytest.mark.parametrize(
    ("columns", "twice", "members"),
    [
        (["doc", "date", "amount"], 20, 8),
        (["doc", "date", "amount"], 0, 8),
        (["date", "amount"], 10, 2),
        (["date", "amount"], 0, 5),
        (["date", "reading"], 5, 30),
        (["doc"], 0, 8),
    ],
)
def test_a_series_keeps_the_columns_that_tell_its_members_apart(columns, twice, members):
    compared = {pair.name for pair in suggest_fields(*records(ledger(len(columns) + twice, columns, twice, members)))}
    assert compared >= {*columns}


@pytest.mark.parametrize("copies", [40, 3 * SIZE])
def test_a_donors_gifts_stay_out(copies):
    draw, donors = np.random.default_rng(copies), folk(9)
    table = pd.concat([donors, donors.sample(copies, replace=True, random_state=0)], ignore_index=True)
    table = table.assign(gift=draw.choice([5, 10, 20, 50, 100.5], len(table)), given_on=days(draw, len(table)))
    assert [pair.name for pair in suggest_fields(*records(table))] == [*donors]


def test_k_grows_where_partners_stand_last_unless_it_is_given(statement):
    """Forty bills have the same supplier, and no search by spelling sees that two amounts are near."""
    draw, bills = np.random.default_rng(0), statement[1].assign(Summe=(1.05 ** np.arange(480)).round(2))
    paid = bills.assign(Summe=(bills["Summe"] * draw.uniform(0.996, 1.004, 480)).round(2))
    near = FieldPair(a="Summe", b="Summe", kind=Kind.NUMBER, relation=Relation(within_share=0.005))
    settings = Settings(fields=(FieldPair(a="Lieferant", b="Lieferant", kind=Kind.ORGANISATION), near))
    grown, given = (link_records(*records(paid, bills), one) for one in (settings, settings.but(k=10)))
    assert (grown.settings.k, given.settings.k) == (WIDE_K, 10)
    assert (grown.cases["a_id"] == grown.cases["b_id"]).mean() >= 0.95
    assert link_records(*records(paid, bills), settings, model=grown.model).cases["b_id"].equals(grown.cases["b_id"])


def test_relations_are_learnt_between_any_two_of_many_sources():
    draw, names = np.random.default_rng(10), folk(10, 60)[["first_name", "surname"]]
    table = names.loc[names.index.repeat(4)].assign(amount=draw.lognormal(5, 1, SIZE).round(2), id=range(SIZE))
    sources = {
        "books": table,
        "bank": table.assign(amount=-table["amount"]),
        "till": table.assign(amount=table["amount"] + 1),
    }
    entities = erl_core.unify(sources, unique=[*sources]).table
    assert (entities.groupby("id")["entity_id"].nunique() == 1).mean() >= 0.97
    assert entities["entity_id"].nunique() >= 0.97 * SIZE


def test_the_command_says_what_it_learnt_and_what_it_left_out(statement, tmp_path):
    statement[0].assign(Konto="1200").to_csv(tmp_path / "bank.csv", index=False)
    statement[1].to_csv(tmp_path / "bills.csv", index=False)
    command = [*ERLINK, "link", "bank.csv", "bills.csv", "--out", "links.csv"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "In Umsatz / Summe, B's “Summe” is A's “Umsatz” with the opposite sign." in said
    assert "In Tag / Datum, B's “Datum” is 2 to 6 days before A's “Tag”." in said
    assert "Not compared in bank.csv: Konto. It has one value throughout." in said


def test_texts_that_differ_only_after_a_long_common_opening_are_told_apart():
    draw = np.random.default_rng(11)
    opening, own = " ".join(words(draw, 120)), words(draw, 80 * 40).to_numpy().reshape(80, 40)
    a = pd.DataFrame({"id": range(80), "clause": [" ".join([opening, *row]) for row in own]})[:60]
    b = pd.DataFrame({"id": range(80), "clause": [" ".join([opening, *row[2:]]) for row in own]})[20:]
    assert f1(erl_core.link(a, b).table, {(str(n), str(n)) for n in range(20, 60)}) >= 0.97
