"""Models of 0.1.0 keep their links. That release wrote the models and results in `saved_by_0_1_0`."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import erl_core
from erl_core.intake.records import load_records
from erl_core.model.run_files import read_compared, write_run
from erl_core.model.saving import COMPARISONS, load_model
from erl_core.workflows.linking import link_records

NAMES = Path(__file__).parent / "saved_by_0_1_0"
"""A's two columns of names, as in "Tom" and "T.Keller", are joined and compared with B's one."""
FIXTURES = Path(__file__).parents[1] / "fixtures"


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def header(folder):
    return json.loads((folder / "model.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("method", ["auto", "fellegi-sunter"])
def test_joined_names_are_compared_as_they_were_also_once_the_model_is_saved_again(method, tmp_path):
    then = read(NAMES / f"{method}.csv")
    erl_core.link(NAMES / "a.csv", NAMES / "b.csv", model=NAMES / method).save_model(tmp_path)
    assert header(tmp_path)["comparisons"] == 1
    now = erl_core.link(NAMES / "a.csv", NAMES / "b.csv", model=tmp_path).table
    assert list(now["b_id"]) == list(then["b_id"])
    linked = then["b_id"] != ""
    assert list(now["probability"][linked]) == pytest.approx(list(then["probability"][linked].astype(float)), abs=0.01)


@pytest.mark.parametrize(
    ("files", "model", "result"),
    [
        (NAMES, "auto", "auto.csv"),
        *((FIXTURES / "0.1.0" / name, "model", "applied.csv") for name in ("people", "products")),
    ],
)
def test_a_lookup_turns_away_no_record_that_the_batch_links_and_is_the_same_alone(files, model, result):
    links, records = read(files / result), read(files / "a.csv")
    linked, index = links["b_id"] != "", erl_core.Index(files / "b.csv", model=files / model)
    found = index.lookup(records[linked], n=1)
    assert len(found) == linked.sum() and "no match" not in set(found["verdict"])
    assert (found["b_id"].array == links["b_id"][linked].array).mean() > 0.95
    assert (index.lookup(records[~linked], n=1)["verdict"] == "match").mean() < 0.25
    alone = index.lookup(records[linked].iloc[0], n=1)
    assert alone["probability"][0] == pytest.approx(found["probability"][0], abs=1e-4)


def test_a_record_of_one_file_finds_its_cluster_by_a_lookup():
    files = FIXTURES / "0.1.0" / "duplicates"
    found = erl_core.Index(files / "a.csv", model=files / "model").lookup(read(files / "a.csv"), n=1)
    assert list(found["entity_id"]) == list(read(files / "applied.csv")["cluster_id"])


def test_a_refit_never_gets_the_outcomes_of_the_old_comparisons(tmp_path):
    model = load_model(NAMES / "auto")
    a, b = (load_records(NAMES / name) for name in ("a.csv", "b.csv"))
    write_run(link_records(a, b, model.settings, model=model), tmp_path / "applied")
    assert read_compared(tmp_path / "applied") is None
    write_run(link_records(a, b, model.settings, earlier=model), tmp_path / "refitted")
    assert read_compared(tmp_path / "refitted") is not None
    assert header(tmp_path / "refitted" / "model")["comparisons"] == COMPARISONS


def test_a_model_of_later_comparisons_is_refused(tmp_path):
    folder = shutil.copytree(NAMES / "auto", tmp_path / "model")
    (folder / "model.json").write_text(json.dumps(header(folder) | {"comparisons": COMPARISONS + 1}), encoding="utf-8")
    with pytest.raises(erl_core.InputError, match="newer erlink"):
        load_model(folder)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_only_a_released_model_forms_its_clusters_without_sampled_pairs(release, tmp_path):
    files = FIXTURES / release / "duplicates"
    table = read(files / "a.csv")
    person = table[(table != "").all(axis=1)].iloc[[0] * 30]
    variants = person.assign(
        id=[f"v{n}" for n in range(30)], street=[f"{n} {person['street'].iloc[0]}" for n in range(30)]
    )
    records = load_records(pd.concat([table, variants], ignore_index=True))
    erl_core.dedupe(files / "a.csv", model=files / "model").save_model(tmp_path)
    model = load_model(tmp_path)
    assert (link_records(records, None, model.settings, model=model).candidates["block_rank"] > 0).all()
    assert (link_records(records, None, model.settings).candidates["block_rank"] == 0).any()
