"""The note that next to nothing was linked. It is of one threshold, and is made again for another."""

from collections.abc import Iterable, Sequence

_NO_DUPLICATES, _NO_OVERLAP = "No duplicates were found in", "seem to have next to no records in common"


def few_links(linked: int, names: Sequence[str], sizes: Sequence[int]) -> tuple[str, ...]:
    """For one file or two, with the name and the size of each."""
    if len(names) == 1:
        return () if linked else (f"{_NO_DUPLICATES} {names[0]}.",)
    if linked > 0.01 * min(sizes):
        return ()
    return (
        f"{names[0]} and {names[1]} {_NO_OVERLAP}: {linked:,} of {sizes[0]:,} were linked. If you expected more, "
        "check which fields are paired.",
    )


def without_few_links(notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(note for note in notes if _NO_DUPLICATES not in note and _NO_OVERLAP not in note)
