"""Words that replace each other in clear matches."""

import numpy as np
import pandas as pd
import pytest

import erl_core
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.intake.inputs import make_field
from erl_core.intake.pairing.suggesting import suggest_fields
from erl_core.intake.records import load_records


def learnt(*tables):
    sides = [load_records(table) for table in tables]
    return {pair.name: dict(pair.synonyms) for pair in suggest_fields(sides[0], sides[-1]) if pair.synonyms}


@pytest.fixture(scope="module")
def folk(example):
    return example.a[:150][["id", "first_name", "surname", "date_of_birth"]]


def drawn(words, seed=0):
    return np.random.default_rng(seed).choice(words, 150)


@pytest.mark.parametrize(
    ("in_a", "in_b"),
    [
        (["szpital", "szkola", "apteka"], ["hospital", "school", "pharmacy"]),
        (["больница", "школа"], ["sairaala", "koulu"]),
    ],
)
def test_the_words_of_another_language_are_learnt(folk, in_a, in_b):
    a, b = (folk.assign(workplace=folk["surname"][::-1].to_numpy() + " " + drawn(words)) for words in (in_a, in_b))
    assert {frozenset(pair) for pair in learnt(a, b)["workplace"].items()} == {
        *map(frozenset, zip(in_a, in_b, strict=True))
    }


def test_an_abbreviation_is_learnt_within_one_file(folk):
    copies = (folk.assign(street=folk["surname"] + " " + drawn([word, "tér"])) for word in ("körút", "krt."))
    assert learnt(pd.concat(copies).drop(columns="id")) == {"street": {"krt": "korut"}}


def test_categories_that_are_coded_differently_are_paired_and_translated(folk):
    a, b = folk.assign(region=drawn(["NSW", "WA"])), folk.assign(x=drawn(["New South Wales", "Western Australia"]))
    assert learnt(a, b) == {"region / x": {"nsw": "new south wales", "wa": "western australia"}}


def test_codes_that_overlap_are_not_made_all_the_same(folk):
    assert learnt(folk.assign(sex=drawn(["1", "2"])), folk.assign(sex=drawn(["0", "1"]))) == {}


def test_what_tells_variants_and_couples_apart_is_no_synonym(folk):
    models = folk["surname"] + " " + folk["first_name"] + " x" + folk.index.astype(str) + " boot "
    shop = pd.concat(pd.DataFrame({"title": models + colour}) for colour in ("black", "white"))
    couples = pd.concat(folk.drop(columns=["id", "first_name"]).assign(sex=sex) for sex in "MF")
    assert learnt(shop) == learnt(couples) == learnt(shop, shop[::-1]) == {}


def test_synonyms_replace_whole_words_and_phrases_in_both_files():
    a, b = (
        load_records(pd.DataFrame({"t": cells})) for cells in (["Big Apple pie", "Nycx"], ["NYC, pie", "big apples"])
    )
    field = make_field(a, b, FieldPair(a="t", b="t", synonyms=[["NYC", "new york"], ["big apple", "new york"]]))
    assert (list(field.a[0]), list(field.b[0])) == (["new york pie", "nycx"], ["new york pie", "big apples"])


def test_chosen_fields_learn_synonyms_which_a_saved_model_keeps(folk, tmp_path):
    a, b = folk.assign(sex=drawn(["M", "F"])), folk.assign(sex=drawn(["Hombre", "Mujer"]))
    kinds = {"first_name": "name", "surname": "name", "date_of_birth": "date", "sex": "category"}
    chosen = Settings(fields=[FieldPair(a=name, b=name, kind=kind) for name, kind in kinds.items()])
    (tmp_path / "settings.toml").write_text(chosen.to_toml())
    fitted = erl_core.link(a, b, config=tmp_path / "settings.toml")
    fitted.save_model(tmp_path / "model")
    lone = erl_core.link(a[:1], b, config=tmp_path / "settings.toml", model=tmp_path / "model")
    synonyms = [Settings.from_toml(result.settings).fields[-1].synonyms for result in (fitted, lone)]
    assert synonyms[0] == synonyms[1]
    assert {*map(frozenset, synonyms[0])} == {frozenset(["m", "hombre"]), frozenset(["f", "mujer"])}
