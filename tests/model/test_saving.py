"""Saved models: what their header guards, what a settings file changes, and saves that are cut short."""

import json
import shutil
import tomllib
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import erl_core
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.domain.site import SITE
from erl_core.model.saving import MODEL_FILES, load_model, save_model

KEPT = SITE / "tests" / "fixtures"
CLASSICAL = "fellegi-sunter"
NEVER = """
rules = [{ action = "never", when = [{ a = "town", b = "town" }] }]
classical.review_from = 0.2
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory, example):
    """A classical model for each of link and dedupe."""
    folder = tmp_path_factory.mktemp("models")
    (folder / "never.toml").write_text(NEVER)
    erl_core.link(example.a, example.b, method=CLASSICAL, config=folder / "never.toml").save_model(folder / "link")
    erl_core.dedupe(example.a, method=CLASSICAL).save_model(folder / "dedupe")
    return folder


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def model_of(seed):
    return Model(Settings(seed=seed), {"seed": seed, "weights": np.full(10_000, seed)})


def seeds_in(folder):
    model = load_model(folder)
    return {model.settings.seed, model.state["seed"], *model.state["weights"]}


def test_a_settings_file_changes_only_what_it_names(saved, example, tmp_path):
    (tmp_path / "seed.toml").write_text("seed = 7\nclassical.n = 2")
    plain = erl_core.link(example.a, example.b, model=saved / "link")
    seeded = erl_core.link(example.a, example.b, model=saved / "link", config=tmp_path / "seed.toml")
    before = tomllib.loads(plain.settings)
    assert tomllib.loads(seeded.settings) == before | {"seed": 7, "classical": before["classical"] | {"n": 2}}
    assert '"never"' in seeded.settings and seeded.table.equals(plain.table)


@pytest.mark.parametrize("task", ["link", "dedupe"])
def test_the_header_holds_format_method_and_task(saved, task):
    header = json.loads((saved / task / "model.json").read_text())
    assert list(header)[:3] == ["format", "method", "task"]
    assert (header["method"], header["task"], load_model(saved / task).task) == (CLASSICAL, task, task)


def test_a_model_is_refused_for_another_task_method_or_fields(saved, example, tmp_path):
    a, b = example.a, example.b
    with pytest.raises(erl_core.InputError, match=r"fitted on two files.*with link"):
        erl_core.dedupe(a, model=saved / "link")
    with pytest.raises(erl_core.InputError, match=r"fitted on one file.*with dedupe"):
        erl_core.link(a, b, model=saved / "dedupe")
    with pytest.raises(erl_core.InputError, match="fitted on two files"):
        erl_core.unify([a, b], model=saved / "link")
    with pytest.raises(erl_core.InputError, match="of the method fellegi-sunter, not auto"):
        erl_core.link(a, b, model=saved / "link", method="auto")
    (tmp_path / "fields.toml").write_text('fields = [{ a = "surname", b = "surname", kind = "name" }]')
    with pytest.raises(erl_core.InputError, match="other fields"):
        erl_core.link(a, b, model=saved / "link", config=tmp_path / "fields.toml")


def test_a_method_that_was_edited_into_the_folder_is_refused(saved, tmp_path):
    settings = shutil.copytree(saved / "link", tmp_path / "model") / "settings.toml"
    settings.write_text(settings.read_text().replace(CLASSICAL, "auto"))
    with pytest.raises(erl_core.InputError, match="the model is of fellegi-sunter"):
        load_model(settings.parent)


@pytest.mark.parametrize(
    ("folder", "task"),
    [("0.2.0/people", "link"), ("0.2.0/duplicates", "dedupe"), ("0.2.0/registry", "unify"), ("0.1.0/people", None)],
)
def test_the_task_of_a_model_without_a_header_is_inferred_where_it_shows(folder, task):
    assert load_model(KEPT / folder / "model").task == task


def test_an_index_gives_the_clusters_of_a_one_file_model_that_does_not_say_so(tmp_path):
    kept = KEPT / "0.1.0" / "duplicates"
    clusters = erl_core.dedupe(kept / "a.csv", model=kept / "model").table.set_index("id")["cluster_id"]
    copy = clusters.index[clusters != clusters.index][0]
    erl_core.Index(kept / "a.csv", model=kept / "model").save(tmp_path / "index")
    record = pd.read_csv(kept / "a.csv", dtype=str).set_index("id").loc[copy]
    found = erl_core.Index.load(tmp_path / "index").lookup(record).set_index("b_id")
    assert found["entity_id"][copy] == clusters[copy]


def test_a_full_disk_leaves_the_old_model_and_nothing_else(tmp_path):
    save_model(model_of(1), tmp_path)
    with room_for(5_000), pytest.raises(OSError, match="too large"):
        save_model(model_of(2), tmp_path)
    assert seeds_in(tmp_path) == {1}
    assert {path.name for path in tmp_path.iterdir()} == {*MODEL_FILES}


@pytest.mark.parametrize("renames", range(4))
def test_a_save_that_stops_at_any_point_leaves_one_whole_model(renames, tmp_path, monkeypatch):
    save_model(model_of(1), tmp_path)
    done, rename = [], Path.replace

    def until_stopped(path, target):
        if len(done) == renames:
            raise KeyboardInterrupt
        done.append(rename(path, target))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", until_stopped)
        save_model(model_of(2), tmp_path)
    assert seeds_in(tmp_path) == {2 if renames else 1}
    save_model(model_of(3), tmp_path)
    assert seeds_in(tmp_path) == {3}
    assert {path.name for path in tmp_path.iterdir()} == {*MODEL_FILES}


def test_a_full_disk_leaves_no_part_of_an_index(saved, example, tmp_path):
    index = erl_core.Index(example.b, model=saved / "link")
    with room_for(5_000), pytest.raises(erl_core.InputError, match="cannot be saved"):
        index.save(tmp_path / "index")
    assert not list(tmp_path.iterdir())
