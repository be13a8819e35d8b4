"""What may have been misread is pointed out, with its cure."""

import re

import pytest

import erl_core
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import ReadOptions, Source
from erl_core.intake.example import people, products
from erl_core.intake.records import load_records

NAMES = ["José Müller", "François Lefèvre", "Zoë Schäfer", "Jürgen Groß", "Hélène Bérard", "René Köhler"]
ACCENTED = "id,name\n" + "".join(f"{number},{name}\n" for number, name in enumerate(NAMES))
HEADER = "id,name,weight,price\n"
BODY = "".join(f"{n},Box {n * 'x'},{n + 2},{n}.25\n" for n in range(1, 9))


@pytest.fixture
def load(tmp_path):
    def written(content, source=None):
        (tmp_path / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_records(tmp_path / "a.csv", source)

    return written


def advised(message):
    """The settings that a message asks for."""
    return Settings.from_toml(f"a.prepare = [{re.search('{.*}', message)[0]}]").a


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman", "cp850"])
def test_a_guessed_encoding_shows_its_words_and_a_chosen_one_does_not(encoding, load):
    records = load(ACCENTED.encode(encoding))
    assert list(records.values["name"]) == NAMES
    [note] = records.notes
    assert "“José”, “Müller”, “François”" in note and "--encoding" in note
    assert not load(ACCENTED.encode(encoding), Source(read=ReadOptions(encoding=encoding))).notes


def test_one_stray_byte_in_utf_8_is_pointed_out_and_garbles_nothing_else(load):
    content = ACCENTED.encode() + b"9,Ren\xe9\n"
    records = load(content)
    assert list(records.values["name"]) == [*NAMES, r"Ren\xe9"]
    assert "row 8 has a stray byte" in records.notes[0] and r"“Ren\xe9”" in records.notes[0]
    with pytest.raises(erl_core.InputError, match="line 8: the text is not in the encoding utf-8"):
        load(content, Source(read=ReadOptions(encoding="utf-8")))


@pytest.mark.parametrize(
    ("content", "pointed_out"),
    [
        (HEADER + BODY + "Total,,52,38.00\n", "row 10 looks like a row of totals"),
        (HEADER + BODY + "Összesen,,52,\n", "row 10 looks like a row of totals"),
        (HEADER + BODY + "Source: the yearly count of stock\n", "row 10 looks like a row of notes"),
        (HEADER + BODY + "-----\n", "row 10 looks like a row of notes"),
        (HEADER + "-,,kg,EUR\n" + BODY, "row 2 looks like a row of units"),
    ],
)
def test_a_row_that_is_no_record_is_pointed_out_and_the_advice_leaves_out_only_it(content, pointed_out, load):
    [note] = load(content).notes
    assert pointed_out in note
    records = load(content, advised(note))
    assert (list(records.ids), records.notes) == (list("12345678"), ())


def test_rows_without_an_id_are_refused_with_the_step_that_leaves_them_out(load):
    content = HEADER + ",,kg,EUR\n" + BODY + ",Total,52,38.00\n"
    with pytest.raises(erl_core.InputError, match=r"row 2: .* \(rows like this: 2\). It holds “kg, EUR”") as refused:
        load(content)
    assert list(load(content, advised(str(refused.value))).ids) == list("12345678")


def test_a_header_that_looks_like_a_record_counts_as_one_until_the_user_has_said_which_it_is(load):
    records = load(BODY)
    [note] = records.notes
    assert list(records.values["column 1"]) == list("12345678")
    assert "row 1 looks like a record, and counts as one, not as a header: “1, Box x, 3, 1.25”" in note
    for row in (0, 1):
        records = load(BODY, Source(read=ReadOptions(header_row=row)))
        assert (len(records), records.notes) == (8 - row, ())
    with pytest.raises(erl_core.InputError, match="nothing in or below row 9"):
        load(BODY, Source(read=ReadOptions(header_row=9)))


def test_ordinary_files_raise_no_doubt(load):
    firms = "name,town,staff\nShell,London,9\nEni,Rome,3\nOMV,Wien,4\nTotal,Paris,16\n"
    years = "town,2023,2024,q1\nAyr,12,15,3\nEly,9,11,4\nRye,31,28,1\n"
    sparse = HEADER + "0,Box,n/a,unknown\n" + BODY + "9,,,\n"
    for content in (ACCENTED, ACCENTED.encode("utf-16"), HEADER + BODY, firms, sparse, years):
        assert not load(content).doubts
    for table in (people(100).a, people(100).b, products(100).b):
        assert not load_records(table).doubts
