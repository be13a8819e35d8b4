import shutil

import pandas as pd
import pytest

import erl_core
from erl_core.domain.errors import InputError
from erl_core.services.access import local_actor
from erl_core.services.data import sources
from erl_core.services.data.truth import load_truth
from erl_core.services.projects import delete_project, list_projects, open_project
from erl_core.services.quality import quality
from erl_core.services.refresh.scheduled import refresh_project
from erl_core.services.results import entities
from erl_core.services.results.exports import result_tables
from erl_core.services.results.reasons import pair_evidence
from erl_core.services.review import review
from erl_core.services.review.labels import labels_of
from erl_core.store.runs import run_in_force
from erl_core.store.workspace import Workspace
from tests.harness.auditing import answer_audit, draw_audit
from tests.harness.projects import link_here
from tests.harness.sources import add_table, make_registry, registry


@pytest.fixture(scope="module")
def linked_once(tmp_path_factory):
    with Workspace(path := tmp_path_factory.mktemp("registry") / "workspace") as ws:
        return path, make_registry(local_actor(ws)).id


@pytest.fixture
def project(linked_once, tmp_path):
    """An actor, and the id of a project on three sources."""
    with Workspace(shutil.copytree(linked_once[0], tmp_path / "workspace")) as ws:
        yield local_actor(ws), linked_once[1]


def exported(project):
    table = pd.concat(result_tables(*project))
    return table.set_axis(table["source"] + "|" + table["id"])


def with_all_sources(project):
    table = exported(project)
    return table.groupby("entity_id")["source"].nunique().loc[lambda count: count == 3].index


def test_a_split_and_a_join_are_recorded_and_the_retired_id_leads_on(project):
    first, second, *_ = with_all_sources(project)
    records = list(entities.open_entity(*project, first).records.index)
    visit = records[-1]
    entities.split_entity(*project, first, [visit])
    source, record_id = visit.split("|")
    assert entities.entity_of(*project, record_id, source) == visit
    assert entities.open_entity(*project, visit).reasons.to_numpy().tolist() == [["Kept apart by an answer", "local"]]
    with pytest.raises(InputError, match="has changed"):
        entities.split_entity(*project, first, [visit])
    with pytest.raises(InputError, match="two records of deaths"):
        entities.join_entities(*project, first, second)

    assert entities.join_entities(*project, visit, first) == first
    entity = entities.open_entity(*project, first)
    assert list(entity.records.index) == records
    assert entity.history[["change", "cause"]].to_numpy().tolist() == [["joined", "local"], ["split", "local"]]
    assert entities.export_retired_entities(*project).content.to_numpy().tolist() == [[visit, first]]
    assert next(iter(entities.find_entities(*project, visit))) == first
    assert len(pair_evidence(*project, records[0], visit).weights) > 2


def test_a_new_source_keeps_the_ids_and_the_answers(actor):
    project = actor, make_registry(actor, ("patients", "visits")).id
    entities.split_entity(*project, entities.entity_of(*project, "visits|v30"), ["visits|v30"])
    before, labels = exported(project)["entity_id"], labels_of(*project)
    add_table(*project, "deaths", registry()[0]["deaths"])
    sources.combine_sources(*project)
    link_here(*project, labels)
    assert exported(project)["entity_id"][before.index].tolist() == before.tolist()
    assert labels_of(*project).pairs.equals(labels.pairs)


def test_the_card_shows_entities_as_groups_and_refuses_two_deaths(project):
    card = review.next_card(*project)
    assert card.lease.case.grouped and card.fields[0] == "source"
    with pytest.raises(InputError, match="two records of deaths"):
        review.answer(*project, card.lease.id, [0, 1], found=[row for row in (0, 1) if row != card.lease.case.a_row])
    review.answer(*project, card.lease.id, [])
    assert entities.open_entity(*project, entities.entity_of(*project, card.a_id)).size == 1


def test_an_audit_and_the_truth_give_rates_for_each_pair_of_sources(project):
    truth, first = registry()[1], with_all_sources(project)[0]
    keyed = truth.assign(key=truth["source"] + "|" + truth["id"])
    pairs = keyed.merge(keyed, on="entity").query("key_x != key_y")
    draw_audit(*project, 30)
    answer_audit(*project, pairs[["key_x", "key_y"]])
    audited = quality.by_sources(*project)
    assert audited.source == "audit" and "visits → patients" in audited.table["group"].array

    entities.split_entity(*project, first, [first])
    load_truth(*project, truth)
    found = exported(project)["entity_id"]
    between = pairs.query("source_x == 'deaths' and source_y == 'visits'")
    missed = (between["key_x"].map(found) != between["key_y"].map(found)).mean()
    rates = quality.by_sources(*project).table.set_index("group")
    assert rates.loc["deaths → visits", "mmr"] == pytest.approx(missed) and missed > 0
    assert "deaths → deaths" not in rates.index


def test_a_refresh_takes_a_sources_next_version_and_a_refused_one_changes_nothing(project, tmp_path):
    before, visits = exported(project)["entity_id"], registry()[0]["visits"]
    versions = open_project(*project).a_version, sources.list_sources(*project)
    visits.iloc[:, :2].to_csv(file := tmp_path / "more.csv", index=False)
    with pytest.raises(InputError, match=r"more\.csv has no column"):
        refresh_project(*project, sources={"visits": str(file)})
    assert (open_project(*project).a_version, sources.list_sources(*project)) == versions
    visits[40:41].assign(id="new").to_csv(file, index=False)
    refresh_project(*project, sources={"visits": str(file)}, append=True)
    after = exported(project)["entity_id"]
    assert after["visits|new"] == before["visits|v40"]
    assert (after[before.index] == before).mean() > 0.98


def test_the_projects_model_makes_the_same_entities_without_a_workspace(project):
    model = run_in_force(project[0].ws, project[1]).model_folder
    assert (
        erl_core.unify(registry()[0], model=model).table["entity_id"].tolist()
        == exported(project)["entity_id"].tolist()
    )


def test_sources_are_checked_mapped_and_deleted_with_their_project(project):
    actor, tables = project[0], registry()[0]
    with pytest.raises(InputError, match=r"copy\.csv holds the same records as visits\.csv"):
        add_table(*project, "copy", tables["visits"])
    assert [source.name for source in sources.list_sources(*project)] == list(tables)
    field = tables["visits"].columns[1]
    sources.map_columns(*project, "visits", field, [])
    mapping = open_project(*project).settings.sources[-1].mapping
    assert field not in mapping and mapping[f"{field} (visits)"] == (field,)
    assert [one.name for one in list_projects(actor)] == ["Registry"]
    delete_project(*project)
    assert list((actor.ws.path / "projects").iterdir()) == []
