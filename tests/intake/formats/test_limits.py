"""Input past a limit is refused before the memory is spent."""

import tracemalloc

import pytest
import xlsxwriter

from erl_core import InputError
from erl_core.intake.formats import limits
from erl_core.intake.formats.reading import read_table
from tests.harness.oversized import CASES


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
