"""The manager's figures."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest

from erl_core.evaluation.agreement import krippendorff_alpha
from erl_core.intake.formats.writing import csv_chunks
from erl_core.workspace.review.services import review, team
from erl_core.workspace.review.services.queueing import change_policy
from tests.harness.office import CASES


def alpha(*coders):
    """Each coder is a string with one character for each unit, and a dot where they gave no answer."""
    answers = pd.DataFrame([one for coder in coders for one in enumerate(coder) if one[1] != "."])
    return krippendorff_alpha(answers[0], answers[1])


def test_alpha_agrees_with_a_worked_example():
    # 40 pairable values, by category 9, 13, 10, 5 and 3, and 8 disagreeing coincidences: 1 - 39 * 8 / (1600 - 384).
    assert alpha("123321412...", "1233224125.3", ".3332342251.", "12332441251.") == pytest.approx(0.7434, abs=1e-4)


def test_alpha_is_one_for_full_agreement_and_unknown_without_variety():
    assert alpha("abab", "abab") == 1
    assert alpha("aaa", "aaa") is alpha("a.", ".b") is None


def test_a_project_without_answers_has_no_pace(office):
    report = team.team_report(office.maria, office.id)
    assert (report.to_answer, report.work_seconds, report.alpha, len(report.clerks)) == (CASES, None, None, 0)


def test_pace_counts_a_break_as_five_minutes(office, monkeypatch):
    for seconds in (10, 20, 30, 4000):
        later = office.card(office.carl).lease.shown_at + timedelta(seconds=seconds)
        monkeypatch.setattr(review, "datetime", SimpleNamespace(now=lambda _, time=later: time))
        office.answer(office.carl, 0, unsure=seconds == 10)
    report = team.team_report(office.maria, office.id)
    assert report.clerks.loc["carl", ["cases", "cases_an_hour", "median_seconds", "unsure"]].tolist() == [
        4,
        40,
        25,
        0.25,
    ]
    assert report.work_seconds == pytest.approx((CASES - 4) * 90)


def test_agreement_leaves_out_a_clerk_who_is_set_aside(office):
    change_policy(office.maria, office.id, second_share=1)
    for first, second in [([0], [0]), ([0], [0]), ([], []), ([0], [])]:
        office.answer(office.carl, *first)
        office.answer(office.cleo, *second)
    report = team.team_report(office.maria, office.id)
    assert (report.compared, report.agreed, report.progress.disputes) == (4, 3, 1)
    assert report.alpha == pytest.approx(1 - 7 * 2 / (2 * 5 * 3))
    team.set_aside(office.maria, office.id, "cleo")
    report = team.team_report(office.maria, office.id)
    assert (report.compared, report.alpha, report.progress.disputes) == (0, None, 0)
    assert report.clerks["set_aside"].to_dict() == {"carl": False, "cleo": True}
    assert report.clerks[["compared", "agreed"]].to_numpy().tolist() == [[0, 0], [4, 3]]


def test_the_export_says_who_answered_when_and_what_they_saw(office):
    card = office.answer(office.carl, 1, note="=1+1")
    table = team.export_judgements(office.maria, office.id).content
    [row] = table.to_dict("records")
    assert (row["a_id"], row["clerk"], row["chosen"]) == (card.a_id, "carl", card.shown[1])
    assert (row["shown"].split(" | "), row["fields_shown"].split(" | ")) == (card.shown, card.fields)
    assert abs(datetime.fromisoformat(row["created_at"]) - datetime.now(UTC)) < timedelta(minutes=10)
    assert b",'=1+1," in b"".join(csv_chunks(table))
