import datetime as dt

import pandas as pd
import pyarrow as pa
import pytest
from babel import Locale
from hypothesis import given, settings
from hypothesis import strategies as st

from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.inputs import make_field
from erl_core.intake.records import load_records
from erl_core.intake.values import words
from erl_core.intake.values.dates import LANGUAGES
from erl_core.intake.values.profiles import profile
from erl_core.intake.values.standard import Ambiguous, standardise
from erl_core.intake.values.text import fold
from erl_core.linkage.terms import cutting


def standard(cells, kind, title="x", **read):
    return list(standardise(pd.Series(cells, name=title), kind, ReadOptions(**read)))


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        (Kind.NAME, ["Jose\u0301  PEÑA", " josé\xa0peña", "JosÃ© PeÃ±a", "Jos&eacute; Pena"], "jose pena"),
        (Kind.NAME, ["STRAẞE", "Straße", "Ｓｔｒａｓｓｅ"], "strasse"),
        (Kind.NAME, ["ИВАНОВ", "Иванов", "Ð˜Ð²Ð°Ð½Ð¾Ð²"], "иванов"),
        (Kind.TEXT, ["", "unknown", "N/A", "null", "-", "(missing)"], ""),
        (Kind.DATE, ["1984-03-07", "7 Mar 1984", "March 7th, 1984", "19840307", "30748", "1984/3/7"], "1984-03-07"),
        (Kind.DATE, ["1984-03-07T10:30:00Z", "1984年3月7日", "7. März 1984", "7 de marzo de 1984"], "1984-03-07"),
        (Kind.DATE, ["Mar 1984", "03/1984", "1984-03-00"], "1984-03"),
        (Kind.DATE, ["1900-01-01", "01/01/1900", "0000-00-00", "9999-12-31"], ""),
        (Kind.NUMBER, ["$1,234.50", "1234.5", "1 234.50 EUR"], "1234.5"),
        (Kind.NUMBER, ["1.234,50 €", "1234,5"], "1234.5"),
        (Kind.NUMBER, ["(12.00)", "-12", "12-"], "-12"),
        (Kind.CODE, ["SK14 8NW", "sk14-8nw"], "sk148nw"),
        (Kind.CODE, ["00420", "420", "420.0"], "420"),
        (Kind.PHONE, ["+44 20 7946 0958", "(020) 7946-0958 ext. 2"], "2079460958"),
        (Kind.EMAIL, ["Ann Lee <ANN@example.org>", "mailto:ann@example.org"], "ann@example.org"),
    ],
)
def test_ways_of_writing_a_value_share_one_standard_form(kind, cells, expected):
    assert standard(cells, kind) == [expected] * len(cells)


def test_na_and_null_are_surnames_unless_they_fill_the_column():
    assert standard(["NA", "Null", "Lee"], Kind.NAME) == ["na", "null", "lee"]
    assert standard(["NULL"] * 9 + ["Lee"], Kind.NAME) == [""] * 9 + ["lee"]


def test_one_date_with_a_day_above_twelve_settles_the_order():
    assert standard(["07/03/1984", "25/12/1990"], Kind.DATE) == ["1984-03-07", "1990-12-25"]
    assert standard(["07/03/1984", "12/25/1990"], Kind.DATE) == ["1984-07-03", "1990-12-25"]


def test_an_open_date_order_is_asked_and_the_answer_is_used():
    with pytest.raises(Ambiguous, match="day and month cannot be told apart"):
        standard(["07/03/1984"], Kind.DATE)
    assert standard(["07/03/1984"], Kind.DATE, date_order="month-first") == ["1984-07-03"]


