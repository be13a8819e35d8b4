"""The library, the command and the app tell one story of a run, and it can pass between them."""

import re

import pandas as pd
import pytest

import erl_core
from erl_core import ErlinkError, InputError
from erl_core.workflows.reporting import report_of
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.projects import list_projects
from erl_core.workspace.quality.services.reports import as_html, build_report
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.results.services.reasons import pair_evidence, pair_verdict
from erl_core.workspace.review.services.labels import correct, import_labels
from erl_core.workspace.runs.services.link_plans import plan_link
from erl_core.workspace.runs.services.linking import start_link
from erl_core.workspace.runs.services.questions import next_question


@pytest.fixture(scope="module")
def answers(example):
    return example.truth[:6].assign(label=[1, 1, 1, 1, 0, 0])


@pytest.fixture(scope="module")
def links(example, answers):
    return erl_core.link(example.a, example.b).refit(answers)


def assert_same_result(result, actor, project_id):
    exported = pd.concat(result_tables(actor, project_id), ignore_index=True)
    columns = [name for name in result.table if name.endswith("id") or name in ("probability", "decided_by")]
    pd.testing.assert_frame_equal(exported[columns], result.table[columns], check_dtype=False, atol=1e-5)
    ours, apps = report_of(result._linked, ["town"]), build_report(actor, project_id, ("town",))
    assert (ours["links"], ours["flow"]) == (apps["links"], apps["flow"])
    for tables in zip(*map(tables_in, (ours, apps)), strict=True):
        pd.testing.assert_frame_equal(*tables, check_dtype=False, atol=1e-5)


def tables_in(report):
    figures = [*(report[name] for name in ("quartiles", "thresholds", "review_gains")), report["groups"]["town"]]
    return [report["rates"], *(one["table"] for one in figures), *(one["columns"] for one in report["inputs"])]


def paragraph(page):
    return re.search('<p class="method">(.*)</p>', page)[1]


def test_the_library_the_command_and_the_app_give_the_same_links_reasons_and_rates(
    linked, actor, links, example, answers, command, tmp_path
):
    for name, table in {"a": example.a, "b": example.b, "labels": answers}.items():
        table.to_csv(f"{name}.csv", index=False)
    import_labels(actor, linked.id, "labels.csv", tmp_path / "labels.csv")
    start_link(actor, linked.id)
    wait_for_job(actor, linked.id)
    assert_same_result(links, actor, linked.id)

    unlinked = links.table.query("b_id == '' and decided_by == 'scorer'")["a_id"].iloc[0]
    pairs = [
        *example.truth[3:8].to_numpy(),
        (unlinked, links.candidates.set_index("a_id")["b_id"][unlinked].iloc[0]),
        ("a1", "b1"),
    ]
    for a_id, b_id in pairs:
        ours, verdict = links.explain(a_id, b_id), pair_verdict(actor, linked.id, a_id, b_id)
        assert (ours.linked, ours.reason) == (verdict.linked, verdict.why)
        weights = pair_evidence(actor, linked.id, a_id, b_id).weights.set_index("field")
        pd.testing.assert_frame_equal(ours.table.set_index("field").loc[weights.index, list(weights)], weights)

    assert command("link a.csv b.csv --labels labels.csv --out command.csv --report command.html")[0] == 0
    links.write("library.csv")
    links.report("library.html")
    assert (tmp_path / "command.csv").read_bytes() == (tmp_path / "library.csv").read_bytes()
    pages = [(tmp_path / f"{name}.html").read_text(encoding="utf-8") for name in ("command", "library")]
    [text] = {*map(paragraph, [*pages, as_html(build_report(actor, linked.id)).decode()])}
    assert "We linked 300 records to 300 others" in text and "Error rates were not measured" in text


@pytest.mark.parametrize("task", ["link", "dedupe", "unify"])
def test_a_result_opens_in_the_app_as_it_is(task, links, example, one_file_example, tmp_path):
    if task == "dedupe":
        earlier = pd.DataFrame({"id": one_file_example.a["id"], "cluster_id": "old-" + one_file_example.a["id"]})
        labels = one_file_example.truth[:3].assign(label=[1, 0, 0])
        result = erl_core.dedupe(one_file_example.a, labels=labels, previous=earlier)
    elif task == "unify":
        a_id, b_id = example.truth.iloc[0]
        result = erl_core.unify({"x": example.a, "y": example.b}, id="id", labels=[(("x", a_id), ("y", b_id), 0)])
    else:
        result = links
    result.to_project("From a notebook", tmp_path / "new")
    with Workspace(tmp_path / "new") as ws:
        [project] = list_projects(actor := local_actor(ws))
        assert_same_result(result, actor, project.id)
        assert plan_link(actor, project.id).up_to_date
        assert next_question(actor, project.id).differs == result.questions(1)["differs"][0]
    pd.testing.assert_frame_equal(result.refit(erl_core.labels(project.name, ws.path)).table, result.table)


def test_answers_come_back_whether_or_not_the_workspace_is_served(links, example, answers, serve, tmp_path):
    folder, said = tmp_path / "served", example.truth[10:11].assign(match=False)
    links.to_project("First", folder)
    with Workspace(folder) as ws:
        correct(actor := local_actor(ws), list_projects(actor)[0].id, said)
    alone = erl_core.labels("First", folder)
    assert len(alone) == len(answers) + 1 and not links.refit(alone).explain(*said.iloc[0, :2]).linked
    server = serve(folder)
    pd.testing.assert_frame_equal(erl_core.labels("First", folder), alone)
    erl_core.link(example.a[:50], example.b).to_project("Second", folder)
    assert erl_core.labels("Second", folder).empty
    with pytest.raises(ErlinkError, match="has a project called “Second”"):
        links.to_project("Second", folder)
    for name in ("labels", "hand-over"):
        assert server.request(f"/control/{name}", "POST", b'{"project": "First"}')[0] == 403


def test_a_wrong_folder_or_name_is_refused(links, tmp_path):
    with pytest.raises(InputError, match="is not a workspace"):
        erl_core.labels("Any", tmp_path / "none")
    assert not (tmp_path / "none").exists()
    with pytest.raises(InputError, match="Give the project a name"):
        links.to_project(" ", tmp_path / "new")
    with pytest.raises(InputError, match="No project is called “Any”"):
        erl_core.labels("Any", tmp_path / "new")
