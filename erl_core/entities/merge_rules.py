"""Suggested merge rules, from each column's name and contents."""

import re
from collections.abc import Sequence

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.merge import MergeRule
from erl_core.intake.headers import require_columns, words
from erl_core.intake.values.columns import Column, column_of, sample
from erl_core.intake.values.numbers import PLAIN

LONG = 60
"""Text of more characters than this is a note, of which the fullest version is the best."""

NO = ("no", "n", "false", "f", "0", "0.0", "off", "-", "none", "non", "nein", "nee", "nej", "falsch", "faux")
YES = ("yes", "y", "true", "t", "1", "1.0", "on", "x", "oui", "ja", "si", "sim", "wahr", "vrai")

# A yes-or-no column or a number does not show by its contents how it should merge, so its name has to.
REFUSAL = r"\b(opt\w* ?out|do ?not|dont|dnc|unsub\w*|suppress\w*|no (e ?)?(mail|contact|call|post|sms)\w*|withdr\w*)"
CONSENT = r"\b(opt\w* ?in|consent\w*|subscri\w*|permi\w*|allow\w*|ok|can|may)\b"
AMOUNT = r"\b(gifts?|giving|given|donat\w*|amount|total|sum|spen[dt]|paid|revenue|sales|orders|balance|quantity|qty)\b"
NOT_ADDITIVE = r"\b(last|latest|first|largest|max|min|avg|average|mean|id|no|number|ref|code|date|year|rate|type)\b"
UPDATED = r"\b(updated?|modified|changed|edited|last|latest)\b"


def complete_rules(records: Records, chosen: Sequence[MergeRule] = ()) -> tuple[MergeRule, ...]:
    """A rule for every column but the id: the chosen one, or else a suggestion."""
    require_columns(records.name, records.original.columns, [rule.column for rule in chosen], "for a merge rule")
    require_columns(records.name, records.values.columns, [rule.by for rule in chosen if rule.by], "for a merge rule")
    given = {rule.column: rule for rule in chosen}
    names = [name for name in records.original if name not in records.id_columns]
    updates = (name for name in names if _named(name, UPDATED) and column_of(records, name).kind.is_dated)
    updated = next(updates, None)
    return tuple(given.get(name) or _suggest(column_of(records, name), updated) for name in names)


def _suggest(column: Column, updated: str | None) -> MergeRule:
    name, cells = column.name, sample(column.folded)
    if _named(name, REFUSAL):
        return MergeRule(column=name, keep="any-true")
    if column.kind.is_dated:
        return MergeRule(column=name, keep="newest", by=name) if _named(name, UPDATED) else MergeRule(column=name)
    if _named(name, AMOUNT) and not _named(name, NOT_ADDITIVE) and _mostly_numbers(column):
        return MergeRule(column=name, keep="sum")
    if cells and set(cells) <= {*NO, *YES}:
        return MergeRule(column=name, keep="any-false" if _named(name, CONSENT) else "any-true")
    if sum(map(len, cells)) > LONG * len(cells):
        return MergeRule(column=name, keep="fullest")
    # Taking all of them from the newest record also keeps a street with its own town and postcode.
    return MergeRule(column=name, keep="newest", by=updated) if updated else MergeRule(column=name)


def _named(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, " ".join(words(name.replace("'", "")))))


def _mostly_numbers(column: Column) -> bool:
    cells = sample(column.guessed(Kind.NUMBER))
    return sum(bool(re.fullmatch(PLAIN, cell)) for cell in cells) > 0.9 * len(cells)
