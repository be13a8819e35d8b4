"""Reference lists. RIS, BibTeX and PubMed's format are read into the same columns, and those are written as RIS."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import ReadOptions
from erl_core.intake.formats.layout import Grid, columns_of
from erl_core.intake.formats.typed import cell_text

Reference = dict[str, str]


class Tags(NamedTuple):
    """What each format calls a column. Of several names the first that is filled is read, and the first is written."""

    ris: str
    bibtex: str = ""
    pubmed: str = ""


COLUMNS = {
    "type": Tags("TY"),
    "title": Tags("TI T1", "title", "TI BTI TT"),
    "authors": Tags("AU A1", "author", "FAU AU CN"),
    "year": Tags("PY Y1 DA", "year date", "DP"),
    "journal": Tags("T2 JF JO JA J2 BT", "journal journaltitle booktitle", "JT TA"),
    "volume": Tags("VL", "volume", "VI"),
    "issue": Tags("IS", "number issue", "IP"),
    "pages": Tags("SP", "pages", "PG"),
    "doi": Tags("DO", "doi"),
    "abstract": Tags("AB N2", "abstract", "AB"),
    "keywords": Tags("KW", "keywords author_keywords", "OT MH"),
    "editors": Tags("A2 ED", "editor", "FED ED"),
    "publisher": Tags("PB", "publisher school institution", "PB"),
    "place": Tags("CY", "address location"),
    "edition": Tags("ET", "edition", "EN"),
    "issn": Tags("SN", "issn isbn", "IS ISBN"),
    "language": Tags("LA", "language", "LA"),
    "url": Tags("UR", "url"),
    "accession": Tags("AN", "pmid", "PMID"),
    "notes": Tags("N1", "note annote"),
}
_LISTS = ("authors", "editors", "keywords", "url")
"""Their items are joined by semicolons, and each gets a line of its own in RIS."""
_RIS_TYPES = {"article": "JOUR", "book": "BOOK", "inbook": "CHAP", "incollection": "CHAP", "techreport": "RPRT"}
_RIS_TYPES |= {"inproceedings": "CONF", "conference": "CONF", "phdthesis": "THES", "mastersthesis": "THES"}
_HEAD = 4096


def read_references(data: bytes, name: str, options: ReadOptions) -> Grid | None:
    """None unless the UTF-8 text opens as a reference list does. A few lines may precede its first reference."""
    head = data[:_HEAD].replace(b"\r", b"\n")
    if re.search(rb'(?m)(^|[,;\t])"[^"\n]*$', head.partition(b"@")[0].partition(b"TY  - ")[0]):
        return None  # A table, in which a quoted cell may hold a reference.
    for kind, (opening, read) in _FORMATS.items():
        if re.search(opening, head):
            found = [*map(_tidy, read(re.sub(r"\r\n?", "\n", data.decode().replace("\ufeff", "")), name))]
            header = [column for column in COLUMNS if any(one[column] for one in found)]
            columns = columns_of(([one[column] for column in header] for one in found), len(header))
            return Grid(kind, header, columns, options.but(header_row=None))
    return None


def write_ris(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    """The columns that have a name in `COLUMNS`, in any letter case. What a merge left in conflict becomes a note."""
    import rispy

    tags = {column: names.ris.split()[0] for column, names in COLUMNS.items()}
    mapping = {tag: column for column, tag in tags.items()} | {"TY": "type_of_reference", "EP": "end_page"}
    lists = [tags[column] for column in (*_LISTS, "notes")]
    for table in tables:
        table = table.rename_columns([name.casefold() for name in table.column_names])
        if "title" not in table.column_names:
            raise InputError("RIS is for references, and this table has no column “title”. Write CSV instead.")
        entries = [*map(_entry, table.to_pylist())]
        options = {"mapping": mapping, "list_tags": lists, "delimiter_tags_mapping": {}}
        text = rispy.dumps(entries, implementation=_unnumbered_writer(), **options)
        file.write(f"{text}\n".replace("\n", "\r\n").encode())


def _unnumbered_writer() -> type:
    from rispy import RisWriter

    class Unnumbered(RisWriter):
        """The running numbers that rispy writes are no part of RIS, and some programs refuse them."""

        def set_header(self, count: int) -> str:
            return ""

    return Unnumbered


def _entry(row: Mapping[str, Any]) -> dict[str, Any]:
    # A line break in a value would start a tag of its own.
    cells = {column: " ".join(cell_text(row.get(column)).split()) for column in (*COLUMNS, "conflicts")}
    entry: dict[str, Any] = {column: cells[column] for column in COLUMNS if column != "type"}
    entry["type_of_reference"] = cells["type"] if re.fullmatch("[A-Z]{3,7}", cells["type"]) else "GEN"
    entry |= {column: [*filter(None, map(str.strip, cells[column].split(";")))] for column in _LISTS}
    entry["notes"] = [*filter(None, [cells["notes"], cells["conflicts"] and f"Conflicts: {cells['conflicts']}"])]
    if cells["pages"].count("-") == 1:
        entry["pages"], entry["end_page"] = cells["pages"].split("-")
    return {key: value for key, value in entry.items() if value}


def _ris(text: str, name: str) -> Iterator[Reference]:
    import rispy

    # Told that every tag is a list, rispy keeps both repeated tags and tags that it does not know.
    tags = [*{*re.findall(r"(?m)^([A-Z][A-Z0-9])  -", text)}]
    unwrapped = re.sub(r"\n(?![A-Z][A-Z0-9]  -)", " ", text)
    lists = [tag for tag in tags if tag != "TY"]
    entries = rispy.loads(unwrapped, mapping={tag: tag for tag in tags}, list_tags=lists, delimiter_tags_mapping={})
    if len(entries) != (begun := len(re.findall(r"(?m)^TY  -", text))):
        raise InputError(
            f"{name} begins {begun:,} references with TY, and ends {len(entries):,} with ER. It may have been cut "
            "short. Export it again."
        )
    for entry in entries:
        found = _by_column(entry, "ris")
        yield found | {"pages": "-".join(filter(None, [found["pages"], *entry.get("EP", ())]))}


def _bibtex(text: str, name: str) -> Iterator[Reference]:
    import bibtexparser
    from bibtexparser.middlewares.names import split_multiple_persons_names
    from bibtexparser.model import DuplicateBlockKeyBlock, DuplicateFieldKeyBlock, Entry, ParsingFailedBlock
    from pylatexenc.latex2text import LatexNodes2Text

    latex = LatexNodes2Text()

    def decoded(value: str) -> str:
        """Exports seldom escape % and &, which LaTeX would take for a comment and a column."""
        if "\\" not in value:
            return re.sub("[{}]", "", value).replace("~", " ")
        return latex.latex_to_text(re.sub(r"(?<!\\)[%&]", r"\\\g<0>", value))

    # Lists of duplicates repeat their keys, for which the parser would set entries aside unread.
    numbers = iter(range(len(text)))
    numbered = re.sub(_BIBTEX_ENTRY.decode(), lambda found: f"{found[1]}{next(numbers)},", text)
    for block in bibtexparser.parse_string(numbered).blocks:
        if isinstance(block, DuplicateBlockKeyBlock) and not isinstance(block.ignore_error_block, Entry):
            continue
        if isinstance(block, ParsingFailedBlock):
            cause = "has a field twice" if isinstance(block, DuplicateFieldKeyBlock) else "is not valid BibTeX"
            raise InputError(f"{name}, line {(block.start_line or 0) + 1}: this entry {cause}. Mend it, or remove it.")
        if isinstance(block, Entry):
            fields: dict[str, Any] = {field.key.lower(): str(field.value) for field in block.fields}
            for key in fields.keys() & {"author", "editor"}:
                fields[key] = split_multiple_persons_names(" ".join(fields[key].split()))
            found = _by_column(fields, "bibtex")
            plain = {column: value if column in ("url", "doi") else decoded(value) for column, value in found.items()}
            kind = _RIS_TYPES.get(block.entry_type.lower(), "GEN")
            yield plain | {"type": kind, "doi": plain["doi"].replace("\\", "")}


def _pubmed(text: str, name: str) -> Iterator[Reference]:
    from Bio import Medline

    # Exports that were joined may lack the blank line between two references.
    apart = re.sub(r"(?m)^(?=PMID- )", "\n", text[text.index("PMID- ") :])
    for entry in Medline.parse(io.StringIO(re.sub(r"\n\s*\n(?!PMID- )", "\n", apart))):
        doi = re.search(r"(\S+) \[doi\]", " ".join([*entry.get("AID", ()), entry.get("LID", "")]))
        found = _by_column(entry, "pubmed")
        issn = found["issn"].partition(" (")[0]
        yield found | {"type": "CHAP" if "BTI" in entry else "JOUR", "doi": doi[1] if doi else "", "issn": issn}


def _by_column(entry: Mapping[str, Any], kind: str) -> Reference:
    def text(column: str, value: str | list[str]) -> str:
        return value if isinstance(value, str) else ("; " if column in _LISTS else " ").join(filter(None, value))

    return {
        column: next(filter(None, (text(column, entry.get(tag, "")) for tag in getattr(tags, kind).split())), "")
        for column, tags in COLUMNS.items()
    }


def _tidy(found: Reference) -> Reference:
    """What the formats write in different ways is written in one."""
    found = {column: " ".join(value.split()) for column, value in found.items()}
    year = re.search(r"\d{4}", found["year"])
    pages = re.sub(r"\s*[-–—]+\s*", "-", found["pages"])
    if (span := re.fullmatch(r"(\d+)-(\d+)", pages)) and len(span[2]) < len(span[1]):  # PubMed writes 1203-9.
        pages = f"{span[1]}-{span[1][: -len(span[2])]}{span[2]}"
    doi = re.sub(r"(?i)^(https?://(dx\.)?doi\.org/|doi:\s*)", "", found["doi"])
    return found | {"year": year[0] if year else found["year"], "pages": pages, "doi": doi}


_BIBTEX_ENTRY = rb"(?im)^([ \t]*@(?!comment|string|preamble)[a-z]+[ \t]*\{)[^,{}=\n]*,(?=\s*[\w-]+\s*=)"
_FORMATS: dict[str, tuple[bytes, Callable[[str, str], Iterator[Reference]]]] = {
    "RIS": (rb"(?m)^TY  - \w* *\n+[A-Z][A-Z0-9]  -", _ris),
    "PubMed": (rb"\A\s*PMID- \d", _pubmed),
    "BibTeX": (_BIBTEX_ENTRY, _bibtex),
}
