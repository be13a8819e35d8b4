"""Suggested merge rules, from each column's name and contents."""

import re
from collections.abc import Sequence

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.merge import MergeRule
from erl_core.domain.sources import SOURCE, STACKED
from erl_core.intake.headers import require_columns, words
from erl_core.intake.values.columns import Column, column_of, sample
from erl_core.intake.values.numbers import PLAIN

LONG = 60
"""Text of more characters than this is a note, of which the fullest version is the best."""

NO = ("no", "n", "false", "f", "0", "0.0", "off", "-", "none", "non", "nein", "nee", "nej", "falsch", "faux")
YES = ("yes", "y", "true", "t", "1", "1.0", "on", "x", "oui", "ja", "si", "sim", "wahr", "vrai")

DECLINED = ("unsubscribed", "opted out", "opt out", "declined", "refused", "denied", "withdrawn", "revoked")

# A yes-or-no column or a number does not show by its contents how it should merge, so its name has to.
REFUSAL = r"\b(opt\w* ?out|do ?not|dont|dnc|unsub\w*|suppress\w*|no (e ?)?(mail|contact|call|post|sms)\w*|withdr\w*)"
BAR = r"\b(deceased|dead|gone ?away|block|bounce|objec|exclu|no (news|market)|\w*sperr|\w*widerspruch)"
CONSENT = r"\b(opt\w* ?in|consent\w*|subscri\w*|permi\w*|allow\w*|agree\w*|newsletter\w*|marketing|gdpr|gift aid)\b"
CHANNEL = r"\b(ok|can|may|\w*mail\w*|post|sms|text|phone|calls?|contact\w*|news|offers|appeals|share|sharing)\b"
AMOUNT = r"\b(gifts?|giving|given|donat\w*|amount|total|sum|spen[dt]|paid|revenue|sales|orders|balance|quantity|qty)\b"
NOT_ADDITIVE = r"\b(last|latest|first|largest|max|min|avg|average|mean|id|no|number|ref|code|date|year|rate|type)\b"
CHANGED = r"\b(updated?|modified|changed?|edited|amended|revised|geaendert|geändert|modifi\w*|gewijzigd)\b"
LATEST = rf"{CHANGED}|\b(last|latest)\b"

_PARTS = {
    "address": r"\b(address|addr|street|house|building|flat|apt|apartment|unit|suburb|village|locality|town|city|county"
    r"|state|province|country|post ?code|postal|zip\w*|plz|ort|stra(ss|ß)e|hausnummer|adresse?|rue|ville)\b",
    "name": r"\b((first|last|given|family|middle|full) ?names?|surname|forenames?|[flm]name|initials?|salutation"
    r"|vorname|nachname|pr[eé]nom|nom)\b|^(title|prefix|suffix)$",
}
_NO_PART = r"\b(e ?mail|ip|web|price|cost|birth|status|type|date|id)\b"
_WHOSE = r"\b(home|work|business|billing|shipping|delivery|previous|former|old|spouse|partner|parent|contact)\b"


def complete_rules(
    records: Records, chosen: Sequence[MergeRule] = (), newest_by: str | None = None, prefer: str | None = None
) -> tuple[MergeRule, ...]:
    """A rule for every column but the id: the chosen one, or else a suggestion, which goes by the date `newest_by`.

    With a source to `prefer`, that decides instead wherever no consent, sum or latest date is at stake.
    """
    newest_by = suggested_date(records) if newest_by is None else newest_by
    dates = [name for name in (newest_by, *(rule.by for rule in chosen)) if name]
    require_columns(records.name, records.original.columns, [rule.column for rule in chosen], "for a merge rule")
    require_columns(records.name, records.values.columns, dates, "for a merge rule")
    for source in {rule.source for rule in chosen if rule.source}:
        if records.format != STACKED or not (records.values[SOURCE] == source).any():
            raise InputError(f"A merge rule prefers “{source}”, which is none of the sources. Name one of them.")
    given = {rule.column: rule for rule in chosen}
    names = [name for name in records.original if name not in records.id_columns]
    return tuple(given.get(name) or _suggest(column_of(records, name), newest_by, prefer) for name in names)


def date_columns(records: Records) -> list[str]:
    """Those that can say which record is the newest."""
    return [name for name in records.values if column_of(records, name).kind.is_dated]


def suggested_date(records: Records) -> str:
    """The one date that is named for a change, or the file's only date if it is a last one. Blank when in doubt."""
    dates = date_columns(records)
    named = [name for name in dates if _named(name, CHANGED if len(dates) > 1 else LATEST)]
    return named[0] if len(named) == 1 else ""


def whole_of(column: str) -> str:
    """What a column is a part of, such as "billing address", or else its own name."""
    title = _title(column)
    whole = next((whole for whole, pattern in _PARTS.items() if re.search(pattern, title)), None)
    if whole is None or re.search(_NO_PART, title):
        return column
    return " ".join([*re.findall(_WHOSE, title), "whole", whole])


def _suggest(column: Column, newest_by: str, prefer: str | None) -> MergeRule:
    name, cells = column.name, set(sample(column.folded))
    yes_or_no = bool(cells) and cells <= {*NO, *YES}
    if _named(name, REFUSAL) or (yes_or_no and _named(name, BAR)):
        return MergeRule(column=name, keep="any-true")
    if column.kind.is_dated:
        usual = MergeRule(column=name, keep="prefer" if prefer else "most-common", source=prefer)
        return MergeRule(column=name, keep="newest", by=name) if _named(name, LATEST) else usual
    if not cells.isdisjoint(DECLINED) or (_named(name, CONSENT) and not cells.isdisjoint(NO) and len(cells) <= 6):
        return MergeRule(column=name, keep="any-false")
    if _named(name, AMOUNT) and not _named(name, NOT_ADDITIVE) and _mostly_numbers(column):
        return MergeRule(column=name, keep="sum")
    # Any other yes-or-no column may be a consent too, so only a yes that is known to be newer can beat a no.
    if yes_or_no and (_named(name, CONSENT) or _named(name, CHANNEL) or not newest_by):
        return MergeRule(column=name, keep="any-false")
    if prefer:
        return MergeRule(column=name, keep="prefer", source=prefer)
    if sum(map(len, cells)) > LONG * len(cells):
        return MergeRule(column=name, keep="fullest")
    return MergeRule(column=name, keep="newest", by=newest_by) if newest_by else MergeRule(column=name)


def _title(name: str) -> str:
    return " ".join(words(name.replace("'", "")))


def _named(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, _title(name)))


def _mostly_numbers(column: Column) -> bool:
    cells = sample(column.guessed(Kind.NUMBER))
    return sum(bool(re.fullmatch(PLAIN, cell)) for cell in cells) > 0.9 * len(cells)
