import os
import random
import subprocess
import sys
from collections import Counter

import pytest

from corpora.generators import GENERATORS
from corpora.generators.tasks import one_file, two_files


def pairs(example):
    return list(zip(example.truth["a_id"], example.truth["b_id"], strict=True))


@pytest.mark.parametrize("name", GENERATORS)
def test_a_source_writes_every_entity_as_text_in_the_same_columns(name):
    for seed, size in enumerate((5, 20, 20, 60)):
        world = GENERATORS[name](random.Random(seed), size)
        assert len(world) == size
        for source in (world.a, world.b):
            records = [source(i) for i in range(size)]
            assert len({tuple(record) for record in records}) == 1
            assert "id" not in records[0]
            assert {type(value) for record in records for value in record.values()} == {str}


@pytest.mark.parametrize("name", GENERATORS)
def test_the_truth_of_one_file_holds_every_pair_of_each_cluster_once(name):
    example = one_file(name, 3, 60)
    assert example.b is example.a
    assert len(example.a) == example.a["id"].nunique() == 60
    clusters = {record: {record} for record in example.a["id"]}
    for a, b in pairs(example):
        clusters[a].add(b)
        clusters[b].add(a)
    assert all(clusters[a] == clusters[b] for a, b in pairs(example))
    assert 2 * len(example.truth) == sum(len(cluster) - 1 for cluster in clusters.values())


def test_true_pairs_agree_far_more_often_than_other_pairs():
    agreeing = Counter()
    for seed in range(10):
        example = two_files("survey", seed, 50)
        a, b = (table.set_index("id")["birth_year"] for table in (example.a, example.b))
        left, right = a[example.truth["a_id"]].to_numpy(), b[example.truth["b_id"]].to_numpy()
        agreeing.update(pairs=len(left), true=(left == right).sum(), other=(left == right[::-1]).sum())
    assert agreeing["true"] > 0.9 * agreeing["pairs"]
    assert agreeing["other"] < 0.2 * agreeing["pairs"]


def test_two_files_take_many_shapes_but_a_reference_list_holds_no_duplicates():
    examples = [two_files("titles", seed, 60) for seed in range(40)]
    assert all(max(len(example.a), len(example.b)) == 60 for example in examples)
    assert all(example.truth["a_id"].is_unique for example in examples)
    assert any(not example.truth["b_id"].is_unique for example in examples)
    overlaps = [len(example.truth) / len(example.a) for example in examples]
    assert min(overlaps) < 0.1
    assert max(overlaps) == 1
    assert {(len(example.a) > len(example.b)) - (len(example.a) < len(example.b)) for example in examples} == {-1, 0, 1}


def test_a_seed_gives_the_same_files_in_another_process(request):
    script = (
        "from corpora.generators.tasks import GENERATORS, two_files\n"
        "print(ascii([two_files(name, 1, 20).a.to_dict('list') for name in GENERATORS]))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=request.config.rootpath, env=os.environ | {"PYTHONHASHSEED": "7"}, text=True
    )
    assert printed.strip() == ascii([two_files(name, 1, 20).a.to_dict("list") for name in GENERATORS])
