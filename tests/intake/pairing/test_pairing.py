import numpy as np
import pandas as pd
import pytest
from faker import Faker
from hypothesis import given, settings
from hypothesis import strategies as st

from erl_core import InputError
from erl_core.domain.settings import Settings
from erl_core.intake.example import people, products
from erl_core.intake.inputs import make_inputs
from erl_core.intake.pairing.suggesting import MOST_FIELDS, suggest_fields
from erl_core.intake.records import load_records
from erl_core.intake.values.profiles import profile

PERSON = {
    "first_name": "name",
    "surname": "name",
    "date_of_birth": "date",
    "street": "address",
    "town": "address",
    "postcode": "code",
}


def suggested(a, b=None):
    left = load_records(a)
    return {pair.name: pair.kind for pair in suggest_fields(left, left if b is None else load_records(b))}


def suggested_blind(a, b):
    """The same from shuffled rows and columns called c1, c2 and so on, told by the columns' true names."""
    sides, names = [], []
    for seed, table in enumerate((a, b)):
        columns = np.random.default_rng(seed).permutation([name for name in table if name != "id"])
        names.append({f"c{number}": str(name) for number, name in enumerate(columns, 1)})
        hidden = pd.DataFrame({new: table[old] for new, old in names[-1].items()})
        sides.append(load_records(hidden.sample(frac=1, random_state=seed)))
    pairs = [p.but(a=[names[0][c] for c in p.a], b=[names[1][c] for c in p.b]) for p in suggest_fields(*sides)]
    return {pair.name: pair.kind for pair in pairs}


def test_people_are_paired_by_their_contents_alone(example):
    assert suggested(example.a, example.b) == suggested_blind(example.a, example.b) == PERSON


def test_people_with_only_relatives_in_common_keep_the_fields_that_tell_them_apart():
    strangers = people(1500, overlap=0)
    assert suggested_blind(strangers.a, strangers.b) == PERSON


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("abt-buy", {"name": "text", "description": "text", "price": "number"}),
        ("amazon-google", {"title / name": "text", "description": "text", "manufacturer": "text", "price": "number"}),
        ("dblp-scholar", {"title": "text", "authors": "text", "venue": "text", "year": "number"}),
    ],
)
def test_public_sets_are_paired_by_their_contents_alone(name, expected, public_set):
    a, b = (pd.read_csv(public_set(name) / f"{side}.csv", dtype=str, keep_default_na=False) for side in "ab")
    assert suggested_blind(a, b) == expected


def test_contents_beat_misleading_names(example):
    swapped = example.b.rename(columns={"first_name": "surname", "surname": "first_name"})
    assert {"first_name / surname", "surname / first_name"} <= set(suggested(example.a, swapped))


@pytest.mark.parametrize(("locale", "space"), [("ru_RU", " "), ("ar_AA", " "), ("zh_CN", ""), ("ko_KR", "")])
def test_a_full_name_pairs_with_its_parts_in_their_order(locale, space):
    fake = Faker(locale)
    fake.seed_instance(1)
    rows = [(fake.first_name(), fake.last_name(), fake.date(), fake.ssn()) for _ in range(200)]
    b = pd.DataFrame(rows, columns=["given", "family", "born", "number"])
    a = b.assign(whole=b["family"] + space + b["given"]).drop(columns=["given", "family"])
    assert set(suggested_blind(a, b)) == {"whole / family + given", "born", "number"}


def test_an_address_and_a_date_pair_with_their_parts(example):
    a = example.a.assign(address=example.a["street"] + ", " + example.a["town"] + " " + example.a["postcode"])
    a[["y", "m", "d"]] = a["date_of_birth"].str.split("-", expand=True)
    a = a.drop(columns=["street", "town", "postcode", "date_of_birth"])
    inputs = make_inputs(load_records(a), load_records(example.b), Settings())
    fields = {field.name: field for field in inputs.fields}
    assert fields["address / street + town + postcode"].kind == "address"
    assert list(fields["y + m + d / date_of_birth"].a[0]) == list(example.a["date_of_birth"])


def test_a_maiden_name_may_agree_instead_of_the_surname(example):
    married = example.b.index % 5 == 0
    b = example.b.assign(x=example.b["surname"].where(married, ""), surname=example.b["surname"].mask(married, "Wed"))
    assert "surname / surname or x" in suggested(example.a, b)


def test_unrelated_dates_and_row_counters_are_not_paired(example):
    days = np.random.default_rng(0).integers(0, 3000, (2, 300)) + np.datetime64("2012-01-01")
    a, b = example.a.assign(diagnosed=days[0], n=range(300)), example.b.assign(died=days[1], n=range(300))
    assert suggested(a, b) == PERSON


