"""Which table a name stands for. As in SQL, letter case counts only where it tells two names apart."""

import difflib
import json
import re
from collections.abc import Sequence
from contextlib import suppress

from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import Address
from erl_core.intake.databases.connections import Connection, Place
from erl_core.intake.databases.drivers import connect

_COULD_BE_SCHEMA = re.compile(r'\S*|[\w\s"`\[\]-]*')
_NAME_IN_SQL = re.compile(r'["`\[]([^"`\]]+)["`\]]|(\w+)')


def all_names(database: Connection) -> list[str]:
    others = database.schemas()[1:]
    named = (f"{schema}.{name}" for schema in sorted(others) for name in sorted(database.names(schema)))
    return [*sorted(database.names(None)), *named]


def locate(database: Connection, name: str) -> Place | None:
    """A table to be read. A dot is part of its name, unless the schema before the dot has such a table."""
    schema, dot, rest = name.partition(".")
    known = _meant(schema, database.schemas()) if dot else None
    return (known and find(database, Place(known, rest))) or find(database, Place(None, name))


def find(database: Connection, place: Place) -> Place | None:
    name = _meant(place.name, database.names(place.schema))
    return place._replace(name=name) if name else None


def split_target(address: Address, schemas: Sequence[str]) -> Place:
    """Where a table is to be written. A schema may be what protects it, so a mistyped one is never part of a name."""
    schema, dot, rest = address.table.partition(".")
    if dot and rest and (known := _meant(schema, schemas)):
        return Place(known, rest)
    if dot and _COULD_BE_SCHEMA.fullmatch(schema):
        literal = f"For a table with a dot in its name, write {schemas[0]}.{address.table}"
        raise InputError(f"{address}: there is no schema “{schema}”. {_hint(schema, schemas)} {literal}")
    return Place(None, address.table)


def table_identity(address: Address) -> str | None:
    """A name for a table that is the same for any account and spelling, and holds no password.

    None if there is no such table.
    """
    if address.file and not address.file.exists():
        return None
    with connect(address) as database:
        if not (place := find(database, split_target(address, schemas := database.schemas()))):
            return None
    url = address.absolute().parsed
    return json.dumps([address.kind, url.host, url.port, url.database, place.schema or schemas[0], place.name])


def no_such_table(database: Connection, address: Address) -> InputError:
    return InputError(f"{address}: there is no such table. {_hint(address.table, all_names(database))}")


def tables_behind(address: Address, *, ask: bool) -> list[tuple[str, str]]:
    """The database and the name of each table that an address may stand for, in lower case.

    Hosts and schemas go by many names, so they are left out. If it may `ask`, and gets an answer, the database says
    what it is called and what its views read.
    """
    named, words = address.parsed.database or "", _words(address.table) if address.is_query else []
    found = [(named, name) for name in (address.table.rpartition(".")[2], *words)]
    if ask:
        with suppress(InputError), connect(address) as database:
            found = [(database.database_of(schema) or named, name) for schema, name in _reached(database, address)]
    return list(dict.fromkeys((database.casefold(), name.casefold()) for database, name in found))


def _reached(database: Connection, address: Address) -> list[Place]:
    table = locate(database, address.table)
    if table or not address.is_query:
        places = [table or split_target(address, database.schemas())]
    else:
        places = _mentioned(database, address.table, None)
    for place in places:  # It grows by what each view reads.
        if query := database.view_query(place) if find(database, place) else None:
            places += [one for one in _mentioned(database, query, place.schema) if one not in places]
    return places


def _mentioned(database: Connection, query: str, home: str | None) -> list[Place]:
    words = {word.casefold() for word in _words(query)}
    schemas = dict.fromkeys([None, home, *(schema for schema in database.schemas() if schema.casefold() in words)])
    return [Place(schema, name) for schema in schemas for name in database.names(schema) if name.casefold() in words]


def _words(query: str) -> list[str]:
    return [quoted or word for quoted, word in _NAME_IN_SQL.findall(query)]


def _meant(name: str, names: Sequence[str]) -> str | None:
    alike = [one for one in names if one.casefold() == name.casefold()]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def _hint(name: str, names: Sequence[str]) -> str:
    if close := difflib.get_close_matches(name, names, n=1):
        return f"Did you mean “{close[0]}”?"
    return f"It has: {', '.join(names[:20]) or 'none'}{', …' if names[20:] else '.'}"
