"""Input past a limit is refused before the memory is spent."""

import tracemalloc
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from erl_core import InputError
from erl_core.intake import limits
from erl_core.intake.reading import read_table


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
    too_many_json_keys: "more than 2,000 columns",
    long_cell: "row 3: a cell is longer than 100,000 characters",
    long_parquet_cell: "row 2: a cell is longer than 100,000 characters",
    packed_workbook: "unpacks to 1.1 GB",
    far_cell: "reaches cell XFD1048576",
}


@pytest.mark.parametrize("write", CASES)
def test_input_past_a_limit_is_refused_in_little_memory(write, tmp_path):
    write(tmp_path / "a.csv")
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=CASES[write]):
            read_table(tmp_path / "a.csv")
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()
        (tmp_path / "a.csv").unlink()


def test_a_far_cell_that_is_only_coloured_is_no_obstacle(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["name", "Ann"])
        sheet.write_blank("XFD1048576", None, book.add_format({"bg_color": "yellow"}))
    assert read_table(tmp_path / "a.xlsx").cells.to_dict("list") == {"name": ["Ann"]}


def test_input_at_the_limits_is_read(tmp_path):
    cell = "é" * limits.CELL_CHARACTERS
    (tmp_path / "a.csv").write_text(",".join(f"c{n}" for n in range(limits.COLUMNS)) + f"\n{cell}\n", encoding="utf-8")
    cells = read_table(tmp_path / "a.csv").cells
    assert (cells.shape, cells.iloc[0, 0]) == ((1, limits.COLUMNS), cell)
