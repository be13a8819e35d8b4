import csv
import datetime as dt
import io
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from erl_core import InputError
from erl_core.domain.settings.files import ReadOptions, Source
from erl_core.intake.formats.reading import read_table
from erl_core.intake.records import load_records


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "a.csv"

    return write


CELLS = st.text("abZ09 ,;|\t\"'\né中=", max_size=8)


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    rows=st.integers(1, 4).flatmap(lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n), min_size=1, max_size=6)),
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_random_tables_in_random_dialects_read_back_equal(
    rows, delimiter, line_end, quoting, encoding, tmp_path_factory
):
    header = ["id", *(f"field {number}" for number in range(len(rows[0])))]
    rows = [[f"r{number}", *row] for number, row in enumerate(rows)]
    lines = []
    for row in [header, *rows]:
        csv.writer(line := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n") + line_end)
    path = tmp_path_factory.getbasetemp() / "random.csv"
    path.write_bytes("".join(lines).encode(encoding))
    cells = read_table(path).cells
    assert list(cells.columns) == header
    assert cells.to_numpy().tolist() == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "a.csv is empty"),
        ("\n \n\n", "a.csv is empty"),
        ("\ufeff", "a.csv is empty"),
        ("id,name\n", "a.csv has a header but no records"),
        ("id,name\n,\n\n", "a.csv has a header but no records"),
        ("id,name\n1,Ann\n2,Bo\n1,Cy\n", "a.csv, row 4: the id “id” repeats that of row 2"),
        ("Title\n\nid,name,age\n1,Ann,3\n\n,Bo,4\n", "a.csv, row 6: the id “id” is blank"),
        ("id,name\n1,Ann\n2,Lee, Bo\n3,Cy\n", "a.csv, row 3: there are 3 cells, but only 2 columns"),
        ("id,name\n1,Lee, Bo\n", "a.csv, row 2: there are 3 cells, but only 2 columns"),
        ("id,name\n1,a,b,c,d,e\n2,Bo\n", "a.csv, row 2: there are 6 cells, but only 2 columns"),
        ('id,name\n1,"Ann\n2,Bo\n3,Cy\n', "a.csv, row 2: a quotation mark opens a cell and is never closed"),
        ('id,name\n1,Ann\n2,"Bo\n', "a.csv, row 3: a quotation mark opens a cell and is never closed"),
        ('{"id": 1}\n[2]\n', "a.csv, line 2: this is not a JSON object"),
        ('# March\n{"id": 1}\n', "a.csv, line 1: this is not a JSON object"),
        ('[{"id": 1}]', "a.csv is one JSON array"),
        (b"%PDF-1.7\n1 0 obj", "a.csv is a PDF document"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.csv is a file of the type image/png"),
        ("<html><table>".encode("utf-16"), "a.csv is a web page"),
        ('{"name": "Ann \\ud83d"}', "a.csv holds half a character"),
        (b"PK\x03\x04 cut short", "a.csv is not a workbook that can be opened"),
        (b"PAR1\x15\x04 cut short", "a.csv is a damaged or incomplete Parquet file"),
        (bytes(range(256)) * 9, "a.csv is not a table of text"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_file_gets_a_message_that_names_the_place(content, message, file):
    with pytest.raises(InputError, match=message):
        load_records(file(content))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere\.csv does not exist"):
        load_records(tmp_path / "nowhere.csv")
    with pytest.raises(InputError, match="is not an ordinary file"):
        load_records(tmp_path)


def test_a_wrong_encoding_names_the_line(file):
    with pytest.raises(InputError, match="line 3: the text is not in the encoding utf-8"):
        read_table(file("id,name\n1,Ann\n2,Zoë\n".encode("cp1252")), ReadOptions(encoding="utf-8"))


def test_short_rows_and_stray_quotation_marks_lose_no_record(file):
    cells = read_table(file('id,name,size\n1,"Big" TV,55"\n2,Radio\n3,"Lamp, tall",\n')).cells
    assert cells.to_numpy().tolist() == [["1", "Big TV", '55"'], ["2", "Radio", ""], ["3", "Lamp, tall", ""]]


def test_repeated_and_empty_column_names_become_distinct(file):
    cells = read_table(file("name,Name,,name (2)\na,b,c,d\n")).cells
    assert list(cells.columns) == ["name", "Name (3)", "column 3", "name (2)"]


def test_a_file_of_one_column_keeps_its_lines_whole(file):
    assert list(read_table(file("name\nAnn Lee\nBo; Cy\nDi | Ed\n")).cells["name"]) == ["Ann Lee", "Bo; Cy", "Di | Ed"]


def test_commas_in_the_cells_do_not_hide_the_real_delimiter(file):
    cells = read_table(file("name;price\nLee, Ann;1,5\nChen, Bo;2,25\n")).cells
    assert cells.to_numpy().tolist() == [["Lee, Ann", "1,5"], ["Chen, Bo", "2,25"]]


@pytest.mark.parametrize("delimiter", "\t;|")
@pytest.mark.parametrize("names", [["Last, First", "Lee, Ann", "Chen, Bo"], ["Last,First", "Lee,Ann", "Chen,Bo"]])
def test_a_comma_in_every_line_does_not_outrank_a_rarer_delimiter(names, delimiter, file):
    lines = map(delimiter.join, zip(names, ["Born", "1984", "1990"], strict=True))
    assert read_table(file("\n".join(lines))).cells.to_dict("list") == {names[0]: names[1:], "Born": ["1984", "1990"]}


def test_a_semicolon_in_every_line_does_not_outrank_many_commas(file):
    assert read_table(file("id,name,home;work\n1,Ann,12;34\n2,Bo,56;78\n")).cells.shape == (2, 3)


def test_midnight_is_kept_with_a_zone_and_among_other_times_of_day(tmp_path):
    moments = pd.to_datetime(["2024-07-01 00:00", "2024-07-01 09:30", "2024-07-01 23:59"])
    frame = pd.DataFrame({"local": moments, "zoned": moments.normalize().tz_localize("Europe/Paris")})
    frame.to_parquet(tmp_path / "a.parquet")
    for data in (frame, tmp_path / "a.parquet"):
        assert read_table(data).cells.iloc[0].tolist() == ["2024-07-01 00:00:00", "2024-07-01 00:00:00+02:00"]


def test_a_fixed_width_line_that_is_too_long_is_not_cut(file):
    with pytest.raises(InputError, match="row 2: the line is longer than the column widths"):
        read_table(file("01Ann\n02Bertha\n"), ReadOptions(widths=(2, 3), header_row=0))


def test_nested_json_becomes_columns_and_numbers_keep_their_digits(file):
    cells = read_table(file('{"id": 1, "home": {"town": "Ayr"}}\n{"id": 2, "price": 1.50, "tags": ["a", "b"]}\n')).cells
    assert cells.to_dict("list") == {
        "id": ["1", "2"],
        "home.town": ["Ayr", ""],
        "price": ["", "1.50"],
        "tags": ["", "a, b"],
    }


def test_typed_cells_become_the_text_that_a_person_sees(tmp_path):
    frame = pd.DataFrame(
        {
            "n": [7.0, None],
            "big": pd.array([2**60 + 1, None], dtype="Int64"),
            "price": [0.1 + 0.2, 1e-7],
            "exact": [Decimal("1.50"), None],
            "born": [dt.datetime(1984, 3, 7), pd.NaT],
            "kind": pd.Categorical(["x", None]),
            "ok": [True, False],
        }
    )
    frame.to_parquet(tmp_path / "a.parquet")
    expected = [
        ["7", str(2**60 + 1), "0.3", "1.50", "1984-03-07", "x", "true"],
        ["", "", "0.0000001", "", "", "", "false"],
    ]
    assert read_table(frame).cells.to_numpy().tolist() == expected
    assert read_table(tmp_path / "a.parquet").cells.to_numpy().tolist() == expected


def test_a_sheet_can_be_chosen(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name in ("2023", "2024"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["id", "year"])
            sheet.write_row(1, 0, ["007", int(name)])
    assert read_table(tmp_path / "a.xlsx").cells.iloc[0].tolist() == ["007", "2023"]
    assert read_table(tmp_path / "a.xlsx", ReadOptions(sheet="2024")).cells.iloc[0].tolist() == ["007", "2024"]
    with pytest.raises(InputError, match=r"has no sheet “2025”\. Choose one of: 2023, 2024"):
        read_table(tmp_path / "a.xlsx", ReadOptions(sheet="2025"))


def test_a_zip_that_is_no_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "id\n1\n")
    with pytest.raises(InputError, match="Unpack or unlock it"):
        read_table(tmp_path / "a.zip")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"name": "abc", "ID": "123"}, ("ID",)),
        ({"rec_id": "123", "soc_sec_id": "456"}, ("rec_id",)),
        ({"Customer ID": "123", "name": "abc"}, ("Customer ID",)),
        ({"name": "abc", "household_id": "112"}, ()),
        ({"name": "abc", "national_id": "123"}, ()),
        ({"name": "abc", "paid": "123"}, ()),
    ],
)
def test_the_id_is_a_column_named_like_a_record_id(columns, expected):
    assert load_records(pd.DataFrame({name: list(cells) for name, cells in columns.items()})).id_columns == expected


