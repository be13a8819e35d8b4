"""Records that lookups added outlast the next upload."""

import shutil

import duckdb
import pytest

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import Filter, Source
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.additions import Addition, add_addition
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.workspace import DATABASE, Workspace
from erl_core.workspace.lookup.services.additions import append_waiting
from erl_core.workspace.projects.services.files import count_added, current_files, keep_upload, use_upload
from erl_core.workspace.results.services.changes import latest_changes
from erl_core.workspace.runs.services.repeating import NewFile, start_refresh
from tests.harness.projects import make_project

ADDED = {"lookup-1": "Quist", "n2": "Roe"}


@pytest.fixture(scope="module")
def added(tmp_path_factory, example):
    """Two records were appended to A. A third, its first, was only queued."""
    with Workspace(tmp_path_factory.mktemp("added") / "workspace") as ws:
        project_id = make_project(actor := local_actor(ws), example.a[:60], example.b[:60]).id
        add_addition(ws, project_id, Addition("queued", example.a["id"][0], None), "token")
        for a_id, surname in ADDED.items():
            add_addition(ws, project_id, Addition(a_id, a_id, {"id": a_id, "surname": surname}), "token")
        append_waiting(ws, project_id)
        wait_for_job(actor, project_id)
    return ws.path, project_id


@pytest.fixture(params=["listed", "as 0.2.0 left them"])
def project(added, tmp_path, request):
    path = shutil.copytree(added[0], tmp_path / "copy")
    if request.param != "listed":
        with duckdb.connect(path / DATABASE) as database:
            database.execute("DELETE FROM added_records")
    with Workspace(path) as ws:
        yield local_actor(ws), added[1]


def replace(project, table, reading=None):
    upload = keep_upload(*project, "may.csv", table.to_csv(index=False).encode())
    records = use_upload(*project, "a", upload, reading).load()
    return dict(zip(records.ids, records.values["surname"], strict=True))


def test_they_stay_until_an_upload_has_their_ids_or_a_filter_leaves_them_out(project, example):
    may = example.a[1:50]
    uploaded = dict(zip(may["id"], may["surname"], strict=True))
    assert replace(project, may) == uploaded | ADDED
    assert replace(project, may) == uploaded | ADDED
    june = may.assign(id=[*may["id"][:-1], "n2"])
    assert replace(project, june)["n2"] == may["surname"].iloc[-1]
    assert replace(project, may) == uploaded | {"lookup-1": "Quist"}
    assert count_added(*project, current_files(*project)["a"].id) == 1
    assert replace(project, may, Source(prepare=[Filter(column="id", test="is not", value="lookup-1")])) == uploaded


def test_another_id_column_is_refused_since_they_would_be_lost(project, example):
    with pytest.raises(InputError, match=r"Lookups have added records to a\.csv \(2\)"):
        replace(project, example.a.assign(ref="r" + example.a["id"]), Source(id="ref"))


@pytest.mark.parametrize("project", ["listed"], indirect=True)
def test_a_monthly_refresh_and_an_append_keep_them_and_say_so(project, example):
    for rows, append in ((example.a[1:70], False), (example.a[70:75], True)):
        start_refresh(*project, {"a": NewFile("may.csv", rows.to_csv(index=False).encode(), append)})
        wait_for_job(*project)
        assert "may.csv keeps the records that lookups added (2)." in latest_changes(*project).notes
    assert {*run_in_force(project[0].ws, project[1]).a_ids()} == {*example.a["id"][1:75], *ADDED}
