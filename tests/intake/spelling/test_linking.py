"""Files that spell, shorten or list the same names differently are linked without labels or settings."""

import numpy as np
import pandas as pd
import pytest
from babel import Locale

import erl_core
from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.intake.example import people, products
from erl_core.intake.pairing.suggesting import suggest_fields
from erl_core.intake.records import load_records
from tests.harness.spellings import ALPHABETS, f1, files, names, two_scripts, watch_list, words, written_in


def fields_of(a, b):
    return suggest_fields(load_records(a, name="A"), load_records(b, name="B"))


def abbreviations(seed=0):
    rng = np.random.default_rng(seed)
    known = words(rng, 120)
    long = [rng.choice(known, rng.integers(4, 6), replace=False) for _ in range(300)]

    def short(title):
        if rng.random() < 0.4:
            return "".join(word[0] for word in title).upper()
        return " ".join(f"{word[: rng.integers(3, 6)]}." for word in title)

    return files({"title": [*map(short, long)]}, {"title": [" of ".join([one[0], " ".join(one[1:])]) for one in long]})


@pytest.mark.parametrize(("seed", "alphabet"), list(enumerate(ALPHABETS)))
def test_names_in_another_script_or_romanisation_are_linked(seed, alphabet):
    a, b = two_scripts(alphabet, seed=seed)

    assert f1(erl_core.link(a, b).table, b) > 0.95


@pytest.mark.parametrize(("language", "least"), [("el", 0.85), ("hi", 0.8), ("th", 0.75), ("am", 0.75)])
def test_real_names_of_cities_are_linked_to_their_english_ones(language, least):
    cities = {zone: about["city"] for zone, about in sorted(Locale(language).time_zones.items()) if "city" in about}
    english = [zone.split("/")[-1].replace("_", " ") for zone in cities]
    table = pd.DataFrame({"en": english, "own": cities.values()}).sample(frac=1, random_state=0, ignore_index=True)
    a, b = files(table[["en"]], table[["own"]])

    assert f1(erl_core.link(a, b).table, b) > least


def test_columns_in_two_scripts_are_paired_by_their_values_and_the_order_of_words_is_learnt():
    rng = np.random.default_rng(3)
    own, towns = names(rng, 300), rng.choice(words(rng, 60), 300)
    turned = ["".join(written_in("Armenian", name).split()[::-1]) for name in own]
    a = {"ա": [written_in("Armenian", town) for town in towns], "բ": turned}
    a["գ"] = [written_in("Armenian", word) for word in words(rng, 300)]

    fields = fields_of(*files(a, {"x": own, "y": words(rng, 300), "z": towns}))

    assert [(pair.a, pair.b, pair.spelling.turned) for pair in fields] == [
        (("ա",), ("z",), False),
        (("բ",), ("x",), True),
    ]


def test_duplicates_in_two_scripts_are_found_within_one_file():
    a, b = two_scripts("Greek")
    table = pd.concat([a.set_axis(["name", "id"], axis=1), b.set_axis(["name", "id"], axis=1)])

    clusters = erl_core.dedupe(table).table.set_index("id")["cluster_id"]

    together = [clusters[one] == clusters[f"b{one[1:]}"] for one in a["id"] if f"b{one[1:]}" in clusters]
    assert np.mean(together) > 0.9
    assert clusters.value_counts().max() <= 3


def test_two_scripts_with_nobody_in_common_give_few_links():
    (a, _), (_, b) = two_scripts("Georgian", seed=1), two_scripts("Georgian", seed=2)

    assert (erl_core.link(a, b).table["b_id"] != "").mean() < 0.05


@pytest.mark.parametrize("seed", range(2))
def test_spaces_within_a_name_make_no_difference(seed):
    rng = np.random.default_rng(seed)
    own = [name.split() for name in names(rng, 300, 3)]
    spaced = [f"{x} {y} {z}" for x, y, z in own]
    closed = [rng.choice([f"{x}{y} {z}", f"{z.upper()}, {x}{y}", f"{x} {y}{z}", f"{x} {y} {z}"]) for x, y, z in own]
    born = pd.date_range("1950", periods=300, freq="37D").strftime("%Y-%m-%d")
    a, b = files({"name": spaced, "born": born}, {"name": closed, "born": born.where(rng.random(300) < 0.5, "")})

    assert f1(erl_core.link(a, b).table, b) > 0.97