def test_an_id_may_span_columns_or_be_the_row_number():
    table = pd.DataFrame({"id": ["a|b", "a"], "branch": ["c", "b|c"]})
    assert list(load_records(table, Source(id=("id", "branch"))).ids) == [r"a\|b|c", r"a|b\|c"]
    assert list(load_records(table, Source(id=())).ids) == ["1", "2"]
    with pytest.raises(InputError, match=r"no column “Branch” to use as the id\. Did you mean “branch”"):
        load_records(table, Source(id="Branch"))


@pytest.mark.parametrize("first", ["BMI", "MZ", "ID3", "PAR1", "ID", "OTTO"])
def test_a_column_name_is_never_taken_for_a_signature(first, file):
    assert read_table(file(f"{first};name\n1;Zoë\n")).cells.to_dict("list") == {first: ["1"], "name": ["Zoë"]}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("above", ["", '"Members\nin March",,\n,,\n'])
def test_a_line_break_in_or_above_the_header_adds_no_record(above, end, file):
    table = read_table(file(f'{above}"member\nnumber",name,town\n1,Ann,Ayr\n2,Bo,Ely\n'.replace("\n", end)))
    assert table.cells.to_dict("list") == {"member number": ["1", "2"], "name": ["Ann", "Bo"], "town": ["Ayr", "Ely"]}


