"""What a run learnt from its files also serves a saved model and a lookup, where one record could teach nothing."""

import numpy as np
import pandas as pd
import pytest

import erl_core
from erl_core.domain.settings import Settings
from tests.harness.ledgers import words

SIZE = 200


def colours(draw):
    short = {"white": "WHT", "black": "BLK", "green": "GRN", "yellow": "YLW"}
    colour = pd.Series(draw.choice([*short], SIZE))
    return colour.map(short), colour


def ages(draw):
    born = pd.Series(np.datetime64("1940-01-01") + draw.integers(22_000, size=SIZE))
    return 2019 - born.dt.year - (born.dt.strftime("%m%d") > "0317"), born.dt.strftime("%Y-%m-%d")


def births(draw):
    return ages(draw)[::-1]


def lag(draw):
    day = pd.Series(np.datetime64("2023-01-01") + draw.integers(700, size=SIZE))
    return day.dt.strftime("%Y-%m-%d"), (day + pd.Timedelta(days=12)).dt.strftime("%Y-%m-%d")


def sites(draw):
    host = words(draw, SIZE).str.lower() + ".de"
    return "https://www." + host + "/index.html", host


@pytest.mark.parametrize(
    ("made", "learnt"),
    [(colours, "synonyms"), (ages, "relation"), (births, "relation"), (lag, "relation"), (sites, "form")],
)
def test_one_record_agrees_with_its_partner_by_what_was_learnt(made, learnt, tmp_path):
    draw = np.random.default_rng(1)
    people = pd.DataFrame({"id": range(SIZE), "first_name": words(draw, SIZE, 2), "surname": words(draw, SIZE)})
    a, b = (people.assign(detail=column).astype(str) for column in made(draw))
    result = erl_core.link(a, b)
    result.save_model(tmp_path)
    pair = next(pair for pair in Settings.from_toml(result.settings).fields if "detail" in pair.a)
    assert getattr(pair, learnt)

    found = erl_core.Index(b, model=tmp_path).lookup(a[:20], n=1)
    alone = erl_core.link(a[:1], b, model=tmp_path)

    assert list(found["b_id"]) == list(result.table["b_id"][:20]) == list(a["id"][:20])
    assert {one["outcome"] for some in found["reasons"] for one in some if one["field"] == pair.name} == {"the same"}
    assert list(alone.table["b_id"]) == ["0"]
    assert alone.explain("0", "0").table.set_index("field")["outcome"][pair.name] == "the same"
