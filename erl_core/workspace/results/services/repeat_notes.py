"""What a repeat tells the user, on the screen and in a scheduled job's log. No sentence holds a record's value."""

import pandas as pd

from erl_core.entities.reopening import Delta
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.versions import Version

RATE_POINTS, RATE_RATIO = 0.05, 1.5
"""The link rate has changed when it moves by this much, or grows or shrinks by this factor."""
FEW_LINKS = 10


def file_notes(new: Version, delta: Delta) -> list[str]:
    counts = (
        f"{len(delta.added):,} new, {len(delta.changed):,} changed in a compared column, {len(delta.removed):,} gone"
    )
    moving = [
        f"{new.name}: “{name}” changed in most records, as a price does, so that change reopens no answer."
        for name in delta.moving
    ]
    return [f"{new.name} has {new.size:,} records: {counts}.", *moving]


def reopening_notes(again: pd.DataFrame, answered: int, kept: int) -> list[str]:
    if not answered:
        return []
    reasons = [f"Reopened {cases:,}: {reason}." for reason, cases in again["reason"].value_counts().items()]
    lasting = " A reopened answer counts until a person gives another." * bool(reasons)
    return [f"Answers kept: {min(kept, answered):,} of {answered:,}.{lasting}", *reasons]


def dequeued_notes(cases: int) -> list[str]:
    if not cases:
        return []
    return [f"Unanswered cases that leave the queue, as they are gone or no longer among the hardest: {cases:,}."]


def column_warnings(old: Version, new: Version) -> list[str]:
    before, after = old.layout.original_columns, new.layout.original_columns
    changes = {
        "has new columns, which are not compared": [name for name in after if name not in before],
        "no longer has these columns": [name for name in before if name not in after],
    }
    return [f"{new.name} {what}: {', '.join(f'“{n}”' for n in names)}." for what, names in changes.items() if names]


def rate_warnings(previous: StoredRun, run: StoredRun, old: Version, new: Version) -> list[str]:
    before, now = previous.links / old.size, run.links / new.size
    low, high = sorted((before, now))
    # A registry links a few per cent of its people, so a halving must be noticed although it is only a point or two.
    if high - low < RATE_POINTS and (high < RATE_RATIO * low or abs(run.links - previous.links) < FEW_LINKS):
        return []
    return [
        f"The link rate {'rose' if now > before else 'fell'} from {before:.1%} to {now:.1%}. "
        "Check that the file is whole, and that its columns mean what they did."
    ]
