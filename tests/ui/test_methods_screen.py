import pandas as pd
import pytest
from playwright.sync_api import expect

from erl_core.domain.errors import InputError
from erl_core.domain.experiments import Plan
from erl_core.domain.labels import Labels
from erl_core.services.data.truth import load_truth
from erl_core.services.jobs import cancel_job, job_status, wait_for_job
from erl_core.services.projects import open_project
from erl_core.services.review.labels import correct
from erl_core.services.runs import experiments
from erl_core.store.labels import add_import
from erl_core.store.runs import run_in_force
from erl_core.store.workspace import Workspace
from tests.harness.browser import download, settle, unfold, upload, visit


def test_an_analyst_compares_three_methods_reads_the_chart_and_adopts_one(ws, linked, example, serve, page, tmp_path):
    example.truth.to_csv(tmp_path / "truth.csv", index=False)
    ws.close()
    server = serve(ws.path)
    visit(page, server, "methods", linked.id)
    upload(page, "Truth file", tmp_path / "truth.csv")
    expect(page.get_by_text("19 trials, roughly")).to_be_visible()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Comparison 1 is ready.")).to_be_visible()
    settle(page)

    chart = page.locator(".js-plotly-plot")
    expect(chart.locator(".legendtext")).to_have_text(["auto", "all-but-one", "fellegi-sunter"])
    points = chart.evaluate("chart => Object.fromEntries(chart.data.map(one => [one.name, [one.x[0], one.y[0]]]))")
    table = pd.read_csv(download(page, "Download CSV")).query("k == 20").set_index("method")
    for method, point in points.items():
        assert point == pytest.approx(table.loc[method, ["flr", "mmr"]].tolist())
    assert points["all-but-one"][1] > points["fellegi-sunter"][1] + 0.1
    page.get_by_role("tab", name="Blocking").click()
    expect(page.get_by_text("Blocking by terms:")).to_be_visible()
    page.get_by_role("tab", name="Error rates").click()
    settle(page)

    page.locator(".st-key-use-fellegi-sunter").get_by_role("button").click()
    expect(page.get_by_text("Run 2 linked")).to_be_visible()
    expect(page.get_by_text("In use")).to_be_visible()
    unfold(page, "m and u of the run in force")
    expect(page.get_by_text("EM converged after")).to_be_visible()
    server.stop()
    with Workspace(ws.path) as reopened:
        settings = run_in_force(reopened, linked.id).settings
    assert (settings.method, settings.k) == ("fellegi-sunter", 20)


def test_a_cancelled_comparison_of_one_file_can_be_taken_up_again(actor, deduped, one_file_example):
    plan = Plan.of(methods=["all-but-one"], ks=[2], seeds=[1])
    with pytest.raises(InputError, match="load a truth"):
        experiments.start_experiment(actor, deduped.id, plan, "truth")
    load_truth(actor, deduped.id, one_file_example.truth)
    experiments.start_experiment(actor, deduped.id, plan, "truth")
    cancel_job(actor, deduped.id)
    (stopped,) = experiments.list_experiments(actor, deduped.id)
    assert not stopped.finished
    experiments.start_experiment(actor, deduped.id, stopped.plan, stopped.source)
    wait_for_job(actor, deduped.id)
    (done,) = experiments.list_experiments(actor, deduped.id)
    assert (done.number, done.finished, done.tables()["methods"]["method"].tolist()) == (1, True, ["all-but-one"])


def test_only_random_samples_and_complete_imports_count_as_labelled_records(actor, linked):
    correct(actor, linked.id, pd.DataFrame({"a_id": ["a1"], "b_id": ["b1"], "match": [True]}))
    add_import(actor.ws, linked.id, "audit", Labels.of([("a2", "b2", True)], ["a2"]), actor.name, "sample")
    assert experiments.labelled_records(actor, linked.id) == {}
    add_import(actor.ws, linked.id, "cards", Labels.of([("a3", "b3", False)]), actor.name, "sample")
    add_import(actor.ws, linked.id, "file", Labels.of([("a4", "b4", True)], ["a4", "a5"]), actor.name)
    assert experiments.labelled_records(actor, linked.id) == {"sample": 1, "import": 2}


def test_adopting_a_method_that_lacks_its_labels_keeps_the_run_in_force(actor, linked):
    assert experiments.adopt_method(actor, linked.id, "cosine-mec, fine-tuned", 5) is None
    project = open_project(actor, linked.id)
    assert (project.settings.method, project.settings.neural.fine_tune, project.settings.k) == ("cosine-mec", True, 5)
    assert (project.run_id, job_status(actor, linked.id)) == (linked.run_id, None)
