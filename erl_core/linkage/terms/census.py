"""How common each term is, where the records at hand are not the whole files: in a part on Spark, or in one new row."""

from dataclasses import dataclass, field, replace

import numpy as np

from erl_core.domain.records import Inputs
from erl_core.domain.stages import Comparer, Pairs, Rows, State
from erl_core.linkage.terms.cutting import Hashes

COUNTS = "counts"
"""The key under which a model keeps what it remembers."""
FEWEST_HOLDERS = 10
"""A model remembers no term that fewer records hold, so that it cannot be asked whether somebody was in the files."""
MOST_REMEMBERED = 20_000


@dataclass(frozen=True, eq=False)
class Tally:
    """Notes what it is asked, so that the counts of many parts can be added up."""

    asked: dict[str, tuple[Hashes, Rows, int]] = field(default_factory=dict)

    def __call__(self, subject: str, terms: Hashes, counts: Rows, total: int) -> tuple[Rows, int]:
        self.asked[subject] = terms[counts > 0], counts[counts > 0], total
        return counts, total


@dataclass(frozen=True, eq=False)
class Commonest:
    """The commoner terms of one subject, sorted, with their counts."""

    terms: Hashes
    counts: Rows
    total: int
    otherwise: int = 0
    """The count of a term that is not listed."""

    def of(self, terms: Hashes) -> Rows:
        if not len(self.terms):
            return np.full(len(terms), self.otherwise)
        place = np.minimum(np.searchsorted(self.terms, terms), len(self.terms) - 1)
        return np.where(self.terms[place] == terms, self.counts[place].astype(np.int64), self.otherwise)


@dataclass(frozen=True, eq=False)
class Counted:
    """The counts of the whole files."""

    subjects: dict[str, Commonest]

    def __call__(self, subject: str, terms: Hashes, counts: Rows, total: int) -> tuple[Rows, int]:
        return self.subjects[subject].of(terms), self.subjects[subject].total


@dataclass(frozen=True, eq=False)
class Remembered:
    """The counts that a model was fitted with. They stand in for records that are not at hand, and only for those."""

    subjects: State

    def __call__(self, subject: str, terms: Hashes, counts: Rows, total: int) -> tuple[Rows, int]:
        known = self.subjects.get(subject)
        if known is None or known["total"] <= total:
            return counts, total
        return np.maximum(counts, Commonest(**known).of(terms)), known["total"]


def remembered_counts(inputs: Inputs, comparer: Comparer) -> State:
    """The commoner terms of all that the comparer counts."""
    return {subject: worth_remembering(*asked) for subject, asked in counted_by(comparer, inputs).items()}


def counted_by(comparer: Comparer, inputs: Inputs) -> dict[str, tuple[Hashes, Rows, int]]:
    tally, none = Tally(), np.empty(0, np.int32)
    comparer.compare(replace(inputs, census=tally), Pairs(none, none))
    return tally.asked


def worth_remembering(terms: Hashes, counts: Rows, total: int) -> State:
    common = np.flatnonzero(counts >= FEWEST_HOLDERS)
    common = common[np.lexsort((terms[common], -counts[common]))[:MOST_REMEMBERED]]
    common = common[np.argsort(terms[common])]
    return {"terms": terms[common], "counts": counts[common].astype(np.int32), "total": int(total)}