@pytest.mark.parametrize("title", ["Born", "date_of_birth", "D.O.B.", "Geburtsdatum", "Дата рождения", "died"])
def test_no_birth_or_death_is_in_the_future(title):
    today = dt.date.today()
    soon = dt.date(today.year + 1, 3, 17)
    cells = [f"{soon:%d/%m/%y}", f"{soon:%d-%b-%y}", f"{today:%d/%m/%y}"]
    assert standard(cells, Kind.DATE, title) == [f"{soon.year - 100}-03-17"] * 2 + [today.isoformat()]


def test_other_short_years_may_be_in_the_future():
    assert standard(["17/03/28", "17/03/84"], Kind.DATE, "delivery") == ["2028-03-17", "1984-03-17"]
    assert standard(["17/03/34"], Kind.DATE, "Expiry date") == ["2034-03-17"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_name_of_a_month_is_that_month(language):
    contexts = Locale(language).months.values()
    months = [month for names in contexts for width in ("wide", "abbreviated") for month in names[width].items()]
    cells = [f"17 {name} 1984" for _, name in months]
    assert standard(cells, Kind.DATE) == [f"1984-{number:02}-17" for number, _ in months]


def test_a_beginning_that_two_months_share_is_neither():
    assert standard(["17 cerven 1984", "17 jui 1984"], Kind.DATE) == ["1984-06-17", "17 jui 1984"]


@pytest.mark.parametrize(
    ("cell", "utc"),
    [
        ("2024-07-01 15:30:00 America/New_York", "2024-07-01T19:30:00"),
        ("2024-01-15 12:30:00 America/New_York", "2024-01-15T17:30:00"),
        ("2024-07-01 3:30 p.m. America/Chicago", "2024-07-01T20:30:00"),
        ("2024-07-01 15:30 Singapore", "2024-07-01T07:30:00"),
        ("2024-01-15 15:30 AKST", "2024-01-16T00:30:00"),
        ("2024-07-01 15:30 WIB", "2024-07-01T08:30:00"),
        ("2024-07-01 15:30 ACST", "2024-07-01T06:00:00"),
        ("2024-07-01T00:00:00+02:00", "2024-06-30T22:00:00"),
        ("2024-07-01 15:30−05:00", "2024-07-01T20:30:00"),
        ("2024-07-01 15:30 Uhr", "2024-07-01T15:30:00"),
        ("2024-07-01 15:30-16:00", "2024-07-01 15:30-16:00"),
        ("15:30 Asia/Tokyo", "06:30:00"),
    ],
)
def test_a_time_in_a_zone_is_the_right_instant(cell, utc):
    assert standard([cell], Kind.TIME) == [utc]


@pytest.mark.parametrize("zone", ["CST", "IST", "AMT", "Eastern Time", "America/Gotham"])
def test_a_zone_of_unknown_offset_stops_a_comparison_and_nothing_else(zone):
    def records(*zones):
        return load_records(pd.DataFrame({"at": [f"2024-07-01 1{hour}:30 {one}" for hour, one in enumerate(zones)]}))

    alike, mixed, pair = records(*[zone] * 3), records(zone, "UTC"), FieldPair(a="at", b="at", kind="time")
    assert not profile(alike)[0].question
    assert make_field(alike, alike, pair).a[0][0] == "2024-07-01T10:30:00"
    for a, b in (alike, records("UTC")), (mixed, mixed):
        with pytest.raises(Ambiguous, match=f"The table, column “at”: the zone “{zone.upper()}” does not tell"):
            make_field(a, b, pair)


def test_a_zone_with_summer_time_needs_a_date():
    with pytest.raises(Ambiguous, match="does not tell the offset"):
        standard(["15:30:00 America/New_York"], Kind.TIME)


@pytest.mark.parametrize(
    "form", ["({}) 91234-5678", "{}912345678", "+55 {} 91234-5678", "55{}912345678", "0{} 912345678"]
)
def test_an_area_code_is_not_taken_for_a_calling_code(form):
    areas = [11, 21, 31, 41, 51, 55, 61, 74, 81, 84]
    assert standard([form.format(area) for area in areas], Kind.PHONE) == [f"{area}912345678" for area in areas]


@pytest.mark.parametrize(
    "cells",
    [
        ["+44 20 7946 0958", "442079460958", "020 7946 0958"],
        ["+7 495 123-45-67", "8 (495) 123-45-67", "495 1234567"],
        ["+86 139 1234 5678", "13912345678", "8613912345678"],
        ["+62 812 3456 78901", "0812-3456-78901"],
        ["+375 29 491-19-11", "8 029 491-19-11"],
    ],
)
def test_a_long_number_is_the_same_however_it_is_dialled(cells):
    assert len(set(standard(cells, Kind.PHONE))) == 1


def test_the_other_numbers_of_a_column_show_that_one_is_not_brazilian():
    assert standard(["34912345678", "34612345678", "34622345678"], Kind.PHONE)[0] == "912345678"


def test_an_open_decimal_mark_is_asked_and_the_answer_is_used():
    with pytest.raises(Ambiguous, match="decimal mark"):
        standard(["1.234"], Kind.NUMBER, delimiter=";")
    assert standard(["1.234"], Kind.NUMBER, delimiter=";", decimal=",") == ["1234"]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.dates(dt.date(1901, 1, 1), dt.date(2099, 1, 1)), max_size=5),
    st.sampled_from(["%d/%m/%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y%m%d", "%d %B %Y", "%b %d, %Y", "%d-%b-%Y %H:%M"]),
)
def test_any_date_in_any_layout_is_the_same_date(dates, layout):
    dates = [dt.date(1984, 3, 27), *dates]
    assert standard([date.strftime(layout) for date in dates], Kind.DATE) == [date.isoformat() for date in dates]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text("0123456789²٣.,-/e aZé中&;#\0", max_size=30), min_size=1, max_size=4), st.sampled_from(Kind))
