"""Free text and categories."""

import numpy as np
from rapidfuzz import fuzz

from erl_core.linkage.comparison.levels.two import Level, Tests, Two, words_in_any_order


def phrases(two: Two) -> Tests:
    likeness = two.measure(fuzz.ratio)
    alike = np.flatnonzero((likeness >= 45) & (two.edits > 1))
    shared = np.zeros(len(likeness))
    if len(alike):
        shared[alike] = two[alike].measure(fuzz.token_set_ratio)
    return {
        Level.ONE_EDIT: two.edits <= 1,
        Level.VARIANT: two.same(words_in_any_order),
        Level.CLOSE: likeness >= 85,
        Level.PARTIAL: shared >= 90,
        Level.SIMILAR: np.maximum(likeness, shared) >= 72,
    }


def categories(two: Two) -> Tests:
    return {Level.ONE_EDIT: (two.edits == 1) & (two.shorter > 1), Level.PARTIAL: two.common_start >= two.shorter}
