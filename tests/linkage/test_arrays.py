"""The quick ways with arrays give what the plain ones would."""

import threading

import numpy as np
import pandas as pd
import pytest

from erl_core.domain.stages import Pairs
from erl_core.domain.threads import Once, in_threads, meanwhile
from erl_core.linkage.blocking.postings import MET_AT_ONCE, posted, stretches
from erl_core.linkage.blocks import firsts
from erl_core.linkage.comparison.outcomes import FEW, Outcomes


@pytest.mark.parametrize("size", [0, 1, 300])
def test_each_pair_points_at_its_first_occurrence(size):
    pairs = Pairs(*np.random.default_rng(size).integers(0, 12, (2, size)))
    keys = pairs.keys.tolist()
    assert firsts(pairs).tolist() == [keys.index(key) for key in keys]


@pytest.mark.parametrize("asked", [10, 2 * MET_AT_ONCE])
@pytest.mark.parametrize("held", [0, 1, 500])
def test_a_key_finds_all_its_holders(asked, held):
    rng = np.random.default_rng(held)
    a, b = (rng.integers(0, 400, (1, size), np.uint64) << np.uint64(40) for size in (asked, held))
    made = rng.random(a.shape) < 0.9
    first, holders = stretches([posted(b, np.ones(b.shape, bool))], held, a, made)
    assert (holders[0] == (b == a.T).sum(axis=1) * made[0]).all()
    assert (first[0] == (b < a.T).sum(axis=1)).all()


@pytest.mark.parametrize("size", [FEW // 2, 8 * FEW])
@pytest.mark.parametrize("seed", range(8))
def test_rows_of_rows_are_those_of_the_table(size, seed):
    rng = np.random.default_rng(seed)
    table = view = pd.DataFrame({"x": np.arange(size), "y": rng.random(size, np.float32)})
    for _ in range(4):
        rows = rng.permutation(len(table))[: len(table) * 2 // 3] if rng.random() < 0.6 else slice(3, None)
        table, view = table.iloc[rows], Outcomes(view, rows)
    assert len(view) == len(table) and all(np.array_equal(view[name], table[name]) for name in table)


def test_threads_that_need_one_result_work_it_out_once():
    once, calls, begun = Once(), [], threading.Event()

    def work():
        calls.append(begun.set())
        threading.Event().wait(0.05)
        return object()

    with meanwhile(lambda: once.get("key", work)):
        assert begun.wait(60)
        results = set(in_threads(lambda _: once.get("key", work), range(4)))
    assert len(calls) == len(results) == 1


def test_a_fault_in_preparing_is_raised_where_the_result_is_needed():
    once = Once()
    with meanwhile(lambda: once.get("key", int, "x")):
        pass
    with pytest.raises(ValueError, match="invalid literal"):
        once.get("key", int, "x")
