import shutil

import pandas as pd
import pytest

import erl_core
from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import Filter, Source
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.deleting import delete_project
from erl_core.workspace.projects.services import sources
from erl_core.workspace.projects.services.files import keep_upload, use_upload
from erl_core.workspace.projects.services.projects import list_projects, open_project
from erl_core.workspace.projects.services.widening import widen_project
from erl_core.workspace.quality.services import quality
from erl_core.workspace.quality.services.truth import load_truth
from erl_core.workspace.results.services import entities
from erl_core.workspace.results.services.correcting import accept_links
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.results.services.merging import export_retired
from erl_core.workspace.results.services.reasons import pair_evidence
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.labels import labels_of
from erl_core.workspace.runs.services.link_plans import plan_link
from erl_core.workspace.runs.services.repeating import NewFile, start_refresh
from erl_core.workspace.runs.services.runs import use_run
from erl_core.workspace.runs.services.scheduled import refresh_project
from tests.harness.auditing import answer_audit, draw_audit
from tests.harness.projects import link_here, make_project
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
    assert [[one.change, one.cause] for one in entity.history] == [["joined", "local"], ["split", "local"]]
    assert export_retired(*project).content.to_dict("records") == [{"retired_id": visit, "entity_id": first}]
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
    assert card.lease.case.is_grouped(card.run.task) and card.fields[0] == "source"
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
    stored = open_project(*project)
    visits.iloc[:, :2].to_csv(file := tmp_path / "more.csv", index=False)
    with pytest.raises(InputError, match=r"more\.csv has no column"):
        refresh_project(*project, sources={"visits": str(file)})
    assert open_project(*project) == stored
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
    assert [source.name for source in open_project(*project).sources] == list(tables)
    field = tables["visits"].columns[1]
    sources.map_columns(*project, "visits", field, [])
    mapping = open_project(*project).settings.sources[-1].mapping
    assert field not in mapping and mapping[f"{field} (visits)"] == (field,)
    assert [one.name for one in list_projects(actor)] == ["Registry"]
    delete_project(*project)
    assert list((actor.ws.path / "projects").iterdir()) == []


def test_going_back_to_a_run_brings_back_its_sources_and_going_forward_removes_them_again(project):
    first = open_project(*project)
    sources.remove_source(*project, "deaths")
    sources.set_unique(*project, "patients", False)
    with pytest.raises(InputError, match="sources have changed"):
        plan_link(*project)
    use_upload(
        *project, "visits", keep_upload(*project, "may.csv", registry()[0]["visits"][5:].to_csv(index=False).encode())
    )
    sources.combine_sources(*project)
    second = link_here(*project)
    for wanted in (first, second):
        use_run(*project, wanted.run_id)
        assert open_project(*project).sources == wanted.sources and plan_link(*project).up_to_date
        assert {*exported(project)["source"]} == {source.name for source in wanted.sources}


def test_a_file_that_was_refused_or_never_fitted_leaves_nothing_behind(project):
    folder = project[0].ws.folder(project[1])
    before = open_project(*project), {*folder.rglob("*")}
    with pytest.raises(InputError, match="row 3"):
        sources.upload_source(*project, "odd.csv", b"id,item\n1,x\n1,y\n")
    sources.upload_source(*project, "shop.csv", b"sku,watts\nk-1,2000\nk-2,40\n")
    with pytest.raises(InputError, match=r"shop\.csv has no field in common"):
        sources.combine_sources(*project)
    sources.remove_source(*project, "shop")
    assert (open_project(*project), {*folder.rglob("*")}) == before


def test_a_next_version_that_cannot_be_put_with_the_others_is_not_kept(project):
    before, patients = open_project(*project), registry()[0]["patients"]
    with pytest.raises(InputError, match="holds the same records as"):
        start_refresh(*project, {"visits": NewFile("may.csv", patients.to_csv(index=False).encode())})
    assert open_project(*project) == before


def test_answers_on_row_numbers_stay_with_their_upload(actor):
    project = actor, make_registry(actor, ("patients", "deaths"), link=False).id
    visits = registry()[0]["visits"].drop(columns="id")
    add_table(*project, "visits", visits)
    sources.combine_sources(*project)
    first = link_here(*project).run_id
    turned = keep_upload(*project, "visits.csv", visits[::-1].to_csv(index=False).encode())
    use_upload(*project, "visits", turned)
    sources.combine_sources(*project)
    link_here(*project)
    entities.split_entity(*project, entities.entity_of(*project, "visits|1"), ["visits|1"])
    with pytest.raises(InputError, match="answers on visits cannot follow"):
        use_run(*project, first)
    sources.remove_source(*project, "visits")
    with pytest.raises(InputError, match=r"answers on visits .* cannot be carried over"):
        add_table(*project, "visits", visits)
    add_table(*project, "visits", visits[::-1])
    sources.combine_sources(*project)
    assert plan_link(*project).up_to_date


def test_a_third_file_starts_a_project_with_the_first_two_and_their_answers(actor):
    tables, step = registry()[0], Filter(column="id", test="is not", value="a9")
    old = make_project(actor, tables["patients"], tables["deaths"], a=Source(prepare=(step,)))
    accept_links(actor, old.id, [("a1", "b7")])
    with pytest.raises(InputError, match=r"shop\.csv has no field in common"):
        widen_project(actor, old.id, "shop.csv", b"sku,watts\nk-1,2000\nk-2,40\n")
    assert list_projects(actor) == [old]
    new = widen_project(actor, old.id, "visits.csv", tables["visits"].to_csv(index=False).encode())
    link_here(*(project := (actor, new.id)))
    found = exported(project)["entity_id"]
    assert found["a|a1"] == found["b|b7"] and "a|a9" not in found and "visits|v0" in found
    assert open_project(actor, old.id) == old
