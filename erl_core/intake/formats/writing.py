"""Tables written as CSV, Parquet, Excel or RIS. A file appears whole or not at all, and no cell runs as a formula."""

import io
import os
import shutil
import tempfile
import traceback
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.errors import InputError
from erl_core.domain.threads import in_threads
from erl_core.intake.databases.addresses import Address, address_of
from erl_core.intake.databases.tables import check_writable, write_database
from erl_core.intake.formats.formulas import NEEDS_GUARD
from erl_core.intake.formats.references import write_ris
from erl_core.intake.values.words import narrowed

AnyTable: TypeAlias = pd.DataFrame | pa.Table | pa.RecordBatch
FORMATS = (".csv", ".parquet", ".xlsx", ".ris")

_SHEET_ROWS, _CELL_CHARACTERS = 1_048_576, 32_767


def check_target(target: Path | str | Address, *, replace: bool = False) -> Path | Address:
    """Refuse a file or a database's table that cannot be written, before the work that would fill it."""
    if address := address_of(target):
        check_writable(address, replace)
        return address
    path = Path(str(target))
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path.name} cannot be written. End the name with .csv, .parquet or .xlsx, or .ris.")
    check_folder(path)
    return path


def check_folder(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{path} cannot be written. Name a file in a folder that exists and that you may write to.")


def write_table(tables: AnyTable | Iterable[AnyTable], target: Path | str | Address, *, replace: bool = False) -> None:
    """Write one table, or the parts of one. `replace` gives up a database's table that erlink did not make."""
    path = check_target(target, replace=replace)
    if isinstance(path, Address):
        write_database(_parts(tables), path, replace)
        return
    writers = {".csv": write_csv, ".parquet": _write_parquet, ".xlsx": _write_workbook, ".ris": _write_references}
    write_whole(path, lambda file: writers[path.suffix.lower()](tables, file))


def write_whole(path: Path, write: Callable[[BinaryIO], object]) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            with suppress(OSError):  # A file that was kept from other users stays so. There may be none yet.
                shutil.copymode(path, partial)
                if hasattr(os, "chown"):
                    os.chown(partial, -1, path.stat().st_gid)
            write(file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        cure = "Check that the disk has room and that no other program has the file open."
        raise InputError(f"{path} cannot be written: {error.strerror or error}. {cure}") from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    finally:
        partial.unlink(missing_ok=True)


def write_csv(tables: AnyTable | Iterable[AnyTable], file: BinaryIO, *, guard: bool = True) -> None:
    for chunk in csv_chunks(tables, guard=guard):
        file.write(chunk)


def csv_chunks(tables: AnyTable | Iterable[AnyTable], *, guard: bool = True) -> Iterator[bytes]:
    """UTF-8 CSV, piece by piece. With `guard`, an apostrophe goes before text that a spreadsheet would run."""
    for number, part in enumerate(_parts(tables)):
        if number == 0:
            yield _csv_lines([pa.array([name]) for name in part.column_names], guard)
        for batch in part.to_batches(100_000):
            yield _csv_lines(batch.columns, guard)


def unguard(column: pd.Series) -> pd.Series:
    """The text of a column that was written to CSV, and that another program may have read back."""
    return column.str.replace(r"^'(\s*[-+=@])", r"\1", regex=True) if column.str.startswith("'").any() else column


def _parts(tables: AnyTable | Iterable[AnyTable]) -> Iterator[pa.Table]:
    for table in [tables] if isinstance(tables, AnyTable) else tables:
        yield pa.Table.from_pandas(table, preserve_index=False) if isinstance(table, pd.DataFrame) else pa.table(table)


def _csv_lines(columns: list[pa.Array], guard: bool) -> bytes:
    """Arrow's own writer quotes either all text or none, and pandas takes ten times as long."""

    def cells(column: pa.Array) -> pa.Array:
        text = column.cast(pa.string()).fill_null("")
        if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
            if guard:
                text = _where(text, NEEDS_GUARD, r"'\0")
            if pc.match_substring_regex(text, '[",\r\n]').true_count:
                text = _where(pc.replace_substring(text, '"', '""'), '[",\r\n]', r'"\0"')
        return text

    lines = pc.binary_join_element_wise(*(in_threads if len(columns[0]) > 10_000 else map)(cells, columns), ",")
    lines = pc.if_else(pc.equal(lines, ""), '""', lines).cast(pa.large_binary())
    whole = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    return pc.binary_join(whole, pa.scalar(b"\n", lines.type))[0].as_py() + b"\n" * bool(len(lines))


def _where(text: pa.Array, pattern: str, rewrite: str) -> pa.Array:
    found = pc.match_substring_regex(text, narrowed(pattern, text))
    if not found.true_count:
        return text
    changed = pc.replace_substring_regex(text.filter(found), "(?s)^.+$", rewrite, max_replacements=1)
    return pc.replace_with_mask(text, found, changed)


def _write_parquet(tables: AnyTable | Iterable[AnyTable], file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    parts = _parts(tables)
    first = next(parts, pa.table({})).replace_schema_metadata()
    with pq.ParquetWriter(file, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part.cast(first.schema))


def _write_references(tables: AnyTable | Iterable[AnyTable], file: BinaryIO) -> None:
    write_ris(_parts(tables), file)


def _write_workbook(tables: AnyTable | Iterable[AnyTable], file: BinaryIO) -> None:
    """XlsxWriter drafts the records in temporary files, and tidies up neither them nor its archive after a failure."""
    import xlsxwriter

    options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True, "use_zip64": True}
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(".partial", ".", Path(file.name).parent, ignore_cleanup_errors=True) as drafts:
        book = xlsxwriter.Workbook(packed, options | {"default_date_format": "yyyy-mm-dd", "tmpdir": drafts})
        sheet = book.add_worksheet()
        try:
            _fill(sheet, tables)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            traceback.clear_frames(error.args[0].__traceback__)  # This closes the archive, while `packed` is open.
            raise error.args[0] from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
    file.write(packed.getbuffer())


def _fill(sheet: Any, tables: AnyTable | Iterable[AnyTable]) -> None:
    sheet.freeze_panes(1, 0)
    for number, row in enumerate(_sheet_rows(tables)):
        for place, cell in enumerate(row):
            if not isinstance(cell, str):
                sheet.write(number, place, cell)
            elif len(cell) > _CELL_CHARACTERS:
                raise InputError(f"row {number + 1} has a cell too long for Excel. Write CSV or Parquet instead.")
            elif cell:
                sheet.write_string(number, place, cell)


def _sheet_rows(tables: AnyTable | Iterable[AnyTable]) -> Iterator[Iterable[object]]:
    rows = 1
    for number, part in enumerate(_parts(tables)):
        if (rows := rows + len(part)) > _SHEET_ROWS:
            raise InputError(f"an Excel sheet holds only {_SHEET_ROWS:,} rows. Write CSV or Parquet instead.")
        if number == 0:
            yield part.column_names
        for batch in part.to_batches(10_000):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
