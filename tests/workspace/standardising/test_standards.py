"""Standardising in a project: changing the mapping, the next file, and deleting."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from erl_core.domain.errors import InputError
from erl_core.domain.tasks import UNIFY
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.sources import add_source
from erl_core.workspace.deleting import delete_project
from erl_core.workspace.projects.services.projects import create_project
from erl_core.workspace.projects.store.deleting import drop_source
from erl_core.workspace.standardising.services import standards as service
from erl_core.workspace.standardising.store.standards import add_values
from tests.harness.browser import click, download, fill, settle, upload, visit
from tests.harness.projects import add_file, make_project
from tests.harness.traces import traces

FIRMS = pd.DataFrame(
    {"firm": ["Acme Ltd"] * 3 + ["ACME LTD", "Acme Limited", "Zenith Inc", ""], "gift": list("1234567")}
)
MAPPING = b"value,standard\nAcme Ltd,Acme Ltd\nACME LTD,Acme Ltd\nAcme Limited,Acme Ltd\nZenith Inc,Zenith Inc\n"


@pytest.fixture
def project(actor):
    project = make_project(actor, FIRMS, link=False)
    service.import_mapping(actor, project.id, "firm", "mapping.csv", MAPPING)
    return project


def new_column(actor, project):
    return service.export_standardised(actor, project.id, project.a_version, "firm").content["firm_standard"].tolist()


def test_a_split_pressed_twice_is_undone_once_and_a_move_joins_groups(actor, project):
    before = new_column(actor, project)
    for _ in range(2):
        assert service.split_off(actor, project.id, "firm", ["Acme Limited"]) == "Acme Limited"
    assert new_column(actor, project)[3:] == ["Acme Ltd", "Acme Limited", "Zenith Inc", ""]
    service.undo_standard(actor, project.id, "firm")
    assert new_column(actor, project) == before
    with pytest.raises(InputError, match="standard of a group already"):
        service.split_off(actor, project.id, "firm", ["Acme Ltd"])
    with pytest.raises(InputError, match="is blank"):
        service.set_standard(actor, project.id, "firm", ["Acme Ltd"], " ")
    service.set_standard(actor, project.id, "firm", ["Zenith Inc"], "Acme Ltd")
    groups = service.standards_of(actor, project.id, project.a_version, "firm").groups("zenith")
    assert groups.to_numpy().tolist() == [["Acme Ltd", 6, 4, 0]]


def test_the_next_file_needs_a_look_only_at_its_new_values(actor, project):
    service.set_standard(actor, project.id, "firm", ["Acme Ltd", "ACME LTD", "Acme Limited"], "Acme")
    later = add_file(
        actor, project.id, "a", pd.DataFrame({"firm": ["acme ltd.", "Zenith Inc", "Orbit plc"], "gift": 1})
    )
    with pytest.raises(InputError, match="no standard yet"):
        service.export_mapping(actor, project.id, later.id, "firm")
    service.start_proposing(actor, project.id, later.id, "firm")
    wait_for_job(actor, project.id)
    found = service.standards_of(actor, project.id, later.id, "firm")
    assert found.groups(only_new=True)["standard"].tolist() == ["Acme", "Orbit plc"]
    assert service.export_mapping(actor, project.id, later.id, "firm").content["rows"].tolist().count(0) == 3
    service.accept_new_values(actor, project.id, "firm")
    assert service.standards_of(actor, project.id, later.id, "firm").groups(only_new=True).empty


@pytest.mark.parametrize("way", ["project", "mapping", "source"])
def test_what_is_deleted_leaves_the_disk(actor, way):
    project = create_project(actor, "Many", UNIFY)
    add_source(actor.ws, project.id, "firms")
    version = add_file(actor, project.id, "firms", FIRMS)
    secret = pd.DataFrame({"value": ["Acme Ltd"], "rows": 3, "standard": "Quixotic Holdings", "new": False})
    add_values(actor.ws, project.id, "firm", version.id, secret)
    actor.ws.checkpoint()
    assert traces(actor.ws.path, ["Quixotic"])
    if way == "project":
        delete_project(actor, project.id)
    elif way == "mapping":
        service.forget_mapping(actor, project.id, "firm")
    else:
        drop_source(actor.ws, project.id, "firms")
    assert traces(actor.ws.path, ["Quixotic"]) == {}


def test_a_new_user_standardises_a_column_and_downloads_it(tmp_path, serve, page):
    FIRMS.to_csv(tmp_path / "firms.csv", index=False)
    visit(page, serve(tmp_path / "workspace"))
    page.get_by_text("Standardise a column").click()
    click(page, "Create project")
    upload(page, "File", tmp_path / "firms.csv")
    click(page, "Propose standards")
    expect(page.get_by_text("4 values in 2 groups")).to_be_visible()
    settle(page)
    fill(page, "Standard spelling", "**Acme**")
    click(page, "Save")
    expect(page.get_by_text("is now “**Acme**”")).to_be_visible()
    assert pd.read_csv(download(page, "File with a new column"))["firm_standard"][:6].tolist() == [
        *["**Acme**"] * 5,
        "Zenith Inc",
    ]
