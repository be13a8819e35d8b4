"""What a clerk sees of the records: only the allowed columns, lined up, with the differences marked."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import pandas as pd
import pyarrow as pa
from anyascii import anyascii

from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.settings.spelling import Spelling
from erl_core.domain.sources import SOURCE, STACKED, source_of
from erl_core.intake.spelling.scripts import LATIN, script_of
from erl_core.intake.values import dates
from erl_core.intake.values.aliases import MOST_ALIASES
from erl_core.intake.values.standard import Coded
from erl_core.linkage.comparison.differences import Piece, differences, same
from erl_core.linkage.comparison.remarks import Remark, has_remarks, remarks
from erl_core.linkage.comparison.spellings import best_aliases
from erl_core.workspace.core.store.cells import cells_at
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.versions import Version, get_version, rows_of
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.store.queue import get_policy
from erl_core.workspace.review.store.rows import Candidate, Case, Policy
from erl_core.workspace.review.store.synonyms import Synonyms, synonyms_of

CELL_LENGTH = 5000
_LONGEST_LATIN = 120
_ALIAS = re.compile(r"[^;|؛\s](?:[^;|؛]*[^;|؛\s])?")


@dataclass(frozen=True)
class Column:
    """One field of the card. An allowed column that is paired with nothing has only one side."""

    name: str
    a: tuple[str, ...]
    b: tuple[str, ...]
    kind: Kind = Kind.TEXT
    glue: str = " "
    marked: bool = True
    """False where agreeing says nothing, as with the source of a record."""
    aliases: tuple[str, ...] = ()
    spelling: Spelling | None = None
    remarks: Callable[[Sequence[str], Sequence[str]], list[Remark | None]] | None = None

    def text(self, cells: Mapping[str, str]) -> str:
        """Lists of aliases come last."""
        own = self.glue.join(cell for name, cell in cells.items() if cell.strip() and name not in self.aliases)
        return "; ".join(filter(str.strip, [own, *(cell for name, cell in cells.items() if name in self.aliases)]))


@dataclass(frozen=True)
class Cell:
    pieces: list[Piece]
    record_pieces: list[Piece]
    """The A record's value, marked against this one."""
    same: bool
    latin: str = ""
    record_latin: str = ""
    """Transliterations, where the files are in two scripts."""
    remark: str = ""
    """How the value stands to the record's, where the field has a relation or a form."""


@dataclass(frozen=True)
class Line:
    """A candidate on the card. It goes by its row, since its id may be a column that clerks must not see."""

    row: int
    cells: list[Cell]
    probability: float | None
    group: int | None
    hidden: int
    """The further records of its group that it stands for."""

    @property
    def member(self) -> bool:
        """Whether it starts in the record's own group."""
        return self.group == 0


