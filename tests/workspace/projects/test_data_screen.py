import tomllib

import pytest
from playwright.sync_api import expect

from erl_core.intake.example import products
from erl_core.intake.formats.writing import write_table
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.files import FOLDER_VARIABLE
from erl_core.workspace.projects.services.projects import create_project, open_project
from tests.harness.browser import choose, click, fill, unfold, upload, visit
from tests.harness.screens import unescaped
from tests.harness.server import Server


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server, a folder for files, and an empty project for each test that needs a browser."""
    home = tmp_path_factory.mktemp("data-screen")
    (files := home / "files").mkdir()
    with Workspace(home / "workspace") as ws:
        projects = [create_project(local_actor(ws), f"Project {number}").id for number in range(2)]
    env = {"ERLINK_DATABASE_CRM": f"sqlite:///{files}/crm.db"}
    with Server(home / "workspace", env=env) as server:
        yield server, files, projects


def saved_settings(server, project):
    return tomllib.loads(server.request(f"/download/{project}/settings")[2].decode())


def test_files_that_cannot_be_linked_each_get_one_message(actor, user, example):
    def alert():
        (only,) = (*user.app.error, *user.app.warning, *user.app.info)
        return unescaped(only.value)

    user.visit("data", create_project(actor, "People").id)
    user.upload("File A", "empty.csv", "")
    assert "empty.csv is empty" in alert()
    user.upload("File A", "header.csv", "id,name\n")
    assert "header.csv has a header but no records" in alert()
    user.upload("File A", "a.csv", example.a)
    user.upload("File B", "shop.csv", products(100).b)
    assert "a.csv and shop.csv have no field in common" in alert()
    assert not user.controls("Link the files")

    user.choose("Add a column of A", "surname")
    user.choose("Add a column of B", "name")
    assert user.controls("Link the files")


def test_an_analyst_mends_the_reading_and_prepares_a_column(site, page):
    server, files, (project, _) = site
    (files / "odd.csv").write_text("id;<b>who</b> ![](x);born\n1;Lee, Ann;07/03/1984\n1;Chen, Bo;01/02/1990\n")
    visit(page, server, "data", project)
    upload(page, "File A", files / "odd.csv")
    expect(page.get_by_test_id("stAlert")).to_contain_text("row 3: the id “id” repeats that of row 2")
    unfold(page, "Read it in another way")
    page.get_by_text("Use row numbers as ids").click()
    click(page, "Read again")
    expect(page.get_by_test_id("stAlert")).to_contain_text("day and month cannot be told apart")
    click(page, "Month first")
    expect(page.get_by_test_id("stAlert")).to_have_count(0)

    unfold(page, "Prepare")
    choose(page, "New step", "Split a column")
    choose(page, "Column", "<b>who</b> ![](x)")
    fill(page, "Split at", ",")
    fill(page, "New columns", "last, first")
    expect(page.get_by_text("Preview: this changes 2 of 2 records.")).to_be_visible()
    click(page, "Add step")
    expect(page.get_by_text("1. Split “<b>who</b> ![](x)” at “,” into “last”, “first”")).to_be_visible()
    expect(page.get_by_text("2 records · 5 columns · ids: row numbers")).to_be_visible()
    assert not page.get_by_test_id("stMain").locator("b, img").count()
    source = saved_settings(server, project)["a"]
    assert (source["id"], source["read"], len(source["prepare"])) == ([], {"date_order": "month-first"}, 1)
    click(page, "Remove step")
    expect(page.get_by_text("2 records · 3 columns")).to_be_visible()

    unfold(page, "Id, and how the file is read")
    choose(page, "Id columns", "id")
    page.keyboard.press("Escape")
    click(page, "Read again")
    refusal = page.get_by_test_id("stAlert").filter(has_text="repeats that of row 2")
    assert refusal.bounding_box()["y"] < page.get_by_role("button", name="Read again").bounding_box()["y"]


def test_an_analyst_changes_the_fields_and_links_with_one_press(actor, user, example, tmp_path, monkeypatch):
    (files := tmp_path / "files").mkdir()
    example.b.to_csv(files / "b.csv", index=False)
    monkeypatch.setenv(FOLDER_VARIABLE, str(files))
    user.visit("data", project := create_project(actor, "People").id)
    user.upload("File A", "a.csv", example.a)
    user.choose("Or take file B from the server's folder", "b.csv")
    assert user.words.count("alike in clear matches") == 6 and "A quick look found these" in user.words
    user.choose("Kind of field 5", "Category")
    user.click("Remove", place=3)
    assert "Not compared in b.csv: street. It is not among the chosen fields." in user.words
    kinds = {field.a[0]: field.kind for field in open_project(actor, project).settings.fields}
    assert (kinds["town"], len(kinds)) == ("category", 5)
    user.click("Link the files")
    assert "Run 1 linked" in user.words


def test_doubts_are_settled_on_the_card_an_upload_is_freed_and_a_table_is_taken(site, page, example):
    server, files, (_, project) = site
    (files / "old.csv").write_bytes("id,name,paid\n1,José,5\n2,Zoë,6\n3,Ann,7\nTotal,,18\n".encode("cp850"))
    write_table(example.b, f"sqlite:///{files}/crm.db#register")
    visit(page, server, "data", project)
    upload(page, "File A", files / "old.csv")
    choose(page, "If they look wrong, read it as", "Western (DOS)")
    expect(page.get_by_text("“José”, “Zoë”")).to_be_visible()
    click(page, "Leave this row out")
    expect(page.get_by_text("3 records")).to_be_visible()
    metrics = server.request("/_stcore/metrics")[2]
    assert b"cache_memory_bytes" in metrics and b"UploadedFileManager" not in metrics
    choose(page, "Or take file B from a database", "crm")
    choose(page, "Table for file B", "register")
    expect(page.get_by_text("File B: crm#register")).to_be_visible()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Fields")

    (files / "wrong.csv").write_text("id,name\n")
    page.get_by_role("button", name="Replace").last.click()
    upload(page, "Another file B", files / "wrong.csv")
    expect(page.get_by_text("wrong.csv has a header but no records")).to_be_visible()
    expect(page.get_by_test_id("stPopoverBody")).to_have_count(0)
