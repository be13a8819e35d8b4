"""How common each term is. An engine that sees the files in parts counts them first, then hands the totals back."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from erl_core.domain.stages import Rows
from erl_core.linkage.terms import Hashes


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
class Counted:
    """For each subject: its commoner terms, sorted, their counts, and the total. Any other term counts as one."""

    subjects: dict[str, tuple[Hashes, Rows, int]]

    def __call__(self, subject: str, terms: Hashes, counts: Rows, total: int) -> tuple[Rows, int]:
        known, known_counts, total = self.subjects[subject]
        place = np.searchsorted(known, terms)
        found = np.append(known, np.uint64(0))[place] == terms
        return np.where(found, np.append(known_counts, 1)[place], 1), total