def parquet_column(folder, column, **options):
    pq.write_table(pa.table({"n": range(len(column)), "x": column}), folder / "a.parquet", **options)
    return list(read_table(folder / "a.parquet").cells["x"])


def test_the_timestamps_of_spark_keep_their_year(tmp_path):
    column = pa.array([dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1), dt.datetime(1984, 3, 7, 10, 30), None])
    text = parquet_column(tmp_path, column, use_deprecated_int96_timestamps=True, store_schema=False)
    assert text == ["9999-12-31", "0001-01-01", "1984-03-07 10:30:00", ""]


def test_decimals_lose_the_zeros_that_pad_them(tmp_path):
    written = ["0", "4200", "-12.5", "0.0000000001", "1234567890123456789012345678"]
    assert parquet_column(tmp_path, pa.array(map(Decimal, written), pa.decimal128(38, 10))) == written


@pytest.mark.parametrize("kind", [pa.timestamp("ms"), pa.timestamp("us", "UTC"), pa.timestamp("ns"), pa.date32()])
def test_an_infinite_date_is_called_so(kind, tmp_path):
    most = 2 ** (kind.bit_width - 1) - 1
    column = pa.array([most, -most, 0, None], f"int{kind.bit_width}").cast(kind)
    start = "1970-01-01 00:00:00+00:00" if getattr(kind, "tz", None) else "1970-01-01"
    assert parquet_column(tmp_path, column) == ["infinity", "-infinity", start, ""]


def test_dates_past_the_year_9999_are_read_even_when_nested(tmp_path):
    far = pa.array(np.array(["12000-01-02T03:04:05"], "datetime64[ms]"))
    for column in (far, pa.ListArray.from_arrays([0, 1], far), pa.StructArray.from_arrays([far], ["until"])):
        assert parquet_column(tmp_path, column) == ["12000-01-02 03:04:05.000"]


def test_a_huge_duration_in_a_workbook_is_pointed_out(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("B3", ["time", 1, 1e15, 2], book.add_format({"num_format": "[h]:mm"}))
    with pytest.raises(InputError, match="row 5: a cell is formatted as a duration"):
        read_table(tmp_path / "a.xlsx")
