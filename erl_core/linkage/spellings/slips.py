"""Which frequent spelling a rare one is a slip of: a noisy channel (Kernighan, Church and Gale, 1990).

A spelling v, seen n times, lies one edit from u, which is seen N times. As a slip of u its count is geometric, with the
mean N × rate × P(that edit). As a thing of its own it is one of K draws from a model of the column's letters, with a
count that follows Zipf's law: K × P(v) / (n (n + 1)). EM fits the rate and the letters, so a tidy list has no slips.
"""

from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA, LCSseq, Prefix
from rapidfuzz.process import cpdist

from erl_core.domain.odds import expit
from erl_core.domain.stages import Floats, Mask, Rows
from erl_core.linkage.spellings.keys import marks

LONGEST = 80
"""Longer values are sentences, which are left to the linker."""
_SHORTEST, _STEM = 4, 6
_ORDER, _SMOOTHING = 4, 3.0
_PRIOR_SLIPS, _PRIOR_ROWS = 0.5, 25
_SURE, _ROUNDS = 0.9, 20
_MINORITY = 0.2


def sources(spellings: pd.DataFrame, *, endings: bool) -> tuple[Rows, float]:
    """For each row of `key`, `words` and `rows`: the position of the spelling that was meant, which may be its own.

    Beside them is the number of rows that stand for one act of typing.
    With `endings`, in a column that shows slips, a long word's minority ending also gives way: Engineers to Engineer.
    """
    keys, rows = spellings["key"], spellings["rows"].to_numpy()
    meant = np.arange(len(keys))
    length, model, is_own = keys.str.len().to_numpy(), _LetterModel(keys.str[:LONGEST]), np.ones(len(keys))
    rank = np.argsort(np.lexsort((model.log_probabilities(is_own), rows)))
    rare, frequent = _one_edit_apart(keys, marks(spellings["words"]), rank)
    ending, fair = _judge_edits(spellings.iloc[rare], spellings.iloc[frequent])
    rare, frequent, ending = rare[fair], frequent[fair], ending[fair]
    if not len(rare):
        return meant, 1

    copies = _copies(rows, rare, frequent)
    rows = np.maximum(1, np.rint(rows / copies))
    new_letter = _has_new_letter(keys.iloc[rare], keys.iloc[frequent])
    exposure = rows[frequent] / (4 * length[frequent] * np.where(new_letter, model.letters, 1))
    n = rows[rare]
    rate = _PRIOR_SLIPS / _PRIOR_ROWS
    for _ in range(_ROUNDS):
        mean = rate * exposure
        own = np.log(is_own.sum()) + model.log_probabilities(is_own)[rare] - np.log(n * (n + 1.0))
        log_odds = n * np.log(mean) - (n + 1) * np.log1p(mean) - own
        best = pd.Series(log_odds).groupby(rare).idxmax().to_numpy()
        is_own[rare[best]] = expit(-log_odds[best])
        before, rate = rate, (_PRIOR_SLIPS + (1 - is_own) @ rows) / (_PRIOR_ROWS + rows.sum())
        if abs(rate - before) < 0.01 * before:
            break
    slips = best[expit(log_odds[best]) >= _SURE]
    if endings and n[slips].sum() >= 0.01 * rows.sum():
        varied = ending & (n <= _MINORITY * rows[frequent])
        meant[rare[varied]] = frequent[varied]
    meant[rare[slips]] = frequent[slips]
    while (meant[meant] != meant).any():
        meant = meant[meant]
    return meant, copies


def _copies(rows: Rows, rare: Rows, frequent: Rows) -> float:
    """A donor's employer is typed once and copied to each gift. Then slips abound, yet little is seen once."""
    dwarfed = len(np.unique(rare[_MINORITY * rows[frequent] >= rows[rare]]))
    return float(np.quantile(rows, 0.25)) if dwarfed >= max(20, 0.15 * len(rows)) else 1


