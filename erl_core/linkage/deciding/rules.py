"""The analyst's rules, applied to pairs."""

import operator
from collections.abc import Sequence

import numpy as np
import pandas as pd

from erl_core.domain.records import Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.rules import Condition, Rule
from erl_core.domain.stages import Floats, Mask, Pairs, Rows
from erl_core.intake.conditions import operands
from erl_core.linkage.blocks import equal_keys
from erl_core.linkage.deciding.differences import apart

ACTIONS = ("", "always", "review", "never")
"""A later action beats an earlier one."""

_OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def actions(inputs: Inputs, rules: Sequence[Rule], pairs: Pairs) -> pd.Categorical:
    """The action that the rules give each pair, or ""."""
    strongest = np.zeros(len(pairs), dtype=np.int8)
    for rule in rules:
        meets = holds(inputs, rule.when, pairs)
        if inputs.one_file:
            meets |= holds(inputs, rule.when, Pairs(pairs.b, pairs.a))
        strongest[meets] = np.maximum(strongest[meets], ACTIONS.index(rule.action))
    return pd.Categorical.from_codes(strongest, ACTIONS)


def always(rules: Sequence[Rule]) -> list[Rule]:
    """The rules whose pairs are candidates whatever the search finds."""
    return [rule for rule in rules if rule.action == "always"]


def holds(inputs: Inputs, conditions: Sequence[Condition], pairs: Pairs) -> Mask:
    result = np.ones(len(pairs), dtype=bool)
    for condition in conditions:
        result &= _holds(inputs, condition, pairs)
    return result


def _holds(inputs: Inputs, condition: Condition, pairs: Pairs) -> Mask:
    test = _OPERATORS[condition.op]
    if condition.apart is not None:
        difference = apart(*operands(inputs.a, inputs.b, condition)[:2], condition, pairs)
        return ~np.isnan(difference) & test(difference, condition.apart)
    left, right = pairs.b if condition.a is None else pairs.a, pairs.b if condition.value is None else 0
    (a_low, a_high), (b_low, b_high) = _ranges(inputs, condition)
    a_low, a_high, b_low, b_high = a_low[left], a_high[left], b_low[right], b_high[right]
    same = (a_low == b_low) & (a_high == b_high)
    if condition.value is not None:  # A date in 1984 "is" the constant 1984.
        same = (a_low >= b_low) & (a_high <= b_high)
    disjoint = (a_high < b_low) | (b_high < a_low)
    return ~np.isnan(a_low + b_low) & np.where(same, test(0, 0), disjoint & test(a_low, b_low))


def pairs_named_by(inputs: Inputs, rule: Rule, most: int) -> Pairs:
    """The pairs that meet a rule's "=" conditions, so that blocking cannot hide them from the rule."""
    a, b = equality_keys(inputs, [condition for condition in rule.when if condition.is_equality])
    pairs = equal_keys(a, b, most + inputs.one_file)
    return pairs[pairs.a != pairs.b] if inputs.one_file else pairs


def equality_keys(inputs: Inputs, conditions: Sequence[Condition]) -> tuple[Rows, Rows]:
    """A number for each record that is equal where all the conditions' columns are; -1 where one is blank."""
    columns = {n: np.concatenate([low for low, _ in _ranges(inputs, c)]) for n, c in enumerate(conditions)}
    if not columns:
        return np.full(len(inputs.a), -1), np.full(len(inputs.b), -1)
    keys = pd.DataFrame(columns).groupby(list(columns)).ngroup().fillna(-1).to_numpy(dtype=np.int64)
    return keys[: len(inputs.a)], keys[len(inputs.a) :]


def _ranges(inputs: Inputs, condition: Condition) -> list[tuple[Floats, Floats]]:
    """For both sides of the test, each record's lowest and highest place in the order of values; NaN when blank.

    They differ for a partial date: 1984 is neither before nor after 1984-03-07.
    """
    left, right, kind = operands(inputs.a, inputs.b, condition)
    a, b = left.categorical(), right.categorical()
    values = a.categories.union(b.categories).sort_values()
    if kind == Kind.NUMBER or (condition.op not in ("=", "!=") and values.str.fullmatch(r"\d*").all()):
        low = high = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float)
    else:
        low = high = np.where(values == "", np.nan, np.arange(len(values)))
        if kind in (Kind.DATE, Kind.TIME):
            high = values.searchsorted(values + "~") - 1.0
    places = (values.get_indexer(side.categories)[side.codes] for side in (a, b))
    return [(low[place], high[place]) for place in places]
