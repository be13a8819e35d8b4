"""Each rate is the same on the screen, in the chart, in the report and from `erlink evaluate`."""

import json
from dataclasses import replace

import pandas as pd
import pytest
from typer.testing import CliRunner

from erl_core.charts import rates as charts
from erl_core.charts import tables
from erl_core.cli.main import app
from erl_core.domain.errors import InputError
from erl_core.domain.tasks import LINK
from erl_core.evaluation.verdicts import percent
from erl_core.intake.example import duplicates, people
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.quality.services import audits, quality, reports, truth
from erl_core.workspace.results.services.exports import result_tables
from tests.harness.auditing import answer_audit, draw_audit
from tests.harness.projects import make_project
from tests.harness.workers import jobs_here


def everywhere(actor, project_id):
    """The source and the two rates, once they are found to be the same in every place that shows them."""
    overview, chart = quality.overview(actor, project_id), quality.by_threshold(actor, project_id)
    run, rates = overview.run, overview.rates.iloc[0][["flr", "mmr"]].tolist()
    lines = [line for line in charts.by_threshold(chart.table, run.threshold, run.task).data if line.name]
    assert [line.y[list(line.x).index(run.threshold)] for line in lines] == pytest.approx(rates)

    built = reports.build_report(actor, project_id)
    report, page = json.loads(reports.as_json(built)), reports.as_html(built).decode()
    [in_use] = [row for row in report["thresholds"]["table"] if row["threshold"] == pytest.approx(run.threshold)]
    for row in (report["rates"][0], in_use, report["review_gains"]["table"][0]):
        assert [row["flr"], row["mmr"]] == pytest.approx(rates)
    assert {chart.source, report["source"], report["thresholds"]["source"]} == {overview.source}

    cells = tables.rates(overview.rates, run.task).iloc[0, -2:].tolist()
    assert [cell.split()[0] for cell in cells] == list(map(percent, rates))
    assert f"(in use)</td><td>{cells[0]}</td><td>{cells[1]}</td>" in page
    assert page.count(f"<td>{cells[0]}</td><td>{cells[1]}</td>") >= 2
    return overview.source, rates


@pytest.mark.parametrize(
    "files", [people(60, noise=0.35), replace(duplicates(60, noise=0.35), b=None)], ids=["two files", "one file"]
)
def test_each_rate_is_the_same_wherever_it_is_shown(actor, files, tmp_path):
    project = make_project(actor, files.a, files.b, threshold=0.62).id
    true = files.truth[3:]  # So that there are errors, however good the run is.
    assert everywhere(actor, project)[0] == "model"
    draw_audit(actor, project, 20)
    answer_audit(actor, project, true, most=20)
    assert everywhere(actor, project)[0] == "audit"
    truth.load_truth(actor, project, true)
    source, rates = everywhere(actor, project)

    pd.concat(result_tables(actor, project)).to_csv(tmp_path / "result.csv", index=False)
    true.to_csv(tmp_path / "truth.csv", index=False)
    command = ["evaluate", str(tmp_path / "result.csv"), "--truth", str(tmp_path / "truth.csv"), "--json"]
    scored = json.loads(CliRunner().invoke(app, command).stdout)
    expected = [1 - scored["precision"], 1 - scored["recall"]] if files.b is None else [scored["flr"], scored["mmr"]]
    assert (source, rates) == ("truth", pytest.approx(expected)) and sum(rates) > 0


def test_a_truth_that_looks_partial_counts_only_once_an_analyst_says_what_it_covers(actor, linked, example):
    truth.load_truth(actor, linked.id, example.truth)
    assert truth.partial_truth(actor, linked.id) is None
    truth.load_truth(actor, linked.id, example.truth[::2])
    assert quality.overview(actor, linked.id).source == "model"
    partial = truth.partial_truth(actor, linked.id)
    assert partial.flr_of_named < 0.1 and 0.4 < partial.flr_of_all < 0.6
    for covers, flr in (("named", partial.flr_of_named), ("all", partial.flr_of_all)):
        truth.say_what_truth_covers(actor, linked.id, covers)
        overview = quality.overview(actor, linked.id)
        assert (overview.source, overview.rates["flr"][0]) == ("truth", pytest.approx(flr))
        assert any("covers 120 of the 300" in note for note in overview.notes) == (covers == "named")


def test_a_group_with_too_few_checked_gets_its_rates_once_the_audit_is_enlarged_for_it(actor):
    files = people(200)
    project = make_project(actor, files.a.assign(region=["south"] * 192 + ["north"] * 8), files.b).id
    draw_audit(actor, project, 20)
    answer_audit(actor, project, files.truth)

    def north():
        return tables.groups(quality.by_column(actor, project, "region").table, "Group", LINK).iloc[1]

    assert north().iloc[-1] == "too few checked"
    left = audits.left_in_groups(actor, project, "region")["north"]
    with pytest.raises(InputError, match=f"from 1 to {left}"):
        audits.enlarge_for_group(actor, project, "region", "north", 9)
    with jobs_here():
        audits.enlarge_for_group(actor, project, "region", "north", int(left))
        wait_for_job(actor, project)
    assert {card.a_id for card in answer_audit(actor, project, files.truth)} <= set(files.a["id"][-8:])
    audited = north()
    draw_audit(actor, project, 40)
    status = audits.audit_status(actor, project)
    assert (status.audit.size, status.answered, status.passed_over) == (40, 20 + left, 0)
    truth.load_truth(actor, project, files.truth)
    assert (audited["Checked"], audited.tolist()[-2:]) == ("8", north().tolist()[-2:])
