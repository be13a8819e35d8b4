"""Batches and lists of values, as OpenRefine sends them."""

import pytest

from erl_core.domain.errors import InputError
from erl_core.workspace.lookup.services.lookups import LOOKUP_SERVER
from erl_core.workspace.lookup.services.reconciling import reconcile
from erl_core.workspace.lookup.services.tokens import caller_for, make_token
from tests.harness.lookups import index_here
from tests.harness.office import Office


@pytest.fixture(scope="module")
def who(furnished, tmp_path_factory, example):
    office = Office(furnished, tmp_path_factory.mktemp("reconciling"))
    with office.ws:
        secret = make_token(office.maria, office.id, "OpenRefine", list(example.b))
        index_here(office.ws, office.id)
        yield caller_for(office.ws, office.id, secret)
    LOOKUP_SERVER.stop()


@pytest.fixture(scope="module")
def people(example):
    return example.b[(example.b != "").all(axis=1)].to_dict("records")


def query(person, **values):
    values = {name: person[name] for name in ("date_of_birth", "street")} | values
    properties = [{"pid": name, "v": value} for name, value in values.items()]
    return {"query": f"{person['first_name']} {person['surname']}", "properties": properties}


def test_bad_queries_are_told_why_and_the_others_are_answered(who, people):
    bad = {
        "no column “colour”": query(people[0], colour="red"),
        "no type “cat”": query(people[0]) | {"type": "cat"},
        "at limit": query(people[0]) | {"limit": "many"},
        "cannot be read": "Ann Lee",
        "10,000 characters": {"query": "e" * 10_001},
        "over 20 ways": query(people[0], street=list("abcde"), town=list("abcde")),
    }
    replies = reconcile(who, {"first": query(people[0]), **bad, "last": query(people[1])})
    assert [replies[key]["result"][0]["id"] for key in ("first", "last")] == [one["id"] for one in people[:2]]
    assert all(why in replies[why]["error"] and replies[why]["result"] == [] for why in bad)
    with pytest.raises(InputError, match="no type"):
        reconcile(who, {"only": bad["no type “cat”"]})


def test_any_of_a_propertys_values_counts(who, people):
    person, wrong = people[0], {"date_of_birth": "1901-01-01", "street": "9 Nowhere Lane"}
    lists = {name: [value, person[name]] for name, value in wrong.items()}
    twice = query(person, **wrong)
    twice["properties"] += query(person)["properties"]
    asked = {"right": query(person), "wrong": query(person, **wrong), "lists": query(person, **lists), "twice": twice}
    best = {key: reply["result"][0] for key, reply in reconcile(who, asked).items()}
    assert best["lists"] == best["twice"] == best["right"] != best["wrong"]
    assert (best["lists"]["id"], best["lists"]["match"]) == (person["id"], True)


def test_values_that_match_two_people_match_neither_automatically(who, people):
    names = ("first_name", "surname", "date_of_birth", "street")
    either = {"properties": [{"pid": name, "v": [one[name] for one in people[:2]]} for name in names]}
    result = reconcile(who, {"q": either})["q"]["result"]
    assert {one["id"] for one in result[:2]} == {one["id"] for one in people[:2]}
    assert not any(one["match"] for one in result)
