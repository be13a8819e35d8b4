"""Suggested merge rules. None of them guesses between two facts: only names and contact details are chosen among."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.merge import MergeRule
from erl_core.domain.sources import SOURCE, STACKED
from erl_core.entities.agreement import FEW, distinct, is_flag, is_yes_or_no
from erl_core.intake.headers import require_columns, words
from erl_core.intake.values.columns import Column, column_of, sample
from erl_core.intake.values.proper_names import Naming

CONTACT_DETAILS = (Kind.ADDRESS, Kind.EMAIL, Kind.PHONE, Kind.ORGANISATION, Kind.PLACE)
UNSUBSCRIBED = ("unsubscribed", "opted out", "opt out")
DECLINED = (*UNSUBSCRIBED, "declined", "refused", "denied", "withdrawn", "revoked")

# A name settles a column only if every word of it is known, since one more word can turn it round: "Kein Newsletter".
_CHANNEL = (
    r"(e ?)?mail(ing|s)?|post(al)?|sms|texts?|(tele)?phone|calls?|contact|news(letters?)?|marketing|appeals|offers"
)
_FILLER = r"to|by|of|for|from|is|has|flag|status"
_REFUSES = r"opt(ed)? ?out|do ?not\w*|dont|dnc|unsub(scribed?)?|suppress(ed)?"
_CONSENTS = r"opt(ed)? ?in|consent(ed)?|subscribed?|permission|allow(ed)?|ok|can|may|gdpr|gift aid"
REFUSAL = rf"^(({_CHANNEL}|{_FILLER}) )*({_REFUSES})( ({_CHANNEL}|{_FILLER}))*$|^no ({_CHANNEL})$"
CONSENT = rf"^(({_CONSENTS}|{_CHANNEL}|{_FILLER}) )*({_CONSENTS}|{_CHANNEL})( ({_FILLER}))*$"
CHANGED = r"\b(updated?|modified|changed?|edited|amended|revised|geaendert|geändert|modifi\w*|gewijzigd)\b"
LATEST = rf"{CHANGED}|\b(last|latest)\b"

_PARTS = {
    "address": r"\b(address|addr|street|house|building|flat|apt|apartment|unit|suburb|village|locality|town|city|county"
    r"|state|province|country|post ?code|postal|zip\w*|plz|ort|stra(ss|ß)e|hausnummer|adresse?|rue|ville)\b",
    "name": r"\b((first|last|given|family|middle|full) ?names?|surname|forenames?|[flm]name|initials?|salutation"
    r"|vorname|nachname|pr[eé]nom|nom)\b|^(name|title|prefix|suffix)$",
}
_NO_PART = r"\b(e ?mail|ip|web|price|cost|birth|status|type|date|id)\b"
_WHOSE = r"\b(home|work|business|billing|shipping|delivery|previous|former|old|spouse|partner|parent|contact)\b"


def complete_rules(
    records: Records, chosen: Sequence[MergeRule] = (), newest_by: str | None = None, prefer: str | None = None
) -> tuple[MergeRule, ...]:
    """A rule for every column but the id: the chosen one, or else a suggestion, which goes by the date `newest_by`.

    With a source to `prefer`, that decides instead wherever no flag, status or latest date is at stake.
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
    columns = [column_of(records, name) for name in names]
    describing = _describing(columns)
    return tuple(given.get(one.name) or _suggest(one, one in describing, newest_by, prefer) for one in columns)


def date_columns(records: Records) -> list[str]:
    """Those that can say which record is the newest."""
    return [name for name in records.values if column_of(records, name).kind.is_dated]


def suggested_date(records: Records) -> str:
    """The one date that is named for a change, or the file's only date if it is a last one. Blank when in doubt."""
    dates = date_columns(records)
    named = [name for name in dates if _named(name, CHANGED if len(dates) > 1 else LATEST)]
    return named[0] if len(named) == 1 else ""


def wholes_of(columns: Sequence[Column]) -> dict[str, str]:
    """What each column is a part of. Where no name tells the parts of the address, their contents do."""
    wholes = {column.name: _whole_of(column.name) for column in columns}
    if any(whole.endswith("whole address") for whole in wholes.values()):
        return wholes
    return wholes | {column.name: "whole address" for column in columns if column.kind is Kind.ADDRESS}


def _whole_of(column: str) -> str:
    """What a column is a part of, such as "billing address", or else its own name."""
    title = _title(column)
    whole = next((whole for whole, pattern in _PARTS.items() if re.search(pattern, title)), None)
    if whole is None or re.search(_NO_PART, title):
        return column
    return " ".join([*re.findall(_WHOSE, title), "whole", whole])


def _suggest(column: Column, describes: bool, newest_by: str, prefer: str | None) -> MergeRule:
    name = column.name
    if _named(name, REFUSAL):
        return MergeRule(column=name, keep="any-true")
    answers = column.folded.categories if is_flag(column) else pd.Index([])
    consent = _named(name, CONSENT) and (is_yes_or_no(column) or answers.isin(DECLINED).any())
    if consent or (distinct(column) == 2 and answers.isin(UNSUBSCRIBED).any()):
        return MergeRule(column=name, keep="any-false")
    if column.kind.is_dated and (name == newest_by or _named(name, LATEST)):
        return MergeRule(column=name, keep="newest", by=name)
    if prefer and (describes or not is_flag(column)):
        return MergeRule(column=name, keep="prefer", source=prefer)
    if not describes:
        return MergeRule(column=name, keep="agreed")
    return MergeRule(column=name, keep="newest", by=newest_by) if newest_by else MergeRule(column=name)


def _describing(columns: Sequence[Column]) -> list[Column]:
    """Those that say what somebody or something is called or how to reach it, so that any record's value will serve."""
    parts = Counter(_whole_of(column.name) for column in columns)
    found = [column for column in columns if _describes(column, parts[_whole_of(column.name)] > 1)]
    # Free text is the title of a thing, but of a person it may be a diagnosis.
    if any(column.kind in (Kind.NAME, Kind.EMAIL, Kind.PHONE) for column in found):
        return found
    return [*found, *(column for column in columns if column.kind is Kind.TEXT and _identifies(column))]


def _identifies(column: Column) -> bool:
    """Nearly every record has a value, and few share one."""
    filled = column.folded.counts.sum()
    return distinct(column) > max(FEW, filled / 4) and filled >= 0.9 * len(column.folded)


def _describes(column: Column, is_part: bool) -> bool:
    if is_yes_or_no(column):
        return False
    varied = distinct(column) > FEW and not is_flag(column)
    if _whole_of(column.name) != column.name:
        rest = re.sub("|".join([*_PARTS.values(), _WHOSE, r"\b(line|number|\d+)\b"]), "", _title(column.name))
        # "Address verified" is no part of an address, and a lone "State" may be a status.
        is_name = column.kind is Kind.NAME and _whole_of(column.name).endswith("name")
        if varied or (not rest.strip() and (is_part or is_name)):
            return True
    if column.kind is Kind.NAME:
        return varied and (_identifies(column) or Naming.of(sample(column.folded)).people >= 0.3)
    return column.kind in CONTACT_DETAILS


def _title(name: str) -> str:
    return " ".join(words(name.replace("'", "")))


def _named(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, _title(name)))
