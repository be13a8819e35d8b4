"""Questions on what counts as the same, and what their answers do."""

import numpy as np
import pandas as pd
import pytest

import erl_core
from erl_core import InputError
from erl_core.domain.settings.fields import FieldPair
from erl_core.workflows.questions import differs

COLOURS = ("black", "white", "silver", "gold")


@pytest.fixture(scope="module")
def phones():
    """Sixty models, each offered by two shops in two colours."""
    rng = np.random.default_rng(0)
    names = rng.choice(list("abcdefghiklmnoprstu"), (60, 2, 6)).view("U6")[:, :, 0]
    rows = [
        (f"{model}-{colour}-{shop}", f"{brand} {name} {100 + model} {colour} {shop}".strip(), model, colour)
        for model, (brand, name) in enumerate(names)
        for colour in rng.choice(COLOURS, 2, replace=False)
        for shop in ("", "smartphone")
    ]
    table = pd.DataFrame(rows, columns=["id", "title", "model", "colour"]).set_index("id", drop=False)
    return table, erl_core.dedupe(table[["id", "title"]].reset_index(drop=True))


@pytest.mark.parametrize("same", [["model"], ["model", "colour"]])
def test_a_few_answers_teach_either_idea_of_the_same_product(phones, same):
    table, result = phones
    entity, asked = table.groupby(same).ngroup(), []
    for _ in range(3):
        asked.append(batch := result.questions(5))
        result = result.refit(batch.assign(label=(batch["a_id"].map(entity) == batch["b_id"].map(entity)) * 1))
    asked = pd.concat(asked)
    assert list(asked) == ["a_id", "b_id", "differs", "pairs"] and asked["pairs"].max() > 20
    assert len({frozenset(pair) for pair in zip(asked["a_id"], asked["b_id"], strict=True)}) == 15
    clusters = result.table["cluster_id"].to_numpy()
    assert len(set(clusters)) == entity.nunique() == len(set(zip(clusters, entity, strict=True)))


def test_questions_between_two_files_are_valid_labels_and_a_saved_model_asks_none(example, tmp_path):
    result = erl_core.link(example.a, example.b)
    asked = result.questions(8)
    assert len(asked) == asked["a_id"].nunique() == 8 and asked.equals(result.with_threshold(0.9).questions(8))
    again = erl_core.link(example.a, example.b, labels=asked.assign(label=1))
    assert (again.table.set_index("a_id")["b_id"][asked["a_id"]].to_numpy() == asked["b_id"]).all()
    assert not {*again.questions(8)["a_id"]} & {*asked["a_id"]}
    with pytest.raises(InputError, match="1 to 200"):
        result.questions(0)
    result.save_model(tmp_path)
    with pytest.raises(InputError, match="without a saved model"):
        erl_core.link(example.a, example.b, model=tmp_path).questions()


def test_among_many_sources_a_question_names_them_as_labels_do(phones):
    table = phones[0][["id", "title"]].reset_index(drop=True)
    sources = {"north": table[::2], "south": table[1::2]}
    asked = erl_core.unify(sources).questions(6)
    assert list(asked) == ["a_source", "a_id", "b_source", "b_id", "differs", "pairs"]
    entity = erl_core.unify(sources, labels=asked[:1].assign(label=1)).table.set_index(["source", "id"])["entity_id"]
    assert entity[tuple(asked.iloc[0, :2])] == entity[tuple(asked.iloc[0, 2:4])]


def test_nothing_is_asked_that_a_distinct_column_decides(phones):
    table = phones[0]
    asked = erl_core.dedupe(table[["id", "title", "colour"]].reset_index(drop=True), distinct="colour").questions(20)
    assert len(asked) == 20 and (asked["a_id"].map(table["colour"]) == asked["b_id"].map(table["colour"])).all()


@pytest.mark.parametrize(
    ("a", "b", "phrase"),
    [
        (("Nokia 3.1 Black", "2019"), ("nokia 3.1, gold", "2019"), "title: “Black” against “gold”"),
        (
            ("Nokia 3", "2019"),
            ("Nokia 3 dual SIM", "2020"),
            "title: only one has “dual SIM”; year: “2019” against “2020”",
        ),
        (("iPhone 128gb", ""), ("iphone 128 GB red", ""), "title: only one has “red”"),
        (
            ("Xperia 6 inch android UK sim free phone silver", ""),
            ("Xperia black", ""),
            "title: “6 inch android UK sim free phone silver” against “black”",
        ),
        (("Nokia 3", ""), ("3 NOKIA", "2020"), "only one has year"),
        (("Smart-phone", "2020"), ("smartphone", "2020"), "nothing but case, punctuation or word order"),
    ],
)
def test_what_differs_is_said_in_plain_words(a, b, phrase):
    fields = FieldPair(a="title", b="title", kind="text"), FieldPair(a="year", b="year", kind="number")
    assert differs(fields, *(dict(zip(("title", "year"), cells, strict=True)) for cells in (a, b))) == phrase
