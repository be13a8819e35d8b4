import datetime as dt

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.values import words
from erl_core.intake.values.standard import Ambiguous, standardise
from erl_core.intake.values.text import fold


def standard(cells, kind, **read):
    return list(standardise(pd.Series(cells, name="x"), kind, ReadOptions(**read)))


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
