import pytest

from erl_core.domain.errors import ErlinkError, InputError
from erl_core.domain.settings.neural import Route, Routing
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.projects.services.projects import open_project, update_settings
from erl_core.workspace.review.services.labels import correct, import_labels
from erl_core.workspace.review.services.queueing import queue_progress
from erl_core.workspace.runs.services.history import run_changes, run_history
from erl_core.workspace.runs.services.routing import preview_routing, start_routing
from erl_core.workspace.runs.services.runs import use_run
from erl_core.workspace.runs.services.training import learning_state, start_fine_tuning, start_refit
from tests.harness.projects import link_here


def test_a_refit_learns_the_new_labels_and_the_history_says_what_changed(actor, linked, example):
    first = run_in_force(actor.ws, linked.id)
    import_labels(actor, linked.id, "some.csv", example.truth[:60].to_csv(index=False).encode())
    state = learning_state(actor, linked.id)
    assert (state.labelled, state.new, state.advice.refit) == (60, 60, True)

    start_refit(actor, linked.id)
    wait_for_job(actor, linked.id)
    newest = run_history(actor, linked.id)[0]
    assert (newest.run.reason, newest.run.labels, newest.before.id) == ("refit", 60, first.id)
    assert learning_state(actor, linked.id).new == 0
    before, after = (run.load().cases["b_id"] for run in (first, newest.run))
    changes = run_changes(actor, linked.id, first.id, newest.run.id)
    assert sum(changes.counts.values()) == len(changes.examples) == (before != after).sum()

    use_run(actor, linked.id, first.id)
    assert open_project(actor, linked.id).run_id == first.id


def test_changes_are_counted_by_kind_and_shown_with_their_records(actor, linked):
    first = run_in_force(actor.ws, linked.id)
    update_settings(actor, linked.id, threshold=0.0)
    second = run_in_force(actor.ws, link_here(actor, linked.id).id)
    changes = run_changes(actor, linked.id, first.id, second.id)
    assert changes.counts == {"new": second.links - first.links, "changed": 0, "withdrawn": 0}
    assert len(changes.examples) > 10
    assert (changes.examples[["record", "after"]] != "").all(axis=None)
    assert (changes.examples["before"] == "").all()


def test_clerks_get_the_cases_that_the_preview_promised(actor, linked, example):
    correct(actor, linked.id, example.truth[:5].assign(match=True))
    routing = Routing(clerks=Route(by="budget", value=25), sample=10)
    flow = preview_routing(actor, linked.id, routing)
    assert (flow.cases["cases"].sum(), flow.ending("labelled")) == (300, 5)
    assert 20 <= flow.ending("clerks") <= 35

    start_routing(actor, linked.id, routing)
    wait_for_job(actor, linked.id)
    assert queue_progress(actor, linked.id).left == flow.ending("clerks")
    assert open_project(actor, linked.id).settings.routing == routing


def test_a_one_file_project_has_advice_and_a_preview(actor, deduped):
    assert learning_state(actor, deduped.id).labelled == 0
    assert preview_routing(actor, deduped.id, Routing(clerks=Route(by="budget", value=7))).ending("clerks") == 7


def test_fine_tuning_is_refused_without_labels_or_with_bad_settings(actor, linked, example):
    with pytest.raises(InputError, match="no labelled pairs"):
        start_fine_tuning(actor, linked.id, "cross-encoder")
    correct(actor, linked.id, example.truth[:9].assign(match=True))
    with pytest.raises(InputError, match="epochs"):
        start_fine_tuning(actor, linked.id, "cross-encoder", epochs=0)


def test_a_missing_model_fails_the_job_with_its_name_and_changes_nothing(actor, linked, example, tmp_path):
    correct(actor, linked.id, example.truth[:9].assign(match=True))
    start_fine_tuning(actor, linked.id, "cross-encoder", cross_encoder=str(tmp_path / "absent"), training_pairs=8)
    with pytest.raises(ErlinkError, match="absent is not a folder"):
        wait_for_job(actor, linked.id)
    assert len(run_history(actor, linked.id)) == 1
