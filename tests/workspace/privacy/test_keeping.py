"""Old runs and versions go unless something needs them, and the access log says who did what."""

import pandas as pd

from erl_core.workspace.control import open_workspace
from erl_core.workspace.core.store.runs import all_runs
from erl_core.workspace.core.store.versions import all_versions
from erl_core.workspace.privacy.services.access_log import export_accesses, recent_accesses
from erl_core.workspace.privacy.services.keeping import remove_items, set_retention, space_used
from erl_core.workspace.privacy.store import space
from erl_core.workspace.projects.services.files import keep_upload, use_upload
from erl_core.workspace.projects.services.sources import combine_sources
from erl_core.workspace.quality.services.reports import build_report
from erl_core.workspace.quality.services.signoffs import sign_off
from erl_core.workspace.results.services.changes import latest_changes
from erl_core.workspace.results.services.correcting import accept_links
from erl_core.workspace.results.services.results import find_records
from erl_core.workspace.review.services import review
from tests.harness.projects import add_file, link_here, make_project, refresh_here, result_of
from tests.harness.sources import make_registry, registry
from tests.harness.traces import traces

GONE = "Wurzelbrumft"


def remove_all(actor, project_id):
    return remove_items(actor, project_id, [item.id for item in space_used(actor, project_id).items])


def test_every_column_that_names_a_run_or_a_version_is_known(actor):
    columns = {name for row in actor.ws.rows("privacy.text_columns") for name in row["columns"]}
    assert {name for name in columns if "version" in name or "run" in name} <= space.REFERENCES


def test_an_unchanged_file_makes_no_version_and_a_refresh_on_it_still_works(actor, example, tmp_path):
    a, b = example.a[:50], example.b[:50]
    project = make_project(actor, a, b)
    again = keep_upload(actor, project.id, "april.csv", a.to_csv(index=False).encode())
    assert use_upload(actor, project.id, "a", again).id == project.a_version
    report = refresh_here(actor, project.id, tmp_path, a=a, b=b)
    assert (report["run"], report["new"], report["withdrawn"]) == (2, 0, 0)
    assert len(all_versions(actor.ws, project.id)) == len(list(actor.ws.folder(project.id).glob("uploads/*"))) == 2


def test_what_answers_and_sign_offs_need_stays_and_the_rest_leaves_no_byte(actor, example, tmp_path):
    a, b = example.a[:50], example.b[:50]
    project_id = make_project(actor, a, b).id
    accept_links(actor, project_id, [(a["id"][0], b["id"][0])])
    refresh_here(actor, project_id, tmp_path, a=a[:49])
    sign_off(actor, project_id, "February")
    refresh_here(actor, project_id, tmp_path, a=a.replace(a["surname"][9], GONE))
    review.next_card(actor, project_id)
    refresh_here(actor, project_id, tmp_path, a=a[:48])
    before, items = result_of(actor, project_id), space_used(actor, project_id).items
    assert [one.needed_by for one in items] == [
        *("The result", "", "A sign-off", ""),
        *("The next Link", "", "Run 2", "Answers", "Answers"),
    ]
    assert remove_items(actor, project_id, [items[5].id]) == 0 and traces(actor.ws.path, [GONE])
    assert remove_all(actor, project_id) == 3 and traces(actor.ws.path, [GONE]) == {}
    assert result_of(actor, project_id).equals(before) and latest_changes(actor, project_id) is None
    assert build_report(actor, project_id)["summary"]
    review.next_card(actor, project_id)
    assert refresh_here(actor, project_id, tmp_path, a=a)["run"] == 5


def test_with_many_sources_the_parts_of_the_result_stay(actor):
    project_id, deaths = make_registry(actor, ("patients", "deaths"), size=40).id, registry(40)[0]["deaths"]
    add_file(actor, project_id, "deaths", deaths[1:])
    combine_sources(actor, project_id)
    assert remove_all(actor, project_id) == 0
    link_here(actor, project_id)
    before = result_of(actor, project_id)
    assert remove_all(actor, project_id) == 3 and result_of(actor, project_id).equals(before)


def test_past_an_age_they_go_at_the_next_start(actor, example):
    project_id = make_project(actor, example.a[:30]).id
    link_here(actor, project_id)
    link_here(actor, project_id)
    set_retention(actor, project_id, 30)
    with actor.ws.transaction():
        actor.ws.generated("UPDATE runs SET created_at = now() - INTERVAL 31 DAY WHERE number <> 2")
    actor.ws.close()
    with open_workspace(actor.ws.path) as ws:
        assert [run.number for run in all_runs(ws, project_id)] == [3, 2]
        assert len(list(ws.folder(project_id).glob("runs/*"))) == 2


def test_the_log_says_who_searched_and_not_for_what(actor, example):
    project_id = make_project(actor, example.a[:30]).id
    assert export_accesses(actor, project_id).content.empty
    for text in ("", GONE, "Quaxolotl"):
        find_records(actor, project_id, "a", text)
    assert recent_accesses(actor, project_id).drop(columns="time").to_numpy().tolist() == [
        ["local", "searched", "records"]
    ]
    assert pd.Timestamp(export_accesses(actor, project_id).content["time"][0]).tzname() == "UTC"
    assert traces(actor.ws.path, [GONE]) == {}
