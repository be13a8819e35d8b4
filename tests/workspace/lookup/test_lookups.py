"""Lookups in a project: its run, labels and tokens, and the records that callers add."""

import threading

import pytest

from erl_core.domain.errors import Forbidden, InputError
from erl_core.domain.labels import Labels
from erl_core.domain.settings.rules import Rule
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.lookup.services import serving, tokens
from erl_core.workspace.lookup.services.additions import append_waiting, list_additions
from erl_core.workspace.lookup.services.indexes import in_force
from erl_core.workspace.lookup.services.lookups import LOOKUP_SERVER, look_up
from erl_core.workspace.lookup.services.tokens import (
    NoToken,
    TooFast,
    caller_for,
    list_tokens,
    make_token,
    revoke_token,
)
from erl_core.workspace.projects.services.projects import update_settings
from erl_core.workspace.review.services.queueing import awaiting_review
from erl_core.workspace.review.store.labels import add_import, remove_import
from erl_core.workspace.runs.services.runs import use_run
from tests.harness.lookups import index_here
from tests.harness.office import PRIVATE
from tests.harness.projects import link_here
from tests.harness.server import until


@pytest.fixture(scope="module", autouse=True)
def one_process():
    yield
    LOOKUP_SERVER.stop()


def caller(office, project_id=None, columns=("surname",), **options):
    project_id = project_id or office.id
    name = f"Desk {len(list_tokens(office.maria, project_id))}"
    options.setdefault("also_matches", in_force(office.ws, project_id).b.layout.columns)
    secret = make_token(office.maria, project_id, name, columns, **options)
    index_here(office.ws, project_id)
    return caller_for(office.ws, project_id, secret)


def surest(office, example):
    """The A record of the run's surest link, and its partner's id."""
    link = run_in_force(office.ws, office.id).load().cases.sort_values("probability").iloc[-1]
    return example.a.set_index("id", drop=False).loc[link["a_id"]].to_dict(), link["b_id"]


def first(who, record, **options):
    return look_up(who, [record], 5, **options).results[0]


def test_a_token_sees_only_its_columns_and_only_its_hash_is_stored(office, example):
    record, partner = surest(office, example)
    best = first(caller(office), record).candidates[0]
    assert (best.b_id, best.entity_id, best.verdict) == (partner, partner, "match")
    assert list(best.record) == [reason.field for reason in best.reasons] == ["surname"]
    assert first(caller(office, columns=["diagnosis"]), record).candidates[0].record == {"diagnosis": PRIVATE}

    secret = make_token(office.maria, office.id, "Front desk", [])
    assert secret not in str(office.ws.rows("tokens.tokens"))
    with pytest.raises(InputError, match="already"):
        make_token(office.maria, office.id, "Front desk", [])
    revoke_token(office.maria, office.duplicates, (token := caller_for(office.ws, office.id, secret).token).id)
    assert token in list_tokens(office.maria, office.id)
    revoke_token(office.maria, office.id, token.id)
    with pytest.raises(NoToken):
        caller_for(office.ws, office.id, secret)


def test_an_allowance_is_spent_by_records_and_comes_back(office, monkeypatch):
    who, now = caller_for(office.ws, office.id, make_token(office.maria, office.id, "a", [], per_minute=600)), [0.0]
    monkeypatch.setattr(tokens, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    who.spend(600)
    with pytest.raises(TooFast) as refusal:
        who.spend(20)
    assert refusal.value.seconds == pytest.approx(2)
    now[0] = 2
    who.spend(20)


def test_labels_beat_the_model_at_once_and_until_they_are_withdrawn(office, example):
    who, (record, partner) = caller(office), surest(office, example)
    stranger = next(b_id for b_id in example.b["id"] if b_id not in [one.b_id for one in first(who, record).candidates])
    labels = Labels.of([(record["id"], partner, False), (record["id"], stranger, True)])
    imported = add_import(office.ws, office.id, "labels.csv", labels, "ana")
    without_id = {name: value.upper() for name, value in record.items() if name != "id"}
    best, *others = first(who, without_id).candidates
    assert (best.b_id, best.verdict, best.decided_by) == (stranger, "match", "clerk")
    assert partner not in [one.b_id for one in others]
    assert first(who, record | {"first_name": record["first_name"] + "e"}).candidates[0].b_id == partner
    remove_import(office.ws, office.id, imported.id, "ana")
    assert first(who, record).candidates[0].b_id == partner


def test_in_one_file_entity_ids_follow_the_answers(office, one_file_example):
    who, table = caller(office, office.duplicates), one_file_example.a
    cases = run_in_force(office.ws, office.duplicates).load().cases
    rows = cases.index[cases["b_id"] == ""][:2]

    def entities():
        results = look_up(who, table.loc[rows].to_dict("records"), 5).results
        own = zip(results, table["id"][rows], strict=True)
        return [next(one.entity_id for one in result.candidates if one.b_id == a_id) for result, a_id in own]

    assert entities() == list(cases["cluster_id"][rows])
    add_import(office.ws, office.duplicates, "labels.csv", Labels.of([(*table["id"][rows], True)]), "ana")
    assert len(set(entities())) == 1


def test_one_callers_bad_record_fails_nobody_else(office, example):
    who, (record, partner), replies = caller(office), surest(office, example), {}

    def ask(place):
        try:
            replies[place] = first(who, {"id": "1"} if place == 3 else record).candidates[0].b_id
        except InputError as error:
            replies[place] = str(error)

    threads = [threading.Thread(target=ask, args=(place,)) for place in range(5)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert "none of the compared columns" in replies.pop(3)
    assert list(replies.values()) == [partner] * 4


def test_a_doubtful_record_is_added_once_and_queued_and_lookups_follow_the_run_in_force(office, example, monkeypatch):
    record, partner = surest(office, example)
    update_settings(office.maria, office.id, rules=[Rule(action="review", when=[{"b": "id", "value": partner}])])
    link_here(office.maria, office.id)
    who = caller(office, may_add=True)
    new = {name: value for name, value in record.items() if name not in ("id", "town")}
    with pytest.raises(Forbidden, match="may not add"):
        first(caller(office), new, add=True)
    taken, far = new | {"id": record["id"]}, {"surname": "Qqq"}
    once, twice, refused, unneeded = (one.added for one in look_up(who, [new, new, taken, far], 5, add=True).results)
    assert once == twice and once.state == "waiting" and unneeded is None
    assert refused.state == "refused" and "Another record has the id" in refused.problem

    monkeypatch.setattr(serving, "GATHERING", 0.01)
    with serving.serving_lookups(office.ws):
        until(lambda: not list_additions(office.maria, office.id)[0].waits, "the record to be appended")
    wait_for_job(office.maria, office.id)
    again = look_up(who, [new], 5, add=True)
    assert (again.run, again.results[0].added.state, again.results[0].added.id) == (3, "added", once.id)
    assert append_waiting(office.ws, office.id) is None
    assert list(run_in_force(office.ws, office.id).a_ids()) == [*example.a["id"], once.id]
    update_settings(office.maria, office.id, rules=[])
    link_here(office.maria, office.id)
    assert awaiting_review(office.maria, office.id)[0] == once.id

    use_run(office.maria, office.id, office.run_id)
    index_here(office.ws, office.id)
    assert (look_up(who, [new], 5).run, first(who, new).verdict) == (1, "match")
