"""Blocking within groups of records that must agree exactly, such as on the state."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.domain.records import Inputs
from erl_core.domain.settings.blocking import Constraint
from erl_core.domain.settings.rules import Condition
from erl_core.domain.stages import Blocker, Pairs, Progress, silent, within
from erl_core.linkage.blocks import concatenate, equal_keys, interleave
from erl_core.linkage.deciding import rules
from erl_core.linkage.subsets import subset


@dataclass(frozen=True)
class Constrained:
    blocker: Blocker
    same: Sequence[Constraint]

    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        anywhere = self.blocker.block(inputs, k, within(progress, 0, 0.5))
        return constrained(inputs, self.same, anywhere, self.within_groups(inputs, k, progress), k)

    def within_groups(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        a_keys, b_keys = rules.equality_keys(inputs, [Condition(a=c.a, b=c.b) for c in self.same])
        a_groups, b_groups = (pd.Series(keys).groupby(keys).indices for keys in (a_keys, b_keys))
        large = [key for key, rows in b_groups.items() if key >= 0 and len(rows) > k and key in a_groups]
        parts = [equal_keys(np.where(np.isin(a_keys, large), -1, a_keys), b_keys, k)]
        for done, key in enumerate(large):
            progress("Blocking", 0.5 + 0.5 * done / len(large))
            a_rows = a_groups[key]
            b_rows = np.union1d(a_rows, b_groups[key]) if inputs.one_file else b_groups[key]
            a_rows = b_rows if inputs.one_file else a_rows
            found = self.blocker.block(subset(inputs, a_rows, b_rows), k)
            parts.append(Pairs(a_rows[found.a].astype(np.int32), b_rows[found.b].astype(np.int32)))
        grouped = concatenate(parts)
        grouped = grouped[np.argsort(grouped.a, kind="stable")]
        return grouped[grouped.a != grouped.b] if inputs.one_file else grouped


def constrained(inputs: Inputs, same: Sequence[Constraint], anywhere: Pairs, in_groups: Pairs, k: int) -> Pairs:
    """A record with a blank belongs to no group, so a search of the whole file takes turns with that of its group."""
    return interleave([satisfying(inputs, same, anywhere), in_groups], k)


def satisfying(inputs: Inputs, same: Sequence[Constraint], pairs: Pairs) -> Pairs:
    for constraint in same:
        pairs = pairs[~rules.holds(inputs, [Condition(a=constraint.a, op="!=", b=constraint.b)], pairs)]
    return pairs
