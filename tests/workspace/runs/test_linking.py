"""Projects, linking and the next step, without a browser."""

from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from markdown_it import MarkdownIt

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.stages import silent
from erl_core.intake.records import load_records
from erl_core.linkage import pipeline
from erl_core.model.run_files import read_run
from erl_core.server.widgets.text import moment, plain
from erl_core.workflows.extracts import write_extract
from erl_core.workflows.linking import link_records
from erl_core.workspace.accounts.services.accounts import add_account, set_membership
from erl_core.workspace.core.jobs.task import Task
from erl_core.workspace.core.services.access import Role
from erl_core.workspace.overview import overview
from erl_core.workspace.projects.services.projects import change_setting, create_project, list_projects, open_project
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.review.services.cards import view_between
from erl_core.workspace.review.services.review import answer, next_card
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.runs.jobs import link
from erl_core.workspace.runs.services.extracts import open_extract
from erl_core.workspace.runs.services.link_plans import plan_link
from tests.harness.projects import add_file, link_here, make_project
from tests.harness.review import PASSWORD


def test_the_next_step_follows_the_work(actor, example):
    project = create_project(actor, "Steps")
    steps = []

    def note():
        steps.append(overview(actor, project.id).step.screen)

    for side in "ab":
        note()
        add_file(actor, project.id, side, getattr(example, side)[:40])
    note()
    link_here(actor, project.id)
    note()
    while card := next_card(actor, project.id):
        answer(actor, project.id, card.lease.id, card.shown[:1])
    note()
    link_here(actor, project.id, project_labels(actor.ws, project.id))
    while card := next_card(actor, project.id):
        answer(actor, project.id, card.lease.id, card.shown[:1])
    note()
    add_file(actor, project.id, "b", example.b)
    note()
    assert steps == ["data", "data", "link", "review", "train", "quality", "link"]


def test_a_clerk_is_led_to_review_and_told_nothing_of_the_files(actor, linked):
    add_account(actor, "ada", "manager", PASSWORD)
    set_membership(actor, linked.id, [add_account(actor, "carl", "clerk", PASSWORD)])
    state = overview(replace(actor, name="carl", role=Role.CLERK), linked.id)
    assert (state.step.screen, state.files, state.run) == ("review", (), None)


@pytest.mark.parametrize("name", ["", "  \n", "x" * 81])
def test_a_project_needs_a_name_that_fits(actor, name):
    with pytest.raises(InputError, match="1 to 80 characters"):
        create_project(actor, name)


def test_one_setting_changes_alone_and_a_wrong_value_changes_nothing(actor):
    project = create_project(actor, "Settings")
    change_setting(actor, project.id, "blocking.by", "both")
    change_setting(actor, project.id, "blocking.scheme", "I")
    with pytest.raises(InputError, match="the setting k cannot be used"):
        change_setting(actor, project.id, "k", 0)
    assert open_project(actor, project.id).settings == Settings(blocking={"by": "both", "scheme": "I"})


def test_a_run_is_up_to_date_until_a_setting_or_a_file_changes(actor, linked, example):
    for k, expected in ((3, False), (None, True)):
        change_setting(actor, linked.id, "k", k)
        assert plan_link(actor, linked.id).up_to_date is expected
    add_file(actor, linked.id, "b", example.b[1:])
    assert not plan_link(actor, linked.id).up_to_date


def test_a_refit_reuses_the_comparisons_only_when_they_still_hold(actor, linked, example, tmp_path, monkeypatch):
    calls, find = [], pipeline.find_candidates
    monkeypatch.setattr(pipeline, "find_candidates", lambda *arguments: calls.append(1) or find(*arguments))

    def refit(name, same_files=True, **changes):
        calls.clear()
        task = Task(
            folder=tmp_path / name,
            project_folder=actor.ws.folder(linked.id),
            settings=linked.settings.but(**changes),
            a_version=linked.a_version,
            b_version=linked.b_version,
            options={"earlier": linked.run_id, "same_files": same_files, "keep_model": False},
        )
        task.write({"labels": Labels.of([(a, b, True) for a, b in example.truth[:10].to_numpy()])})
        link.work(task, silent)
        return bool(calls), read_run(task.folder / "run")

    (again, reused), (anew, fresh) = refit("reused"), refit("fresh", same_files=False)
    assert (again, anew, refit("threshold", threshold=0.9)[0], refit("k", k=2)[0]) == (False, True, False, True)
    pd.testing.assert_frame_equal(reused.cases, fresh.cases)
    assert len(reused.learned_from) == 10


@pytest.mark.parametrize("one_file", [False, True])
def test_an_extract_opens_as_a_project_that_can_be_reviewed(actor, example, one_file_example, tmp_path, one_file):
    a = load_records(one_file_example.a if one_file else example.a)
    b = a if one_file else load_records(example.b)
    run = link_records(a, None if one_file else b, Settings())
    write_extract(tmp_path / "big", a, b, run, a.ids[:100], population=5000)

    assert open_extract(actor, tmp_path / "big") == "big"
    (project,) = list_projects(actor)
    assert project.task.clusters is one_file
    assert "300 of 5,000 records" in overview(actor, project.id).run.notes[0]
    card = next_card(actor, project.id)
    answer(actor, project.id, card.lease.id, card.shown[:1])
    result = pd.concat(result_tables(actor, project.id))
    assert result.set_index(result.columns[0]).loc[card.a_id, "decided_by"] == "clerk"


def test_a_folder_that_is_not_an_extract_makes_no_project(actor, tmp_path):
    with pytest.raises(InputError, match="no whole extract"):
        open_extract(actor, tmp_path)
    assert not list_projects(actor)


@settings(derandomize=True, deadline=None)
@given(some.text("ab1 \n\\`*_[]()<>!#&;~|-+.=:@$/", min_size=1).filter(str.strip))
def test_markdown_shows_escaped_text_as_it_was_typed(text):
    opening, inline, _ = MarkdownIt().enable(["table", "strikethrough"]).parse(plain(text))
    assert (opening.type, {token.type for token in inline.children}) == ("paragraph_open", {"text"})
    assert inline.children[0].content.replace("\u2060", "") == " ".join(text.split())


def test_a_card_shows_the_dates_of_a_file_that_is_stored_in_several_parts(actor):
    days = pd.date_range("1980-01-13", periods=9_000)
    table = pd.DataFrame({"id": range(len(days)), "born": days.strftime("%d/%m/%Y")})
    project = make_project(
        actor, table, table[:9], method="exact", fields=(FieldPair(a="born", b="born", kind="date"),)
    )
    view = view_between(actor.ws, project.id, project.a_version, project.b_version)
    assert [values[0] for values in view.values("a", [0, 8_999])] == ["1980-01-13", "2004-09-02"]


def test_a_time_is_shown_alike_whether_it_comes_from_a_table_or_a_row():
    time = pd.Timestamp("2024-03-07 12:30", tz="UTC")
    assert moment(time) == moment(time.to_pydatetime()) == f"{time.to_pydatetime().astimezone():%Y-%m-%d %H:%M}"
