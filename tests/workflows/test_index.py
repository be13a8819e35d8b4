"""`erl_core.Index`: one record at a time, with a saved model."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import erl_core
from erl_core.domain.site import SITE
from erl_core.engines.lookup import indexing
from erl_core.intake.example import products
from erl_core.linkage.comparison import outcomes


def indexed(folder, a, b, toml="", **options):
    (folder / "settings.toml").write_text(toml)
    result = erl_core.link(a, b, config=folder / "settings.toml", **options)
    result.save_model(folder / "model")
    return erl_core.Index(b, model=folder / "model"), result.table


def day_first(table):
    return table.assign(date_of_birth=table["date_of_birth"].str.replace(r"(\d+)-(\d+)-(\d+)", r"\3/\2/\1", regex=True))


def outcome(found, field):
    return next(reason["outcome"] for reason in found["reasons"][0] if reason["field"] == field)


@pytest.fixture(scope="module")
def people(tmp_path_factory, example):
    """File A writes its dates day first. The index has been saved and opened again."""
    folder = tmp_path_factory.mktemp("index")
    b = example.b.copy()
    b.loc[0, "date_of_birth"] = "1984-03-07"
    index, links = indexed(folder, day_first(example.a), b)
    index.save(folder / "index")
    return erl_core.Index.load(folder / "index"), links, b, folder


def test_people_get_the_partners_and_about_the_probabilities_of_the_batch_run(people, example):
    index, links, *_ = people
    best = index.lookup(day_first(example.a), n=1).set_index("query").reindex(links.index)
    linked = links["b_id"] != ""
    assert (best["b_id"] == links["b_id"])[linked].mean() >= 0.97
    assert (best["probability"] - links["probability"])[linked].abs().mean() < 0.1
    assert (best["verdict"][~linked] == "match").mean() < 0.25
    assert (best["entity_id"] == best["b_id"]).all()


@pytest.mark.parametrize("method", ["auto", "fellegi-sunter"])
def test_products_and_other_methods_get_the_partners_of_the_batch_run(method, tmp_path, example):
    files = products(100) if method == "auto" else example
    index, links = indexed(tmp_path, files.a, files.b, method=method, labels=files.truth[-30:])
    linked = links[(links["b_id"] != "") & (links["decided_by"] == "scorer")][: 60 if method == "auto" else 4]
    best = index.lookup(files.a.loc[linked.index], n=1)
    assert np.mean(best["b_id"].array == linked["b_id"].array) >= 0.9
    assert np.median(abs(best["probability"].array - linked["probability"].array)) < 0.1
    assert index.lookup(dict.fromkeys(files.a, "")).empty


def test_a_model_of_release_0_1_0_finds_the_partners_that_it_links():
    kept = SITE / "tests" / "fixtures" / "0.1.0" / "people"
    links = erl_core.link(kept / "a.csv", kept / "b.csv", model=kept / "model").table.query("probability > 0.99")[:3]
    records = pd.read_csv(kept / "a.csv", dtype=str).loc[links.index]
    found = erl_core.Index(kept / "b.csv", model=kept / "model").lookup(records, n=1)
    assert list(found["b_id"]) == list(links["b_id"]) and list(found["verdict"]) == ["match"] * 3


def test_a_record_gets_the_same_answer_alone_as_among_rivals_and_odd_dates(people, example, monkeypatch):
    index, records = people[0], day_first(example.a)[:3].to_dict("records")
    odd = [records[0] | {"date_of_birth": f"01/{day}/1990"} for day in range(13, 28)]
    with monkeypatch.context() as patch:  # As in a large batch.
        patch.setattr(indexing, "FEW_PAIRS", 0)
        patch.setattr(outcomes, "FEW", 0)
        together = index.lookup([*records, *records, *odd])
    for place, record in enumerate(records):
        alone, among = index.lookup(record), together[together["query"] == place]
        assert list(alone["b_id"]) == list(among["b_id"])
        assert list(alone["probability"]) == pytest.approx(list(among["probability"]), abs=1e-4)
        assert alone["probability"].is_monotonic_decreasing and "query" not in alone


@pytest.mark.parametrize(
    ("born", "expected"),
    [("07/03/1984", "the same"), ("03/07/1984", "day and month swapped"), (dt.datetime(1984, 3, 7), "the same")],
)
def test_a_lone_date_is_read_as_the_file_was(people, born, expected):
    index, _, b, _ = people
    found = index.lookup(b.iloc[0].to_dict() | {"date_of_birth": born})
    assert (found["b_id"][0], outcome(found, "date_of_birth")) == (b["id"][0], expected)


def test_a_result_is_an_ordinary_table_that_shares_nothing_with_the_next(people, example):
    record = example.a.iloc[0].to_dict()
    first = people[0].lookup([record])
    pd.testing.assert_frame_equal(first, pd.DataFrame(first.to_dict("list")))
    expected = first.copy(deep=True)
    first.columns.name, first.loc[0, "probability"], first.loc[0, "b_id"] = "changed", -1.0, "changed"
    pd.testing.assert_frame_equal(people[0].lookup([record]), expected.rename_axis(columns=None))


def test_a_surname_that_could_be_a_placeholder_stays_a_name_however_many_ask_at_once(people, example):
    record = example.b.iloc[1].to_dict() | {"surname": "Null"}
    assert (
        outcome(people[0].lookup([record] * 10), "surname") == outcome(people[0].lookup(record), "surname") != "blank"
    )


def test_missing_columns_are_blank_and_nothing_near_is_an_empty_table(people):
    index, _, b, _ = people
    found = index.lookup({"surname": b["surname"][0], "street": b["street"][0], "town": None, "id": 3})
    assert (found["b_id"][0], outcome(found, "town")) == (b["id"][0], "blank")
    assert found["record"][0] == b.iloc[0].to_dict()
    nothing = index.lookup({"surname": np.nan})
    assert nothing.empty and nothing.dtypes.equals(found.dtypes)


def test_a_record_may_be_a_row_or_have_other_keys_and_pythons_own_values(people):
    index, _, b, _ = people
    record = b.iloc[0].to_dict()
    expected = index.lookup(record)
    shouted = {name.upper().replace("_", " "): value for name, value in record.items()} | {"tags": ["new"]}
    typed = record | {"postcode": float(record["postcode"]), "surname": record["surname"].encode()}
    for other in (shouted, typed, record | {"SURNAME": "Other"}, next(b.itertuples())):
        assert index.lookup(other).equals(expected)
    assert index.lookup(b[:1].itertuples()).drop(columns="query").equals(expected)


def test_a_number_is_the_same_number_in_a_file_with_decimal_commas(tmp_path, example):
    a, b = (table[:40].assign(weight=[f"{row},25" for row in range(40)]) for table in (example.a, example.a))
    b.loc[0, "weight"] = "1,234"
    fields = '[{ a = "surname", b = "surname", kind = "name" }, { a = "weight", b = "weight", kind = "number" }]'
    index, _ = indexed(tmp_path, a, b, f"fields = {fields}")
    for weight in (1.234, Decimal("1.234"), "1,234"):
        assert outcome(index.lookup({"surname": b["surname"][0], "weight": weight}), "weight") == "the same"


@pytest.mark.parametrize(
    ("record", "n", "message"),
    [
        ({"id": "Ann"}, 5, "none of the compared columns"),
        ({"surname": "Lee", "dob": "1984-03-07"}, 5, "unknown key “dob”, and lacks first_name, date_of_birth"),
        ([{"surname": "Lee"}, {"surname": "Lee", "Vorname": "Ann"}], 5, "unknown key “Vorname”"),
        ({}, 5, "none of the compared columns"),
        ("Ann", 5, "dict of column to value"),
        ({"surname": ["Lee"]}, 5, "is a list"),
        ({"surname": "Lee"}, 0, "from 1 to 50"),
    ],
)
def test_a_bad_question_gets_an_error_that_says_why(people, record, n, message):
    with pytest.raises(erl_core.InputError, match=message):
        people[0].lookup(record, n)


def test_an_index_is_never_saved_over_anything_nor_opened_from_another_folder(people):
    index, _, b, folder = people
    with pytest.raises(erl_core.InputError, match="not empty"):
        index.save(folder / "index")
    with pytest.raises(erl_core.InputError, match="no whole index"):
        erl_core.Index.load(folder / "model")
    with pytest.raises(erl_core.InputError, match="three slashes"):
        erl_core.Index("sqlite://crm.db#people", model=folder / "model")
    with pytest.raises(erl_core.InputError, match="surname"):
        erl_core.Index(b.drop(columns="surname"), model=folder / "model")


RULES = """
ignore = ["card", "status", "region"]
a.prepare = [{ do = "split", column = "name", at = " ", into = ["first_name", "surname"] }]
fields = [
    { a = "first_name", b = "first_name", kind = "name" },
    { a = "surname", b = "surname", kind = "name" },
    { a = "date_of_birth", b = "date_of_birth", kind = "date" },
    { a = "street", b = "street", kind = "address" },
]
blocking.same = [{ a = "region", b = "region" }]
rules = [
    { action = "always", when = [{ a = "card", b = "card" }] },
    { action = "never", when = [{ b = "status", value = "deceased" }] },
    { action = "review", when = [{ b = "status", value = "abroad" }] },
]
"""


def test_lookups_obey_preparation_rules_and_constraints(tmp_path, example):
    b = example.b.assign(card=[f"C-{n:05}" for n in range(len(example.b))], status="living", region="north")
    b = b[(b != "").all(axis=1)].reset_index(drop=True)
    b.loc[[1, 2], "status"] = ["deceased", "abroad"]

    def as_a(table):
        named = table.assign(name=table["first_name"] + " " + table["surname"], card="", region="north")
        return named[["id", "name", "date_of_birth", "street", "card", "region"]]

    index, _ = indexed(tmp_path, as_a(example.a).assign(card=lambda a: "D-" + a.index.astype(str)), b, RULES)
    plain, dead, abroad = as_a(b)[:3].to_dict("records")
    in_parts = b.iloc[0][["first_name", "surname", "date_of_birth", "street"]].to_dict()
    asked = [plain, dead, abroad, plain | {"card": b["card"][9].lower()}]
    found = index.lookup([*asked, plain | {"region": "south"}, in_parts])
    best = found.groupby("query")[["b_id", "verdict", "decided_by"]].first().T.to_dict("list")
    assert best[0] == best[5] == [b["id"][0], "match", "scorer"]
    assert b["id"][1] not in found["b_id"].array
    assert best[2] == [b["id"][2], "review", "rule"]
    assert best[3] == [b["id"][9], "match", "rule"]
    assert 4 not in best
    assert index.lookup(plain | {"hobby": "chess"})["b_id"][0] == b["id"][0]
    with pytest.raises(erl_core.InputError, match="unknown key “area”, and lacks region"):
        index.lookup({"area" if key == "region" else key: value for key, value in plain.items()})
    with pytest.raises(erl_core.InputError, match="as in 1984-03-07"):
        index.lookup([plain | {"date_of_birth": "07/03/1984"}, plain | {"date_of_birth": "25/03/1984"}])


@pytest.mark.parametrize("method", ["auto", "fellegi-sunter"])
def test_in_one_file_a_record_finds_itself_and_its_copy_under_one_entity_id(method, tmp_path, one_file_example):
    table = pd.concat([one_file_example.a, one_file_example.a[:1].assign(id="copy")], ignore_index=True)
    result = erl_core.dedupe(table, method=method)
    result.save_model(tmp_path / "model")
    erl_core.Index(table, model=tmp_path / "model").save(tmp_path / "index")
    found = erl_core.Index.load(tmp_path / "index").lookup(table.iloc[0])
    assert set(found["b_id"][:2]) == {table["id"][0], "copy"}
    assert list(found["verdict"][:2]) == ["match", "match"]
    assert list(found["entity_id"]) == list(result.table.set_index("id")["cluster_id"][found["b_id"]])
