"""Columns that say how a record stands today, as a status or a consent does, and not who it is."""

from collections.abc import Collection, Sequence

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.intake.pairing import titles
from erl_core.intake.pairing.roles import Role, role_of
from erl_core.intake.pairing.screening import screened
from erl_core.intake.values.columns import Column, column_of

_MOST_STATES = 8
_USUAL = 0.75
_ANSWERS = "y n yes no t true f false ja j nein nee nej oui non si sim nao tak nie да нет"
_PARTIES = (Kind.NAME, Kind.ORGANISATION, Kind.EMAIL, Kind.PHONE)


def flags_among(a: Records, b: Records, fields: Sequence[FieldPair]) -> list[FieldPair]:
    """Copies that differ only in these are duplicates. A product's yes or no may be what makes it another product."""
    identifying = [pair for pair in fields if role_of(column_of(a, pair.a[0])) is Role.IDENTIFIES]
    parties = len(identifying) > 1 and any(pair.kind in _PARTIES for pair in identifying)
    single = [pair for pair in fields if identifying and len(pair.a) == len(pair.b) == 1 and not pair.form]
    return [
        pair for pair in single if is_flag(column_of(a, *pair.a), parties) and is_flag(column_of(b, *pair.b), parties)
    ]


def describing_columns(records: Records, used: Collection[str]) -> list[str]:
    """The other columns in which two things may differ. Flags, dates of entry and row numbers differ in copies too."""

    def describes(column: Column) -> bool:
        is_entry = column.kind.is_dated and role_of(column).log_odds < 0
        return not (is_entry or role_of(column) is Role.SERIAL or is_flag(column, of_parties=True))

    return [name for name in screened(records, records, used)[0] if describes(column_of(records, name))]


def is_flag(column: Column, of_parties: bool) -> bool:
    """Whatever its language, most records are in the usual state. That sets it apart from a sex or a region."""
    if len(column.folded.values) > _MOST_STATES + 1 or role_of(column) is not Role.DESCRIBES:
        return False
    if titles.is_called(column.name, titles.STANDING):
        return True
    counts, values = column.folded.counts, {*column.folded.values[1:].to_pylist()}
    return of_parties and (values <= {*_ANSWERS.split()} or (len(values) > 1 and counts.max() >= _USUAL * counts.sum()))
