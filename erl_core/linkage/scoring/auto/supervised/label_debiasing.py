"""Targets to learn from, in which being labelled says nothing of a pair's truth.

Below a card's first few candidates, a pair is labelled mostly if it matches: a search found it, or it is in the
record's cluster. Taken alone, such labels would teach that all candidates which score so low are matches. So would a
list of known matches. The answer to a question is about its one pair, and is taken as it is.
"""

import numpy as np
import pandas as pd

from erl_core.domain.odds import expit
from erl_core.domain.stages import Floats, Rows
from erl_core.linkage.blocks import ranks

ON_ANY_CARD = 5
FEWEST_ON_A_CARD = 3
FEWEST_IN_A_LIST, MATCHES_IN_A_LIST = 25, 0.95
"""Questions turn to other pairs long before so many answers are nearly all "same"."""


def debiased(case: Rows, log_odds: Floats, target: Floats, one_file: bool) -> Floats:
    """`target` is 1, 0 or NaN for each pair of some whole blocks."""
    known = ~np.isnan(target)
    is_list = known.sum() >= FEWEST_IN_A_LIST and target[known].mean() >= MATCHES_IN_A_LIST
    speaks_of_block = np.bincount(case, known)[case] >= FEWEST_ON_A_CARD
    speaks_of_block |= is_list & np.isin(case, case[target == 1])
    return np.where(speaks_of_block, (_within_one_file if one_file else _between_files)(case, log_odds, target), target)


def _between_files(case: Rows, log_odds: Floats, target: Floats) -> Floats:
    """An unlikely candidate that scores below a labelled one counts as no match."""
    unlabelled = np.isnan(target)
    best = pd.Series(np.where(unlabelled, -np.inf, log_odds)).groupby(case).transform("max")
    return np.where(unlabelled & (log_odds < best.clip(upper=0)), 0, target)


def _within_one_file(case: Rows, log_odds: Floats, target: Floats) -> Floats:
    """Here such candidates often do match. So only the first few labels count, and the next pair keeps its chance."""
    partly_labelled = np.isin(case, case[np.isnan(target)])
    further = ranks(case, np.where(np.isnan(target), -np.inf, log_odds)) >= ON_ANY_CARD
    unlabelled = np.isnan(target) | (partly_labelled & further)
    is_next = ranks(case, np.where(unlabelled, log_odds, -np.inf)) == 0
    return np.where(unlabelled, np.where(is_next, expit(log_odds), np.nan), target)
