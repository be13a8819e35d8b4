"""A folder with one DuckDB file, which one process owns, and the files of its projects."""

import glob
import os
import secrets
import shutil
import tempfile
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import duckdb
import filelock
import pandas as pd

from erl_core.domain.errors import InputError, WorkspaceError
from erl_core.domain.failures import DISK_FULL, is_disk_full
from erl_core.domain.site import SITE
from erl_core.workspace.core.store.connection import Connection, connect
from erl_core.workspace.core.store.queries import statements

DATABASE = "erlink.duckdb"
UNSCRUBBED = "erlink.unscrubbed"
"""An empty file, which is there for as long as the database file holds bytes of erased rows."""
NO_PROJECT = "This project no longer exists. Choose another on the Projects screen."
Row = dict[str, Any]
Value = TypeVar("Value")


class WorkspaceInUse(WorkspaceError):
    """Another process has the workspace open."""


def new_id() -> str:
    return secrets.token_hex(6)


def flush(path: Path) -> None:
    """Wait until a file, or all the files of a folder, are on the disk."""
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())


class Workspace:
    """Safe to share between threads.

    A query is named "topic.name" and takes its `$parameters` as keywords. A DataFrame keyword becomes a table of that
    name. A block may hold several statements; the last gives the result.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.keeping_projects = threading.Lock()
        """Held by a backup, so that no project is deleted from under it."""
        self._writing = threading.RLock()
        self._broken = False
        self._shut: set[str] = set()
        self._thread = threading.local()
        self._memory: dict[Hashable, tuple[Any, frozenset[str]]] = {}
        self._lock = filelock.FileLock(self.path / "erlink.lock", thread_local=False)
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not any(self.path.iterdir()):  # An empty folder that was made for it must be private too.
                with suppress(OSError):
                    self.path.chmod(0o700)
            self._lock.acquire(blocking=False)
            for unfinished in ("tmp", f"{DATABASE}.tmp"):
                shutil.rmtree(self.path / unfinished, ignore_errors=True)
            (self.path / "tmp").mkdir(exist_ok=True)
            self._database = Connection(self.path / DATABASE, self.path / "tmp" / "spill")
        except filelock.Timeout:
            raise WorkspaceInUse(
                f"{self.path} is in use by another erlink. Stop that one, or choose another folder with --workspace."
            ) from None
        except (OSError, duckdb.Error) as error:
            self._lock.release()
            raise WorkspaceError(self._why_not_opened(error)) from None
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._writing:
            self._broken = False
            self._database.close()
            self._lock.release()

    def run(self, query: str, /, **parameters: Any) -> None:
        with self._executed(query, parameters):
            pass

    def run_and_remember(self, query: str, /, **parameters: Any) -> None:
        """A write that the caller, inside a transaction, also makes in the one remembered value that it affects."""
        changed = self._thread.changed
        self.run(query, **parameters)
        self._thread.changed = changed

    def remembered(self, key: Hashable, read: Callable[[], Value], despite: frozenset[str] = frozenset()) -> Value:
        """What `read` gave last time, unless anything was written since. For what is read on every key press.

        `despite` names the queries that are known not to affect it.
        """
        if not getattr(self._thread, "changed", set()) <= despite:
            return read()
        # A commit replaces the whole memory, so a value that was read during a write is dropped with the old one.
        memory = self._memory
        return (memory.get(key) or memory.setdefault(key, (read(), despite)))[0]

    def rows(self, query: str, /, **parameters: Any) -> list[Row]:
        with self._executed(query, parameters) as result:
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def one(self, query: str, /, **parameters: Any) -> Row | None:
        return next(iter(self.rows(query, **parameters)), None)

    def value(self, query: str, /, **parameters: Any) -> Any:
        """The first cell, or None when there is no row."""
        with self._executed(query, parameters) as result:
            return next((row[0] for row in result.fetchall()), None)

    def table(self, query: str, /, **parameters: Any) -> pd.DataFrame:
        with self._executed(query, parameters) as result:
            return result.df()

    def batches(self, query: str, /, **parameters: Any) -> Iterator[pd.DataFrame]:
        """A large result, 100,000 rows at a time. An empty result is one empty table.

        The query can read only files and the tables that it is given, so that a slow download holds nobody up.
        """
        with _told_if_full(), self.scratch() as spill, connect(":memory:", spill) as apart:
            _execute(apart, query, parameters)
            yield apart.fetch_df_chunk(50)
            while len(batch := apart.fetch_df_chunk(50)):
                yield batch

    def generated(self, statement: str, /, *values: Any) -> list[Row]:
        """For a statement that was made from the schema. Writes need a transaction that also runs a named query."""
        with self._cursor() as cursor:
            names = [column[0] for column in cursor.execute(statement, values).description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    @contextmanager
    def sole_writer(self) -> Iterator[None]:
        """Other writers wait, also between this thread's transactions."""
        with self._writing:
            yield

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """All or nothing, one writer at a time. Every query on this thread joins it, as does a nested transaction."""
        with self._writing, self._cursor() as cursor:
            if getattr(self._thread, "cursor", None):
                yield self
                return
            # Closing the cursor rolls back whatever was not committed.
            self._thread.cursor, self._thread.placed = cursor.begin(), []
            self._thread.changed = frozenset()
            try:
                yield self
                cursor.commit()
                if changed := self._thread.changed:
                    self._memory = {key: kept for key, kept in self._memory.copy().items() if changed <= kept[1]}
            except BaseException as error:
                self._memory = {}
                # After a fatal error the commit may be on disk all the same.
                if isinstance(error, Exception) and not isinstance(error, duckdb.FatalException):
                    self._discard(self._thread.placed)
                raise
            finally:
                self._thread.cursor, self._thread.changed = None, frozenset()

    def folder(self, project_id: str) -> Path:
        """Where all of a project's files lie. It is backed up and deleted with the project."""
        return self.path / "projects" / project_id

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the workspace's disk, for files that are not finished."""
        with tempfile.TemporaryDirectory(dir=self.path / "tmp", ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def place(self, finished: Path, target: Path) -> None:
        """Move a finished file or folder to where it stays. Do this before the commit that names it.

        What is placed during a transaction is removed again if the transaction fails.
        """
        flush(finished)
        with self._writing:
            if any(target.is_relative_to(self.folder(project_id)) for project_id in self._shut):
                raise InputError(NO_PROJECT)
            if getattr(self._thread, "cursor", None) and not target.exists():
                self._thread.placed.append(target)
            target.parent.mkdir(parents=True, exist_ok=True)
            finished.replace(target)

    def shut(self, project_id: str, shut: bool = True) -> None:
        """Refuse a project's new rows and files, so that work which is under way cannot bring any of it back."""
        with self._writing:
            (self._shut.add if shut else self._shut.discard)(project_id)

    @contextmanager
    def erasing(self) -> Iterator[Self]:
        """A transaction whose deleted or overwritten values must leave the disk. Call `scrub` once it is committed."""
        with self.transaction():
            (self.path / UNSCRUBBED).touch()
            flush(self.path / UNSCRUBBED)
            yield self

    def scrub(self) -> None:
        """Write the database anew if anything was erased, since DuckDB leaves old values in its blocks and its log."""
        with self._writing:
            if (self.path / UNSCRUBBED).exists():
                with _told_if_full(), self.scratch() as scratch:
                    self.copy_database(scratch / DATABASE)
                    flush(scratch / DATABASE)
                    try:
                        self._database.replace(scratch / DATABASE)
                    except BaseException:
                        self._broken = True
                        raise
                (self.path / UNSCRUBBED).unlink()

    def delete_rows(self, project_id: str) -> None:
        """Remove a project's rows from every table that has a project_id."""
        with self.transaction():
            for row in self.rows("workspace.project_deletions"):
                self.generated(row["statement"], project_id)

    def checkpoint(self) -> None:
        """Empty the write-ahead log into the file, unless a long query is in the way. DuckDB then does it later."""
        with self._writing, self._cursor() as cursor, suppress(duckdb.TransactionException):
            cursor.checkpoint()

    def copy_database(self, target: Path) -> None:
        """A snapshot. Copying the file instead would miss the log, and on POSIX would drop DuckDB's lock on it."""
        attach = self.value("workspace.attachment", path=str(target))
        with self._writing, self._cursor() as cursor:
            cursor.execute(attach)
            *copying, detach = statements("workspace.copy")
            try:
                for statement in copying:
                    cursor.execute(statement.parsed)
            finally:
                cursor.execute(detach.parsed)

    def _why_not_opened(self, error: Exception) -> str:
        if is_disk_full(error):
            return f"{self.path} cannot be opened, because the disk is full. Free some space and try again."
        if isinstance(error, OSError):
            return f"{self.path} cannot be used: {error.strerror}. Choose another folder with --workspace."
        cure = "If a newer erlink wrote it, upgrade erlink. If it is damaged, restore a backup."
        return f"{self.path / DATABASE} cannot be opened. {cure} DuckDB says: {str(error).splitlines()[0]}"

    def _discard(self, placed: list[Path]) -> None:
        with suppress(OSError), self.scratch() as scratch:
            for number, path in enumerate(placed):
                path.replace(scratch / str(number))

    def _reconnect(self) -> None:
        """DuckDB refuses all work after a failed checkpoint, as on a full disk, until the file is opened again."""
        with self._writing:
            if self._broken:
                self._database.reopen()
                self._broken = False

    def _migrate(self) -> None:
        files = {file.stem: file for file in sorted((SITE / "db" / "migrations").glob("*.sql"))}
        self.run("workspace.create_ledger")
        applied = {row["name"] for row in self.rows("workspace.ledger")}
        if applied - files.keys():
            raise WorkspaceError(f"{self.path} was written by a newer version of erlink. Upgrade erlink to open it.")
        for name in sorted(files.keys() - applied):
            with self.transaction(), self._cursor() as cursor:
                cursor.execute(files[name].read_text(encoding="utf-8"))
                self.run("workspace.record_migration", name=name)
        # Replaying a change of schema from the write-ahead log is DuckDB's least trodden path.
        self.checkpoint()
        # Before migration 013, the files of each of many sources lay in a folder PROJECT-SOURCE.
        for folder in list(self.path.glob(f"projects/{'?' * 12}-{'?' * 12}")):
            for kept in [*folder.glob("uploads/*"), *folder.glob("versions/*")]:
                self.place(kept, self.folder(folder.name.partition("-")[0]) / kept.relative_to(folder))
            shutil.rmtree(folder)

    @contextmanager
    def _cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """The cursor of this thread's transaction, or a new one: threads that share a cursor get each other's rows."""
        joined = getattr(self._thread, "cursor", None)
        with _told_if_full():
            try:
                if self._broken and not joined:
                    self._reconnect()
                with nullcontext(joined) if joined else self._database.cursor() as cursor:
                    yield cursor
            except duckdb.FatalException:
                self._broken = True
                raise

    @contextmanager
    def _executed(self, query: str, parameters: dict[str, Any]) -> Iterator[duckdb.DuckDBPyConnection]:
        writes = any(one.writes for one in statements(query))
        with self.transaction() if writes else nullcontext(), self._cursor() as cursor:
            if writes:
                if parameters.get("project_id") in self._shut:
                    raise InputError(NO_PROJECT)
                self._thread.changed |= {query}
            tables = _execute(cursor, query, parameters)
            yield cursor
            for name in tables:
                cursor.unregister(name)


def _execute(cursor: duckdb.DuckDBPyConnection, query: str, parameters: dict[str, Any]) -> list[str]:
    """The names of the tables that it registered."""
    tables = {name: value for name, value in parameters.items() if isinstance(value, pd.DataFrame)}
    # DuckDB reads a file's path as a pattern, in which a folder called [1] would stand for one called 1.
    values = parameters | {name: glob.escape(str(one)) for name, one in parameters.items() if isinstance(one, Path)}
    for name, table in tables.items():
        cursor.register(name, table)
    for statement in statements(query):
        cursor.execute(statement.parsed, {name: values[name] for name in statement.parameters})
    return list(tables)


@contextmanager
def _told_if_full() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if is_disk_full(error):
            raise WorkspaceError(DISK_FULL) from None
        raise
