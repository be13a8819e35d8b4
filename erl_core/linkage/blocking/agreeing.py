"""Finds the pairs that agree on all fields but n, without trying every subset of the fields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Field, Inputs
from erl_core.domain.stages import Pairs, Progress, Rows, silent
from erl_core.linkage.blocks import concatenate, equal_keys, keep_best
from erl_core.linkage.comparison.agreement import AGREES, AgreementComparer

Codes = tuple[Rows, Rows]
"""A column of A and one of B as integers that are equal where the values are. A blank is negative."""


@dataclass(frozen=True)
class AgreeingBlocker:
    """Each block holds only such pairs, those with the most agreeing fields first. A blank does not agree."""

    n: int

    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        if self.n >= len(inputs.fields):
            raise InputError(
                f"All-but-{self.n} would link anything, since the number of paired fields is {len(inputs.fields)}. "
                "Pair more fields, lower the setting classical.n, or use the method exact."
            )
        progress("Blocking", 0)
        fields = sorted(map(_codes, inputs.fields), key=lambda codes: -codes[0][1].max(initial=0))
        everyone = _Groups(
            *(np.arange(len(side)) for side in (inputs.a, inputs.b)),
            *(np.zeros(len(side), int) for side in (inputs.a, inputs.b)),
        )
        best = concatenate([])
        for found in _search(everyone, fields, self.n, k + inputs.one_file):
            pairs = Pairs.from_keys(np.union1d(best.keys, found[~(inputs.one_file & (found.a == found.b))].keys))
            differing = (AgreementComparer(close=False).compare(inputs, pairs).to_numpy() != AGREES).sum(axis=1)
            best = keep_best(pairs[differing <= self.n], -differing[differing <= self.n].astype(float), k)
        return best


@dataclass(frozen=True, eq=False)
class _Groups:
    """The rows that are still in play, with keys that are equal where rows agree on every field required so far."""

    a: Rows
    b: Rows
    a_keys: Rows
    b_keys: Rows

    def agreeing_on(self, codes: Codes) -> "_Groups":
        values = np.concatenate([codes[0][self.a], codes[1][self.b]])
        keys = pd.factorize(np.concatenate([self.a_keys, self.b_keys]).astype(np.int64) << 32 | values.clip(0))[0]
        a_keys, b_keys = np.split(np.where(values < 0, -1, keys), [len(self.a)])
        in_a, in_b = (np.isin(x, y) & (x >= 0) for x, y in ((a_keys, b_keys), (b_keys, a_keys)))
        return _Groups(self.a[in_a], self.b[in_b], a_keys[in_a], b_keys[in_b])

    def count(self) -> int:
        return int(np.bincount(self.b_keys)[self.a_keys].sum())

    def pairs(self, most: int) -> Pairs:
        found = equal_keys(self.a_keys, self.b_keys, most)
        return Pairs(self.a[found.a], self.b[found.b])


def _search(groups: _Groups, fields: Sequence[list[Codes]], spare: int, k: int) -> Iterator[Pairs]:
    """Each field must either agree or use up one spare. A branch ends once its pairs are few enough to check."""
    if not len(groups.a) or not len(groups.b):
        return
    if groups.count() <= 2 * (len(groups.a) + len(groups.b)):
        yield groups.pairs(len(groups.b))
    elif not fields:
        yield groups.pairs(k)
    else:
        for codes in fields[0]:
            yield from _search(groups.agreeing_on(codes), fields[1:], spare, k)
        if spare:
            yield from _search(groups, fields[1:], spare - 1, k)


def _codes(field: Field) -> list[Codes]:
    """One entry for each way in which the field can agree."""

    def in_b(column: pd.Categorical, b: pd.Categorical) -> Rows:
        return np.where(column.categories == "", -1, b.categories.get_indexer(column.categories))[column.codes]

    return [(in_b(a, b), in_b(b, b)) for a, b in product(field.a, field.b)]
