"""Free text and categories."""

import numpy as np
from rapidfuzz import fuzz

from erl_core.domain.stages import Floats
from erl_core.linkage.comparison.levels.two import Level, Tests, Two, words_in_any_order
from erl_core.linkage.terms.cutting import sketches

LONG, SHARED_SLOTS = 600, 4


def phrases(two: Two) -> Tests:
    likeness = _likeness(two)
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


def _likeness(two: Two) -> Floats:
    """Aligning takes the square of the length, so long texts that have next to no passage in common are spared it."""
    if not two.vocabulary.longest:
        return two.measure(fuzz.ratio)
    a, b = two.both(two.vocabulary.derived(sketches))
    near, likeness = (two.shorter < LONG) | ((a == b).sum(axis=1) >= SHARED_SLOTS), np.zeros(len(a), np.float32)
    if near.any():
        likeness[near] = two[near].measure(fuzz.ratio)
    return likeness


def categories(two: Two) -> Tests:
    return {Level.ONE_EDIT: (two.edits == 1) & (two.shorter > 1), Level.PARTIAL: two.common_start >= two.shorter}
