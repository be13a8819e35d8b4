"""Columns that say nothing of identity are left out, with a reason, and all others are kept."""

import numpy as np
import pandas as pd
import pytest
from faker import Faker

import erl_core
from erl_core.intake.example import people
from erl_core.intake.pairing.explaining import advise, left_out
from erl_core.intake.pairing.roles import identifying_columns
from erl_core.intake.pairing.suggesting import suggest_fields
from erl_core.intake.records import load_records

PERSON = ["first_name", "surname", "date_of_birth", "street", "town", "postcode"]
REMARKS = ["called back twice", "left a message with reception", "asked not to be phoned", "see the paper file", "", ""]


def with_clutter(table, seed, titled):
    draw, size = np.random.default_rng(seed), len(table)
    clutter = {
        "entered": (draw.integers(0, 1500, size) + np.datetime64("2019-01-01")).astype(str),
        "running number": draw.permutation(size) + 1001,
        "remarks": draw.choice(REMARKS, size),
    } | {f"amount {n}": draw.lognormal(3 + n / 3, 1, size).round(2 * (n % 2)) for n in range(10)}
    return table.assign(**(clutter if titled else {f"c{n}": cells for n, cells in enumerate(clutter.values())}))


def fields(*tables):
    sides = [load_records(table) for table in tables]
    return suggest_fields(sides[0], sides[-1])


def names(*tables):
    return [pair.name for pair in fields(*tables)]


@pytest.mark.parametrize(
    ("seed", "size", "overlap", "titled"), [(1, 200, 0.8, False), (2, 200, 0, False), (3, 12, 0.5, True)]
)
def test_clutter_is_left_out_of_two_files_whatever_their_size_and_overlap(seed, size, overlap, titled):
    files = people(size, overlap=overlap, seed=seed)
    assert names(with_clutter(files.a, seed, titled), with_clutter(files.b, seed + 9, titled)) == PERSON


@pytest.mark.parametrize("titled", [True, False])
def test_clutter_is_left_out_of_one_file(one_file_example, titled):
    assert names(with_clutter(one_file_example.a, 0, titled)) == PERSON


def test_an_amount_that_clear_matches_share_is_kept(example):
    assert names(*[example.a.assign(amount=np.random.default_rng(0).lognormal(5, 1, 300).round(2))] * 2)[-1] == "amount"


def test_the_order_of_rows_changes_no_field_reason_or_sample():
    example = people(120, seed=5)

    def advice(shuffle):
        tables = (with_clutter(table, side, False) for side, table in enumerate((example.a, example.b)))
        a, b = (load_records(table.sample(frac=1, random_state=shuffle)) for table in tables)
        found = advise(a, b)
        return found.fields, found.used, found.unused, [(a.ids[x], b.ids[y]) for x, y in found.samples]

    assert advice(0) == advice(7)