def _one_edit_apart(keys: pd.Series, marked: pd.Series, rank: Rows) -> tuple[Rows, Rows]:
    """Pairs with the same marks, the lower rank first. Such keys are equal once each has lost at most one letter."""
    texts, length = pa.array(keys, pa.large_string()), keys.str.len().to_numpy()
    usable = np.flatnonzero((length >= _SHORTEST - 1) & (length <= LONGEST))
    owners = [usable[length[usable] > at] for at in range(length[usable].max(initial=0))]
    cut = [pc.utf8_replace_slice(texts.take(owner), at, at + 1, "") for at, owner in enumerate(owners)]
    remains = pc.dictionary_encode(pa.chunked_array([texts.take(usable), *cut]).combine_chunks()).indices.to_numpy()
    owner = np.concatenate([usable, *owners])
    table = pd.DataFrame({"remains": remains, "marks": pd.factorize(marked)[0][owner], "owner": owner})
    table = table[table.duplicated(["remains", "marks"], keep=False)]
    pairs = table.merge(table, on=["remains", "marks"])[["owner_x", "owner_y"]].drop_duplicates().to_numpy()
    rare, frequent = pairs[(rank[pairs[:, 0]] < rank[pairs[:, 1]]) & (length[pairs[:, 1]] >= _SHORTEST)].T
    near = cpdist(keys.iloc[rare].tolist(), keys.iloc[frequent].tolist(), scorer=OSA.distance, score_cutoff=1) == 1
    return rare[near], frequent[near]


def _has_new_letter(rare: pd.Series, frequent: pd.Series) -> Mask:
    """A wrong or added letter is one of a whole alphabet. One that is lost, doubled or swapped is not."""
    kept = cpdist(rare.tolist(), frequent.tolist(), scorer=LCSseq.similarity)
    held = [side.map(lambda key: "".join(sorted(key))).array for side in (rare, frequent)]
    single = [side.map(lambda key: "".join(letter for letter, _ in groupby(key))).array for side in (rare, frequent)]
    return (kept < rare.str.len().to_numpy()) & np.asarray(held[0] != held[1]) & np.asarray(single[0] != single[1])


def _judge_edits(rare: pd.DataFrame, frequent: pd.DataFrame) -> tuple[Mask, Mask]:
    """Whether each edit is at the end of a long last word, and whether it can be a slip at all.

    A letter that stands alone, as in Vitamin D, is a name. So is an ideograph.
    """
    ending, fair = np.zeros(len(rare), bool), np.ones(len(rare), bool)
    if len(rare):
        same = cpdist(rare["key"].tolist(), frequent["key"].tolist(), scorer=Prefix.similarity)
        longer = np.maximum(*(side["key"].str.len().to_numpy() for side in (rare, frequent)))
        last_word = frequent["words"].str.replace("^.* ", "", regex=True).str.len().to_numpy()
        ending = (same == longer - 1) & (last_word > _STEM)
        alone = r"(?:^| )\pL(?: |$)|\p{Han}"
        bare = [side["words"].str.replace(alone, "", regex=True).str.replace(" ", "") for side in (rare, frequent)]
        fair = np.asarray(bare[0].array != bare[1].array)
    return ending, fair


class _LetterModel:
    """Character n-grams, each order smoothed towards the one below."""

    def __init__(self, keys: pd.Series) -> None:
        padding, length = _ORDER - 1, keys.str.len().to_numpy() + 1
        codes = pd.factorize(np.frombuffer("".join("\0" * padding + keys + "\1").encode("utf-32-le"), np.uint32))[0]
        self._owner = np.repeat(np.arange(len(keys)), length)
        at, size = np.arange(len(self._owner)) + padding * (self._owner + 1), int(codes.max()) + 1
        self.letters = max(size - 2, 26)
        self._orders: list[tuple[Rows, Rows]] = []
        context = np.zeros(len(at), np.int64)
        for back in range(1, _ORDER + 1):
            self._orders.append((pd.factorize(context * size + codes[at])[0], context))
            context = pd.factorize(context * size + codes[at - back])[0]

    def log_probabilities(self, weights: Floats) -> Floats:
        """Of each key, learnt from all the others as far as their weights say."""
        weight = weights[self._owner]
        probability = np.full(len(weight), 1 / self.letters)
        for order in self._orders:
            seen, chances = (np.bincount(codes, weight)[codes] - weight for codes in order)
            probability = (seen + _SMOOTHING * probability) / (chances + _SMOOTHING)
        return np.bincount(self._owner, np.log(probability)).astype(float)
