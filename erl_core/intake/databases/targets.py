"""Whether a table may be written, and how. Nothing that erlink did not make is given up unasked."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import Address
from erl_core.intake.databases.connections import Connection, Existing, Place
from erl_core.intake.databases.locating import find, split_target

_HELD_BY = {pa.bool_(): (bool, int), pa.int64(): (int, float, Decimal), pa.float64(): (float, Decimal)}
"""Besides text, which holds anything."""


class Target(NamedTuple):
    place: Place
    kept: tuple[str, ...] = ()
    """The columns that the table has now, if it stays and only gets new rows."""
    replacing: bool = False


def find_target(database: Connection, address: Address, replace: bool, result: pa.Schema | None = None) -> Target:
    """Before a run the result's columns are not known, and only what would stop any result is refused."""
    wanted = split_target(address, database.schemas())
    if not (place := find(database, wanted)):
        return Target(wanted)
    if database.view_query(place) is not None:
        raise InputError(f"{address} is a view, and a result needs a table. Choose another name.")
    table = database.describe(place)
    obstacle = next(_obstacles(table, result), None)
    if obstacle and not replace:
        cure = "" if address.connection else ", or allow it to be dropped with --replace or replace=True"
        raise InputError(f"{address} {obstacle}. Choose another name{cure}.")
    if table.dependents:
        raise InputError(
            f"The rows of {address} cannot be replaced, since those of “{table.dependents[0]}” depend on them. "
            "Choose another name, or remove that foreign key or inheritance."
        )
    if obstacle and table.has_policies:
        raise InputError(f"{address} {obstacle}. Dropping it would lift its row-level policies. Choose another name.")
    if table.hides_rows:
        raise InputError(
            f"{address} has row-level policies that hold for this account, so old rows could stay among the new. "
            "Use an account that bypasses them, or choose another name."
        )
    return Target(place, replacing=True) if obstacle else Target(place, tuple(column.name for column in table.columns))


def _obstacles(table: Existing, result: pa.Schema | None) -> Iterator[str]:
    """Why the table cannot simply get new rows."""
    if not table.is_marked:
        yield "exists, and erlink did not make it"
    if not table.can_roll_back:
        yield "has an engine without transactions, unlike InnoDB, so a write that failed would empty it"
    # Release 0.2.0 marked no columns. In its tables, those that the result has too are taken for erlink's.
    marks_columns = any(column.is_marked for column in table.columns[:1])
    for name, holds, is_marked in table.columns:
        is_gone = result is not None and name not in result.names
        if not is_marked and (marks_columns or is_gone):
            yield f"has the column “{name}”, which is not marked as erlink's, and its values would be lost"
        elif result is None:
            continue
        elif not is_gone and holds not in (str, *_HELD_BY.get(result.field(name).type, ())):
            yield f"has the column “{name}”, whose type would change the result's values"
        elif is_gone and name in table.in_use:
            yield f"has something, such as an index, that needs the column “{name}”, and the result has no such column"
        elif is_gone and name.casefold() in map(str.casefold, result.names):
            yield f"has the column “{name}”, which the result has in another letter case"
