import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from erl_core.domain.stages import Pairs
from erl_core.intake.pairing.assignment import assigned


def test_the_pairs_share_no_end_and_gain_as_much_as_any_can():
    rng = np.random.default_rng(0)
    for _ in range(200):
        shape = rng.integers(1, 6, 2)
        gains = rng.integers(1, 5, shape) * (rng.random(shape) < 0.4) / 4
        pairs = Pairs(*np.nonzero(gains))
        chosen = pairs[assigned(pairs, gains[pairs.a, pairs.b])]
        assert len({*chosen.a}) == len({*chosen.b}) == len(chosen)
        assert gains[chosen.a, chosen.b].sum() == pytest.approx(gains[linear_sum_assignment(-gains)].sum())