def test_a_shared_membership_number_is_paired_although_it_counts_up(example):
    a = example.a.assign(member=range(1, 301))
    assert suggested(a, a.sample(frac=1, random_state=0).drop(columns="id"))["member"] == "code"


def test_one_file_leaves_out_empty_constant_and_counting_columns(one_file_example):
    assert suggested(one_file_example.a.assign(blank="", country="UK", n=range(300))) == PERSON


def test_a_wide_file_keeps_its_most_telling_columns(one_file_example):
    regions = {f"region {number}": one_file_example.a["surname"].str.len() % 2 + number for number in range(40)}
    fields = suggested(pd.concat([pd.DataFrame(regions), one_file_example.a], axis=1))
    assert len(fields) == MOST_FIELDS
    assert set(PERSON) <= set(fields)


def test_people_and_products_have_no_field_in_common(example):
    a, b = load_records(example.a, name="people.csv"), load_records(products(200).b, name="shop.csv")
    with pytest.raises(InputError, match=r"people\.csv and shop\.csv have no field in common"):
        make_inputs(a, b, Settings())


@pytest.mark.parametrize(
    ("kind", "make"),
    [
        ("email", lambda fake: fake.email()),
        ("phone", lambda fake: fake.phone_number()),
        ("date", lambda fake: fake.date("%d/%m/%Y")),
        ("address", lambda fake: fake.street_address()),
        ("address", lambda fake: fake.city()),
        ("name", lambda fake: fake.name()),
        ("name", lambda fake: fake.last_name()),
        ("name", lambda fake: fake.random_element(["김", "이", "박", "최", "정", "강"])),
        ("organisation", lambda fake: fake.company()),
        ("text", lambda fake: fake.sentence(8)),
        ("code", lambda fake: fake.ean13()),
        ("code", lambda fake: fake.bothify("??-####")),
        ("number", lambda fake: fake.pricetag()),
        ("number", lambda fake: fake.year()),
        ("category", lambda fake: fake.random_element(["male", "female", "other"])),
    ],
)
def test_a_kind_is_told_from_the_values(kind, make):
    fake = Faker("en_US")
    fake.seed_instance(0)
    assert profile(load_records(pd.DataFrame({"c1": [make(fake) for _ in range(100)]})))[0].kind == kind


def test_words_that_hold_no_common_name_are_a_category_only_once_the_names_are_found(example):
    trades = [f"{start}{end}" for start in ("boat", "glass", "lock", "rope", "gun") for end in "abcdefghijkl"]
    table = example.a.assign(c9=trades * 5)
    assert profile(load_records(table))[-1].kind == "category"
    assert profile(load_records(table.drop(columns="surname")))[-1].kind == "name"


def test_a_profile_counts_placeholders_as_blank():
    table = pd.DataFrame({"id": list("12345"), "town": ["Ayr", "Ayr", "Ely", "unknown", ""]})
    town = profile(load_records(table))[1]
    assert (town.filled, town.distinct, town.common) == (0.6, 2, (("Ayr", 2), ("Ely", 1)))


ROWS = st.lists(st.tuples(*[st.text("ab1 0.-/é中@", max_size=9)] * 2), min_size=1, max_size=5)


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(ROWS, ROWS)
def test_any_two_small_tables_get_fields_that_use_each_column_once(a, b):
    sides = [load_records(pd.DataFrame(rows, columns=["p", "q"]).reset_index(names="id")) for rows in (a, b)]
    pairs = suggest_fields(*sides)
    for used in ([name for pair in pairs for name in pair.a], [name for pair in pairs for name in pair.b]):
        assert sorted(used) == sorted(set(used) - {"id"})


@pytest.mark.parametrize(
    ("header", "form", "is_id"),
    [("Member No", "M{}", True), ("SSN", "12{}", False), ("ISBN", "978123{}", False), ("Email", "u{}@x.org", False)],
)
def test_a_first_column_that_both_files_share_is_compared_even_as_the_id(example, header, form, is_id):
    numbers = np.random.default_rng(0).choice(9_000_000, len(example.a), replace=False) + 1_000_000
    a = example.a.assign(id=[*map(form.format, numbers)]).rename(columns={"id": header})
    assert load_records(a).id_columns == ((header,) if is_id else ())
    assert header in suggested(a, a.sample(frac=0.7, random_state=0))
    assert not (is_id and header in suggested(a))
