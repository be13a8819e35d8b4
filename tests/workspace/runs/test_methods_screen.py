import pandas as pd
import pytest
from playwright.sync_api import expect

from erl_core.charts.standings import standings
from erl_core.domain.errors import InputError
from erl_core.domain.experiments import Plan, adopted
from erl_core.domain.labels import Labels
from erl_core.evaluation.verdicts import percent
from erl_core.intake.example import people
from erl_core.workflows.experiments.tables import failures
from erl_core.workspace.core.services.jobs import cancel_job, job_status, wait_for_job
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.projects import open_project, update_settings
from erl_core.workspace.quality.services import quality
from erl_core.workspace.quality.services.truth import load_truth, remove_truth, say_what_truth_covers
from erl_core.workspace.review.services.labels import correct, labels_of
from erl_core.workspace.review.store.labels import add_import
from erl_core.workspace.runs.services import experiments
from erl_core.workspace.runs.services.experiments import Staleness
from tests.harness.browser import download, settle, unfold, upload, visit
from tests.harness.projects import link_here, make_project
from tests.harness.screens import drawn, words_on
from tests.harness.workers import jobs_here


def test_an_analyst_compares_three_methods_reads_the_chart_and_adopts_one(ws, actor, serve, page, tmp_path):
    example = people(100)
    linked = make_project(actor, example.a, example.b)
    example.truth.to_csv(tmp_path / "truth.csv", index=False)
    ws.close()
    server = serve(ws.path)
    visit(page, server, "methods", linked.id)
    upload(page, "Truth file", tmp_path / "truth.csv")
    expect(page.get_by_text("25 trials, roughly")).to_be_visible()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Comparison 1 is ready.")).to_be_visible()
    settle(page)

    chart = page.locator(".js-plotly-plot")
    expect(chart.locator(".legendtext")).to_have_count(3)
    expect(page.get_by_role("heading", name="The best method is")).to_be_visible()
    expect(page.get_by_role("tab", name="Routing")).to_have_count(0)
    points = chart.evaluate("chart => Object.fromEntries(chart.data.map(one => [one.name, [one.x[0], one.y[0]]]))")
    table = pd.read_csv(download(page, "Download CSV")).query("k == 20").set_index("method")
    for method, point in points.items():
        assert point == pytest.approx(table.loc[method, ["flr_as_run", "mmr_as_run"]].tolist())
    assert points["all-but-one"][1] > points["fellegi-sunter"][1] + 0.1
    page.get_by_role("tab", name="Blocking").click()
    expect(page.get_by_text("Blocking by terms:")).to_be_visible()
    page.get_by_role("tab", name="Error rates").click()
    settle(page)

    page.locator(".st-key-use-fellegi-sunter").get_by_role("button").click()
    expect(page.get_by_text("Run 2 linked")).to_be_visible()
    expect(page.get_by_text("In use")).to_be_visible()
    unfold(page, "Field weights of the run in force")
    expect(page.get_by_text("EM converged after")).to_be_visible()
    server.stop()
    with Workspace(ws.path) as reopened:
        settings = run_in_force(reopened, linked.id).settings
    assert (settings.method, settings.k) == ("fellegi-sunter", 20)


def test_a_cancelled_comparison_of_one_file_can_be_taken_up_again(actor, deduped, one_file_example):
    plan = Plan.of(methods=["all-but-one"], ks=[2], seeds=[1])
    with pytest.raises(InputError, match="load a truth"):
        experiments.start_experiment(actor, deduped.id, plan, "truth")
    load_truth(actor, deduped.id, one_file_example.truth[:5])
    say_what_truth_covers(actor, deduped.id, "named")
    with pytest.raises(InputError, match="at least 20 labelled records"):
        experiments.start_experiment(actor, deduped.id, plan, "truth")
    assert experiments.list_experiments(actor, deduped.id) == []
    load_truth(actor, deduped.id, one_file_example.truth)
    with jobs_here(held=lambda _: True):
        experiments.start_experiment(actor, deduped.id, plan, "truth")
        cancel_job(actor, deduped.id)
    (stopped,) = experiments.list_experiments(actor, deduped.id)
    assert not stopped.finished and experiments.can_go_on(actor, deduped.id)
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


