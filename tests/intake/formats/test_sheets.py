import re
import struct
import tracemalloc
import zipfile

import pytest
import xlsxwriter
import xlwt

from erl_core import InputError
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.formats.reading import read_table

SHOWN = [
    ("00000", 2134, "02134"),
    ("00000", 123456, "123456"),
    ("00000", 21.5, "21.5"),
    ("00000\\-0000", 21341001, "02134-1001"),
    ("[<=99999]00000;00000-0000", 21341001, "02134-1001"),
    ('0#" "##" "##" "##" "##', 142685300, "01 42 68 53 00"),
    ('"0"#', 7700900123, "07700900123"),
    ("000\\.000\\.000\\-00", 1234567890, "012.345.678-90"),
    ("#,##0", 2134, "2134"),
    ("0.00", 7, "7"),
    ("00%", 2, "2"),
]


def xlsx(path, sheets):
    """Each sheet is a list of rows, columns, values and number formats."""
    with xlsxwriter.Workbook(path) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for row, column, value, code in cells:
                sheet.write(row, column, value, book.add_format({"num_format": code}) if code else None)


def rewritten(path, pattern, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    packed(path, {name: re.sub(pattern, new, text) if "sheets/" in name else text for name, text in parts.items()})


def packed(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def xlsx_without_places(path, sheets):
    xlsx(path, sheets)
    rewritten(path, r' r="\w+"', "")


def xls(path, sheets):
    book = xlwt.Workbook()
    for name, cells in sheets.items():
        sheet = book.add_sheet(name)
        for row, column, value, code in cells:
            sheet.write(row, column, value, xlwt.easyxf(num_format_str=code or None))
    book.save(path)
    with zipfile.ZipFile(path, "a") as theme:  # As Excel embeds one.
        theme.writestr("theme/theme1.xml", "<theme/>")


def xlsb(path, sheets):
    def record(kind, data=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(data)]) + data

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    codes = list(dict.fromkeys(["", *(cell[3] for cells in sheets.values() for cell in cells)]))
    styles = record(615, struct.pack("<I", len(codes)))
    styles += b"".join(record(44, struct.pack("<H", 200 + at) + wide(code)) for at, code in enumerate(codes))
    styles += record(617, struct.pack("<I", len(codes)))
    styles += b"".join(record(47, struct.pack("<HH12x", 0, 200 + at)) for at in range(len(codes)))
    parts, book, links = {"xl/styles.bin": styles}, b"", ""
    for number, (name, cells) in enumerate(sheets.items()):
        book += record(156, bytes(8) + wide(f"r{number}") + wide(name))
        links += f'<Relationship Id="r{number}" Target="worksheets/sheet{number}.bin"/>'
        data = record(148, bytes(16)) + record(145)
        for row, column, value, code in cells:
            place = struct.pack("<II", column, codes.index(code))
            data += record(0, struct.pack("<I13x", row))
            data += (
                record(6, place + wide(value))
                if isinstance(value, str)
                else record(5, place + struct.pack("<d", value))
            )
        parts[f"xl/worksheets/sheet{number}.bin"] = data + record(146) + record(130)
    parts["xl/workbook.bin"] = book + record(144) + record(157, bytes(26)) + record(132)
    parts["xl/_rels/workbook.bin.rels"] = f"<Relationships>{links}</Relationships>"
    parts["_rels/.rels"] = (
        '<Relationships><Relationship Id="r" Target="xl/workbook.bin" Type='
        '"http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>'
    )
    packed(path, parts)


def opendocument(path, tables):
    spaces = " ".join(f'xmlns:{s}="urn:oasis:names:tc:opendocument:xmlns:{s}:1.0"' for s in ("office", "table", "text"))
    body = "".join(f'<table:table table:name="{name}">{rows}</table:table>' for name, rows in tables.items())
    body = f"<office:body><office:spreadsheet>{body}</office:spreadsheet></office:body>"
    content = f"<office:document-content {spaces}>{body}</office:document-content>"
    packed(path, {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})


def ods_row(*cells, times=1):
    return f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'


def ods_cell(text="", attributes=""):
    return f"<table:table-cell {attributes}>{text and f'<text:p>{text}</text:p>'}</table:table-cell>"


def ods(path, sheets):
    """Each cell has a row of its own, but for those of the header."""
    shown = {(code, value): text for code, value, text in SHOWN} | {("0.00", 7): "7.00", ("00%", 2): "200%"}
    tables = dict.fromkeys(sheets, "")
    for name, cells in sheets.items():
        last = -1
        for row in sorted({cell[0] for cell in cells}):
            own = [cell for cell in cells if cell[0] == row]
            gap = ods_cell("", f'table:number-columns-repeated="{own[0][1]}"') if own[0][1] else ""
            texts = (ods_cell(shown[c, v], f'office:value="{v}"') if c else ods_cell(v) for _, _, v, c in own)
            tables[name] += (ods_row(ods_cell(), times=row - last - 1) if row - last > 1 else "") + ods_row(gap, *texts)
            last = row
    opendocument(path, tables)


PEOPLE = [(0, 0, "id", ""), (0, 1, "name", ""), (1, 0, "p1", ""), (1, 1, "Ann", "")]


@pytest.mark.parametrize("write", [xlsx, xlsx_without_places, xls, xlsb, ods])
def test_a_number_that_is_shown_with_leading_zeros_keeps_them(write, tmp_path):
    cells = [(0, 0, "zip", ""), *((row, 0, value, code) for row, (code, value, _) in enumerate(SHOWN, 1))]
    write(tmp_path / "a", {"Notes": [(0, 0, "March", "")], "Data": cells})
    assert list(read_table(tmp_path / "a", ReadOptions(sheet="Data")).cells["zip"]) == [text for _, _, text in SHOWN]


@pytest.mark.parametrize("write", [xlsx, xlsb, ods])
@pytest.mark.parametrize("column", [1, 25, 200])
def test_a_far_off_cell_is_refused_in_little_memory_and_only_on_its_own_sheet(write, column, tmp_path):
    write(tmp_path / "a", {"People": PEOPLE, "Stray": [*PEOPLE, (999_999, column, "x", "")]})
    tracemalloc.start()
    try:
        for options in ReadOptions(), ReadOptions(sheet="People"):
            assert read_table(tmp_path / "a", options).cells.to_dict("list") == {"id": ["p1"], "name": ["Ann"]}
        with pytest.raises(InputError, match=r"“Stray” reaches cell \w+1000000, and is nearly all blank"):
            read_table(tmp_path / "a", ReadOptions(sheet="Stray"))
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("result", ["", "<v/>", "<v></v>", "<v>0</v>"])
def test_a_formula_without_its_result_is_named(result, tmp_path):
    xlsx(tmp_path / "a", {"Data": [*PEOPLE, (2, 1, "=UPPER(B2)", "")], "Other": PEOPLE})
    rewritten(tmp_path / "a", "</f><v>0</v>", f"</f>{result}")
    with pytest.raises(InputError, match="sheet “Data”, cell B3: a formula was saved without its result"):
        read_table(tmp_path / "a")
    assert len(read_table(tmp_path / "a", ReadOptions(sheet="Other")).cells) == 1


def test_the_stored_results_of_formulas_are_read_even_if_blank_or_0(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["id", "a", "b", "c"])
        for row, result in enumerate(["name", "Ann", 0, "gone"]):
            sheet.write_formula(row, 1, "=Z1", None, result)
    rewritten(tmp_path / "a", "gone", "")
    assert list(read_table(tmp_path / "a").cells["name"]) == ["Ann", "0", ""]


def test_opendocument_cells_become_the_text_that_a_person_sees(tmp_path):
    cells = {
        ods_cell('Ann<text:s text:c="2"/><text:span>Lee</text:span></text:p><text:p>Ayr'): "Ann  Lee\nAyr",
        ods_cell("07/03/84", 'office:date-value="1984-03-07"'): "1984-03-07 00:00:00",
        ods_cell("10:30", 'office:date-value="1984-03-07T10:30:00"'): "1984-03-07 10:30:00",
        ods_cell("9:05", 'office:time-value="PT09H05M00S"'): "09:05:00",
        ods_cell("WAHR", 'office:boolean-value="true"'): "true",
        ods_cell("0,00 €", 'office:value="0"'): "0",
        ods_cell("7", 'table:formula="of:=3+4" office:value="7"'): "7",
    }
    rows = ods_row(ods_cell("x")) + "".join(map(ods_row, cells))
    twice = ods_row(ods_cell("same"), ods_cell("", 'table:number-columns-repeated="16383"'), times=2)
    opendocument(tmp_path / "a", {"Data": rows + twice + ods_row(ods_cell(), times=1_000_000)})
    assert list(read_table(tmp_path / "a").cells["x"]) == [*cells.values(), "same", "same"]
    opendocument(tmp_path / "a", {"Data": rows + ods_row(ods_cell("", 'table:formula="of:=3+4"'))})
    with pytest.raises(InputError, match="cell A9: a formula was saved without its result"):
        read_table(tmp_path / "a")
