"""Lookups in a project with many sources."""

import pytest

from erl_core.domain.errors import Forbidden, InputError
from erl_core.domain.labels import Labels
from erl_core.domain.settings.files import Replace, Source
from erl_core.domain.settings.rules import Rule
from erl_core.domain.tasks import UNIFY
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.services import reconciling
from erl_core.workspace.lookup.services.additions import append_waiting
from erl_core.workspace.lookup.services.indexes import in_force
from erl_core.workspace.lookup.services.lookups import LOOKUP_SERVER, look_up, try_lookup
from erl_core.workspace.lookup.services.tokens import caller_for, list_tokens, make_token
from erl_core.workspace.projects.services.files import keep_upload, use_upload
from erl_core.workspace.projects.services.projects import create_project, update_settings
from erl_core.workspace.projects.services.sources import combine_sources
from erl_core.workspace.results.services import entities
from erl_core.workspace.review.services.queueing import awaiting_review
from erl_core.workspace.review.store.labels import add_import
from tests.harness.lookups import index_here
from tests.harness.projects import link_here
from tests.harness.sources import add_table, registry

TABLES = registry()[0]
PATIENTS = TABLES["patients"].assign(status=["secret", "abroad", *["living"] * (len(TABLES["patients"]) - 2)])
VISITS = TABLES["visits"].assign(name=lambda table: table.pop("first_name") + " " + table.pop("surname"))
RULES = [
    Rule(action="never", when=[{"a": "status", "value": "secret"}]),
    Rule(action="review", when=[{"b": "status", "value": "abroad"}]),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Deaths have their own column names, and visits a name in one piece. Each test asks about its own people."""
    with Workspace(tmp_path_factory.mktemp("sources") / "workspace") as ws:
        project = (actor := local_actor(ws)), create_project(actor, "Registry", UNIFY).id
        for name, table in {"patients": PATIENTS, "deaths": TABLES["deaths"], "visits": VISITS}.items():
            add_table(*project, name, table)
        deaths = keep_upload(*project, "deaths.csv", TABLES["deaths"].to_csv(index=False).encode())
        use_upload(*project, "deaths", deaths, Source(prepare=[Replace(column="SURNAME", find="late ")]))
        combine_sources(*project)
        update_settings(*project, rules=RULES)
        link_here(*project)
        index_here(ws, project[1])
        yield project
    LOOKUP_SERVER.stop()


def caller(project, columns=(), **options):
    options.setdefault("also_matches", in_force(project[0].ws, project[1]).b.layout.columns)
    secret = make_token(*project, f"Desk {len(list_tokens(*project))}", columns, **options)
    index_here(project[0].ws, project[1])
    return caller_for(project[0].ws, project[1], secret)


def patient(row):
    return PATIENTS.drop(columns=["id", "status"]).iloc[row].to_dict()


def key(row):
    return f"patients|{PATIENTS['id'][row]}"


def test_a_record_in_any_sources_columns_finds_its_entity_in_every_source(project):
    who = caller(project)
    for name, table in {"patients": PATIENTS, "deaths": TABLES["deaths"], "visits": VISITS}.items():
        results = look_up(who, table[2:12].drop(columns="id").to_dict("records"), 5).results
        expected = [entities.entity_of(*project, record_id, name) for record_id in table["id"][2:12]]
        assert [one.candidates[0].entity_id for one in results] == expected
    entity = entities.open_entity(*project, entities.entity_of(*project, key(5)))
    matched = {one.b_id for one in try_lookup(*project, patient(5)).candidates if one.verdict == "match"}
    assert matched == set(entity.records.index) and {"visits|v5", key(5)} < matched


def test_a_record_that_names_its_source_is_prepared_as_that_source_was(project):
    death = TABLES["deaths"].iloc[3].to_dict()
    late = death | {"SURNAME": f"late {death['SURNAME']}"}
    assert try_lookup(*project, late | {"source": "deaths"}).known_as == (f"deaths|{death['id']}",)
    assert try_lookup(*project, late).known_as == ()


def test_rules_hold_from_either_end(project):
    assert key(0) not in [one.b_id for one in try_lookup(*project, patient(0)).candidates]
    abroad = next(one for one in try_lookup(*project, patient(1)).candidates if one.b_id == key(1))
    assert (abroad.verdict, abroad.decided_by) == ("review", "rule")
    assert not try_lookup(*project, patient(5) | {"status": "secret"}).candidates


def test_labels_and_entity_ids_follow_the_answers(project):
    entities.split_entity(*project, entities.entity_of(*project, key(30)), ["visits|v30"])
    stranger = f"visits|{VISITS['id'][50]}"
    add_import(project[0].ws, project[1], "labels.csv", Labels.of([(key(100), stranger, True)]), "ana")
    assert "visits|v30" not in [one.b_id for one in try_lookup(*project, patient(30)).candidates]
    near = try_lookup(*project, patient(30) | {"surname": patient(30)["surname"] + "e"}).candidates
    assert {one.b_id: one.entity_id for one in near}["visits|v30"] == "visits|v30"
    best = try_lookup(*project, patient(100)).candidates[0]
    assert (best.b_id, best.decided_by, best.entity_id) == (stranger, "clerk", entities.entity_of(*project, stranger))


def test_openrefine_reconciles_a_whole_name_and_sees_only_its_columns(project):
    who, record = caller(project, ["name"]), patient(90)
    name = f"{record['first_name']} {record['surname']}"
    query = reconciling.Query(query=name, properties=[{"pid": "date_of_birth", "v": record["date_of_birth"]}])
    best = reconciling.reconcile(who, {"q": query})["q"]["result"][0]
    assert (best["name"], best["description"]) == (name, "")
    assert entities.entity_of(*project, best["id"]) == entities.entity_of(*project, key(90))
    assert [feature["id"] for feature in best["features"]] == ["name"]


def test_a_hidden_column_cannot_be_guessed_under_a_sources_own_name_or_as_part_of_a_whole(project):
    who, record = caller(project, ["surname", "town"], also_matches=[], may_add=True), patient(5)
    for name, hidden in {"DATE_OF_BIRTH": "date_of_birth", "SURNAME": "name", "surname": "name"}.items():
        with pytest.raises(InputError, match=f"may not match on “{hidden}”"):
            look_up(who, [{name: record[name.lower()]}], 5)
    with pytest.raises(Forbidden, match="every compared column"):
        look_up(who, [{"town": record["town"]}], 5, add=True)
    found = look_up(who, [{"town": record["town"]}], 5).results[0].candidates
    assert found and {one.record["town"] for one in found[:1]} == {record["town"]}


def test_a_doubtful_record_is_queued_and_a_new_one_first_joins_the_source_that_it_names(project):
    who, held = caller(project, may_add=True), patient(7) | {"status": "abroad"}
    asked = [held, held | {"street": ""}, held | {"street": "", "source": "deaths"}]
    asked += [held | {"street": "", "source": "patients", "id": "new"}] * 2
    queued, unnamed, misfit, new, again = (one.added for one in look_up(who, asked, 1, add=True).results)
    assert (queued.state, queued.id, awaiting_review(*project)[0]) == ("added", key(7), key(7))
    assert "Say which source" in unnamed.problem and "“status” has no place" in misfit.problem
    assert (new.state, new.id) == ("waiting", "patients|new") and again == new
    with pytest.raises(InputError, match="patients, deaths, visits"):
        look_up(who, [patient(7) | {"source": "births"}], 1)
    append_waiting(project[0].ws, project[1])
    wait_for_job(*project)
    assert {key(7), new.id} <= {*awaiting_review(*project)[:2]}
    assert look_up(who, asked[-1:], 1, add=True).results[0].added.state == "added"
    monthly = keep_upload(*project, "may.csv", PATIENTS[1:].to_csv(index=False).encode())
    assert list(use_upload(*project, "patients", monthly).ids()) == [*PATIENTS["id"][1:], "new"]
