import csv
import re
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erl_core import InputError
from erl_core.intake.formats.reading import read_table
from erl_core.intake.formats.writing import csv_chunks, unguard, write_table
from tests.harness.disk import no_room

RISKY = ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3", " =1", "<b>x</b>", "![](x)", "http://example.org"]


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_the_parts_of_a_table_make_one_file(extension, tmp_path):
    parts = (pd.DataFrame({"id": [f"00{n}"], "note": ['NA, "é"\nx'], "p": [n / 4]}) for n in (1, 2))
    write_table(parts, tmp_path / f"out.{extension}")
    cells = read_table(tmp_path / f"out.{extension}").cells
    assert cells.to_dict("list") == {"id": ["001", "002"], "note": ['NA, "é"\nx'] * 2, "p": ["0.25", "0.5"]}


def test_a_workbook_holds_no_formula_or_link(tmp_path):
    write_table(pd.DataFrame({"=name": RISKY}), tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"hyperlink" not in sheet
    assert list(read_table(tmp_path / "out.xlsx").cells["=name"]) == RISKY


def test_csv_disarms_formulas_but_not_numbers_or_ids():
    cells = [*RISKY[:5], "-12.5", "-aKc_Z", "+44 20 7946", "+1 (555) 123-4567 x8", "+49 30/901820"]
    lines = b"".join(csv_chunks(pd.DataFrame({"=name": cells}))).decode().splitlines()
    assert lines == ["'=name", *(f"'{cell}" for cell in cells[:5]), *cells[5:]]
    assert list(unguard(pd.Series(lines[1:]))) == cells


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text("'=+-@1a() |", max_size=6), max_size=8))
def test_a_csv_result_reads_back_as_it_was_and_calls_nothing(tmp_path_factory, cells):
    path, cells = tmp_path_factory.getbasetemp() / "back.csv", [*RISKY, "+1 (555) 123-4567", "+SUM (1)", "'=1", *cells]
    write_table(pd.DataFrame({"id": range(len(cells)), "=x": cells}), path)
    assert list(read_table(path).cells["=x"]) == cells
    written = [row[1] for row in csv.reader(path.read_text().splitlines())]
    assert not [cell for cell in written if re.match(r" *([=@]|[-+].*([a-zA-Z].*\(|\|))", cell)]


def test_a_phone_number_that_an_earlier_release_guarded_reads_back_too(tmp_path):
    (tmp_path / "a.csv").write_text("phone\n'+1 (555) 123-4567\n't Hooft\n")
    assert list(read_table(tmp_path / "a.csv").cells["phone"]) == ["+1 (555) 123-4567", "'t Hooft"]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.integers(1, 3).flatmap(lambda n: st.lists(st.tuples(*[st.text('a,"\n\r é')] * n), max_size=4)))
def test_any_text_survives_csv(rows):
    header = ["x", "y", "z"][: len(rows[0]) if rows else 1]
    written = b"".join(csv_chunks(pd.DataFrame(rows, columns=header, dtype="str"))).decode()
    assert list(csv.reader(written.splitlines(keepends=True))) == [header, *map(list, rows)]


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(extension, tmp_path):
    def parts():
        yield pd.DataFrame({"id": ["1"]})
        raise OSError(28, "No space left on device")

    target = tmp_path / f"out.{extension}"
    target.write_text("earlier")
    with pytest.raises(InputError, match="No space left on device"):
        write_table(parts(), target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_cell_too_long_for_excel_is_refused_rather_than_cut(tmp_path):
    with pytest.raises(InputError, match="row 2 has a cell too long for Excel"):
        write_table(pd.DataFrame({"x": ["a" * 40_000]}), tmp_path / "out.xlsx")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rows", "room"), [(2_000, 10_000), (10, 100), (10, 3_000)])
def test_a_workbook_on_a_full_disk_leaves_no_record_anywhere(rows, room, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    table = pd.DataFrame({"name": ["Ann Lee"] * rows})
    with pytest.raises(InputError, match="Check that the disk has room"), no_room(beyond=room):
        write_table(table, tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())
