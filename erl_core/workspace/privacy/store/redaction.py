"""What an erasure does to a stored value. The name of its column or key decides, in a table and a document alike.

A test fails for any column of text that is neither named here nor known to be harmless.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from erl_core.domain.settings import Settings

ERASED = "(erased)"
A_IDS = {"a_id", "record", "record_id"}
A_IDS |= {"cluster_id", "known_as", "entity_id", "household_id", "before", "after"}  # Each is named after a record.
B_IDS = {"b_id", "best_b_id", "shown", "chosen", "links", "doubts", "hidden", "agreed"}
PROSE = {"note", "withdrawn_because", "instructions"}
"""People write these, and may quote a single word of a value."""
QUOTING = {"message", "problem", "notes", "warnings", "summary", "reason", "cause", "group"}
QUOTING |= {"value", "values", "standard", "undo_to", "find", "pattern"}
"""These may hold whole values."""
WORD_LISTS = {"synonyms", "nicknames", "rewrites"}
SETTINGS = "settings"

Ends = tuple[str, str]
"""The versions whose records the A ids and the B ids name."""


@dataclass(frozen=True, eq=False)
class Redaction:
    renames: Mapping[str, Mapping[str, str]]
    """By version."""
    values: Collection[str]
    """The ids, and the values that no other record has."""
    words: Collection[str]
    """The words of values that no other record has."""

    def ids_of(self, name: str, ends: Ends) -> Mapping[str, str]:
        """The renames for a column or key. One that holds no ids has none."""
        return self.renames.get(ends[name in B_IDS], {}) if name in A_IDS or name in B_IDS else {}

    def is_about(self, row: Mapping[str, Any], ends: Ends) -> bool:
        """Whether a row is the record's own, or an answer that chose it."""
        named = [(name, row.get(name)) for name in ("a_id", "record_id")]
        named += [("chosen", one) for one in row.get("chosen") or ()]
        return any(one in self.ids_of(name, ends) for name, one in named)

    def text(self, text: str) -> str:
        return self._values.sub(ERASED, text)

    def prose(self, text: str) -> str:
        return self._words.sub(ERASED, self.text(text))

    def settings(self, toml: str) -> str:
        if self.prose(toml) == toml and "\\" not in toml:
            return toml
        before = Settings.from_toml(toml).model_dump(mode="json")
        after = self.apply(before, ("", ""))
        return toml if after == before else Settings.model_validate(after).to_toml()

    def apply(self, value: Any, ends: Ends, name: str = "") -> Any:
        """A row or a document, or the part of one that has this name."""
        if isinstance(value, dict):
            ends = value.get("a_version") or ends[0], value.get("b_version") or ends[1]
            redacted = {key: self.apply(one, ends, _meaning(key, value, name)) for key, one in value.items()}
            return redacted | ({"note": ERASED} if value.get("note") and self.is_about(value, ends) else {})
        if isinstance(value, list) and name in WORD_LISTS:
            return [entry for entry in value if not any(self.prose(str(one)) != str(one) for one in entry)]
        if isinstance(value, list):
            entries = [self.apply(one, ends, name) for one in value]
            return sorted(entries) if name == "chosen" and entries != value else entries
        if not isinstance(value, str):
            return value
        if name == SETTINGS:
            return self.settings(value)
        if name in PROSE or name in QUOTING:
            return self.prose(value) if name in PROSE else self.text(value)
        return self.ids_of(name, ends).get(value, value)

    @cached_property
    def _values(self) -> re.Pattern[str]:
        return any_of(self.values)

    @cached_property
    def _words(self) -> re.Pattern[str]:
        return any_of(self.words)


def any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """Finds each where it is not part of a longer word, in any letter case."""
    choices = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])", re.IGNORECASE)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


def _meaning(key: str, holder: Mapping[str, Any], holder_name: str) -> str:
    """The name under which to treat a key that means different things in different places."""
    if key == "id" and holder_name == "candidates":
        return "b_id"
    if key == "by" and holder.get("do") == "replace":
        return "value"
    is_bound = holder.get("op") in ("<", "<=", ">", ">=") or holder.get("test") in ("is at least", "is at most")
    return "" if (key == "value" and is_bound) or (key == "reason" and holder_name in ("runs", "change")) else key
