import numpy as np
import pandas as pd
import pytest

from erl_core.domain.sources import key_of, source_of
from erl_core.domain.stages import Pairs
from erl_core.entities.across_sources import Sources
from erl_core.entities.agglomeration import Evidence
from erl_core.entities.clustering import Members, cluster
from erl_core.entities.ledger import id_changes
from erl_core.entities.overlap import overlap_of
from erl_core.intake.entity_files import as_entities


def pairs(*ends):
    return Pairs(*np.array(ends, dtype=int).reshape(-1, 2).T)


def entities(sources, edges, *known, pooled=""):
    """A letter for each record's source, in capitals if that is unique."""
    is_unique, is_pooled = np.array([[one.isupper(), one in pooled] for one in sources]).T
    of_records = Sources(pd.factorize(np.array([*sources]))[0], is_unique, is_pooled)
    said = [(pairs(*same), pairs(*different)) for same, different in known]
    members = Members(len(sources), np.arange(len(sources), dtype=np.uint64), of_records)
    evidence = Evidence(pairs(*edges), np.array([*edges.values()]), np.zeros(len(edges), bool))
    return cluster(members, evidence, 0.5, said).first.tolist()


def test_a_visit_too_sparse_to_match_a_death_joins_the_patient_who_does():
    assert entities("PDv", {(0, 1): 0.99, (0, 2): 0.8, (1, 2): 0.02}) == [0, 0, 0]


def test_the_likelier_of_two_deaths_gets_the_place_even_by_way_of_a_visit():
    assert entities("PDDv", {(0, 1): 0.99, (0, 3): 0.95, (2, 3): 0.9}) == [0, 0, 2, 0]


def test_one_link_within_a_source_does_not_chain_two_groups():
    assert entities("vvvv", {(0, 1): 0.99, (2, 3): 0.99, (1, 2): 0.9}) == [0, 0, 2, 2]


def test_one_doubtful_link_does_not_join_two_relatives_whom_the_other_sources_tell_apart():
    assert entities("pdpd", {(0, 1): 0.99, (2, 3): 0.99, (1, 3): 0.7}) == [0, 0, 2, 2]


def test_a_label_beats_a_rule_which_beats_the_model():
    edges, never = {(0, 1): 0.99, (1, 2): 0.9}, ([], [(0, 2)])
    assert entities("PDv", edges, never) == [0, 0, 2]
    assert entities("PDv", edges, ([(1, 2), (0, 1)], []), never) == [0, 0, 0]
    assert entities("PDD", {(0, 1): 0.99}, ([(0, 2)], [])) == [0, 1, 0]


@pytest.mark.parametrize("seed", range(20))
def test_no_entity_holds_two_records_of_a_unique_source_or_a_denied_pair(seed):
    rng = np.random.default_rng(seed)
    sources = rng.choice([*"PDvw"], 30)
    drawn = list(dict.fromkeys(tuple(sorted(rng.choice(30, 2, replace=False))) for _ in range(70)))
    edges = dict(zip(drawn[10:], rng.random(len(drawn)), strict=False))
    found = np.array(entities(sources, edges, (drawn[:5], drawn[5:15])))
    assert len(set(found)) < 30
    assert all(len(set(found[sources == name])) == (sources == name).sum() for name in "PD")
    assert all(found[a] != found[b] for a, b in drawn[5:15])


def test_ids_are_joined_split_or_gone():
    before = pd.Series({"1": "a", "2": "a", "3": "b", "4": "c", "5": "d"})
    after = pd.Series({"1": "a", "2": "x", "3": "c", "4": "c", "6": "y"})
    changes = {tuple(row) for row in id_changes(before, after).to_numpy()}
    assert changes == {("split", "a", "x", 1), ("joined", "b", "c", 1), ("gone", "d", "", 1)}


def test_the_overlap_counts_entities_and_not_records():
    overlap = overlap_of(pd.Series([*"ppvvv"]), pd.Series([*"12113"]))
    assert overlap.sources.to_numpy().tolist() == [[2, 2, 1], [3, 2, 1]]
    assert overlap.shared.loc["p", "v"] == 1
    assert overlap.patterns.to_dict() == {"p": 1, "v": 1, "p + v": 1}


def test_any_source_and_id_come_back_out_of_a_key():
    named = [["a|b", "c"], ["a", "b|c"], ["a\\", "\\|\n7"]]
    keys = [key_of(*one) for one in named]
    assert as_entities(pd.DataFrame({"id": keys, "cluster_id": "e"}))[["source", "id"]].to_numpy().tolist() == named
    assert [*map(source_of, keys)] == [source for source, _ in named]


def test_in_a_pool_one_link_does_not_outweigh_the_others_and_a_source_stays_unique():
    edges = {(0, 1): 0.99, (0, 2): 0.99, (1, 2): 0.99, (0, 3): 0.9, (1, 3): 0.1, (2, 3): 0.1}
    assert entities("abcd", edges) == [0, 0, 0, 0]
    assert entities("abcd", edges, pooled="abcd") == [0, 0, 0, 3]
    assert entities("AbA", {(0, 1): 0.99, (1, 2): 0.9, (0, 2): 0.9}, pooled="Ab") == [0, 0, 2]