def test_any_text_has_a_standard_form_of_any_kind(cells, kind):
    column = standardise(pd.Series(cells), kind, ReadOptions(date_order="day-first", decimal="."))
    assert len(column) == len(cells)
    assert list(column.categories) == sorted({"", *column})


def test_text_garbled_beyond_repair_is_left_out_and_real_accents_are_not():
    values = pa.array(["ã æ â ã ãœã â³ live 1999", "âm nhạc và âm thanh của những bài hát ân tình hay nhất mọi thời"])
    assert fold(values).to_pylist() == ["live 1999", "am nhac va am thanh cua nhung bai hat an tinh hay nhat moi thoi"]


PIECES = ["mr", "jr", "smith", "o'neil", "flat", "apt", "no", "north", "east", "st", "po box", "the", "a", "b", "ltd"]
PIECES += ["t/a", "n/a", "x", "07", "3", "1984", "12345", "+44", "07031984", "1984-03-07", "@x.com", "é", "株式会社"]
PIECES += [*" " * 8, *",.;/-#&<\n"]


@pytest.mark.parametrize("kind", Kind)
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map("".join), min_size=1, max_size=3))
def test_a_few_values_get_the_standard_forms_that_many_would(kind, cells):
    few = standard(cells, kind, date_order="day-first", decimal=".")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "FEW", -1)
        assert standard(cells, kind, date_order="day-first", decimal=".") == few


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from([*PIECES, "6.00", "2 kg", "(x9)"]), max_size=7).map("".join), max_size=3))
def test_a_few_values_are_cut_into_the_terms_that_they_would_be_among_many(cells):
    def terms(others):
        texts = cutting.in_base_units(pa.array(["", *cells, *[""] * others], pa.large_string()))
        found = [cut(texts) for cut in (cutting.words, cutting.numbers, cutting.trigrams)]
        codes = cutting.longest_code(texts).to_pylist()[: len(cells) + 1]
        return codes, [(one.rows.tolist(), one.hashes.tolist()) for one in found]

    few = terms(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "FEW", -1)
        assert terms(100) == few
