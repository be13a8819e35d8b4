"""The three things that a project can be for. Whatever differs between them is asked of its task."""

from typing import ClassVar

from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import Side


class Task:
    """What is linked with what, what is decided, and what users call it."""

    # Sources
    sources: ClassVar[tuple[str, ...]]
    """The names that are fixed from the start. Empty where users add and name their own."""
    sides: ClassVar[tuple[Side, ...]]
    """The ends of a pair that have a table of their own."""
    searched: ClassVar[Side]
    """The side on which a record's partners are found."""

    # Cases and result
    clusters: ClassVar[bool]
    """Both records of a pair are in one table, so pairs have no direction and the result is a cluster for each
    record. Otherwise it is a link for each record of A."""
    result: ClassVar[str]
    """What the result is a table of, and the name of its download."""
    group: ClassVar[str]
    """One of those."""
    command: ClassVar[str]
    """The command that does the same, with its files."""

    # Words
    files: ClassVar[str]
    start: ClassVar[str]
    """The button that makes a run."""
    working: ClassVar[str]
    linked: ClassVar[str]
    """Said of records that have a partner."""
    models_links: ClassVar[str]
    unlinked: ClassVar[str]
    pair_ids: ClassVar[str]
    """What a row of labels holds."""
    records: ClassVar[tuple[str, str]]
    """The two ends of a pair."""
    purpose: ClassVar[str]
    """What a run does, with a place for each side's file."""
    whose: ClassVar[tuple[str, str]]
    """Before a column of each end, in a rule."""
    none_found: ClassVar[str]

    # Errors
    errors: ClassVar[dict[str, str]]
    """What FLR and MMR count."""
    rates: ClassVar[dict[str, str]]
    link: ClassVar[str]
    matches: ClassVar[str]
    ends: ClassVar[int]
    """How many records count the same link as theirs."""

    def one_to_one(self, settings: Settings) -> bool:
        """Whether records compete for a partner."""
        return False

    def of_side(self, noun: str, side: str) -> str:
        """Such as "Columns of A", where there is another side to tell it from."""
        return noun

    def file(self, source: str) -> str:
        """What a source is called within a sentence."""
        return "the file"

    def title(self, source: str) -> str:
        """The heading of a source's file."""
        return "File"


class Link(Task):
    """Find each record of A among those of B."""

    sources = sides = ("a", "b")
    searched = "b"
    clusters = False
    result, group, command = "links", "link", "link A B"
    files, start, working = "the two files", "Link the files", "Linking"
    linked, models_links, unlinked = "linked", "Model's links", "Unlinked records of A"
    pair_ids = "the id in A and the id in B"
    records, whose = ("Record in A", "Record in B"), ("A's", "B's")
    purpose, none_found = "Looks for the partner of each record of {} in {}.", "No record was linked."
    errors: ClassVar = {"flr": "False links", "mmr": "Missed matches"}
    rates: ClassVar = {"flr": "False links (FLR)", "mmr": "Missed matches (MMR)"}
    link, matches, ends = "link", "matches", 1

    def one_to_one(self, settings: Settings) -> bool:
        return settings.resolve == "one-to-one"

    def of_side(self, noun: str, side: str) -> str:
        return f"{noun} of {side.upper()}"

    def file(self, source: str) -> str:
        return f"file {source.upper()}"

    def title(self, source: str) -> str:
        return f"File {source.upper()}"


class _Clustering(Task):
    sides = ("a",)
    searched = "a"
    clusters = True
    models_links, unlinked = "Duplicates by the model", "Records without a duplicate"
    pair_ids = "the ids of two records"
    records, whose = ("First record", "Second record"), ("one record's", "the other's")
    purpose, none_found = "Finds the records of {} that describe the same thing.", "No duplicates were found."
    errors: ClassVar = {"flr": "False pairs", "mmr": "Missed pairs"}
    rates: ClassVar = {"flr": "False pairs (1 − precision)", "mmr": "Missed pairs (1 − recall)"}
    link, matches, ends = "linked pair", "pairs", 2


class Dedupe(_Clustering):
    """Find the duplicates within one file."""

    sources = ("a",)
    result, group, command = "clusters", "cluster", "dedupe FILE"
    files, start, working = "the file", "Find duplicates", "Finding duplicates"
    linked = "with a duplicate"


class Unify(_Clustering):
    """Find the entities among many sources, whose records are stacked in one table."""

    sources = ()
    result, group, command = "entities", "entity", "unify FILE..."
    files, start, working = "the files", "Link the files", "Linking"
    linked = "linked"

    def file(self, source: str) -> str:
        return source


LINK, DEDUPE, UNIFY = Link(), Dedupe(), Unify()
