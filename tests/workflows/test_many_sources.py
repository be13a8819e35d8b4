"""Many small sources as one pool, fields that no one column could hold, and the columns that are left out."""

import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import erl_core
from benchmarks.made.people import registers
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.sources import Mapped, Member
from erl_core.domain.tasks import UNIFY
from erl_core.entities.across_sources import Sources
from erl_core.workflows.file_unifying import unify_files
from erl_core.workflows.lookup.sources import IndexedSources, SourcesFinder
from erl_core.workflows.source_linkages import planned
from erl_core.workflows.unifying import models_of
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.projects.services.projects import create_project
from erl_core.workspace.projects.services.sources import combine_sources
from erl_core.workspace.runs.services.link_plans import plan_link
from tests.harness.ledgers import payments_and_bills, words
from tests.harness.projects import link_here
from tests.harness.sources import add_table


def plans(columns, sizes):
    members = [Member(name=name, columns=[Mapped(name=c, of=c) for c in own]) for name, own in columns.items()]
    settings = Settings(sources=members, fields=[FieldPair(a=name, b=name) for name in "wxyz"])
    return planned(settings, dict.fromkeys(columns, 50) | sizes, None)[0]


def test_only_many_small_sources_with_much_the_same_fields_are_pooled():
    alike = dict.fromkeys("bcdef", "wxyz")
    assert len(plans(alike, {})) == 10 + 5
    assert [plan.pool for plan in plans(alike | {"a": "wxy"}, {})] == [tuple("bcdefa")]
    found = plans(alike | {"a": "wxy", "large": "wxyz", "narrow": "wx"}, {"large": 251})
    assert [plan.pool for plan in found if plan.pool] == [tuple("bcdefa")]
    assert len(found) == 1 + (6 + 1) + (6 + 1) + 1


@pytest.fixture(scope="module")
def small():
    tables = {f"s{n}": table.astype(str) for n, table in enumerate(registers(random.Random(0), 8, 30, overlap=1))}
    tables["s0"] = pd.concat([tables["s0"], tables["s0"][:1].assign(id="again")], ignore_index=True)
    return tables


@pytest.fixture(scope="module")
def pooled(small):
    return unify_files(small, Settings(), unique=["s1"])


def test_a_pool_finds_each_person_in_every_source(pooled):
    assert len({*map(id, models_of(pooled.run.model).values())}) == 1
    sources = pooled.table.groupby("entity_id")["source"]
    assert (sources.nunique() == 8).sum() >= 25
    assert (sources.size() - sources.nunique()).sum() == 1


def test_a_unique_source_in_a_pool_keeps_its_records_apart(small):
    result = erl_core.unify(small, unique=["s0"])
    assert result.table.query("source == 's0'")["entity_id"].is_unique
    assert not (result.candidates["a_id"].str.startswith("s0|") & result.candidates["b_id"].str.startswith("s0|")).any()
    other = result.candidates.query("a_id == 's1|0' and rank == 1")["b_id"].item()
    assert result.explain("s1|0", other).table["weight"].iloc[1:].max() > 1


def test_the_model_of_a_pool_gives_its_entities_again(small, pooled):
    again = unify_files(small, pooled.run.settings, model=pooled.run.model)
    pd.testing.assert_frame_equal(again.table, pooled.table, atol=1e-4)


def test_a_lookup_finds_a_record_in_each_source_of_a_pool(small, pooled):
    entities = pa.array(pooled.table["entity_id"])
    finder = SourcesFinder(IndexedSources.of(pooled.a, pooled.run.model), pooled.run.model, entities)
    [found] = finder.find([small["s0"].drop(columns="id").iloc[1].to_dict()], 8)
    own = pooled.table.query("source == 's0' and id == '1'")["entity_id"].item()
    mates = pooled.a.ids[pooled.table["entity_id"] == own]
    assert len({one.b_id for one in found.candidates if one.probability > 0.5} & {*mates}) >= 7


def test_a_project_of_small_sources_is_planned_and_stored_as_a_pool(actor, small):
    project = create_project(actor, "Branches", UNIFY)
    for name, table in small.items():
        add_table(actor, project.id, name, table)
    combine_sources(actor, project.id)
    assert plan_link(actor, project.id).estimate.seconds < 3
    run = run_in_force(actor.ws, link_here(actor, project.id).id)
    assert Sources.of(pd.read_parquet(run.cases)).is_pooled.all()


def in_one_entity(table):
    return (table.groupby(table["id"].str.lstrip("ab"))["entity_id"].nunique() == 1).mean()


def test_the_ages_of_two_censuses_are_each_compared_with_the_dates_of_birth():
    draw = np.random.default_rng(0)
    names = pd.DataFrame({"name": words(draw, 300) + " " + words(draw, 300), "town": words(draw, 300)})
    people = pd.concat([names, names[:60]], ignore_index=True).assign(id=range(360))
    born = pd.Series(np.datetime64("1830-01-01") + draw.integers(22_000, size=360))
    sources = {"births": people.assign(born=born.dt.strftime("%d.%m.%Y"))}
    sources |= {f"census{year}": people.assign(age=year - born.dt.year) for year in (1901, 1911)}
    done = unify_files(sources, Settings(), unique=[*sources])
    assert sorted(pair.relation.age_on.year for pair in done.run.settings.fields if pair.relation) in (
        [1901, 1911],
        [1902, 1912],
    )
    assert in_one_entity(done.table) >= 0.97
    assert done.left_out == []


def test_a_number_counts_where_a_description_quotes_it_and_what_is_left_out_is_told():
    payments, bills, _ = payments_and_bills()
    sources = {"bank": payments.assign(Konto="1200", Kasse=["a", "b"] * 240), "bills": bills}
    done = unify_files(sources, Settings(ignore=("Tag",)), unique=[*sources])
    [linkage] = models_of(done.run.model).values()
    assert [(pair.b, pair.digits) for pair in linkage.settings.fields if pair.digits] == [(("Beleg",), (6, 6))]
    assert in_one_entity(done.table) >= 0.66
    assert {
        "Not compared in bank: Tag. It is ignored, as you asked.",
        "Not compared in bank: Konto. It has one value throughout.",
        "Not compared in bank: Kasse. It seems to have no counterpart in another source.",
    } <= {*done.left_out}
