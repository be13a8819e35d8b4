"""Conflicts between the columns of a merged record, and all its conflicts in words."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from erl_core.domain.records import Records
from erl_core.domain.sources import SOURCE, STACKED
from erl_core.domain.stages import Mask, Rows
from erl_core.entities.agreement import anywhere, is_yes_or_no
from erl_core.intake.values.columns import Column, column_of

RARE = 0.1
"""Two answers exclude each other if records hold both at most this share of the times that chance would have it."""
MOST_LISTED = 20


def at_odds(records: Records, chosen: Mapping[str, Rows], rows: Rows, cluster: Rows) -> Iterator[tuple[str, Mask]]:
    """Flags, with the clusters in which they would pair two records' answers that the file shows to exclude each other.

    Such are a mark of death in one record and an active status in another. `chosen` has, for each flag and cluster, the
    row that gives the value, or -1. `rows` are the records with duplicates, and `cluster` runs beside them.
    """
    columns = {name: column_of(records, name) for name in chosen}
    kept = {name: np.where(given < 0, 0, columns[name].folded.codes[given]) for name, given in chosen.items()}
    holds = {name: columns[name].folded.codes[rows] == kept[name][cluster] for name in chosen}
    for one, other in combinations(chosen, 2):
        mixed = (kept[one] > 0) & (kept[other] > 0) & ~anywhere(cluster, holds[one] & holds[other])
        if mixed.any():
            mixed[mixed] = _exclusive(records, columns[one], columns[other], kept[one][mixed], kept[other][mixed])
            yield from ((one, mixed), (other, mixed))


def in_words(conflicts: pd.DataFrame, values: pd.DataFrame, cluster: Rows) -> pd.Series:
    """For each cluster, as in "died: yes | no; balance: 10 | 25". `conflicts` says which of its columns to list."""
    texts = pd.Series("", conflicts.index, "str")
    for name in conflicts.columns[conflicts.any()]:
        inside = conflicts[name].to_numpy()[cluster]
        held = pd.DataFrame({"cluster": cluster[inside], "value": values[name][inside].str.strip().array})
        held = held[held["value"] != ""].drop_duplicates().sort_values("value")
        place = held.groupby("cluster").cumcount()
        listed = (" | " + held["value"].where(place < MOST_LISTED, "…"))[place <= MOST_LISTED]
        joined = listed.groupby(held["cluster"]).sum().str.removeprefix(" | ")
        texts += (f"; {name}: " + joined).reindex(texts.index, fill_value="")
    return texts.str.removeprefix("; ")


def _exclusive(records: Records, one: Column, other: Column, first: Rows, second: Rows) -> Mask:
    x, y = one.folded.codes, other.folded.codes
    if records.format == STACKED:  # Only a source with both columns can show anything.
        source = pd.factorize(records.values[SOURCE])[0]
        both = (anywhere(source, x > 0) & anywhere(source, y > 0))[source]
        x, y = x[both], y[both]
    height, width = len(one.folded.values), len(other.folded.values)
    expected = np.bincount(x, minlength=height)[first] * np.bincount(y, minlength=width)[second] / max(len(x), 1)
    together = pd.Series(x.astype(np.int64) * width + y).value_counts()
    seen = together.reindex(first.astype(np.int64) * width + second, fill_value=0).to_numpy()
    # Two separate questions with a yes or a no seldom bear on each other, so that takes more to show.
    return (seen <= RARE * expected) & (expected >= (3 if is_yes_or_no(one) and is_yes_or_no(other) else 0.5))