@pytest.mark.parametrize("size", [20, 400])
def test_a_survey_of_codes_keeps_them_all(size):
    draw = np.random.default_rng(size)
    a, b = (pd.DataFrame({f"q{n}x": draw.integers(1, n + 3, size) for n in range(0, 20, 3)}) for _ in "ab")
    assert names(a, pd.concat([a[: size // 3], b])) == list(a)


def test_payments_are_known_by_their_dates_and_amounts_when_there_is_nothing_else():
    table = with_clutter(pd.DataFrame(index=range(40)), 0, True)[["entered", "amount 1"]]
    assert names(table) == ["entered", "amount 1"]


def test_people_are_found_among_over_a_hundred_columns(one_file_example):
    wide = pd.DataFrame(np.random.default_rng(0).normal(50, 9, (300, 120)).round(1)).add_prefix("v")
    assert names(pd.concat([wide, one_file_example.a], axis=1)) == PERSON


def test_a_year_of_birth_is_not_paired_with_another_year(example):
    a = example.a.assign(birth_year=example.a["date_of_birth"].str[:4]).drop(columns="date_of_birth")
    b = example.b.assign(enlistment_year=np.random.default_rng(0).integers(1940, 2005, 300))
    assert not any("year" in name for name in names(a, b.drop(columns="date_of_birth")))


def test_latitude_and_longitude_are_one_field(example):
    points = {"Lat": np.linspace(50, 55, 300).round(5), "Lng": np.linspace(-4, 1, 300).round(5)}
    assert (fields(example.a.assign(**points))[-1].name, fields(example.a.assign(**points))[-1].kind) == (
        "Lat + Lng",
        "place",
    )


@pytest.mark.parametrize("shared", [True, False])
def test_a_line_pairs_with_all_its_parts_with_or_without_records_in_common(shared):
    fake = Faker("en_GB")
    fake.seed_instance(0)
    towns = ["Leeds", "York", "Bath", "Ely"]
    rows = [
        (
            fake.first_name(),
            fake.last_name(),
            "" if n % 6 else f"Flat {n % 5 + 1}",
            str(n % 37 + 1),
            f"{fake.last_name()} Road",
            towns[n % 4],
        )
        for n in range(160)
    ]
    split = pd.DataFrame(rows, columns=["first_name", "surname", "flat", "number", "street", "town"])
    whole = pd.DataFrame({"name": [" ".join(row[:2]) for row in rows], "address": [" ".join(row[2:]) for row in rows]})
    expected = ["name / first_name + surname", "address / flat + number + street + town"]
    assert names(whole[:80], split if shared else split[80:]) == expected


def test_each_unused_column_has_its_reason(example):
    a = with_clutter(example.a, 0, True)[["id", *PERSON, "amount 1"]].assign(
        blank="", country="UK", pet=["cat", "dog"] * 150
    )
    a, b = load_records(a), load_records(with_clutter(example.b, 1, True)[["id", *PERSON, "amount 1"]])
    chosen = [pair for pair in suggest_fields(a, b, ["town"]) if pair.name != "street"]
    reasons = {one.column: one.reason for one in left_out(a, b, chosen, ["town"]) if one.side == "a"}
    assert "alike in clear matches" in reasons.pop("amount 1")
    assert reasons == {
        "street": "is not among the chosen fields",
        "town": "is ignored, as you asked",
        "blank": "is empty",
        "country": "has one value throughout",
        "pet": "seems to have no counterpart in file B",
    }


def test_the_sample_matches_are_true_ones(example):
    a, b = load_records(example.a), load_records(example.b)
    samples = {(a.ids[x], b.ids[y]) for x, y in advise(a, b).samples}
    assert len(samples) == 5
    assert samples <= set(example.truth.itertuples(index=False, name=None))


def test_only_columns_that_say_who_a_record_is_tell_namesakes_from_copies(example):
    records = load_records(with_clutter(example.a, 0, True))
    assert identifying_columns(records, PERSON[:2]) == PERSON[2:]


@pytest.mark.parametrize(
    ("title", "values", "certain"),
    [
        ("branch", lambda n: [f"{['north', 'south', 'east'][row % 3]} office" for row in range(n)], False),
        ("amount", lambda n: [f"{row * 7.31:.2f}" for row in range(n)], False),
        ("consent", lambda n: ["yes"] * (n - 1) + ["no"], True),
        ("entered", lambda n: (np.datetime64("2020-01-01") + np.arange(n)).astype(str), True),
        ("row", lambda n: np.arange(n).astype(str), True),
    ],
)
def test_tied_candidates_are_not_certain_if_a_left_out_column_sets_them_apart(example, title, values, certain):
    a = example.a[:40]
    b = pd.concat([a, a[:1].assign(id="again")], ignore_index=True)
    links = erl_core.link(a, b.assign(**{title: values(len(b))})).table
    assert links["b_id"][0] in (a["id"][0], "again")
    assert links["probability"][0] == pytest.approx(1 if certain else 0.75, abs=0.02)
    assert links["probability"][1:].min() > 0.9
