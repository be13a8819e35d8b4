from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import erl_core
from erl_core.cli.main import app
from tests.harness.sources import UNIQUE, registry


def erlink(*words):
    CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def entity_of(table):
    return table.set_index(["source", "id"])["entity_id"].sort_index()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The three files, and all that one command made of them."""
    path, (tables, _) = tmp_path_factory.mktemp("unify"), registry()
    for name, table in tables.items():
        table.to_csv(path / f"{name}.csv", index=False)
    unique = ["--unique", path / "patients.csv", "--unique", "deaths"]
    more = ["--merged", path / "merged.csv", "--prefer", "deaths", "--save-model", path / "model"]
    erlink("unify", *(path / f"{name}.csv" for name in tables), *unique, "--out", path / "out.csv", *more)
    return path


def test_every_record_gets_its_entity_and_none_has_two_deaths(folder):
    found, truth = read(folder / "out.csv"), registry()[1]
    assert list(found.columns[:3]) == ["source", "id", "entity_id"]
    assert len(found) == len(truth)
    assert not found[found["source"] != "visits"].duplicated(["source", "entity_id"]).any()
    assert erl_core.evaluate(folder / "out.csv", truth).f1 > 0.9


def test_evaluate_counts_pairs_across_sources():
    records = pd.DataFrame({"source": [*"abc"], "id": "1"})
    rates = erl_core.evaluate(records.assign(entity_id="x"), records.assign(entity=[*"eef"]))
    assert (rates.precision, rates.recall) == (pytest.approx(1 / 3), 1)


def test_a_result_is_known_by_its_first_columns_whatever_it_carries():
    carried = dict.fromkeys(["a_id", "b_id", "source", "entity_id", "cluster_id"], "carried")
    for own, truth in [
        ({"id": ["1", "2"], "cluster_id": "1"}, {"a": ["1"], "b": "2"}),
        ({"source": ["x", "y"], "id": "1", "entity_id": "x|1"}, {"a": ["x|1"], "b": "y|1"}),
    ]:
        assert erl_core.evaluate(pd.DataFrame(own | carried | own), pd.DataFrame(truth)).recall == 1
    with pytest.raises(erl_core.InputError, match="does not say which source each record is from"):
        erl_core.evaluate(pd.DataFrame(own), pd.DataFrame({"a": ["1"], "b": "1"}))


def test_the_command_says_how_each_file_was_read_and_why_earlier_ids_may_be_lost(command, example):
    example.a[:20].assign(Risk="low").to_csv("a.csv", sep=";", index=False)
    example.b[:20].drop(columns="id").to_csv("april.csv", index=False)
    line = "unify a.csv april.csv --unique a --unique april --previous old.csv --carry --out new.csv"
    old = pd.DataFrame({"source": ["a", "march"], "id": ["a1", "1"], "entity_id": "march|1"})
    old.to_csv("old.csv", index=False)
    status, _, err = command(line)
    assert (status, "has march and not april" in err) == (2, True)
    old[:1].to_csv("old.csv", index=False)
    err = command(line)[2]
    assert "Read 20 records from a.csv" in err and "delimiter semicolon" in err
    assert read("new.csv").loc[0, ["entity_id", "Risk_original"]].tolist() == ["march|1", "low"]
    example.b[1:20].drop(columns="id").to_csv("april.csv", index=False)
    status, _, err = command("unify a.csv april.csv --previous new.csv --out newer.csv")
    assert (status, "april.csv has no id column" in err) == (2, True)


def test_the_retired_ids_beside_merged_records_are_those_of_entities(command, example):
    example.a[:20].to_csv("a.csv", index=False)
    example.a[:10].to_csv("b.csv", index=False)
    Path("old.csv").write_text("source,id,entity_id\na,a1,a|a1\nb,a1,b|a1\n")
    assert command("unify a.csv b.csv --unique a --unique b --previous old.csv --out new.csv --merged m.csv")[0] == 0
    assert read("m-retired.csv").to_dict("records") == [{"retired_id": "b|a1", "entity_id": "a|a1"}]
    assert read("m-retired.csv").equals(read("new-retired.csv"))


def test_a_merged_record_takes_the_preferred_sources_value(folder):
    found, merged, tables = read(folder / "out.csv"), read(folder / "merged.csv"), registry()[0]
    assert sorted(merged["entity_id"]) == sorted(set(found["entity_id"]))
    column = tables["deaths"].columns[1]
    whole = tables["deaths"][(tables["deaths"] != "").all(axis=1)]
    dead = found[found["source"] == "deaths"].merge(whole, on="id").set_index("entity_id")[column]
    assert merged.set_index("entity_id")[column][dead.index].tolist() == dead.tolist()


def test_neither_the_order_of_the_files_nor_a_saved_model_changes_an_entity(folder):
    turned, expected = dict(reversed(registry()[0].items())), entity_of(read(folder / "out.csv")).to_dict()
    assert entity_of(erl_core.unify(turned, unique=UNIQUE).table).to_dict() == expected
    assert entity_of(erl_core.unify(turned, model=folder / "model").table).to_dict() == expected
    with pytest.raises(erl_core.InputError, match="many sources"):
        erl_core.dedupe(turned["visits"], model=folder / "model")
    with pytest.raises(erl_core.InputError, match="many sources"):
        erl_core.Index(turned["visits"], model=folder / "model")


def test_a_new_source_keeps_the_earlier_ids_and_labels_and_rules_are_obeyed(tmp_path):
    tables = registry()[0]
    earlier = erl_core.unify({name: tables[name] for name in ("patients", "visits")}, unique="patients")
    born = next(name for name in tables["deaths"] if "BIRTH" in name)
    when = f'[{{a = "source", value = "deaths"}}, {{b = "{born}", op = "<", value = 1960}}]'
    (config := tmp_path / "rules.toml").write_text(f'[[rules]]\naction = "never"\nwhen = {when}')
    patient = tables["patients"]["id"][30]
    labels = pd.DataFrame({"a_source": ["patients"], "a_id": patient, "b_source": "visits", "b_id": "v30", "label": 0})
    later = erl_core.unify(tables, unique=UNIQUE, previous=earlier, labels=labels, config=config, carry=True).table
    before, after = entity_of(earlier.table), entity_of(later)
    assert (before != after[before.index]).sum() <= 2
    assert after["patients", patient] != after["visits", "v30"]
    old = later[(later["source"] == "patients") & later[born].between("1900", "1960")]
    dead = later.loc[later["source"] == "deaths", "entity_id"]
    assert len(old) and not old["entity_id"].isin(dead).any()
    assert later.loc[later["source"] == "patients", "entity_id"].isin(dead).any()


@pytest.mark.parametrize(
    ("others", "unique", "message"),
    [
        (["patients.csv"], [], "patients.csv is given twice"),
        (["copy.csv"], [], "patients.csv holds the same records as copy.csv"),
        (["deaths.csv", "weather.csv"], [], "weather.csv has no field in common"),
        (["deaths.csv"], ["births.csv"], "births.csv is said to be unique"),
        ([], [], "at least two sources"),
    ],
)
def test_bad_input_is_named(folder, others, unique, message):
    registry()[0]["patients"].to_csv(folder / "copy.csv", index=False)
    pd.DataFrame({"rain": [n / 7 for n in range(40)], "wind": ["calm", "gale"] * 20}).to_csv(
        folder / "weather.csv", index=False
    )
    with pytest.raises(erl_core.InputError, match=message):
        erl_core.unify([folder / name for name in ("patients.csv", *others)], unique=unique)
