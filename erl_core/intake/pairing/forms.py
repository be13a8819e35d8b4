"""Which fields hold something that is written in several forms, told by the values alone."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice, product
from weakref import WeakKeyDictionary

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Form, Kind
from erl_core.intake.pairing.roles import Role, role_of
from erl_core.intake.values.columns import Column, column_of, sample
from erl_core.intake.values.forms import DOI, NUMERALS, as_country, as_isbn
from erl_core.intake.values.kinds import share

_SAMPLE = 60
_HOST = r"^(?:https?://)?(?:www\.)?((?:[\w-]+\.)+[^\W\d]{2,})(?::\d+)?(?:[/?#]\S*)?$"
_KINDS = {Form.COUNTRY: Kind.CATEGORY, Form.NUMERALS: Kind.TEXT}
_SAMPLES: WeakKeyDictionary[Column, list[str]] = WeakKeyDictionary()


def with_forms(a: Records, b: Records, fields: Sequence[FieldPair], *, rekind: bool = False) -> list[FieldPair]:
    """The fields with the forms that they leave open. With `rekind`, each also takes the kind that suits its form."""

    def formed(pair: FieldPair) -> FieldPair:
        if pair.form or pair.digits or pair.combine == "pool" or pair.kind.is_dated or pair.kind is Kind.PLACE:
            return pair
        form = _form(column_of(a, *pair.parts("a")[0]), column_of(b, *pair.parts("b")[0]))
        return pair.but(form=form, kind=_KINDS.get(form, Kind.CODE) if rekind else pair.kind) if form else pair

    return [*map(formed, fields)]


def paired_by_form(left: Sequence[Column], right: Sequence[Column]) -> list[FieldPair]:
    """Fields for spare columns that share no word, since each has the same things in a form of its own."""
    pairs: list[FieldPair] = []
    left, right = (
        [column for column in side if role_of(column).log_odds > Role.INCIDENTAL.log_odds] for side in (left, right)
    )
    for x, y in product(left, right):
        if any(x.names == pair.a or y.names == pair.b for pair in pairs):
            continue
        if (form := _form(x, y)) and form is not Form.NUMERALS:
            pair = FieldPair(a=x.names, b=y.names, kind=_KINDS.get(form, Kind.CODE), form=form)
            ours, theirs = (column.as_in(pair).guessed(pair.kind).categories[1:] for column in (x, y))
            if ours.isin(theirs).sum() >= max(3, 0.02 * min(len(ours), len(theirs))):
                pairs.append(pair)
    return pairs


def _form(x: Column, y: Column) -> Form | None:
    ours, theirs = _identifier(x), _identifier(y)
    if ours == theirs and ours:
        return Form.WEB if ours is Form.LINKED_ID and not (_some_bare(x) or _some_bare(y)) else ours
    if {ours, theirs} == {Form.WEB, Form.LINKED_ID}:
        return Form.WEB
    if {ours, theirs} == {None, Form.WEB} and min(share(_sample(column), _HOST) for column in (x, y)) >= 0.7:
        return Form.WEB
    if {ours, theirs} == {None, Form.LINKED_ID}:
        return Form.LINKED_ID
    if _are_countries(x, y):
        return Form.COUNTRY
    numerals, digits = ([share(_sample(column), pattern) for column in (x, y)] for pattern in (NUMERALS, r"\d"))
    addresses = Kind.ADDRESS in (x.kind, y.kind) if max(numerals) >= 0.2 else False
    return Form.NUMERALS if addresses and max(digits) >= 0.2 else None


def _sample(column: Column) -> list[str]:
    if column not in _SAMPLES:
        _SAMPLES[column] = sample(column.folded, _SAMPLE) or [""]
    return _SAMPLES[column]


def _identifier(column: Column) -> Form | None:
    values = _sample(column)
    if share(values, rf"^(?:\S*[/:] ?)?{DOI}$") >= 0.7:
        return Form.DOI
    if share(values, r"^(?:isbn\S* ?)?(?:\d[- ]?){8,}") >= 0.7 and _most(values, _lists_an_isbn):
        return Form.ISBN
    if share(values, r"^(?:https?://|www\.)") < 0.15:
        return Form.WEB if share(values, _HOST) >= 0.8 and share(values, r"\.(?:com|org|net)\b|/") >= 0.1 else None
    hosts = Counter(found[1] for value in values if (found := re.match(_HOST, value)))
    endings = {value.rstrip("/").rpartition("/")[2] for value in values}
    if len(hosts) == 1 and len(endings) >= 0.9 * len({*values}) > 2:
        return Form.LINKED_ID
    return Form.WEB if hosts.total() >= 0.7 * len(values) else None


def _lists_an_isbn(value: str) -> bool:
    return as_isbn(re.split(r" ?[;|,]", value)[0]) is not None


def _some_bare(column: Column) -> bool:
    return share(_sample(column), _HOST) < 1


def _are_countries(x: Column, y: Column) -> bool:
    """Codes beside names or longer codes. Half the codes of American states are also those of countries."""
    values = _sample(x) + _sample(y)
    lengths = Counter(min(len(value), 4) for value in values)
    if max(len(x.folded.values), len(y.folded.values)) > 1500 or min(len({*_sample(one)}) for one in (x, y)) < 3:
        return False
    if share(values, r"^[a-z]{2,3}$") < 0.1 or max(lengths.values()) > 0.9 * len(values) or lengths[1]:
        return False
    coded, other = sorted((x, y), key=lambda column: -share(_sample(column), r"^[a-z]{2,3}$"))
    short = [value for value in {*_sample(coded)} if len(value) <= 3]
    return _most(short, lambda value: as_country(value, ())) and _most([*{*_sample(other)}], as_country)


def _most(values: Sequence[str], holds: Callable[[str], object]) -> bool:
    """Whether it holds of four in five. It gives up early, since a value that fails may take long to."""
    failures = (value for value in values if not holds(value))
    return next(islice(failures, len(values) // 5, None), None) is None
