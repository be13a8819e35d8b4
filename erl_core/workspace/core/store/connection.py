"""The one connection to a workspace's database, which lends cursors to threads and can be opened again under them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from erl_core.workspace.core.store.queries import statements


def connect(file: Path | str, spill: Path) -> duckdb.DuckDBPyConnection:
    """What does not fit in memory goes to the folder `spill`."""
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    database = duckdb.connect(
        file, config={**offline, "python_enable_replacements": False, "temp_directory": str(spill)}
    )
    for statement in statements("workspace.configure"):
        database.execute(statement.parsed)
    return database


class Connection:
    """A thread may hold only one cursor at a time, and none while it reopens or replaces the file."""

    def __init__(self, file: Path, spill: Path) -> None:
        self._file, self._spill = file, spill
        self._entering, self._returned, self._lent = threading.Lock(), threading.Condition(), 0
        self._database = connect(file, spill)

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._entering, self._returned:
            self._lent += 1
        try:
            with self._database.cursor() as cursor:
                yield cursor
        finally:
            with self._returned:
                self._lent -= 1
                self._returned.notify_all()

    def reopen(self) -> None:
        with self._alone():
            self._database.close()
            self._database = connect(self._file, self._spill)

    def replace(self, copy: Path) -> None:
        """Go on with a copy of the database. Wherever the process is killed, one of the two files is there, whole."""
        with self._alone():
            self._database.checkpoint()  # The old file's log must never be replayed on the new one.
            self._database.close()
            try:
                # This fails if anything keeps the old file open, in which case all later work would go to that one.
                duckdb.connect(self._file, read_only=True).close()
                self._file.with_name(f"{self._file.name}.wal").unlink(missing_ok=True)
                copy.replace(self._file)
            finally:
                self._database = connect(self._file, self._spill)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Queries that have begun end first, and others wait."""
        with self._entering, self._returned:
            self._returned.wait_for(lambda: not self._lent)
            yield
