"""Records that hold only placeholders, such as "unknown, address withheld". They identify nobody.

Like a person who was entered many times, such a record is much repeated. But that person's values look like anyone
else's, so among the file's distinct records their strangeness has a rank like any other. A record is taken for a
placeholder when its rank is too high to be chance: a conformal test, which needs no words of any language.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from math import fsum, log

import numpy as np

from erl_core.domain.records import Inputs, Standard
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Mask, Pairs, Rows, State
from erl_core.linkage.terms.copies import copies_of

PLACEHOLDERS = "placeholders"
"""The key under which a model keeps them."""
FEWEST_COPIES = 10
"""A model may hold no value that fewer records share."""
LEVEL = 0.01
"""The chance that the most repeated real record is taken for a placeholder. For the nth it is an nth of this."""
SAMPLE, MOST_SUSPECTS = 2_000, 100

Placeholders = Sequence[Sequence[str]]
"""Fields' names, each with a standard value that a placeholder record has there."""


def placeholders_for(inputs: Inputs, settings: Settings, state: State | None) -> Placeholders:
    """Those of the saved model that is applied, or else those of these files."""
    if not settings.blocking.skip_placeholders:
        return []
    if state is not None:
        return state.get(PLACEHOLDERS, [])
    copies = copies_of(inputs)
    return learnt(copies.distinct, copies.a.sizes, copies.b.sizes)


def learnt(distinct: Inputs, a_copies: Rows, b_copies: Rows) -> Placeholders:
    """From the distinct records, in the order of their hashes, and the number of rows of each."""
    found = _in_file(distinct, "a", a_copies) | (set() if distinct.one_file else _in_file(distinct, "b", b_copies))
    return sorted(map(list, found))


def deciding_records(copies: Rows) -> Rows:
    """All that `learnt` reads of a file: its most repeated records, and then a sample of the others."""
    repeated = np.flatnonzero(copies >= FEWEST_COPIES)
    suspects = repeated[np.argsort(-copies[repeated], kind="stable")][:MOST_SUSPECTS]
    return np.append(suspects, np.flatnonzero(copies < FEWEST_COPIES)[:SAMPLE])


def identifying(inputs: Inputs, placeholders: Placeholders, pairs: Pairs) -> Pairs:
    """The pairs without a record that has nothing but placeholders and categories."""
    if not placeholders:
        return pairs
    return pairs[~_is_nobody(inputs, "a", placeholders)[pairs.a] & ~_is_nobody(inputs, "b", placeholders)[pairs.b]]


def placeholder_notes(placeholders: Placeholders) -> tuple[str, ...]:
    if not placeholders:
        return ()
    values = ", ".join(f"“{value}”" for value in dict.fromkeys(value for _, value in placeholders))
    return (
        f"Records with nothing but {values} seem to hold placeholders, and were linked to nobody. "
        "If they are real, set blocking.skip_placeholders = false in a settings file.",
    )


def _columns(inputs: Inputs, side: str) -> list[tuple[str, Standard]]:
    return [(f.name, column) for f in inputs.fields if f.kind is not Kind.CATEGORY for column in getattr(f, side)]


def _is_nobody(inputs: Inputs, side: str, placeholders: Placeholders) -> Mask:
    has_one, has_other = np.zeros((2, len(getattr(inputs, side))), bool)
    for field, column in _columns(inputs, side):
        listed = [value for name, value in placeholders if name == field]
        has_one |= column.categories.isin(listed)[column.codes]
        has_other |= ~column.categories.isin(["", *listed])[column.codes]
    return has_one & ~has_other


def _in_file(distinct: Inputs, side: str, copies: Rows) -> set[tuple[str, str]]:
    columns, records = _columns(distinct, side), deciding_records(copies)
    if not columns or copies.max(initial=0) < FEWEST_COPIES:
        return set()
    table = np.array([column.categories.take(column.codes[records]).tolist() for _, column in columns], object)
    # One value alone, such as an employer's name, may be much repeated and odd for good reasons.
    kept = (table != "").sum(axis=0) > 1
    table, suspects = table[:, kept], int((copies[records[kept]] >= FEWEST_COPIES).sum())
    strangeness, found, real = _strangeness(table, suspects) if suspects else np.zeros(0), set[tuple[str, str]](), 0
    usual = strangeness[suspects:]
    for values, own in zip(table.T, strangeness[:suspects], strict=False):
        if (1 + np.count_nonzero(usual >= own)) / (1 + len(usual)) <= LEVEL / (1 + real):
            found |= {(name, value) for (name, _), value in zip(columns, values, strict=True) if value}
        else:
            real += 1
    return found


def _strangeness(table: np.ndarray, suspects: int) -> Floats:
    """For each record, how far its values are from their columns' usual ones. A row of the table is a column."""
    total, is_filled = np.zeros(table.shape[1]), table != ""
    for values, filled in zip(table, is_filled, strict=True):
        if filled.any():
            texts, skipped = values[filled].tolist(), int(filled[:suspects].sum())
            measures = [
                _rarity(texts, skipped, _trigrams),
                _rarity(texts, skipped, lambda text: {*text.split()} or {text}),
                _rarity(texts, skipped, _shape),
                [len(text) / len({*text}) for text in texts],
                (table[:, filled] == values[filled]).sum(axis=0),
            ]
            as_strange = (len(one) - np.searchsorted(np.sort(one), one) for one in np.array(measures, float))
            surprise = -np.log(np.array([*as_strange]) / len(texts)).sum(axis=0)
            total[filled] += surprise - surprise.mean()
    return total / np.sqrt(is_filled.sum(axis=0))


def _rarity(texts: list[str], suspects: int, parts: Callable[[str], set[str]]) -> list[float]:
    """How few of the other records share each text's parts. Suspects come first, and do not vouch for each other."""
    cut = [parts(text) for text in texts]
    holders = Counter(part for some in cut[suspects:] for part in some)
    return [
        -fsum(log(holders[part] - (place >= suspects) + 0.5) for part in some) / len(some)
        for place, some in enumerate(cut)
    ]


def _trigrams(text: str) -> set[str]:
    padded = f" {text[:60]} "
    return {padded[start : start + 3] for start in range(len(padded) - 2)}


def _shape(text: str) -> set[str]:
    """Such as "9999" or "a a a"."""
    return {re.sub(r"\d", "9", re.sub(r"[^\W\d]+", "a", text))}
