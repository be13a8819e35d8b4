"""How the errors on held-out labels fall as the model is given more of the others."""

import numpy as np
import pandas as pd

from erl_core.domain.stages import Floats, State
from erl_core.linkage.blocks import ranks
from erl_core.linkage.scoring.auto.supervised.blocks import Blocks
from erl_core.linkage.scoring.auto.supervised.correction import corrected, taught

CURVE = "learning_curve"
FOLDS = 3
SHARES = (0, 0.25, 0.5, 1)
FEWEST_CASES, MOST_CASES = 20, 3_000


def learning_curve(blocks: Blocks, target: Floats, one_file: bool, seed: int) -> list[State]:
    """For each amount of learning: `labels` learnt from, and how many of all the labelled `cases` were `wrong`.

    Each third of the cases is held out in turn. A case is wrong if a label contradicts the decision on its best pair
    or, in one file, on any pair.
    """
    case = blocks.compared.pairs.a
    cases = np.random.default_rng(seed).permutation(np.unique(case[~np.isnan(target)]))[:MOST_CASES]
    if len(cases) < FEWEST_CASES:
        return []
    rows = np.flatnonzero(np.isin(case, cases))
    blocks, target, case = blocks[rows], target[rows], case[rows]
    place, other = (pd.Index(cases).get_indexer(ends) for ends in (case, blocks.compared.pairs.b))
    points = []
    for share in SHARES:
        wrong = 0
        for fold in range(FOLDS):
            held = place % FOLDS == fold
            mirrored = one_file & (other >= 0) & (other % FOLDS == fold)
            given = ~held & ~mirrored & (place < share * len(cases))
            log_odds = corrected(taught({}, blocks, np.where(given, target, np.nan), blocks, one_file, seed), blocks)
            linked = (log_odds >= 0) & (one_file | (ranks(case, log_odds) == 0))
            settled = np.isin(case, case[linked & (target == 1)]) & (not one_file)
            errs = (linked & (target == 0)) | (~linked & (target == 1) & ~settled)
            wrong += len(np.unique(case[held & errs]))
        points.append({"labels": round(share * len(cases) * (1 - 1 / FOLDS)), "cases": len(cases), "wrong": wrong})
    return points