@pytest.mark.parametrize("seed", range(2))
def test_abbreviations_are_linked_and_an_acronym_has_its_partner_first(seed):
    a, b = abbreviations(seed)

    links, best = (erl_core.link(a, b, threshold=threshold).table for threshold in (None, 0.001))

    acronyms = a["title"].str.isupper().to_numpy()
    partnered = best[acronyms & ("b" + a["id"].str[1:]).isin(b["id"]).to_numpy()]
    assert f1(links[~acronyms], b) > 0.9
    assert (partnered["a_id"].str[1:] == partnered["b_id"].str[1:]).mean() > 0.85


@pytest.mark.parametrize("seed", range(2))
def test_the_best_alias_counts(seed):
    a, b = watch_list(seed=seed)

    result = erl_core.link(a, b)

    assert [pair.aliases for pair in Settings.from_toml(result.settings).fields] == [("other",)]
    assert f1(result.table, b) > 0.95


def test_lists_of_authors_are_no_aliases():
    rng = np.random.default_rng(0)
    table = {"title": names(rng, 200, 5), "authors": ["; ".join(names(rng, rng.integers(1, 4))) for _ in range(200)]}

    assert [pair.aliases for pair in fields_of(*files(table, table))] == [None, None]


def test_any_of_several_dates_may_agree_and_a_rough_year_reaches_its_neighbours():
    own = names(np.random.default_rng(0), 120)
    years = np.arange(120) % 40 + 1950
    given = [(f"1930-01-02; {y}-03-25", f"circa {y + 1}", f"{y}-03-25")[n % 3] for n, y in enumerate(years)]
    a, b = files({"name": own, "born": [f"{y}-03-25" for y in years]}, {"name": own, "born": given})
    namesakes = b.assign(id="twin" + b["id"], born="1944-11-30")

    assert f1(erl_core.link(a, pd.concat([b, namesakes])).table, b) > 0.97


@pytest.mark.parametrize("world", [people, products])
def test_ordinary_files_get_no_spelling(world):
    made = world(400)

    assert not any(pair.spelling or pair.aliases for pair in fields_of(made.a, made.b))


@pytest.mark.parametrize("made", [watch_list, abbreviations])
def test_a_saved_model_and_a_lookup_give_the_links_of_the_batch(made, tmp_path):
    a, b = made()
    result = erl_core.link(a, b)
    result.save_model(tmp_path / "model")
    sure = result.table[(result.table["b_id"] != "") & (result.table["probability"] > 0.8)][:25]
    asked = a.set_index("id").loc[sure["a_id"]].to_dict("records")

    again = erl_core.link(a[::-1], b, model=tmp_path / "model").table[::-1]
    index = erl_core.Index(b, tmp_path / "model")

    assert again["b_id"].tolist() == result.table["b_id"].tolist()
    assert [index.lookup(record)["b_id"].iloc[0] for record in asked] == sure["b_id"].tolist()
    assert len(sure) == 25


def test_what_is_learnt_holds_no_value_and_is_the_same_in_any_order_of_the_rows():
    a, b = two_scripts("Greek")

    [pair], [again] = fields_of(a, b), fields_of(a[::-1], b[::-1])

    text = Settings(fields=(pair,)).to_toml()
    assert pair == again == Settings.from_toml(text).fields[0]
    assert not any(word in text for name in [*a["όνομα"], *b["who"]] for word in name.split())


@pytest.mark.parametrize(
    "setting", ['spelling.edits = "pair a"', 'spelling.rewrites = [["", "a"]]', 'aliases = "x"\nkind = "number"']
)
def test_a_setting_that_makes_no_sense_is_refused(setting):
    with pytest.raises(InputError, match=r"fields\.0"):
        Settings.from_toml(f'[[fields]]\na = "x"\nb = "x"\n{setting}')


@pytest.mark.parametrize("rows", [1, 4])
def test_a_few_names_in_two_scripts_can_be_linked(rows):
    own = names(np.random.default_rng(0), 5)
    a = pd.DataFrame({"name": [written_in("Georgian", name) for name in own[:rows]]})

    assert erl_core.link(a, pd.DataFrame({"name": own}), threshold=0.02).table["b_id"].tolist() == [*"1234"][:rows]
