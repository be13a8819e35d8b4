"""Each form of a file gives the links of the clean file."""

import datetime as dt
import json
import unicodedata

import pandas as pd
import pytest
import xlsxwriter

import erl_core
from erl_core.intake.example import people
from erl_core.intake.records import load_records


def dress(table):
    """Accents, ids with leading zeros, an amount that partners share, and only dates that exist."""
    born = pd.to_datetime(table["date_of_birth"], format="%Y-%m-%d", errors="coerce")
    born = born.where(born.dt.year.between(1930, 2010))
    return table.assign(
        id=table["id"].str[1:].str.zfill(3),
        surname=table["surname"].str.replace("e", "é").str.replace("o", "ö"),
        date_of_birth=born.dt.strftime("%Y-%m-%d").fillna(""),
        income=((born.dt.day_of_year * 131 + born.dt.year) / 4).map("{:.2f}".format, na_action="ignore").fillna(""),
    )


EXAMPLE = people(120)
A, B = dress(EXAMPLE.a), dress(EXAMPLE.b)
WIDTHS = [int(B[column].str.len().max()) + 1 for column in B]


def text(table=B, **options):
    return table.to_csv(index=False, **{"lineterminator": "\n"} | options)


def each(change):
    return B.assign(**{column: B[column].map(change) for column in B.columns[1:]})


def born(write):
    return B.assign(date_of_birth=B["date_of_birth"].map(lambda iso: iso and write(dt.date.fromisoformat(iso))))


def workbook(path):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet("Notes").write("A1", "Exported on Monday")
        sheet = book.add_worksheet("People")
        sheet.write("B1", "Members")
        sheet.write_row("B3", B.columns)
        typed = born(lambda date: date).assign(income=B["income"].map(lambda cell: cell and float(cell)))
        for number, row in enumerate(typed.itertuples(index=False), 3):
            sheet.write_row(number, 1, row)


def odd_names():
    names = ["id", 'first "name"', "select", "né le", "", "place", "Place", "order by; --"]
    return text(header=names)


TEXTS = {
    "byte-order mark": text().encode("utf-8-sig"),
    "utf-16": text(sep="\t").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + text()).encode("utf-16-be"),
    "windows-1252": text().encode("cp1252"),
    "semicolons and decimal commas": text(B.assign(income=B["income"].str.replace(".", ",")), sep=";"),
    "quoted decimal commas": text(B.assign(income=B["income"].str.replace(".", ","))),
    "tabs": text(sep="\t"),
    "pipes": text(sep="|"),
    "sep line": "sep=;\r\n" + text(sep=";", lineterminator="\r\n"),
    "windows line ends": text(lineterminator="\r\n"),
    "old mac line ends": text(lineterminator="\r"),
    "markdown fence": f"```csv\n{text()}```\n",
    "title": "Members, as of March\n\n" + text(),
    "padded title": "Members,,,,,,,\n,,,,,,,\n" + text(),
    "headings over groups of columns": "Person,,,,Home,,,Tax\n" + text(),
    "title above semicolons": "Members, March, all branches\n" + text(sep=";"),
    "empty rows and columns": "".join(f",{line},,\n,,,,,,,,,,\n\n" for line in text().splitlines()),
    "delimiter ending each line": text().replace("\n", ",\n"),
    "delimiter ending each record": text().replace("\n", ",\n").replace(",\n", "\n", 1),
    "odd column names": odd_names(),
    "upper case": text(each(str.upper)),
    "stray spaces": text(each(lambda cell: f"  {cell.replace(' ', chr(0xA0) + ' ')}\xa0")),
    "html": text(each(lambda cell: cell and f"<b>{cell}</b><br />")),
    "decomposed accents": unicodedata.normalize("NFD", text()),
    "day first": text(born(lambda date: f"{date:%d/%m/%Y}")),
    "month first": text(born(lambda date: f"{date.month}/{date.day}/{date.year}")),
    "named months": text(born(lambda date: f"{date.day} {date:%b %Y}")),
    "excel day counts": text(born(lambda date: str((date - dt.date(1899, 12, 30)).days))),
    "placeholders": text(born(str).replace({"date_of_birth": {"": "1900-01-01"}}).replace("", "unknown")),
    "json lines": "\n".join(json.dumps({k: v or None for k, v in row.items()}) for row in B.to_dict("records")),
    "json lines padded with nul, with old mac line ends": each(lambda cell: cell + "\0")
    .to_json(orient="records", lines=True)
    .replace("\n", "\r"),
}
WRITERS = {"workbook": workbook, "parquet": B.to_parquet}
LAYOUTS = {
    "no header": (text(header=False), f"names = {json.dumps(list(B.columns))}"),
    "fixed width": (
        "\n".join("".join(map(str.ljust, row, WIDTHS)) for row in B.itertuples(index=False)),
        f"names = {json.dumps(list(B.columns))}\nwidths = {WIDTHS}",
    ),
}