@dataclass(frozen=True)
class View:
    """Two versions as a project's clerks may see them."""

    a: Version
    b: Version
    columns: list[Column]
    policy: Policy
    synonyms: Synonyms

    @property
    def b_columns(self) -> list[str]:
        return [name for column in self.columns for name in column.b]

    def spellings(self, query: str) -> list[str]:
        """A search as typed and, if it holds a date as the card shows it, with that date as B writes it."""
        if not (date := re.search(dates.ISO, query)):
            return [query]
        dated = [column.b[0] for column in self.columns if column.kind is Kind.DATE and len(column.b) == 1]
        written = [old for name in dated for old, new in _iso_dates(self.b, name).items() if new == date[0]]
        return list(dict.fromkeys([query, *(query.replace(date[0], old) for old in written)]))

    def values(self, side: str, rows: Sequence[int]) -> list[list[str]]:
        """For each row, the text of each field."""
        return self.texts(side, cells_at(getattr(self, side), rows))

    def texts(self, side: str, records: Sequence[Mapping[Any, str]]) -> list[list[str]]:
        version: Version = getattr(self, side)
        fields = []
        for column in self.columns:
            parts = [[record[name] for record in records] for name in getattr(column, side)]
            if column.kind is Kind.DATE and len(parts) == 1:
                iso = _iso_dates(version, getattr(column, side)[0])
                parts = [[iso.get(value, value) for value in parts[0]]]
            names = getattr(column, side)
            joined = [column.text(dict(zip(names, cells, strict=True))) for cells in zip(*parts, strict=True)]
            fields.append([_cut(text) for text in joined] or [""] * len(records))
        return [[field[place] for field in fields] for place in range(len(records))]

    def records(self, ws: Workspace, a_ids: Sequence[str]) -> dict[str, list[str]]:
        """The values of those A records that the version holds."""
        rows = rows_of(ws, self.a, a_ids)
        return dict(zip(rows, self.values("a", list(rows.values())), strict=True))

    def lines(self, case: Case, candidates: Sequence[Candidate], *, scores: bool = False) -> list[Line]:
        [record] = self.values("a", [case.a_row])
        records = self.values("b", [one.row for one in candidates])
        compared = self.compared([(record, values) for values in records], [(case.a_id, one.id) for one in candidates])
        return [
            Line(one.row, cells, one.probability if scores else None, one.group, len(one.hidden))
            for one, cells in zip(candidates, compared, strict=True)
        ]

    def compared(
        self, pairs: Sequence[tuple[list[str], list[str]]], ids: Iterable[tuple[str, str]]
    ) -> list[list[Cell]]:
        """For each record and its partner, given by their values and their ids, a cell for each field."""
        blanks = _blanks([text for pair in pairs for values in pair for text in values])
        rows = [self._cells(*pair, two, blanks) for pair, two in zip(pairs, ids, strict=True)]
        for place, column in enumerate(self.columns):
            if column.remarks and pairs:
                own, values = ([pair[side][place] for pair in pairs] for side in (0, 1))
                for cells, record, value, said in zip(rows, own, values, column.remarks(own, values), strict=True):
                    if said:
                        cells[place] = Cell([(value, "")], [(record, "")], said.agrees, remark=said.words)
        return rows

    def _cells(self, record: list[str], values: list[str], ids: tuple[str, str], blanks: set[str]) -> list[Cell]:
        sources = frozenset(map(source_of, ids) if self.a.layout.format == STACKED else ())
        learned = self.synonyms.get(sources, {})
        return [
            _cell(value, own, column, blanks, next((learned[name] for name in column.a if name in learned), {}))
            for own, value, column in zip(record, values, self.columns, strict=True)
        ]


def view_of(ws: Workspace, project_id: str, case: Case) -> View:
    return view_between(ws, project_id, case.a_version, case.b_version)


def view_between(ws: Workspace, project_id: str, a_version: str, b_version: str) -> View:
    def read() -> View:
        a, b = (get_version(ws, project_id, version) for version in (a_version, b_version))
        policy, run = get_policy(ws, project_id), run_in_force(ws, project_id)
        pairs = run.settings.fields
        columns = card_columns(pairs, *allowed_columns(policy, pairs, a, b), run.settings)
        if a.layout.format == STACKED:
            columns = [Column(SOURCE, (SOURCE,), (SOURCE,), marked=False), *(c for c in columns if c.name != SOURCE)]
        return View(a, b, columns, policy, synonyms_of(run))

    return ws.remembered(("view", project_id, a_version, b_version), read)


def allowed_columns(policy: Policy, pairs: Sequence[FieldPair], a: Version, b: Version) -> tuple[list[str], list[str]]:
    """Those of A and of B, in file order. Unless the analyst has chosen, they are the compared ones."""

    def allowed(version: Version, chosen: tuple[str, ...] | None, sides: str) -> list[str]:
        names = chosen or [name for pair in pairs for side in sides for name in getattr(pair, side)]
        return [name for name in version.layout.columns if name in names]

    if a.id == b.id:
        return allowed(a, policy.a_columns, "ab"), allowed(a, policy.a_columns, "ab")
    return allowed(a, policy.a_columns, "a"), allowed(b, policy.b_columns, "b")


