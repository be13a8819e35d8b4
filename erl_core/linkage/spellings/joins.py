"""Which of the linker's joins are two spellings of one thing, given how often each was written."""

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Mask, Pairs
from erl_core.intake.values.organisations import legal_forms
from erl_core.linkage.spellings.abbreviations import HABIT, shortens
from erl_core.linkage.spellings.keys import marks


def upheld(things: pd.DataFrame, pairs: Pairs, kind: Kind) -> Mask:
    """`things` has `words` and `rows`.

    Values with other numbers or symbols stay apart. So do those that differ in a word, unless it is shortened, or looks
    like a slip that was made only once. A body may also lack its legal form, or words that the column often leaves out.
    """
    is_body = kind is Kind.ORGANISATION
    marked, rows = pd.factorize(marks(things["words"]))[0], things["rows"].to_numpy()
    optional = legal_forms() if is_body else frozenset()
    words = things["words"].str.split(" ").map(lambda found: frozenset(found) - optional)
    a, b = words.to_numpy()[pairs.a], words.to_numpy()[pairs.b]
    own_a, own_b = (pd.Series(own).map(sorted).str.join(" ").astype("str") for own in (a - b, b - a))
    edits = cpdist(own_a.tolist(), own_b.tolist(), scorer=OSA.distance)
    shorter = np.minimum(own_a.str.len().to_numpy(), own_b.str.len().to_numpy())
    rare = np.where(rows[pairs.a] <= rows[pairs.b], pairs.a, pairs.b)
    shortened = (
        (a & b).astype(bool) & (2 * shorter <= shorter + edits) & (shortens(own_a, own_b) | shortens(own_b, own_a))
    )
    slip = (edits > 0) & (shortened | (rows[rare] == 1) & (6 * edits <= shorter))
    # A spelling is of one thing, and must not join two.
    slip &= np.isin(np.arange(len(pairs)), pd.Series(edits)[slip].groupby(rare[slip]).idxmin())
    holds = (edits == 0) | slip
    if is_body:
        holds |= (shorter == 0) & _often_left_out(pd.Series(a ^ b), shorter == 0, words)
    return holds & (marked[pairs.a] == marked[pairs.b])


def _often_left_out(differences: pd.Series, added: Mask, words: pd.Series) -> Mask:
    """Council is, if a good part of the names that have it are also found without it. East is not."""
    word = differences[added].explode().dropna()
    seen = word.value_counts()
    usual = seen.index[(seen >= HABIT) & (4 * seen >= words.explode().value_counts()[seen.index])]
    return ~differences.index.isin(word.index[~word.isin(usual)])
