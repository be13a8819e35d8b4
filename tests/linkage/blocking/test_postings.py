import numpy as np
import pytest

from erl_core.linkage.blocking.postings import heaviest, posted, stretches
from erl_core.linkage.terms.cutting import mix


@pytest.mark.parametrize("seed", range(8))
def test_the_heaviest_rows_share_the_most_weight_of_keys(seed):
    rng = np.random.default_rng(seed)
    a, b = (mix(rng.integers(1, 40, (4, size), np.uint64)) for size in rng.choice([1, 30, 150], 2))
    in_a, in_b, size = rng.random(a.shape) < 0.9, rng.random(b.shape) < 0.9, b.shape[1]
    postings = [posted(b[[n]], in_b[[n]]) for n in range(4)]
    first, holders = stretches(postings, size, a, in_a)
    shared = (a[:, :, None] == b[:, None]) & in_a[:, :, None] & in_b[:, None]
    assert (holders == shared.sum(axis=2)).all()

    pairs, weights = heaviest(postings, size, first, holders, holders, 3), (shared / holders.clip(1)[..., None]).sum(0)
    for row, own in enumerate(weights):
        assert own[pairs.b[pairs.a == row]] == pytest.approx(np.sort(own[own > 0])[::-1][:3], abs=0.002)


def test_of_equal_rows_the_last_come_first():
    a, b = (mix(np.ones((1, size), np.uint64)) for size in (1, 5))
    postings = [posted(b, b > 0)]
    first, holders = stretches(postings, 5, a, a > 0)
    assert heaviest(postings, 5, first, holders, holders, 3).b.tolist() == [4, 3, 2]