def test_a_method_is_shown_with_the_rates_that_adopting_it_gives(actor):
    files = people(120, noise=0.45)
    project = make_project(actor, files.a, files.b).id
    correct(actor, project, files.truth[:10].assign(match=True))
    load_truth(actor, project, files.truth[:-4])
    say_what_truth_covers(actor, project, "all")
    experiments.start_experiment(actor, project, Plan.of(methods=["auto"], ks=[3], seeds=[1]), "truth")
    wait_for_job(actor, project)
    (done,) = experiments.list_experiments(actor, project)
    shown = standings(done.tables()["methods"], done.records // 2).iloc[0]
    assert (shown["labels"], shown["half"]) == (10, 60)

    update_settings(actor, project, **dict(adopted(open_project(actor, project).settings, "auto", 3)))
    link_here(actor, project, labels_of(actor, project))
    delivered = quality.overview(actor, project).rates.query("result == 'automatic'").iloc[0]
    assert shown[["flr", "mmr"]].tolist() == pytest.approx(delivered[["flr", "mmr"]].tolist())


def test_the_truth_panel_names_a_file_whose_ids_are_row_numbers(ws, actor, example):
    project = make_project(actor, example.a, example.b.drop(columns="id"))
    with drawn(ws, "methods", project.id) as app:
        assert "The ids of b.csv are its row numbers" in words_on(app)
        assert "The ids of a.csv" not in words_on(app)


def test_a_comparison_says_what_has_changed_and_goes_with_its_truth(actor):
    files = people(40)
    project = make_project(actor, files.a, files.b).id
    load_truth(actor, project, files.truth)
    with jobs_here():
        experiments.start_experiment(actor, project, Plan.of(methods=["exact"], ks=[1], seeds=[1]), "truth")
        wait_for_job(actor, project)
    (done,) = experiments.list_experiments(actor, project)

    def now():
        return experiments.staleness(actor, project, done)

    update_settings(actor, project, **dict(adopted(open_project(actor, project).settings, "exact", 3)))
    assert now() == Staleness()
    update_settings(actor, project, ignore=("town",))
    correct(actor, project, files.truth[:1].assign(match=True))
    assert now() == Staleness(("settings", "labels"))
    load_truth(actor, project, files.truth[1:])
    assert now().void
    remove_truth(actor, project)
    assert now().void


def test_one_column_gets_a_plan_that_runs_and_the_same_rates_in_the_table_and_the_chart(ws, actor, serve, page):
    files = people(40, noise=0.45)
    a, b = (one[["id"]].assign(name=one["first_name"] + " " + one["surname"]) for one in (files.a, files.b))
    project = make_project(actor, a, b, link=False).id
    load_truth(actor, project, files.truth)
    with jobs_here():
        experiments.start_experiment(actor, project, experiments.first_plan(actor, project).but(seeds=(1,)), "truth")
        wait_for_job(actor, project)
    tables = experiments.list_experiments(actor, project)[0].tables()
    assert failures(tables["trials"]) == [] and (tables["methods"]["mmr_as_run"] < 1).all()
    missed = tables["methods"].query("method == 'auto'")["mmr_as_run"].tolist()
    ws.close()

    page.set_viewport_size({"width": 390, "height": 1400})
    visit(page, serve(ws.path), "methods", project)
    rates = page.get_by_test_id("stText").filter(has_text=f" false links, {percent(missed[-1])} missed matches").first
    assert rates.bounding_box()["x"] + rates.bounding_box()["width"] <= 390
    page.get_by_role("tab", name="More candidates").click()
    expect(page.get_by_text("does as well with")).to_be_visible()
    settle(page)
    expect(page.get_by_text("These are the rates that “Use this” gives")).to_be_visible()
    drawn = page.locator(".js-plotly-plot").evaluate(
        "chart => [...chart._fullData.find(one => one.name === 'auto' && one.yaxis === 'y2').y]"
    )
    assert drawn == pytest.approx(missed)
