"""Where a table lies. An address is shown without its user, password and options, so it is safe in any message."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from erl_core.domain.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import URL

_IN_FILES = ("sqlite", "duckdb")
_KINDS = (*_IN_FILES, "postgresql", "postgres", "mysql", "mariadb", "mssql", "oracle")
# A password may hold a "#", but a port and a path before one show that the "@" after it belongs to a query.
_ADDRESS = re.compile(r"(?s)(?P<url>(?P<kind>\w\w+)(\+\w+)?://([^:/#]*:(?!\d+/)[^@]*@)?[^#]*)(#(?P<table>.*))?")
_SECRET = re.compile(r"(?i)pass|pwd|secret|token|odbc_connect")
_SECRET_OPTION = re.compile(r"(?i)(^|[?&;:,\s])\w*(password|passwd|pwd|secret|token)\s*=")
_CREDENTIALS = re.compile(
    r"""(?isx) \W* (?!file:)
    ( [jo]dbc\W*:
    | [\w+.-]{2,} (\s*:\s*[/\\]+ | \W?//) [^/:]* : (?!\d+/.*\.parquet/?$) .* @  # After a scheme, even a mistyped one
    | [\w+.-]{2,} : [^/\\]* @  # Without one
    )"""
)
_UNREADABLE = (
    "The database's URL cannot be read. Write it as postgresql://user:password@host:port/database#table, "
    "without jdbc: and with %40 for any @ in the password."
)


@dataclass(frozen=True, repr=False)
class Address:
    url: str
    table: str = ""
    """The name of a table or a view, perhaps after its schema and a dot, or else a query."""
    connection: str = ""
    """The name that the operator gave the URL, if it came from there."""

    def __repr__(self) -> str:
        url = self.parsed
        return self._after(self.connection or f"{url.drivername}://{url.host or ''}/{url.database or ''}")

    @property
    def name(self) -> str:
        """As short as a file's name."""
        return self._after(self.connection or PurePath(self.parsed.database or "").name)

    @property
    def parsed(self) -> "URL":
        from sqlalchemy import exc, make_url

        try:
            url = make_url(re.sub("^postgres:", "postgresql:", self.url))
        except (exc.ArgumentError, ValueError):
            url = None
        if url is None or self._misplaces_password(url):
            raise InputError(_UNREADABLE)
        return url

    def _misplaces_password(self, url: "URL") -> bool:
        """A slip can move a password, or its end, into a part that is shown."""
        table = "" if self.is_query or self.connection else self.table
        server = f"{url.host} {'' if url.get_backend_name() in _IN_FILES else url.database}"
        is_cut = re.search(r"@[^@]*\?[^=]*@", self.url) or re.search(r"@.*[/#]", table)
        return bool("@" in server or is_cut or _SECRET_OPTION.search(f"{server} {table}"))

    @property
    def kind(self) -> str:
        """MariaDB and MySQL answer to each other's name."""
        return self.parsed.get_backend_name().replace("mariadb", "mysql")

    @property
    def file(self) -> Path | None:
        return Path(self.parsed.database or "") if self.kind in _IN_FILES else None

    @property
    def is_query(self) -> bool:
        """Through the operator's connections, analysts reach tables and views only."""
        return not self.connection and bool(re.match(r"(?i)\s*(select|with)\s", self.table))

    def absolute(self) -> "Address":
        """The same table from any working folder."""
        url = self.parsed.set(database=str(self.file.resolve())) if self.file else self.parsed
        return replace(self, url=url.render_as_string(hide_password=False))

    def anywhere(self) -> str:
        """In full, password and all, for a process in another folder."""
        return f"{self.absolute().url}#{self.table}"

    def refusal(self, verb: str, error: BaseException) -> InputError:
        """A driver's first line says what went wrong. Those that follow quote statements and values."""
        url, said = self.parsed, (str(error).strip().splitlines() or [type(error).__name__])[0]
        secrets = [one for key, values in url.normalized_query.items() if _SECRET.search(key) for one in values]
        for secret in filter(None, [url.password, *secrets]):
            said = said.replace(secret, "***")
        outcome = " Nothing was half written." * (verb == "written")
        cure = "Try again, or tell the operator." if self.connection else "Check the address and the account."
        return InputError(f"{self} cannot be {verb}: {said.rstrip('.')}.{outcome} {cure}")

    def _after(self, database: str) -> str:
        table = " ".join(self.table.split())
        return f"{database}#{table if len(table) <= 70 else table[:69] + '…'}" if table else database


def address_of(given: Any) -> Address | None:
    """None for anything that is not meant as a table in a database, such as a path or one of Spark's URLs.

    Messages quote a path in full, so text that holds a password is either an address or refused here.
    """
    if isinstance(given, Address):
        return given
    found = _ADDRESS.fullmatch(given) if isinstance(given, str) else None
    if not found or found["kind"] == "file" or not (found["table"] or found["kind"] in _KINDS):
        if isinstance(given, str | Path) and holds_password(str(given)):
            raise InputError(_UNREADABLE)
        return None
    address = Address(found["url"], found["table"] or "")
    if not address.table.strip():
        raise InputError(f"{address} names no table. Put # and the table's name at the end.")
    return address


def holds_password(text: str) -> bool:
    return bool(_CREDENTIALS.match(text) or _SECRET_OPTION.search(text)) and not os.path.lexists(text)


def shown(given: Any) -> str:
    return str(address_of(given) or given)


def short_name(given: Any) -> str:
    return address.name if (address := address_of(given)) else Path(given).name
