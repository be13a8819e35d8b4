"""Answers and settings through new files and rollbacks."""

import pytest

from erl_core.domain.errors import InputError
from erl_core.workspace.projects.services.projects import open_project, update_settings
from erl_core.workspace.quality.services import signoffs
from erl_core.workspace.results.services.changes import export_changes, latest_changes, waiting_run
from erl_core.workspace.results.services.correcting import accept_links, reject_links
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.labels import case_history
from erl_core.workspace.review.services.queueing import queue_progress
from erl_core.workspace.runs.services.drafts import discard_draft
from erl_core.workspace.runs.services.runs import use_run
from tests.harness.scores import links_of, named, result_of, score

SCORES = [("a", "x", 0.9), ("b", "y", 0.2), ("c", "z", 0.9), ("c", "w", 0.3)]


@pytest.fixture
def corrected(actor, scored):
    project = scored(named("abc", a="1 Elm Place"), named("wxyz"), SCORES)
    reject_links(actor, project, [("a", "x")])
    accept_links(actor, project, [("b", "y")])
    return open_project(actor, project)


@pytest.mark.parametrize("go_back", [True, False])
def test_corrections_are_back_after_a_file_that_was_cut_short(actor, corrected, go_back):
    score(actor, corrected.id, SCORES, b=named("wx"))
    assert (links_of(actor, corrected.id), queue_progress(actor, corrected.id).left) == ("", 1)
    if go_back:
        use_run(actor, corrected.id, corrected.run_id)
        assert open_project(actor, corrected.id).b_version == corrected.b_version
    score(actor, corrected.id, SCORES, b=named("wxyzv"))
    assert (links_of(actor, corrected.id), queue_progress(actor, corrected.id).left) == ("by cz", 0)


def test_a_rejected_link_stays_rejected_until_a_person_says_otherwise(actor, corrected):
    score(actor, corrected.id, SCORES, a=named("abc", a="1 Elm Pl"))
    assert latest_changes(actor, corrected.id).links.empty
    assert result_of(actor, corrected.id).loc["a", ["b_id", "status"]].tolist() == ["", "awaiting review"]
    card = review.next_card(actor, corrected.id)
    review.answer(actor, corrected.id, card.lease.id, ["x"])
    assert (links_of(actor, corrected.id), queue_progress(actor, corrected.id).disputes) == ("ax by cz", 0)
    assert case_history(actor, corrected.id, "a")["status"].tolist() == ["overruled", "", "in force"]
    review.undo(actor, corrected.id, card.lease.id)
    assert links_of(actor, corrected.id) == "by cz"


def test_a_refresh_shows_what_it_would_change_and_reopen_before_it_is_in_force(actor, corrected):
    run = score(actor, corrected.id, SCORES, reason="refresh", use=False, a=named("ab", a="1 Elm Pl"))
    changes = latest_changes(actor, corrected.id)
    assert (changes.since, changes.reopened["a_id"].tolist(), waiting_run(actor, corrected.id)) == (None, ["a"], run)
    assert export_changes(actor, corrected.id, a=("name",), b=("name",)).content.to_dict("records") == [
        {"change": "withdrawn", "a_id": "c", "b_id": "", "previous_b_id": "z", "status": "no longer in the file"}
        | {"decided_by": "", "name_a": "Name ccc", "name_b": "", "name_previous_b": "Name zzz"}
    ]
    assert (links_of(actor, corrected.id), queue_progress(actor, corrected.id).left) == ("by cz", 0)
    discard_draft(actor, corrected.id, run.id)
    assert (latest_changes(actor, corrected.id), open_project(actor, corrected.id)) == (None, corrected)
    use_run(actor, corrected.id, run.id)
    assert latest_changes(actor, corrected.id).links.equals(changes.links)


def test_a_rollback_brings_back_the_settings_of_its_run(actor, corrected):
    update_settings(actor, corrected.id, threshold=0.99, method="exact", resolve="one-to-one")
    score(actor, corrected.id, SCORES)
    use_run(actor, corrected.id, corrected.run_id)
    assert open_project(actor, corrected.id).settings == corrected.settings


def test_only_the_result_that_was_seen_is_signed_and_only_once(actor, corrected):
    seen = signoffs.result_stamp(actor, corrected.id)
    score(actor, corrected.id, SCORES)
    with pytest.raises(InputError, match="The result has changed"):
        signoffs.sign_off(actor, corrected.id, "March", seen=seen)
    use_run(actor, corrected.id, corrected.run_id)
    first, second = (signoffs.sign_off(actor, corrected.id, "March", seen=seen) for _ in range(2))
    assert signoffs.list_signoffs(actor, corrected.id) == [first] == [second]

    with pytest.raises(InputError, match="Say why"):
        signoffs.withdraw_signoff(actor, corrected.id, first.id, " ")
    signoffs.withdraw_signoff(actor, corrected.id, first.id, "The file was cut short")
    [kept], download = (
        signoffs.list_signoffs(actor, corrected.id),
        signoffs.export_signoff(actor, corrected.id, first.id),
    )
    assert (kept.withdrawn_because, kept.sha256) == ("The file was cut short", first.sha256)
    assert (download.name, download.content.exists()) == ("March (withdrawn).zip", True)
