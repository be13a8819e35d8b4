from pathlib import Path

import pandas as pd
import pytest

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import Source
from erl_core.intake.records import load_records
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.versions import (
    add_version,
    all_versions,
    fetch_records,
    get_version,
    save_upload,
    search_records,
)
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.projects import create_project
from tests.harness.projects import add_file, make_project

PEOPLE = pd.DataFrame(
    {
        "id": ["007", "7", "o'x", "9"],
        'full "name"': ["Zoë Müller", "NA", "Zoe Smith", "100% _"],
        "select": ["Leeds", "York", "Hull", "Leeds"],
    }
)


@pytest.fixture
def version(actor):
    project = make_project(actor, PEOPLE, link=False)
    return get_version(actor.ws, project.id, project.a_version)


def test_records_come_back_exactly_and_in_the_order_asked(ws, version):
    found = fetch_records(ws, version, ["o'x", "unknown", "007", "7", "007"])
    assert found.columns.tolist() == PEOPLE.columns.tolist()
    assert found.to_numpy().tolist() == PEOPLE.iloc[[2, 0, 1]].to_numpy().tolist()
    assert fetch_records(ws, version, []).empty


def test_search_wants_every_word_and_ignores_case_and_accents(ws, version):
    expected = {"ZOE": ["007", "o'x"], "leeds muller": ["007"], "%": ["9"], "o'x": ["o'x"], "zoe york": []}
    assert {text: search_records(ws, version, text).index.tolist() for text in expected} == expected


def test_search_in_some_columns_reveals_nothing_of_the_others(ws, version):
    assert search_records(ws, version, "zoe", columns=["select"]).empty
    assert search_records(ws, version, "york", columns=["select"]).to_dict("index") == {"7": {"select": "York"}}


def test_a_new_version_leaves_the_old_one_as_it_was(actor, version):
    newer = add_file(actor, version.project_id, "a", PEOPLE[:2])
    project = get_project(actor.ws, version.project_id)
    assert project.a_version == project.b_version == newer.id
    assert [(one.number, len(one.load())) for one in all_versions(actor.ws, project.id)] == [(2, 2), (1, 4)]


def test_a_version_is_not_found_through_another_project(actor, version):
    with pytest.raises(InputError):
        get_version(actor.ws, make_project(actor, PEOPLE, link=False).id, version.id)


def test_the_name_of_an_upload_does_not_choose_its_place(ws, version):
    saved = save_upload(ws, version.project_id, "../../x.CSV", b"")
    assert saved == version.upload.with_name("e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855.csv")


@pytest.mark.parametrize("folder", ["id=7", "row=1/v0=x", "copy [1]"])
def test_the_names_of_the_folders_above_a_workspace_change_no_record(folder, tmp_path):
    table = pd.DataFrame({"id": ["a", "b"], "name": ["Ann", "Bo"]})
    with Workspace(tmp_path / folder / "workspace") as ws:
        project = create_project(local_actor(ws), "People").id
        version = add_version(ws, project, "a", tmp_path / "a.csv", load_records(table), Source(), "ada")
        (twin := Path(str(version.records).replace("[1]", "1"))).parent.mkdir(parents=True, exist_ok=True)
        twin.touch()
        assert fetch_records(ws, version, ["b"]).to_dict("list") == {"id": ["b"], "name": ["Bo"]}
