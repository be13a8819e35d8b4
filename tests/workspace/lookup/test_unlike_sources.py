"""Lookups and cards among sources that write names, dates and codes each in their own way."""

import pandas as pd
import pytest

from erl_core.domain.settings.rules import Rule
from erl_core.domain.tasks import UNIFY
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.services import reconciling
from erl_core.workspace.lookup.services.additions import append_waiting
from erl_core.workspace.lookup.services.indexes import in_force
from erl_core.workspace.lookup.services.lookups import LOOKUP_SERVER, look_up, try_lookup
from erl_core.workspace.lookup.services.tokens import caller_for, make_token
from erl_core.workspace.projects.services.projects import create_project, update_settings
from erl_core.workspace.projects.services.sources import combine_sources
from erl_core.workspace.results.services import entities
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.cards import view_between
from tests.harness.lookups import index_here
from tests.harness.projects import link_here
from tests.harness.sources import add_table, registry

PEOPLE = registry()[0]["patients"]
PEOPLE = PEOPLE[(PEOPLE != "").all(axis=1) & (PEOPLE["date_of_birth"].str[-2:] > "12")].reset_index(drop=True)
PATIENTS = PEOPLE.assign(sex=["M", "F"] * (len(PEOPLE) // 2) + ["M"] * (len(PEOPLE) % 2), status="living")
PATIENTS.insert(2, "middle_name", PEOPLE["first_name"].iloc[::-1].to_numpy())
DEATHS = PATIENTS.drop(columns="status").assign(
    id="d" + PATIENTS["id"],
    sex=PATIENTS["sex"].map({"M": "1", "F": "2"}),
    date_of_birth=pd.to_datetime(PATIENTS["date_of_birth"]).dt.strftime("%m/%d/%Y"),
)
VISITS = PATIENTS[["id", "date_of_birth", "town"]].assign(name=PEOPLE["first_name"] + " " + PEOPLE["surname"])[:20]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Each test asks about its own people."""
    with Workspace(tmp_path_factory.mktemp("unlike") / "workspace") as ws:
        project = (actor := local_actor(ws)), create_project(actor, "Registry", UNIFY).id
        for name, table in {"patients": PATIENTS, "deaths": DEATHS, "visits": VISITS}.items():
            add_table(*project, name, table)
        combine_sources(*project)
        update_settings(*project, rules=[Rule(action="review", when=[{"a": "status", "value": "abroad"}])])
        link_here(*project)
        index_here(ws, project[1])
        yield project
    LOOKUP_SERVER.stop()


@pytest.fixture(scope="module")
def who(project):
    ws, project_id = project[0].ws, project[1]
    secret = make_token(*project, "Desk", in_force(ws, project_id).b.layout.columns, may_add=True)
    index_here(ws, project_id)
    return caller_for(ws, project_id, secret)


def key(source, table, row):
    return f"{source}|{table['id'][row]}"


def found_by(project, table, row):
    return {one.b_id for one in try_lookup(*project, table.drop(columns="id").iloc[row].to_dict()).candidates}


def test_openrefines_default_type_is_the_whole_name_beside_a_middle_name(who):
    names = PEOPLE["first_name"] + " " + PEOPLE["surname"]
    replies = reconciling.reconcile(who, {name: {"query": name} for name in names})
    assert [reply["result"][0]["name"] for reply in replies.values()] == names.tolist()


def test_a_record_that_was_split_off_is_left_out_both_ways(project):
    patient, death, visit = key("patients", PATIENTS, 3), key("deaths", DEATHS, 3), key("visits", VISITS, 3)
    entities.split_entity(*project, entities.entity_of(*project, death), [death])
    assert found_by(project, PATIENTS, 3) & {patient, death, visit} == {patient, visit}
    assert found_by(project, DEATHS, 3) & {patient, death, visit} == {death}


def test_codes_that_two_sources_linkage_reads_as_one_agree_on_the_card(project):
    ws, project_id = project[0].ws, project[1]
    view = view_between(ws, project_id, *in_force(ws, project_id).run.versions)
    ids = [key("patients", PATIENTS, 0), key("deaths", DEATHS, 0), key("deaths", DEATHS, 1)]
    records = view.records(ws, ids)
    sex = [column.name for column in view.columns].index("sex")
    assert [records[one][sex] for one in ids] == ["M", "1", "2"]
    compared = view.compared([(records[ids[0]], records[one]) for one in ids[1:]], [(ids[0], one) for one in ids[1:]])
    assert [cells[sex].same for cells in compared] == [True, False]


def test_a_doubtful_records_card_shows_what_caused_the_doubt_and_its_answer_settles_the_reply(project, who):
    doubtful = {"source": "patients", "status": "abroad", "postcode": ""}
    rows = {"patients|same": 30, "patients|other": 31}
    asked = [PATIENTS.iloc[row].to_dict() | doubtful | {"id": own.split("|")[1]} for own, row in rows.items()]
    assert [one.added.state for one in look_up(who, asked, 5, add=True).results] == ["waiting"] * 2
    append_waiting(project[0].ws, project[1])
    wait_for_job(*project)
    index_here(project[0].ws, project[1])

    def replies():
        return [(one.verdict, one.candidates[0].b_id) for one in look_up(who, asked, 5).results]

    assert [(verdict, b_id in rows) for verdict, b_id in replies()] == [("review", False)] * 2
    for _ in rows:
        card = review.next_card(*project)
        cause = key("patients", PATIENTS, rows[card.a_id])
        assert cause in card.shown
        chosen = [cause, key("deaths", DEATHS, rows[card.a_id])] if card.a_id == "patients|same" else []
        review.answer(*project, card.lease.id, chosen)
    same = look_up(who, asked, 5).results[0]
    entity = entities.entity_of(*project, key("patients", PATIENTS, 30))
    assert (same.verdict, same.candidates[0].entity_id) == ("match", entity)
    assert entities.entity_of(*project, "patients|same") == entity
    assert replies()[1] == ("match", "patients|other")
