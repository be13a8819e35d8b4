"""Finding out which sources have no duplicates of their own."""

import numpy as np
import pandas as pd
import pytest

import erl_core
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Pairs
from erl_core.entities.agglomeration import Evidence
from erl_core.entities.uniqueness import lacks_duplicates
from tests.harness.sources import registry


def lacks(inner=(), further=(), partners=400, copies=()):
    """Records 0 to 499 are the source's own, and each of the first has the partner 500 further on."""
    edges = {(row, 500 + row): 0.99 for row in range(partners)} | dict.fromkeys(inner, 0.9) | dict(further)
    fingerprint = np.arange(1000)
    fingerprint[list(copies)] = -1
    evidence = Evidence(Pairs(*np.array([*edges]).T), np.array([*edges.values()]), np.zeros(len(edges), bool))
    return lacks_duplicates(np.arange(1000) < 500, evidence, fingerprint)


def test_links_between_records_with_different_partners_are_no_duplicates():
    assert lacks(inner=[(row, row + 1) for row in range(200)])


def test_a_few_duplicates_count_when_their_partners_confirm_them():
    assert not lacks(inner=[(0, 450), (1, 451), (2, 3)], further={(450, 500): 0.9, (451, 501): 0.3})


def test_many_shared_partners_show_duplicates_that_the_sources_own_linkage_missed():
    assert not lacks(further={(450 + row, 500 + row): 0.9 for row in range(20)})


def test_copies_are_duplicates_even_without_partners():
    assert not lacks(inner=[(450, row) for row in range(451, 470)], copies=range(450, 470))


def test_a_small_overlap_shows_nothing():
    assert not lacks(partners=50)


@pytest.fixture(scope="module")
def tables():
    return registry(400)[0]


def uniqueness(result):
    return {member.name: member.unique for member in Settings.from_toml(result.settings).sources}


def test_the_run_says_which_sources_are_unique_and_its_model_remembers(tables, tmp_path):
    result = erl_core.unify(tables)
    assert uniqueness(result) == {"deaths": True, "patients": True, "visits": False}
    assert any("no duplicates within deaths or within patients" in note for note in result.notes)
    doubled = result.table.duplicated(["source", "entity_id"]).groupby(result.table["source"]).sum()
    assert doubled.to_dict() == {"deaths": 0, "patients": 0, "visits": 400 // 6}
    result.save_model(tmp_path / "model")
    assert erl_core.unify(tables, model=tmp_path / "model").table["entity_id"].equals(result.table["entity_id"])


def test_a_setting_and_a_label_beat_what_is_found(tables, tmp_path):
    (tmp_path / "settings.toml").write_text('sources = [{name = "deaths", unique = false}]')
    one, other = tables["patients"]["id"][:2]
    labels = pd.DataFrame({"a_id": [f"patients|{one}"], "b_id": [f"patients|{other}"], "label": [1]})
    both = {name: tables[name] for name in ("deaths", "patients")}
    result = erl_core.unify(both, config=tmp_path / "settings.toml", labels=labels)
    assert uniqueness(result) == {"deaths": False, "patients": False}