def card_columns(pairs: Sequence[FieldPair], a: list[str], b: list[str], used: Settings | None = None) -> list[Column]:
    """The compared fields as far as they are allowed, then the other allowed columns, lined up by name."""
    columns = []
    for pair in pairs:
        left, right = tuple(name for name in pair.a if name in a), tuple(name for name in pair.b if name in b)
        if left or right:
            name = pair.but(a=left or right, b=right or left).name
            glue = " " if pair.combine == "join" else "; " if pair.aliases else " / "
            column = Column(name, left, right, pair.kind, glue, aliases=pair.aliases or (), spelling=pair.spelling)
            if used and has_remarks(pair) and (left, right) == (pair.a, pair.b):
                column = replace(column, remarks=partial(remarks, pair, reads=(used.a.read, used.b.read)))
            columns.append(column)
    a = [name for name in a if not any(name in column.a for column in columns)]
    b = [name for name in b if not any(name in column.b for column in columns)]
    return columns + [
        Column(name, (name,) if name in a else (), (name,) if name in b else ()) for name in dict.fromkeys(a + b)
    ]


def _cell(value: str, record: str, column: Column, blanks: set[str], read_as: Mapping[str, str]) -> Cell:
    """Of lists of aliases, the two that agree best are compared, and the rest are marked as unused."""
    names = [[*_ALIAS.finditer(text)][: MOST_ALIASES + 1] for text in (record, value) if column.aliases]
    if not (names and all(names) and column.kind.has_words):
        return _compared(value, record, column, blanks, read_as)
    i, j = best_aliases([one[0] for one in names[0]], [one[0] for one in names[1]], column.kind, column.spelling)
    cell = _compared(names[1][j][0], names[0][i][0], column, blanks, read_as)
    pieces = _among_unused(cell.pieces, names[1][j]), _among_unused(cell.record_pieces, names[0][i])
    # A cell that is the same may be folded away, and with it the other aliases.
    return replace(cell, pieces=pieces[0], record_pieces=pieces[1], same=cell.same and len(names[0] + names[1]) == 2)


def _among_unused(pieces: list[Piece], alias: re.Match[str]) -> list[Piece]:
    before, after = alias.string[: alias.start()], alias.string[alias.end() :]
    whole: list[Piece] = [(before, "unused"), *pieces, (after, "unused")]
    return [piece for piece in whole if piece != ("", "unused")]


def _compared(value: str, record: str, column: Column, blanks: set[str], read_as: Mapping[str, str]) -> Cell:
    if column.spelling and {script_of(value), script_of(record)} - {LATIN, ""}:
        latin = ["" if script_of(text) in (LATIN, "") else anyascii(text[:_LONGEST_LATIN]) for text in (value, record)]
        # Between two scripts, every letter would be marked.
        marked = replace(column, spelling=None, marked=script_of(value) == script_of(record))
        return replace(_compared(value, record, marked, blanks, read_as), latin=latin[0], record_latin=latin[1])
    kind = column.kind
    if value in blanks or record in blanks or not column.marked:
        return Cell([(value, "")], [(record, "")], False)
    if len({read_as.get(text.casefold(), text.casefold()) for text in (value, record)}) == 1:
        return Cell([(value, "")], [(record, "")], True)
    return Cell(differences(value, record, kind), differences(record, value, kind), same(value, record, kind))


def _blanks(texts: list[str]) -> set[str]:
    """A placeholder such as "N/A" is shown as written, but like a blank it neither agrees nor differs."""
    return {text for text, code in zip(texts, Coded.of(pd.Series(texts, dtype="str")).codes, strict=True) if not code}


def _cut(text: str) -> str:
    return text.strip() if len(text) <= CELL_LENGTH else f"{text[:CELL_LENGTH]}…"


@lru_cache(maxsize=16)
def _iso_dates(version: Version, column: str) -> dict[str, str]:
    """A column's dates, each as YYYY-MM-DD, so that two files' dates can be compared digit by digit."""
    written = version.column(column).drop_duplicates()
    day_first = dates.day_is_first(Coded.of(written).values)
    if day_first is None and version.layout.read.date_order:
        day_first = version.layout.read.date_order == "day-first"
    if day_first is None:
        return {}
    iso = dates.to_iso(pa.array(written.str.strip().str.lower(), pa.large_string()), day_first, column).to_pylist()
    both = zip(written, iso, strict=True)
    # An impossible date keeps the order of its digits, and at most gains hyphens.
    return {old: new for old, new in both if re.match(dates.POSSIBLE, new) or new.replace("-", "") == old}
