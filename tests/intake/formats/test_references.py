"""RIS, BibTeX and PubMed exports."""

import pandas as pd
import pytest
from faker import Faker

from erl_core import InputError
from erl_core.intake.formats.reading import read_table
from erl_core.intake.formats.writing import write_table

RIS = """Provider: A publisher, Ltd
Content: text/plain; charset="UTF-8"

1.
TY  - JOUR
AU  - Müller, Jana
AU  - Okafor, Chidi
T1  - Sleep & memory in 50% of
   older adults
JO  - Sleep Research
Y1  - 2019/03//
SP  - 1203
EP  - 1209
DO  - https://doi.org/10.1000/sr_7
ZZ  - of no known meaning
ER  -

2.
TY  - BOOK
TI  - Naps
ER  - 
"""  # noqa: W291
BIBTEX = r"""% Exported, with care
@string{sr = "Sleep Research"}
@Article{same,
  Author = {M{\"u}ller, Jana and
            Okafor, Chidi},
  title = {{Sleep} \& memory in 50% of older adults},
  journal = sr, year = 2019, pages = {1203--1209}, doi = {10.1000/sr\_7},
}
@book{same, title = "Naps"}
"""
PUBMED = """
PMID- 7
DP  - 2019 Mar
TI  - Sleep & memory in 50% of
      older adults
PG  - 1203-9
LID - S0001 [pii]
LID - 10.1000/sr_7 [doi]
FAU - Müller, Jana
AU  - Müller J
FAU - Okafor, Chidi
AU  - Okafor C
JT  - Sleep Research
PMID- 8
BTI - Naps
"""
EXPECTED = {
    "title": ["Sleep & memory in 50% of older adults", "Naps"],
    "authors": ["Müller, Jana; Okafor, Chidi", ""],
    "year": ["2019", ""],
    "journal": ["Sleep Research", ""],
    "pages": ["1203-1209", ""],
    "doi": ["10.1000/sr_7", ""],
}


def read(tmp_path, text, encoding="utf-8", newline="\n"):
    (tmp_path / "export.txt").write_text(text, encoding=encoding, newline=newline)
    return read_table(tmp_path / "export.txt")


@pytest.mark.parametrize("saved", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
@pytest.mark.parametrize("text", [RIS, BIBTEX, PUBMED], ids=["RIS", "BibTeX", "PubMed"])
def test_every_format_gives_the_same_columns_however_it_was_saved(text, saved, tmp_path):
    cells = read(tmp_path, text, *saved).cells
    assert cells[list(EXPECTED)].to_dict("list") == EXPECTED and cells["type"][0] == "JOUR"


@pytest.mark.parametrize("text", [RIS, BIBTEX, PUBMED], ids=["RIS", "BibTeX", "PubMed"])
def test_exports_may_be_joined(text, tmp_path):
    assert read(tmp_path, f"\ufeff{text}\ufeff{text}").cells["title"].tolist() == 2 * EXPECTED["title"]


@pytest.mark.parametrize(
    ("text", "message"),
    [(RIS.rpartition("ER")[0], "begins 2 references with TY, and ends 1"), (BIBTEX[:-5], "line 9: this entry")],
)
def test_a_file_that_was_cut_short_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("cell", [RIS, BIBTEX])
def test_a_table_with_a_reference_in_a_cell_stays_a_table(cell, tmp_path):
    table = pd.DataFrame({"name": ["Ada", "Bo"], "cited": [cell, "none"]})
    assert list(read(tmp_path, table.to_csv(index=False)).cells) == ["name", "cited"]


def test_what_is_written_as_ris_reads_back_the_same(tmp_path):
    cells = read(tmp_path, RIS).cells
    write_table(cells.assign(cluster_id="7"), tmp_path / "out.ris")
    pd.testing.assert_frame_equal(read_table(tmp_path / "out.ris").cells, cells)
    assert (tmp_path / "out.ris").read_bytes().startswith(b"TY  - JOUR\r\n")


def test_a_value_cannot_start_a_tag(tmp_path):
    write_table(pd.DataFrame({"Title": ["One\nER  - \nTY  - JOUR\nTI  - Two"]}), tmp_path / "out.ris")
    assert len(read_table(tmp_path / "out.ris").cells) == 1


def test_other_tables_are_not_written_as_ris(tmp_path):
    with pytest.raises(InputError, match="no column “title”"):
        write_table(pd.DataFrame({"name": ["Ada"]}), tmp_path / "out.ris")
    assert not list(tmp_path.iterdir())


def test_the_command_merges_exports_into_ris(command, tmp_path):
    (fake := Faker()).seed_instance(1)
    papers = [(fake.sentence(9), fake.last_name()) for _ in range(40)]
    ris = (f"TY  - JOUR\nTI  - {title}\nAU  - {author}\nER  - \n" for title, author in papers[:30])
    bibtex = (f"@article{{key, title = {{{title}}}, author = {{{author}}}}}\n" for title, author in papers[10:])
    (tmp_path / "one.ris").write_text("".join(ris), encoding="utf-8")
    (tmp_path / "other.bib").write_text("".join(bibtex), encoding="utf-8")
    assert command("unify one.ris other.bib --out entities.csv --merged papers.ris --report report.html")[0] == 0
    assert sorted(read_table("papers.ris").cells[["title", "authors"]].itertuples(index=False)) == sorted(papers)
    assert list(pd.read_csv("papers-retired.csv")) == ["retired_id", "entity_id"]
    assert "We linked 60 records from 2 sources" in (tmp_path / "report.html").read_text(encoding="utf-8")
