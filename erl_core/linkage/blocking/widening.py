"""Where partners often stand at the end of their blocks, more stand beyond it, and the search is widened."""

import numpy as np

from erl_core.domain.settings import WIDE_K, Settings
from erl_core.domain.stages import Floats, Rows

_LATE, _OFTEN, _FEWEST = 0.7, 0.01, 5
_MOST_PAIRS = 20_000_000


def may_widen(settings: Settings, a_size: int, one_file: bool) -> bool:
    """Within one file a large cluster fills its members' blocks, and clustering mends that."""
    left_open = settings.k is None and settings.traits.widens and not settings.neural.fine_tune
    return left_open and not one_file and a_size * WIDE_K <= _MOST_PAIRS


def tally(place: Rows, probability: Floats, k: int) -> np.ndarray:
    """The likely partners, and those of them that stand late in a block of k. Places count from 0."""
    likely = probability >= 0.5
    return np.array([likely.sum(), (likely & (place >= _LATE * k) & (place < k)).sum()])


def often_late(partners: int, late: int) -> bool:
    return late >= max(_FEWEST, _OFTEN * partners)
