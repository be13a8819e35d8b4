"""Fields for the numbers, dates and times that matching records hold in different terms."""

from collections.abc import Collection, Sequence
from itertools import product

import numpy as np
import pandas as pd

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.stages import Floats, Pairs, Rows
from erl_core.intake.headers import name_likeness
from erl_core.intake.pairing.evidence import Evidence
from erl_core.intake.pairing.matches import likely_matches
from erl_core.intake.pairing.relations import FEWEST, Found, relation_between
from erl_core.intake.pairing.roles import Role, role_of
from erl_core.intake.values.columns import Column, column_of
from erl_core.intake.values.quantities import KINDS, amounts

_MOST_TRIED = 8
_FEWEST_VALUES = 7
"""Fewer are a list of codes, whose numbers measure nothing."""

Couple = tuple[Column, Column]


def with_relations(
    a: Records,
    b: Records,
    fields: Sequence[FieldPair],
    spare: tuple[Sequence[Column], Sequence[Column]] = ((), ()),
    found: Evidence | None = None,
) -> list[FieldPair]:
    """The fields with the relations that they leave open, and with more for `spare` columns that have one."""
    own = {(column_of(a, *pair.a), column_of(b, *pair.b)): pair for pair in fields if _is_open(pair)}
    own = {couple: pair for couple, pair in own.items() if not _are_births(*couple) and all(map(_measures, couple))}
    couples = [*own, *product(filter(_measures, spare[0]), filter(_measures, spare[1]))]
    if a is b or not (couples and fields):
        return list(fields)
    matches, result = found.likely if found else likely_matches(a, b, fields), list(fields)
    # Equal amounts are for the anchors to show, if there are any.
    unjudged = {*couples} - {*own} if found and matches is not found.anchors else set()
    while couples and (best := _best(couples, matches, unjudged)):
        (x, y), one = best
        pair = own.get((x, y)) or FieldPair(a=x.names, b=y.names)
        learnt = pair.but(kind=one.kind, relation=one.relation)
        result = [learnt if other is pair else other for other in result] if (x, y) in own else [*result, learnt]
        couples = [couple for couple in couples if couple[0] is not x and couple[1] is not y]
        if one.window.inside.mean() < 0.7 and one.window.chance <= 0.1:  # Many of the matches were false.
            matches = matches[one.window.inside]
    return result


def _is_open(pair: FieldPair) -> bool:
    single = len(pair.a) == len(pair.b) == 1 and not (pair.digits or pair.form)
    return single and pair.relation is None and pair.kind in (*KINDS, Kind.CODE, Kind.CATEGORY)


def _are_births(*columns: Column) -> bool:
    return all(column.kind is Kind.DATE and role_of(column) is Role.IDENTIFIES for column in columns)


def _measures(column: Column) -> bool:
    """Whole numbers may have been taken for codes."""
    if column.kind is Kind.CODE:
        return len(column.folded.values) > _FEWEST_VALUES and role_of(column) not in (Role.SERIAL, Role.IDENTIFIES)
    return column.kind in KINDS and role_of(column) is not Role.SERIAL


def _kind(column: Column) -> Kind:
    return column.kind if column.kind in KINDS else Kind.NUMBER


def _amounts(column: Column, rows: Rows) -> Floats:
    standard = column.guessed(_kind(column))
    return amounts(standard.values.take(standard.codes[rows]), _kind(column))


def _best(couples: Sequence[Couple], matches: Pairs, unjudged: Collection[Couple]) -> tuple[Couple, Found] | None:
    """Only the few couples that are titled alike, or rise and fall together, are looked at closely."""
    if len(matches) < FEWEST:
        return None
    left, right = (
        {column: _amounts(column, rows) for column in dict.fromkeys(side)}
        for side, rows in zip(zip(*couples, strict=True), (matches.a, matches.b), strict=True)
    )
    together = np.abs(_ranks([*left.values()]).T @ _ranks([*right.values()]))
    titles = np.nan_to_num(name_likeness([x.name for x in left], [y.name for y in right]))
    promise = dict(zip(product(left, right), (together + 0.1 * titles).ravel().tolist(), strict=True))
    tried = sorted(couples, key=lambda couple: (-promise[couple], couple[0].name, couple[1].name))[:_MOST_TRIED]
    found = [((x, y), relation_between(left[x], right[y], _kind(x), _kind(y))) for x, y in tried]
    steady = [(couple, one) for couple, one in found if one and (one.relation or couple in unjudged)]
    return max(steady, key=lambda one: one[1].window.nats, default=None)


def _ranks(columns: Sequence[Floats]) -> Floats:
    """Of length 1 and mean 0, so that products are Spearman's correlations."""
    ranks = pd.DataFrame(np.column_stack(columns)).rank()
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    return np.asarray(centred / np.linalg.norm(centred, axis=0).clip(1e-9))
