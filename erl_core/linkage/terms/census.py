"""How common each term is. An engine that sees the files in parts counts them first, then hands the totals back."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from erl_core.domain.stages import Rows
from erl_core.linkage.terms.cutting import Hashes


class Census(Protocol):
    def __call__(self, subject: str, terms: Hashes, counts: Rows, total: int) -> tuple[Rows, int]:
        """Given the terms' counts and the total in the records at hand, return those in the whole files."""


def at_hand(subject: str, terms: Hashes, counts: Rows, total: int) -> tuple[Rows, int]:
    """The records at hand are the whole files."""
    return counts, total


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
    otherwise: int
    """The count of a term that is not listed."""


@dataclass(frozen=True, eq=False)
class Counted:
    subjects: dict[str, Commonest]

    def __call__(self, subject: str, terms: Hashes, counts: Rows, total: int) -> tuple[Rows, int]:
        known = self.subjects[subject]
        place = np.searchsorted(known.terms, terms)
        found = np.append(known.terms, np.uint64(0))[place] == terms
        return np.where(found, np.append(known.counts, known.otherwise)[place], known.otherwise), known.total
