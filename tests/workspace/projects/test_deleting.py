"""What is deleted leaves no byte in the workspace, and takes nothing else with it."""

import shutil
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from erl_core.domain.errors import InputError, WorkspaceError
from erl_core.domain.labels import Labels
from erl_core.domain.lookup import NotReady
from erl_core.workspace.control import open_workspace
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.workspace import DATABASE, Workspace
from erl_core.workspace.deleting import delete_project
from erl_core.workspace.lookup.services.indexes import in_force, require_index
from erl_core.workspace.lookup.services.tokens import make_token
from erl_core.workspace.projects.services.files import discard_upload, keep_upload
from erl_core.workspace.projects.services.projects import create_project, list_projects, open_project
from erl_core.workspace.projects.services.sources import combine_sources, remove_source
from erl_core.workspace.quality.services.signoffs import sign_off
from erl_core.workspace.quality.services.truth import load_truth
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.review.services import review
from erl_core.workspace.review.store.labels import add_import
from erl_core.workspace.runs.services.linking import start_link
from tests.harness.browser import click, visit
from tests.harness.disk import no_room
from tests.harness.forks import popen
from tests.harness.lookups import index_here
from tests.harness.projects import link_here, make_project
from tests.harness.server import until
from tests.harness.sources import add_table, make_registry, registry
from tests.harness.traces import room_for_old_rows, traces

FIXTURES = Path(__file__).parents[2] / "fixtures"
PLANTED = NAME, ID, VALUE, NOTE = "Quaxolotl study", "zyxid", "Wurzelbrumft", "phoned Xanthippe"
KILLED = """
import os, pathlib, pkgutil, sys
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.control import open_workspace
from erl_core.workspace.deleting import delete_project

with open_workspace(pathlib.Path(sys.argv[1])) as ws:
    owner, _, name = sys.argv[3].rpartition(".")
    setattr(pkgutil.resolve_name(owner), name, lambda *_, **__: os._exit(9))
    delete_project(local_actor(ws), sys.argv[2])
"""


def answer(actor, project_id, note):
    card = review.next_card(actor, project_id)
    review.answer(actor, project_id, card.lease.id, card.shown[:1], note=note)


def exports(actor):
    return {one.name: pd.concat(result_tables(actor, one.id)).to_csv() for one in list_projects(actor)}


@pytest.fixture(scope="module")
def planted(tmp_path_factory, example):
    """A workspace, the id of its project that is full of planted values, and the other project's results."""
    a, b = (table.assign(id=ID + table["id"]) for table in (example.a, example.b))
    b.loc[:9, "surname"] = VALUE
    with Workspace(tmp_path_factory.mktemp("planted") / "workspace") as ws:
        kept = make_project(actor := local_actor(ws), example.a[:60], example.b[:60], name="Kept")
        answer(actor, kept.id, "A note that stays")
        results, doomed = exports(actor), make_project(actor, a, b, name=NAME).id
        load_truth(actor, doomed, ID + example.truth)
        add_import(ws, doomed, f"{NAME}.csv", Labels.of([(a["id"][0], b["id"][0], False)]), "ana")
        answer(actor, doomed, NOTE)
        make_token(actor, doomed, NAME, [])
        index_here(ws, doomed)
        sign_off(actor, doomed, NAME)
    return ws.path, doomed, results


@pytest.fixture
def doomed(planted, tmp_path):
    return shutil.copytree(planted[0], tmp_path / "copy"), *planted[1:]


