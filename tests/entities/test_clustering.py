"""Average linkage on candidates and sampled pairs."""

from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from erl_core.domain.stages import Pairs
from erl_core.entities.agglomeration import Evidence
from erl_core.entities.clustering import Members, cluster
from erl_core.linkage.blocks import concatenate
from erl_core.linkage.deciding.sampling import EACH, SAMPLE, pairs_to_sample


def pairs(*ends):
    return Pairs(*np.array(ends, dtype=int).reshape(-1, 2).T)


def clustered(records, edges, same=(), different=()):
    """Rows with the same letter are identical."""
    members = Members(len(records), np.array([*map(ord, records)], np.uint64))
    evidence = Evidence(pairs(*edges), np.array([*edges.values()], float), np.zeros(len(edges), bool))
    return cluster(members, evidence, 0.5, [(pairs(*same), pairs(*different))])


def with_sample(table, candidates, fingerprint):
    """The evidence of these candidates and of the pairs that they call for, where `table` has every probability."""
    drawn = pairs_to_sample(fingerprint, candidates, table[candidates.a, candidates.b], 0.5)
    both = concatenate([candidates, drawn])
    return Evidence(both, table[both.a, both.b], np.arange(len(both)) >= len(candidates))


def nearest(table, k):
    order = np.argsort(np.eye(len(table)) * 2 - table, axis=1)[:, :k]
    ends = np.sort([np.repeat(np.arange(len(table)), k), order.ravel()], axis=0)
    return Pairs.from_keys(np.unique(Pairs(*ends).keys))


def partition(labels):
    return {frozenset(np.flatnonzero(labels == one).tolist()) for one in np.unique(labels)}


def hashes(rng, size):
    return rng.integers(2**63, size=size, dtype=np.uint64)


@pytest.mark.parametrize("seed", range(10))
def test_with_all_pairs_known_clusters_and_weakest_joins_are_those_of_scipy(seed):
    rng = np.random.default_rng(seed)
    probability = rng.random(12 * 11 // 2) ** 2
    every = pairs(*combinations(range(12), 2))
    found = cluster(Members(12, hashes(rng, 12)), Evidence(every, probability, probability < 0), 0.5)
    tree = linkage(1 - probability, "average")
    assert partition(found.first) == partition(fcluster(tree, 0.5, "distance"))
    for members in map(sorted, partition(found.first)):
        own = squareform(squareform(1 - probability)[np.ix_(members, members)])
        last = 1 - linkage(own, "average")[-1, 2] if members[1:] else np.nan
        assert found.weakest_join[members] == pytest.approx([last] * len(members), nan_ok=True)


def test_identical_rows_count_once():
    """Counted row by row, the three copies would outvote the record that rejects the last."""
    copies = {(0, 1): 1, (0, 2): 1, (1, 2): 1} | {(row, 3): 0.9 for row in range(3)}
    found = clustered("aaabc", copies | {(row, 4): 0.8 for row in range(3)} | {(3, 4): 0.1})
    assert found.first.tolist() == [0, 0, 0, 0, 4]
    assert found.weakest_join == pytest.approx([0.9] * 4 + [np.nan], nan_ok=True)


def test_rows_that_are_identical_only_by_their_blanks_stay_apart():
    found = clustered("aabb", {(0, 1): 0.2, (2, 3): 0.7})
    assert found.first.tolist() == [0, 1, 2, 2]
    assert found.weakest_join == pytest.approx([np.nan, np.nan, 0.7, 0.7], nan_ok=True)


def test_a_label_parts_copies_and_takes_no_unlinked_copy_along():
    assert clustered("aaa", {(0, 1): 1, (0, 2): 1, (1, 2): 1}, different=[(0, 1)]).first.tolist() == [0, 1, 0]
    joined = clustered("aaab", {(0, 1): 0.1, (0, 2): 0.1, (1, 2): 0.1}, same=[(1, 3)])
    assert joined.first.tolist() == [0, 1, 2, 1]
    assert joined.weakest_join[1] == 1


def test_a_chain_of_near_neighbours_is_cut_into_short_stretches():
    rng = np.random.default_rng(0)
    place = np.sort(rng.random(600)) * 600
    table = np.where(np.abs(place[:, None] - place) < 15, 0.95, 0.0) - np.abs(place[:, None] - place) / 1e5 + 0.01
    found = cluster(
        Members(600, fingerprint := hashes(rng, 600)), with_sample(table, nearest(table, 10), fingerprint), 0.5
    )
    assert 20 < np.bincount(found.first).max() < 80


@pytest.mark.parametrize("seed", range(3))
def test_large_groups_stay_whole_and_apart_however_many_bridges_blocking_finds(seed):
    rng = np.random.default_rng(seed)
    entity = np.arange(600) // 300
    table = np.where(entity[:, None] == entity, rng.uniform(0.7, 0.9, (600, 600)), 0.02)
    table[np.arange(300), 300 + np.arange(300)] = table[np.arange(300), 599 - np.arange(300)] = 0.6
    table = np.triu(table, 1) + np.triu(table, 1).T
    bridges = Pairs(*np.nonzero(np.triu(table == 0.6)))
    evidence = with_sample(table, concatenate([nearest(table, 5), bridges]), fingerprint := hashes(rng, 600))
    assert evidence.sampled.sum() < 600 * (SAMPLE + EACH)
    members = Members(600, fingerprint)
    assert partition(cluster(members, evidence, 0.5).first) == partition(entity)
    # An answer changes the order of the joins, and the sample that was stored must still serve.
    answered = cluster(members, evidence, 0.5, [(pairs((1, 200), (5, 70)), pairs((0, 300)))]).first
    assert partition(answered) == partition(entity)


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_the_rows_breaks_no_tie(seed):
    rng = np.random.default_rng(seed)
    record = rng.integers(30, size=45)
    table = np.triu(rng.choice([0.1, 0.6, 1.0], (30, 30), p=[0.4, 0.3, 0.3]))
    table = (table + np.triu(table, 1).T)[np.ix_(record, record)]
    is_candidate = np.triu(rng.random((30, 30)) < 0.3, 1) | np.eye(30, dtype=bool)
    is_candidate = (is_candidate | is_candidate.T)[np.ix_(record, record)]
    fingerprint, found = hashes(rng, 30)[record], []
    for order in (np.arange(45), rng.permutation(45)):
        candidates = Pairs(*np.nonzero(np.triu(is_candidate[np.ix_(order, order)], 1)))
        evidence = with_sample(table[np.ix_(order, order)], candidates, fingerprint[order])
        found.append(partition(cluster(Members(45, fingerprint[order]), evidence, 0.5).first[np.argsort(order)]))
    assert found[0] == found[1] and len(found[0]) < 30


def test_a_stored_run_without_fingerprints_keeps_its_large_clusters():
    """It has no sampled pairs either, and each row met only the first four."""
    met = pairs(*((first, row) for first in range(4) for row in range(first + 1, 40)))
    evidence = Evidence(met, np.full(len(met), 0.9), np.zeros(len(met), bool))
    assert cluster(Members(40), evidence, 0.5).first.tolist() == [0] * 40


@pytest.mark.parametrize("size", [0, 1, 2])
def test_records_without_candidates_stay_alone(size):
    evidence = with_sample(np.zeros((size, size)), pairs(), fingerprint := np.zeros(size, np.uint64))
    assert cluster(Members(size, fingerprint), evidence, 0.5, [(pairs(), pairs())]).first.tolist() == [*range(size)]
