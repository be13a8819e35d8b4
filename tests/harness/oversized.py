"""Writers of files that are past each limit, with the message that each should get."""

import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

from erl_core.intake.formats import limits


def too_large(path):
    with path.open("wb") as file:
        file.truncate(limits.FILE_BYTES + 10**8)


def endless_line(path):
    with path.open("wb") as file:
        file.write(b"id,name\n1,")
        file.truncate(limits.FILE_BYTES // 2)


def too_many_rows(path):
    path.write_bytes(b"n\n" + b"1\n" * (limits.ROWS + 1))


def too_many_parquet_rows(path):
    pq.write_table(pa.table({"n": pa.nulls(limits.ROWS + 1, pa.int8())}), path)


def too_many_columns(path):
    path.write_text(",".join(f"c{n}" for n in range(limits.COLUMNS + 1)) + "\n1\n")


def too_many_columns_in_a_large_file(path):
    with path.open("wb") as file:
        file.write((b"1," * 2 * limits.COLUMNS + b"1\n") * 10)
        file.truncate(limits.FILE_BYTES // 2)


def too_many_json_keys(path):
    path.write_text("{" + ",".join(f'"c{n}": 1' for n in range(limits.COLUMNS + 1)) + "}\n")


def long_cell(path):
    path.write_text(f"id,name\n1,Ann\n2,{'x' * (limits.CELL_CHARACTERS + 1)}\n")


def long_parquet_cell(path):
    pq.write_table(pa.table({"name": ["Ann", "x" * (limits.CELL_CHARACTERS + 1)]}), path)


def packed_workbook(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.infolist()[0].file_size = limits.UNPACKED_WORKBOOK_BYTES + 10**8


def far_cell(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "x")


CASES = {
    too_large: "holds 2.1 GB, and the limit is 2 GB",
    endless_line: "row 2: a cell is longer than 100,000 characters",
    too_many_rows: "more than 20,000,000 rows",
    too_many_parquet_rows: "more than 20,000,000 rows",
    too_many_columns: "more than 2,000 columns",
    too_many_columns_in_a_large_file: "more than 2,000 columns",
    too_many_json_keys: "more than 2,000 columns",
    long_cell: "row 3: a cell is longer than 100,000 characters",
    long_parquet_cell: "row 2: a cell is longer than 100,000 characters",
    packed_workbook: "unpacks to 1.1 GB",
    far_cell: "reaches cell XFD1048576",
}
