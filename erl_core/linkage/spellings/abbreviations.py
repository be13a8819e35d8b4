"""The abbreviations that a column shows: words that stand where otherwise equal values have a longer one."""

import numpy as np
import pandas as pd
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from erl_core.domain.stages import Mask, Rows
from erl_core.intake.values.organisations import legal_forms

HABIT = 3
"""A difference that so many things show is a way of writing, and no accident."""
_LONGEST, _MOST_WORDS = 6, 12


def abbreviations(words: pd.Series, stopped: pd.Index) -> dict[str, str]:
    """Each with its word. `words` has one spelling of each thing.

    An abbreviation must be a habit, or else be `stopped`, and no other word may explain it nearly as often.
    """
    slots = _slots(words)
    uses = slots["word"].value_counts()
    possible = (uses[slots["word"]].to_numpy() >= HABIT) | slots["word"].isin(stopped)
    possible &= (slots["word"].str.len() <= _LONGEST) & ~slots["word"].isin(legal_forms())
    pairs = slots[possible].merge(slots, on=["around", "initial"], suffixes=("", "_in_full"))
    found = pairs.groupby(["word", "word_in_full"]).size().rename("seen").reset_index()
    found = found[shortens(found["word"], found["word_in_full"])]
    clear = 3 * found["seen"] > 2 * found.groupby("word")["seen"].transform("sum")
    usual = 3 * found["seen"] >= uses[found["word"]].to_numpy()
    found = found[clear & usual & ((found["seen"] >= HABIT) | found["word"].isin(stopped))]
    return dict(zip(found["word"], found["word_in_full"], strict=True))


def mostly_stopped(values: pd.Series, rows: Rows) -> pd.Index:
    """The short words that most rows write with a stop. A stray one after Bath does not make it Bathgate."""
    word = values.reset_index(drop=True).str.lower().str.split().explode().astype("str").str.strip(",;()")
    word = word[word.str.fullmatch(rf"\pL{{3,{_LONGEST}}}\.?")]
    votes = pd.Series(np.where(word.str.endswith("."), 1, -1) * rows[word.index])
    balance = votes.groupby(word.str.rstrip(".").array).sum()
    return balance.index[balance > 0]


def shortens(short: pd.Series, full: pd.Series) -> Mask:
    """It keeps the first letter of as many words, and at most two thirds of all letters, in their order.

    It saves two letters or more, so mg is not short for mcg.
    """
    length, whole = short.str.len().to_numpy(), full.str.len().to_numpy()
    kept = cpdist(short.tolist(), full.tolist(), scorer=LCSseq.similarity) if len(short) else length
    initials = [side.str.replace(r"([^ ])[^ ]*", r"\1", regex=True).array for side in (short, full)]
    return np.asarray(initials[0] == initials[1]) & (kept == length) & (3 * length <= 2 * whole) & (length + 2 <= whole)


def _slots(words: pd.Series) -> pd.DataFrame:
    """Each word of letters, with a hash of the words around it."""
    word = words.reset_index(drop=True).str.split(" ").str[:_MOST_WORDS].explode().astype("str")
    placed = pd.DataFrame({"word": word, "place": word.groupby(level=0).cumcount()})
    hashes = pd.util.hash_pandas_object(placed, index=False).to_numpy()
    whole = np.zeros(len(words), np.uint64)
    np.add.at(whole, word.index, hashes)
    slots = pd.DataFrame({"word": word.array, "initial": word.str[0].array, "around": whole[word.index] - hashes})
    return slots[slots["word"].str.fullmatch(r"[\pL\pM]+")]
