"""Which kind a column is taken for when its title says nothing."""

import pandas as pd
import pytest
from faker import Faker

from erl_core.intake.records import load_records
from erl_core.intake.values.profiles import profile


def kinds(fake, **makers):
    fake.seed_instance(0)
    table = {f"c{number}": [make() for _ in range(80)] for number, make in enumerate(makers.values())}
    return dict(zip(makers, (column.kind for column in profile(load_records(pd.DataFrame(table)))), strict=True))


@pytest.mark.parametrize("locale", ["en_IN", "de_DE", "fr_FR", "pl_PL", "ru_RU", "ja_JP"])
def test_firms_addresses_and_people_are_told_apart(locale):
    fake = Faker(locale)
    found = kinds(fake, organisation=fake.company, address=fake.street_address, name=fake.name, phone=fake.phone_number)
    assert list(found) == list(found.values())


def test_a_street_that_is_shortened_to_one_word_is_no_code():
    fake = Faker("de_DE")
    found = kinds(fake, address=lambda: fake.parse("{{last_name}}str. {{building_number}}"), code=fake.license_plate)
    assert list(found) == list(found.values())


def test_places_times_and_lists_are_told_from_numbers_and_dates():
    fake = Faker("en_US")
    found = kinds(
        fake,
        place=lambda: f"{fake.latitude()}, {fake.longitude()}",
        time=lambda: fake.date_time_between_dates(*pd.to_datetime(["2020", "2021"])).strftime("%d.%m.%Y %H:%M"),
        date=lambda: fake.date("%Y-%m-%d 00:00:00"),
        code=lambda: f"{fake.ssn()}, {fake.ssn()}",
        email=lambda: f"{fake.email()}; {fake.email()}",
    )
    assert list(found) == list(found.values())


@pytest.mark.parametrize(
    "layout",
    [
        "{{year}} {{city}} Open",
        "{{last_name}} v. {{company}}",
        "{{name}}, Duke of {{city}}",
        "The {{word}} on {{street_name}} (song)",
        "{{word}}{{word}}ine",
    ],
)
def test_titles_that_mention_people_firms_or_streets_are_text(layout):
    fake = Faker("en_US")
    assert kinds(fake, title=lambda: fake.parse(layout)) == {"title": "text"}


@pytest.mark.parametrize("word", ["NULL", "NA", "NaN"])
def test_the_words_that_programs_write_for_a_blank_hide_no_kind(word, example):
    table = example.a.drop(columns="id")
    sparse = table.mask(table.index.to_series() % 5 < 2, word, axis=0)
    found = [column.kind for column in profile(load_records(sparse))]
    assert found == ["name", "name", "date", "address", "address", "code"]
