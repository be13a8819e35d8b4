"""What a token may send. A score tells whether a guess is right, so to match on a column is to be able to read it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from erl_core.domain.errors import InputError
from erl_core.domain.lookup import Cells
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Extract, Join, Split
from erl_core.intake.prepare import columns_needed
from erl_core.workspace.lookup.services.indexes import InForce

ColumnNames = Sequence[str]


def barred(now: InForce) -> dict[str, str]:
    """The columns of a record that the caller may not fill, each with a column of B that it would tell of."""
    if now.matchable is None:
        return {}
    settings, allowed = now.run.settings, {*now.matchable, *now.b.layout.id_columns}
    found, filled_by = dict[str, str](), defaultdict[str, list[str]](list)
    for given, met in _meetings(settings, now.run.task.clusters):
        if closed := [name for name in met if name not in allowed]:
            found |= dict.fromkeys(given, closed[0])
    for given, filled in _fillings(settings):
        for name in filled:
            filled_by[name] += given
    following = list(found)
    for name in following:
        new = [one for one in dict.fromkeys(filled_by[name]) if one not in found]
        found |= dict.fromkeys(new, found[name])
        following += new
    return found


def check_allowed(now: InForce, records: Sequence[Cells]) -> None:
    """To leave such a value out would give a verdict on less than the caller believes."""
    closed = barred(now)
    for name in (name for record in records for name, value in record.items() if name in closed and value.strip()):
        which = "" if closed[name] == name else f", with which “{name}” is compared"
        raise InputError(
            f"This token may not match on “{closed[name]}”{which}. Leave “{name}” out, or ask a manager to allow it."
        )


def _meetings(settings: Settings, one_file: bool) -> Iterator[tuple[ColumnNames, ColumnNames]]:
    """Columns of the record, with those of B that they are weighed or tested together with."""
    sides: list[tuple[ColumnNames, ColumnNames]] = [(pair.a, pair.b) for pair in settings.fields]
    sides += [([same.a], [same.b]) for same in settings.blocking.same]
    for rule in settings.rules:
        a, b = ([name for one in rule.when for name in one.columns(side)] for side in ("a", "b"))
        sides.append((a, b))
    yield from sides
    if one_file:
        yield from ((b, a) for a, b in sides)


def _fillings(settings: Settings) -> Iterator[tuple[ColumnNames, ColumnNames]]:
    """Columns of the record, with those that their values can end up in."""
    yield from ((pair.b, pair.a) for pair in settings.fields)
    for source in (settings.a, *(settings.sources or ())):
        for step in source.prepare:
            if isinstance(step, Split | Join | Extract):
                yield columns_needed(step), step.into if isinstance(step, Split) else [step.into]
    for member in settings.sources or ():
        shared = {one.of[0]: one.name for one in member.columns if not one.of[1:]}
        for one in member.columns:
            yield [*one.of, *(shared[own] for own in one.of if own in shared)], [one.name]
