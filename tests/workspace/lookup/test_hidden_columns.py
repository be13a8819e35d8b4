"""A token learns nothing of a column on which it may not match."""

from dataclasses import replace

import pandas as pd
import pytest

from erl_core.domain.errors import InputError
from erl_core.domain.settings.blocking import Blocking
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.settings.files import Extract, Source
from erl_core.domain.settings.rules import Rule
from erl_core.intake.records import load_records
from erl_core.intake.values.standard import standardise
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.services import reconciling
from erl_core.workspace.lookup.services.lookups import LOOKUP_SERVER, look_up
from erl_core.workspace.lookup.services.tokens import allow_matching, caller_for, list_tokens, make_token
from erl_core.workspace.runs.jobs.withholding import without
from tests.harness.lookups import index_here
from tests.harness.projects import make_project

SAME = {"first_name": "name", "surname": "name", "street": "address", "postcode": "code"}
FIELDS = [FieldPair(a=name, b=name, kind=kind) for name, kind in SAME.items()]


@pytest.fixture(scope="module")
def project(tmp_path_factory, example):
    """A has “born” for B's “dob”, and makes it from “noted”. Rules and a constraint test three more columns of B."""
    a = example.a.rename(columns={"date_of_birth": "noted"}).assign(ward="", region="", urgent="", dob="")
    b = example.b.rename(columns={"date_of_birth": "dob"}).assign(ward="7", region="north", status="living")
    b.loc[1, "status"] = "secret"
    rules = [
        Rule(action="never", when=[{"a": "ward", "op": "!=", "b": "ward"}]),
        Rule(action="review", when=[{"a": "urgent", "value": "yes"}, {"b": "status", "value": "living"}]),
        Rule(action="never", when=[{"b": "status", "value": "secret"}]),
    ]
    settings = {
        "a": Source(prepare=[Extract(column="noted", into="born", part="first word")]),
        "fields": [*FIELDS, FieldPair(a="born", b="dob", kind="date")],
        "blocking": Blocking(same=[{"a": "region", "b": "region"}]),
    }
    with Workspace(tmp_path_factory.mktemp("hidden") / "workspace") as ws:
        yield local_actor(ws), make_project(local_actor(ws), a, b, rules=rules, **settings).id
    LOOKUP_SERVER.stop()


def caller(project, columns=("surname",), **options):
    secret = make_token(*project, f"Desk {len(list_tokens(*project))}", columns, **options)
    index_here(project[0].ws, project[1])
    return caller_for(project[0].ws, project[1], secret)


def found(who, record):
    return look_up(who, [record], 50).results[0]


@pytest.mark.parametrize(
    ("sent", "hidden"),
    {"born": "dob", "noted": "dob", "dob": "dob", "ward": "ward", "region": "region", "urgent": "status"}.items(),
)
def test_a_guess_is_refused_by_every_way_in(project, sent, hidden):
    who, guess = caller(project, may_add=True), {"surname": "Lee", sent: "1984-03-07"}
    query = {"type": "by:surname", "query": "Lee", "properties": [{"pid": sent, "v": guess[sent]}]}
    for ask in (
        lambda: look_up(who, [guess], 5),
        lambda: look_up(who, [guess], 5, add=True),
        lambda: reconciling.reconcile(who, {"q": query}),
    ):
        with pytest.raises(InputError, match=f"may not match on “{hidden}”"):
            ask()
    assert found(who, guess | {sent: " "}) == found(who, {"surname": "Lee"})


def test_only_what_it_may_match_on_is_offered(project):
    who = caller(project)
    assert [one["id"] for one in reconciling.suggest(who, "type", "alone")["result"]] == ["by:surname"]
    assert "born" not in [one["id"] for one in reconciling.suggest(who, "property", "")["result"]]
    with pytest.raises(InputError, match="no type"):
        reconciling.reconcile(who, {"q": {"type": "by:born", "query": "1984-03-07"}})


def test_a_guess_in_another_column_finds_nothing(project, example):
    """The linker looks for swapped names, so a token that may match on everything does find the person."""
    people = example.b[2:].drop_duplicates("first_name", keep=False).query("first_name != ''")
    people = people[~people["first_name"].isin(example.b["surname"])][:10]

    def recovered(who):
        guesses = [{"surname": one.first_name, "street": one.street} for one in people.itertuples()]
        others = [one | {"surname": other["surname"]} for one, other in zip(guesses, guesses[::-1], strict=True)]
        right, wrong = (
            [next((c.probability for c in found(who, one).candidates if c.b_id == b_id), 0) for one, b_id in pairs]
            for pairs in (zip(some, people["id"], strict=True) for some in (guesses, others))
        )
        return sum(one > 2 * other for one, other in zip(right, wrong, strict=True))

    assert recovered(caller(project, ["surname", "street"], also_matches=["first_name"])) >= 5
    assert recovered(caller(project, ["surname", "street"])) <= 1


def test_a_manager_allows_more_and_takes_it_back_and_rules_on_hidden_columns_hold(project, example):
    who, (person, secret) = caller(project, list(SAME)), example.b[:2].to_dict("records")
    assert found(who, {name: person[name] for name in SAME}).candidates[0].b_id == person["id"]
    assert secret["id"] not in [one.b_id for one in found(who, {name: secret[name] for name in SAME}).candidates]
    record = {"surname": person["surname"], "born": person["date_of_birth"]}

    def allowed(columns):
        allow_matching(*project, who.token.id, columns)
        index_here(who.ws, project[1])
        return replace(who, token=list_tokens(*project)[-1])

    best = found(allowed(["dob"]), record).candidates[0]
    assert best.b_id == person["id"] and "dob" not in best.record
    assert {reason.field for reason in best.reasons} <= SAME.keys()
    with pytest.raises(InputError, match="may not match"):
        found(allowed([]), record)


def test_in_one_file_a_namesake_is_no_match_for_lack_of_the_hidden_columns(actor, deduped, one_file_example):
    surnames = one_file_example.a["surname"].value_counts().drop("", errors="ignore").index[:5]
    records = [{"surname": surname} for surname in surnames]
    results = look_up(caller((actor, deduped.id)), records, 5).results
    assert all(one.candidates and one.verdict != "match" for one in results)


@pytest.mark.parametrize("kind", Kind)
def test_what_takes_a_hidden_columns_place_is_of_its_kind_and_owes_nothing_to_it(kind):
    def made_up(cells):
        records = load_records(pd.DataFrame({"id": range(50), "x": cells}), name="b")
        return without(records, {"x": FieldPair(a="x", b="x", kind=kind)})

    records = made_up("secret")
    assert records.values.equals(made_up("").values)
    assert len(set(standardise(records.values["x"], kind, records.read))) > 45
