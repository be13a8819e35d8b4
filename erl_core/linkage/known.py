"""What the labels say about any pair: 1 for a match, 0 for a non-match, and NaN where they do not say.

In one file a pair has no direction, and what holds for a record holds for all that are labelled the same as it.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.questions import CORRECTED
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Floats, Pairs, Rows
from erl_core.entities.components import components

FEWEST_CORRECTED = 10
"""A few records that were picked out for being wrong say nothing of how often others are, so they do not teach."""

Finder = Callable[[pd.Index], Rows]
"""For one end of each pair, its place among some ids, or -1."""


def known_matches(inputs: Inputs, pairs: Pairs, labels: Labels) -> Floats:
    """For pairs of rows."""
    return _known(*_in_rows(inputs, pairs), labels, inputs.one_file)


def known_truth(pairs: pd.DataFrame, labels: Labels, one_file: bool) -> Floats:
    """For a table of a_id and b_id."""
    return _known(*_in_table(pairs), labels, one_file)


def judged_matches(inputs: Inputs, pairs: Pairs, labels: Labels) -> Floats:
    """Like `known_matches`, but only for the pairs that were put to someone, which are the ones to learn from.

    Those that merely follow are nearly all matches, so they would teach that any pair is one.
    """
    return _judged(*_in_rows(inputs, pairs), labels, inputs.one_file)


def judged_truth(pairs: pd.DataFrame, labels: Labels, one_file: bool) -> Floats:
    return _judged(*_in_table(pairs), labels, one_file)


def with_partners(labels: Labels, one_file: bool) -> pd.Index:
    """The A ids that are known to have a partner."""
    return pd.Index(pd.concat([labels.matches["a_id"], labels.matches["b_id"]][: 1 + one_file]))


def _in_rows(inputs: Inputs, pairs: Pairs) -> tuple[Finder, Finder]:
    return lambda ids: _places(inputs.a.ids, ids)[pairs.a], lambda ids: _places(inputs.b.ids, ids)[pairs.b]


def _in_table(pairs: pd.DataFrame) -> tuple[Finder, Finder]:
    return lambda ids: ids.get_indexer(pairs["a_id"]), lambda ids: ids.get_indexer(pairs["b_id"])


def _judged(find_a: Finder, find_b: Finder, labels: Labels, one_file: bool) -> Floats:
    picked = labels.pairs["origin"] == CORRECTED
    few = labels.pairs.loc[picked, "a_id"].nunique() < FEWEST_CORRECTED
    listed = _known(find_a, find_b, Labels(labels.pairs[~(picked & few)], labels.complete), one_file=False)
    return np.where(np.isnan(listed), np.nan, _known(find_a, find_b, labels, one_file)) if one_file else listed


def _known(find_a: Finder, find_b: Finder, labels: Labels, one_file: bool) -> Floats:
    a_ids, b_ids = labels.a_ids, pd.Index(labels.pairs["b_id"]).unique()
    if one_file:
        a_ids = b_ids = a_ids.append(b_ids).unique()
    listed = Pairs.of(labels.pairs, a_ids, b_ids)
    asked, complete = Pairs(find_a(a_ids), find_b(b_ids)), a_ids.get_indexer(labels.complete)
    match = labels.pairs["match"].to_numpy()
    if one_file:
        group = np.append(components(len(a_ids), listed[match]), -1)
        asked, listed = (Pairs(*np.sort([group[ends.a], group[ends.b]], axis=0)) for ends in (asked, listed))
        closed = np.isin(asked.a, group[complete]) | np.isin(asked.b, group[complete])
    else:
        closed = np.isin(asked.a, complete)
    result = np.where(closed, 0, np.nan)
    both = np.flatnonzero((asked.a >= 0) & (asked.b >= 0))
    for value in (False, True):
        result[both[np.isin(asked[both].keys, listed[match == value].keys)]] = value
    return result


def _places(ids: pd.Index, among: pd.Index) -> Rows:
    """Like `among.get_indexer(ids)`, but of a file's ids it hashes only the few that are found."""
    places, found = np.full(len(ids), -1, dtype=np.int32), np.flatnonzero(ids.isin(among))
    places[found] = among.get_indexer(ids[found])
    return places