@pytest.fixture(scope="module")
def clean():
    links = erl_core.link(A, B).table
    assert (links["b_id"] != "").sum() > 80
    return links


@pytest.mark.parametrize("form", [*TEXTS, *WRITERS, *LAYOUTS])
def test_a_form_of_the_file_gives_the_links_of_the_clean_file(form, clean, tmp_path):
    path, config = tmp_path / "b.csv", tmp_path / "settings.toml"
    content, layout = LAYOUTS.get(form, (TEXTS.get(form), ""))
    config.write_text(f"[b.read]\n{layout}")
    if form in WRITERS:
        WRITERS[form](path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    pd.testing.assert_frame_equal(erl_core.link(A, path, config=config).table, clean, atol=1e-4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_first_accent_50000_rows_in_is_read(encoding, tmp_path):
    rows = "".join(f"{number},Smith\n" for number in range(50_000))
    (tmp_path / "a.csv").write_text(f"id,name\n{rows}x,Müller\ny,José Peña\n", encoding=encoding)
    values = load_records(tmp_path / "a.csv").values
    assert list(values.columns) == ["id", "name"]
    assert list(values["name"][-2:]) == ["Müller", "José Peña"]


def test_dates_whose_order_cannot_be_told_are_asked_about(tmp_path):
    a = pd.DataFrame({"name": ["Ann Lee", "Bo Chen"], "born": ["1984-03-07", "1990-01-02"]})
    b = a.assign(born=["07/03/1984", "02/01/1990"])
    with pytest.raises(erl_core.InputError, match="Table B, column “born”: day and month cannot be told apart"):
        erl_core.link(a, b)
    (tmp_path / "settings.toml").write_text('[b.read]\ndate_order = "day-first"')
    assert erl_core.link(a, b, config=tmp_path / "settings.toml").table.equals(erl_core.link(a, a).table)


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_ids_such_as_007_na_and_null_are_exported_exactly(extension, tmp_path):
    ids = ["007", "NA", "Null", "1e5", "1.0", *A["id"][5:] + "x"]
    erl_core.link(A.assign(id=ids), B).write(tmp_path / f"links.{extension}")
    assert list(load_records(tmp_path / f"links.{extension}").values["a_id"]) == ids


@pytest.mark.parametrize("filler", ["", "unknown", "1900-01-01"])
def test_a_column_that_is_nearly_all_blanks_or_placeholders_links_nobody(filler):
    strangers = people(120, overlap=0)
    mostly = ["1984-03-07", *[filler] * 119]
    without = erl_core.link(strangers.a, strangers.b).table
    links = erl_core.link(strangers.a.assign(died=mostly), strangers.b.assign(died=mostly[::-1])).table
    assert (links["b_id"][1:] != "").sum() <= (without["b_id"] != "").sum() + 1


def test_one_record_gives_a_result():
    assert list(erl_core.link(A[:1], A).table["b_id"]) == ["001"]
    assert list(erl_core.link(A[:1], A[:1]).table["a_id"]) == ["001"]
    assert list(erl_core.dedupe(A[:1]).table["id"]) == ["001"]


def test_identical_records_give_a_result():
    same = A.iloc[[0] * 30].drop(columns="id")
    assert len(erl_core.link(same, same).table) == 30
    assert len(erl_core.dedupe(same).table) == 30
