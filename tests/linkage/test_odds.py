import numpy as np
import pytest
from scipy import special

from erl_core.domain import odds

LOG_ODDS = np.array([-np.inf, -800, -90, -20, -1e-3, 0, 2, 40, 800, np.inf])
SHARES = np.array([0, 1e-12, 0.3, 0.5, 0.999, 1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_they_agree_with_scipy_to_the_extremes(kind):
    log_odds, shares = LOG_ODDS.astype(kind), SHARES.astype(kind)
    found, chance, table = shares[:, None], shares, log_odds[2:8].reshape(3, 2)
    for ours, theirs in (
        (odds.expit(log_odds), special.expit(log_odds)),
        (odds.logit(shares), special.logit(shares)),
        (odds.softmax(table), special.softmax(table, axis=0)),
        (odds.divergence(found, chance), special.rel_entr(found, chance) + special.rel_entr(1 - found, 1 - chance)),
    ):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-15, strict=True)
