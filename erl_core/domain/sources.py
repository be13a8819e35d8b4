"""Any number of sources: how their records are named, and which linkages they need."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings

MOST_SOURCES = 20
MANY, SMALL = 6, 250
"""So many sources of up to so many records are linked as one file, a *pool*.

Each two of them would cost a whole linkage and have little to teach it.
"""
SOURCE, ID = KEY = ("source", "id")
"""The columns that name a record among all sources."""
STACKED = "sources"
"""The format of the table that holds the records of all sources."""
IN_KEY = r"^((?:[^\\|]|\\.)*)\|(.*)$"
"""Takes what `key_of` wrote apart, with its escapes still in place."""


class Between(NamedTuple):
    """The sources of a linkage, by name. One that looks for duplicates has the same source twice."""

    a: str
    b: str

    @property
    def one_file(self) -> bool:
        return self.a == self.b

    @property
    def title(self) -> str:
        return f"Within {self.a}" if self.one_file else " and ".join(sorted(self))


def linkages_of(sizes: Mapping[str, int], unique: Collection[str]) -> list[Between]:
    """One for each pair of sources, and each source that may hold duplicates, whatever the order of the sources.

    A is a source with duplicates, since each of them needs a block of its own, or else the smaller.
    """
    names = sorted(sizes, key=lambda name: (name in unique, sizes[name], name))
    return sorted([Between(*two) for two in combinations(names, 2)] + [Between(n, n) for n in names if n not in unique])


def pool_name(names: Sequence[str]) -> str:
    """For sources that are linked as one file."""
    return f"{names[0]} and {len(names) - 1} more" if names[1:] else names[0]


def check_names(names: Sequence[str]) -> None:
    if len(names) > MOST_SOURCES:
        raise InputError(f"erlink takes up to {MOST_SOURCES} sources, not {len(names)}. Put some of them in one file.")
    if twice := [name for name, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"Two of the sources are called “{twice[0]}”. Give each file once, and a name of its own.")


def key_of(source: str, record_id: str) -> str:
    """A record's name among all sources, such as patients|17. It is written as any id of two columns is."""
    return "|".join(part.replace("\\", "\\\\").replace("|", "\\|") for part in (source, record_id))


def source_of(key: str) -> str:
    return re.sub(r"\\(.)", r"\1", re.sub(IN_KEY, r"\1", key, flags=re.DOTALL))


def check_unique(settings: Settings, together: Iterable[str]) -> None:
    """Refuse an answer that would make one entity of two records of a source that has no duplicates."""
    if unique := {member.name for member in settings.sources or () if member.unique}:
        uses = Counter(map(source_of, set(together)))
        if twice := sorted(name for name in unique if uses[name] > 1):
            raise InputError(
                f"That would put two records of {twice[0]} in one entity, and that source has no duplicates. "
                "Leave one of them out, or have an analyst say on the Data screen that it may hold duplicates."
            )