def test_the_search_sees_into_compressed_files_and_knows_where_a_database_hides_rows(tmp_path):
    many = [f"{VALUE} {number}" for number in range(5000)]
    pd.DataFrame({"x": many}).to_parquet(tmp_path / "a.parquet", compression="zstd", write_statistics=False)
    np.savez_compressed(tmp_path / "b.npz", x=np.array(many))
    with zipfile.ZipFile(tmp_path / "c.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "a.parquet", "inner")
    with duckdb.connect(tmp_path / DATABASE) as database:
        database.execute("CREATE TABLE t AS SELECT unnest($1) AS x", [many])
    assert list(traces(tmp_path, [VALUE])) == ["a.parquet", "b.npz", "c.zip", DATABASE]
    with duckdb.connect(tmp_path / DATABASE) as database:
        database.execute("DELETE FROM t WHERE x LIKE '% 7'")
    assert room_for_old_rows(tmp_path)["dead rows of t"] == 1


def test_a_deleted_project_leaves_no_byte_and_work_goes_on(doomed):
    path, project_id, results = doomed
    with open_workspace(path) as ws:
        answer(actor := local_actor(ws), project_id, NOTE)
        assert {DATABASE, f"{DATABASE}.wal"} < traces(path, PLANTED).keys()
        delete_project(actor, project_id)
        assert traces(path, [*PLANTED, project_id]) == room_for_old_rows(path) == {}
        assert exports(actor) == results
        create_project(actor, "Later")
    with open_workspace(path) as ws:
        assert [one.name for one in list_projects(local_actor(ws))] == ["Later", "Kept"]
    assert traces(path, PLANTED) == {} and traces(path, ["A note that stays"])


@pytest.mark.parametrize(
    "killed_at",
    ["shutil.rmtree", "erl_core.workspace.core.store.workspace.Workspace.copy_database", "pathlib.Path.replace"],
)
def test_a_deletion_that_is_killed_halfway_is_finished_at_the_next_start(doomed, killed_at):
    path, project_id, results = doomed
    assert popen([sys.executable, "-c", KILLED, path, project_id, killed_at]).wait() == 9
    assert traces(path, PLANTED)
    with open_workspace(path) as ws:
        assert traces(path, [*PLANTED, project_id]) == room_for_old_rows(path) == {}
        assert exports(local_actor(ws)) == results


def test_a_deletion_on_a_full_disk_says_so_and_is_finished_once_there_is_room(doomed):
    path, project_id, results = doomed
    with open_workspace(path) as ws:
        with pytest.raises(WorkspaceError, match=r"still on the disk.*disk is full"), no_room(beyond=100_000):
            delete_project(local_actor(ws), project_id)
        assert exports(local_actor(ws)) == results
    with open_workspace(path):
        assert traces(path, PLANTED) == room_for_old_rows(path) == {}


def test_others_read_write_and_download_during_a_deletion(doomed):
    path, project_id, results = doomed
    with open_workspace(path) as ws, ThreadPoolExecutor() as pool:
        kept, ended = list_projects(actor := local_actor(ws))[-1].id, threading.Event()

        def keep_on(work):
            turns = 0
            while not ended.wait(0.005):
                work(turns := turns + 1)
            return turns

        download = iter(result_tables(actor, kept))
        first = next(download)
        reading = pool.submit(keep_on, lambda _: open_project(actor, kept))
        writing = pool.submit(keep_on, lambda turn: create_project(actor, f"New {turn}"))
        try:
            delete_project(actor, project_id)
        finally:
            ended.set()
        assert pd.concat([first, *download]).to_csv() == results["Kept"]
        assert reading.result() and 1 + writing.result() == len(list_projects(actor))
        assert traces(path, PLANTED) == {}


def test_a_job_and_an_index_that_are_being_made_go_with_their_project(doomed):
    path, project_id, _ = doomed
    with open_workspace(path) as ws:
        start_link(actor := local_actor(ws), project_id)
        with pytest.raises(NotReady):
            require_index(ws, in_force(ws, project_id, ("surname",)), 0)
        until(lambda: len(list(path.glob("tmp/**/task.json"))) == 2, "both tasks")
        delete_project(actor, project_id)
        assert traces(path, [*PLANTED, project_id]) == {}


def test_work_that_was_under_way_brings_nothing_back(actor):
    project_id = create_project(actor, NAME).id
    delete_project(actor, project_id)
    with actor.ws.scratch() as scratch, pytest.raises(InputError, match="no longer exists"):
        (scratch / "late").write_text(VALUE)
        actor.ws.place(scratch / "late", actor.ws.folder(project_id) / "late")
    with pytest.raises(InputError, match="no longer exists"):
        actor.ws.run("sources.add", project_id=project_id, name=VALUE, is_unique=True)
    assert traces(actor.ws.path, [*PLANTED, project_id]) == {}


def test_delete_for_good_leaves_no_byte_while_the_workspace_is_served(doomed, serve, page):
    path, project_id, _ = doomed
    visit(page, server := serve(path), "projects")
    page.get_by_role("button", name="More").first.click()
    page.get_by_role("menuitem", name="Delete").click()
    click(page, "Delete for good")
    page.get_by_text(NAME).first.wait_for(state="detached")
    assert traces(path, [*PLANTED, project_id]) == room_for_old_rows(path) == {}
    visit(page, server, "results")
    assert page.get_by_role("tab", name="Look up").is_visible()


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
@pytest.mark.parametrize("deleted_by_it", [False, True], ids=["deleted now", "deleted then"])
def test_the_projects_of_an_earlier_release_leave_no_byte(release, deleted_by_it, tmp_path):
    shutil.unpack_archive(FIXTURES / release / "workspace.zip", tmp_path)
    with duckdb.connect(tmp_path / DATABASE) as database:
        [(project_id,)] = database.execute("SELECT id FROM projects WHERE name = 'products'").fetchall()
        database.execute("UPDATE judgements SET note = $1 WHERE project_id = $2", [NOTE, project_id])
        if deleted_by_it:
            database.execute("DELETE FROM projects WHERE id = $1", [project_id])
            database.execute("INSERT INTO deleted_projects VALUES ($1)", [project_id])
    values = [NOTE, project_id, pd.read_csv(FIXTURES / release / "products" / "a.csv").iloc[0, 1]]
    assert {value for held in traces(tmp_path, values).values() for value in held} == {*values}
    with open_workspace(tmp_path) as ws:
        if not deleted_by_it:
            delete_project(local_actor(ws), project_id)
        assert traces(tmp_path, values) == {} and room_for_old_rows(tmp_path).keys() <= {"log"}  # Of later work.
        assert {"people", "duplicates"} <= exports(local_actor(ws)).keys()


@pytest.mark.parametrize("linked", [False, True])
def test_a_source_that_no_run_used_leaves_no_byte(actor, linked):
    project = make_registry(actor, ("patients", "deaths"), link=linked)
    add_table(actor, project.id, NAME, registry()[0]["visits"].assign(street=VALUE, id=lambda table: ID + table["id"]))
    combine_sources(actor, project.id)
    remove_source(actor, project.id, NAME)
    assert traces(actor.ws.path, PLANTED) == room_for_old_rows(actor.ws.path) == {}
    combine_sources(actor, project.id)
    link_here(actor, project.id)
    assert {*pd.concat(result_tables(actor, project.id))["source"]} == {"patients", "deaths"}


def test_an_upload_that_was_never_read_goes_when_it_is_discarded_or_at_the_next_start(actor, example):
    project = make_project(actor, example.a[:9], link=False)
    keep_upload(actor, project.id, "left.csv", NOTE.encode())
    for data in (VALUE, example.a[:9].to_csv(index=False)):
        discard_upload(actor, project.id, keep_upload(actor, project.id, "a.csv", data.encode()))
    assert list(traces(actor.ws.path, PLANTED).values()) == [[NOTE]]
    actor.ws.close()
    with open_workspace(actor.ws.path) as ws:
        assert traces(ws.path, PLANTED) == {}
        assert len(list(ws.folder(project.id).glob("uploads/*"))) == 1
