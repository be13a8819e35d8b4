"""Columns in which records that clearly differ are never the same, such as an invoice number, a size or a year."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs, Records
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.settings.rules import Condition, Rule
from erl_core.domain.stages import Pairs, Rows
from erl_core.intake.conditions import operands
from erl_core.linkage.deciding.rules import holds

FEWEST_ANSWERS = 4
"""Of each kind, with the column filled in both records."""
_PARTS = {Kind.DATE: (4, 7, 10), Kind.TIME: (4, 7, 10, 19)}
"""The lengths of a year, a month, a day and a time, since 1984 differs from no day in it."""


def distinct_keys(records: Records, rules: Sequence[Rule]) -> Rows | None:
    """For each row of one file, hashes that keep it from any cluster with other ones. 0 keeps it from none."""
    keys = []
    for condition in (rule.when[0] for rule in rules if rule.is_distinct and rule.when[0].a == rule.when[0].b):
        column, _, kind = operands(records, records, condition)
        values = column.values.to_pandas()
        if kind is Kind.NUMBER:
            values = (pd.to_numeric(values, errors="coerce") + 0.0).astype("str").fillna("")
        for part in [values.str[:n].where(values.str.len() >= n, "") for n in _PARTS.get(kind, ())] or [values]:
            hashes = (pd.util.hash_array(part.to_numpy(object), categorize=False) >> np.uint64(2)).astype(np.int64)
            keys.append(np.where(part == "", 0, hashes + 1)[column.codes])
    return np.column_stack(keys) if keys else None


def shown_by(inputs: Inputs, fields: Sequence[FieldPair], labels: Labels, links: pd.DataFrame) -> dict[Rule, str]:
    """The rules that the labels bear out and some of the `links` break, each with the evidence in words."""
    same, different, linked = (
        _rows(inputs, table) for table in (labels.matches, labels.pairs[~labels.pairs["match"]], links)
    )
    found = {}
    for pair in (pair for pair in fields if not pair.kind.is_text):
        if len(pair.a) > 1 or len(pair.b) > 1 or min(len(same), len(different)) < FEWEST_ANSWERS:
            continue
        rule = Rule.distinct(pair.a[0], pair.b[0])
        if holds(inputs, rule.when, same).any():
            continue
        agreeing = holds(inputs, [Condition(a=pair.a[0], b=pair.b[0])], same).sum()
        differing, broken = (holds(inputs, rule.when, pairs).sum() for pairs in (different, linked))
        if broken and agreeing >= FEWEST_ANSWERS and differing >= max(FEWEST_ANSWERS, len(different) / 2):
            found[rule] = (
                f"It agrees in {agreeing:,} pairs labelled the same and differs in none of them, but differs in "
                f"{differing:,} labelled different and in {broken:,} of the links."
            )
    return found


def _rows(inputs: Inputs, table: pd.DataFrame) -> Pairs:
    pairs = Pairs.of(table, inputs.a.ids, inputs.b.ids)
    return pairs[(pairs.a >= 0) & (pairs.b >= 0)]
