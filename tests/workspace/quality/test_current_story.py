"""Figures claim no more than they rest on, and say so when what they were made from has changed."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from erl_core.charts import readings, tables
from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.tasks import LINK
from erl_core.evaluation import breakdowns
from erl_core.evaluation.evidence import from_truth
from erl_core.intake.example import people
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.quality.services import quality, reports, signoffs, truth
from erl_core.workspace.results.services.correcting import reject_links
from erl_core.workspace.runs.services.training import start_refit
from tests.harness.auditing import answer_audit, draw_audit
from tests.harness.projects import make_project
from tests.harness.scores import named
from tests.harness.screens import drawn, labelled, words_on
from tests.harness.workers import jobs_here

A, B = ([f"{side}{number}" for number in range(100)] for side in "ab")
PAIRS = pd.DataFrame({"a_id": A, "b_id": B})


@pytest.fixture
def project(scored):
    """The model gives each of its 100 links 60%, and all are right."""
    return scored(named(A), named(B), [(*pair, 0.6) for pair in zip(A, B, strict=True)])


def test_a_truth_of_a_few_records_gives_an_interval_and_yields_to_a_larger_audit(actor, project):
    quality.set_targets(actor, project, 0.02, None)
    truth.load_truth(actor, project, PAIRS[:14])
    truth.say_what_truth_covers(actor, project, "named")
    overview = quality.overview(actor, project)
    assert (overview.source, overview.verdicts) == ("truth", {"flr": "cannot tell yet"})
    assert overview.rates["flr_high"][0] == pytest.approx(binomtest(0, 14).proportion_ci().high * 0.86**0.5)
    assert overview.headline.startswith("Between 0% and 21.5% of the 100 links are false")

    draw_audit(actor, project, 20)
    answer_audit(actor, project, PAIRS)
    overview = quality.overview(actor, project)
    assert overview.rates["source"].tolist() == ["audit", "truth", "model"]
    assert overview.verdicts == {"flr": "cannot tell yet"}
    assert overview.warnings[0].startswith("Go by the audit")

    truth.load_truth(actor, project, PAIRS)
    overview = quality.overview(actor, project)
    assert (overview.source, overview.verdicts, overview.warnings) == ("truth", {"flr": "met"}, [])
    assert "Go by the audit" not in reports.as_html(reports.build_report(actor, project)).decode()


def test_the_pairs_of_one_cluster_count_as_one_case_in_a_truths_interval():
    ids = [f"r{number}" for number in range(400)]
    cases = pd.DataFrame({"a_id": ids, "cluster_id": [f"c{number // 4}" for number in range(400)]})
    known = Labels.of([(ids[row], ids[row + 1], True) for row in range(40) if row % 4 < 3], ids[:40])
    assert from_truth(cases, known).overall.flr.high == pytest.approx(binomtest(0, 10).proportion_ci().high * 0.9**0.5)


def test_sure_non_matches_are_counted_apart_from_the_rates_of_their_quarter():
    rows = np.arange(100)
    sure, tie = rows < 70, (rows >= 70) & (rows < 74)
    cases = PAIRS.assign(
        b_id=np.where(sure, "", B),
        probability=np.select([sure, tie], [0.001, 0.5], 0.99),
        gap=np.select([sure, tie], [0.001, 0.01], 0.99),
        risk=np.where(tie, 0.5, 0.001),
    )
    true = [(A[row], B[row], True) for row in [0, 1, *range(71, 100)]]
    table = breakdowns.by_quartile(from_truth(cases, Labels.of(true, A)))
    assert readings.by_quartile(table, "truth") == (
        "Error rates are highest in Q3, which holds 4 real ties: 20.0% false and 0% missed. "
        "The rates leave out 70 sure non-matches, with 2 missed."
    )
    assert tables.quartiles(table, LINK).iloc[0].tolist() == ["Q1", "25", "0", "25, with 2 missed", "0%", "–", "–"]


def test_a_sign_off_says_what_has_changed_and_its_name_is_not_taken_for_another_report(actor, project):
    signed = signoffs.sign_off(actor, project, "March")

    def change():
        return signoffs.since_signing(signed, signoffs.result_stamp(actor, project))

    def refuses(**options):
        with pytest.raises(InputError, match="already a sign-off named"):
            signoffs.sign_off(actor, project, "March", **options)

    refuses(by=("name",))
    assert change() == ""
    quality.set_targets(actor, project, 0.01, None)
    refuses()
    assert "targets" in change()
    quality.set_targets(actor, project, None, None)
    assert change() == ""
    truth.load_truth(actor, project, PAIRS)
    refuses()
    assert "truth" in change()
    reject_links(actor, project, [("a0", "b0")])
    assert "no longer this one" in change()


def test_after_a_rollback_train_no_longer_tells_of_the_run_that_was_left(actor):
    files = people(40)
    project = make_project(actor, files.a, files.b)
    with jobs_here():
        wait_for_job(actor, start_refit(actor, project.id).project_id)
    with drawn(actor.ws, "train", project.id) as app:
        assert "Run 2 linked" in words_on(app) and "What changed since run 1" in words_on(app)
        labelled(app.button, "Roll back to run 1").click().run()
        assert "Run 1 is in force" in words_on(app)
        assert "Run 2" not in words_on(app) and "What changed" not in words_on(app)
