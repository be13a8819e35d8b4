"""Pairs of records that match by the paired fields, from which the files' own conventions are learnt."""

from collections.abc import Sequence

import numpy as np

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Side
from erl_core.domain.stages import Pairs
from erl_core.intake.pairing.anchors import Search, are_few, nearest
from erl_core.intake.values.columns import columns_of
from erl_core.intake.values.quantities import related
from erl_core.intake.values.standard import Coded


def clear_matches(a: Records, b: Records, fields: Sequence[FieldPair]) -> Pairs:
    if not fields:
        return Pairs.from_keys(np.empty(0, np.int64))
    left = [values_of(a, pair, "a") for pair in fields]
    right = left if a is b else [values_of(b, pair, "b") for pair in fields]
    every = range(len(fields))
    return Search(left, right, left).anchors([every], every)[0]


def likely_matches(a: Records, b: Records, fields: Sequence[FieldPair]) -> Pairs:
    """The clear matches of two files or, where these are few, the nearest records."""
    left, right = [values_of(a, pair, "a") for pair in fields], [values_of(b, pair, "b") for pair in fields]
    return nearest(left, right) if are_few(clear := clear_matches(a, b, fields), left[0], right[0]) else clear


def values_of(records: Records, pair: FieldPair, side: Side) -> Coded:
    """One side of a field. Of columns that may each agree, the first stands for all."""
    return related(columns_of(records, pair, side)[0].guessed(pair.kind_of(side)), pair, side)
