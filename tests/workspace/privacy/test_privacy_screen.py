"""A manager erases on a served workspace, removes an old run, and reads the log."""

from urllib.request import urlopen

from playwright.sync_api import expect

from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.quality.services.signoffs import sign_off
from erl_core.workspace.results.services.correcting import accept_links
from tests.harness.browser import click, visit
from tests.harness.projects import link_here, make_project
from tests.harness.traces import traces
from tests.harness.user import at_the_screens

FIRST, SECOND = ("zyxid1", "Wurzelbrumft"), ("zyxid2", "Quaxolotl")


def test_a_manager_erases_removes_and_reads_the_log(tmp_path, example, serve, page, command):
    a, b = example.a[:60].copy(), example.b[:60]
    a.loc[:1, ["id", "surname"]] = [FIRST, SECOND]
    with Workspace(path := tmp_path / "workspace") as ws:
        project_id = make_project(actor := local_actor(ws), a, b).id
        link_here(actor, project_id)
        accept_links(actor, project_id, [(FIRST[0], b["id"][0])])
        sign_off(actor, project_id, "March")
    server = serve(path)

    def download():
        with urlopen(f"{server.url}/download/{project_id}/links?a=surname") as response:
            return response.read().decode()

    visit(page, server, "results")
    assert FIRST[1] in download()
    visit(page, server, "privacy")
    page.get_by_label("Id of the record", exact=True).fill(FIRST[0])
    click(page, "Show what will go")
    page.get_by_text(f"{b['id'][0]} in b").click()
    page.get_by_role("button", name="Erase 2 records").wait_for()
    click(page, "Erase 2 records")
    click(page, "Erase for good")
    page.get_by_text("Erased 2 records").wait_for()
    assert traces(path, FIRST) == {} and FIRST[1] not in download()

    assert command("erase Test --yes --workspace", path, SECOND[0])[0] == 0
    assert traces(path, SECOND) == {}

    page.get_by_role("tab", name="Space").click()
    page.get_by_role("button", name="Remove 1 item").wait_for()
    click(page, "Remove 1 item")
    click(page, "Remove for good")
    page.get_by_text("Removed 1 item").wait_for()
    page.get_by_role("tab", name="Access log").click()
    expect(page.get_by_role("link", name="Download the whole log")).to_be_visible()
    with urlopen(f"{server.url}/download/{project_id}/access-log") as response:
        actions = [line.split(",")[2] for line in response.read().decode().splitlines()[1:]]
    assert [one for one in actions if one != "searched"] == ["removed", "erased", "downloaded", "erased", "downloaded"]
    server.stop()
    with Workspace(path) as ws, at_the_screens(local_actor(ws)) as user:
        for screen in ("data", "results", "review", "quality"):
            user.visit(screen, project_id)
            assert not user.app.error
