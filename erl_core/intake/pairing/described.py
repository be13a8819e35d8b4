"""Columns whose values turn up inside a longer text of the other file, as a brand, a size or an invoice's number do."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Form, Kind
from erl_core.domain.stages import Rows
from erl_core.intake.pairing.evidence import WORDS, Evidence, Seen
from erl_core.intake.pairing.likeness import words_of
from erl_core.intake.pairing.matches import values_of
from erl_core.intake.pairing.roles import Role, role_of
from erl_core.intake.pairing.stand_ins import stand_ins
from erl_core.intake.values.columns import Column, sample

_DESCRIBING = (Kind.TEXT, Kind.ADDRESS, Kind.ORGANISATION)
_SAMPLE = 600
_ENOUGH = 20
"""The clear matches that it takes to speak against a part."""


def with_descriptions(fields: Sequence[FieldPair], found: Evidence) -> list[FieldPair]:
    """A description is paired with all the columns that it is made of.

    Their words are often too common for any match to be clear, so they are known by their vocabulary.
    """
    result = list(fields)
    for side, other in ("ab", "ba"):
        for whole in (seen for seen in getattr(found, side) if seen.column.kind in _DESCRIBING):
            pair = next((one for one in result if whole.column.name in getattr(one, side)), None)
            if pair and (getattr(pair, side)[1:] or pair.combine != "join"):
                continue
            used = {name for one in result for name in getattr(one, other)}
            known = [seen for seen in getattr(found, other) if pair and seen.column.name in getattr(pair, other)]
            spare = [seen for seen in getattr(found, other) if seen.column.name not in used and _may_be_part(seen)]
            if spare and (parts := _parts(whole, known, spare)):
                new = FieldPair(**{side: whole.column.names, other: parts}, kind=whole.column.kind)
                result = [*(one for one in result if one is not pair), new]
    return result


def with_quoted_numbers(fields: Sequence[FieldPair], found: Evidence) -> list[FieldPair]:
    return with_quoted(fields, list(_quoted_numbers(fields, found)))


def with_quoted(fields: Sequence[FieldPair], quoted: Sequence[FieldPair]) -> list[FieldPair]:
    """The other fields of a text then go without its numbers."""
    shared = [pair for pair in fields if any(pair.a == one.a or pair.b == one.b for one in quoted)]
    return [*(pair.but(form=Form.WORDS) if pair in shared else pair for pair in fields), *quoted]


def with_stand_ins(a: Records, b: Records, fields: Sequence[FieldPair]) -> list[FieldPair]:
    """With synonyms for each description that leaves them open, if it has words of its own for its parts' values."""

    def learnt(pair: FieldPair) -> FieldPair:
        if pair.synonyms is not None or pair.kind is not Kind.TEXT or pair.combine != "join":
            return pair
        if (len(pair.a) > 1) == (len(pair.b) > 1):
            return pair
        sides = values_of(a, pair, "a"), values_of(b, pair, "b")
        found = stand_ins(*(sides if pair.a[1:] else sides[::-1]))
        return pair.but(synonyms=tuple(sorted(found.items()))) if found else pair

    return [*map(learnt, fields)]


def _quoted_numbers(fields: Sequence[FieldPair], found: Evidence) -> Iterator[FieldPair]:
    """A field for each spare code whose digits a text of the other file often quotes."""
    for side, other in ("ab", "ba"):
        used = {name for pair in fields for name in getattr(pair, side)}
        codes = [s.column for s in getattr(found, side) if s.column.kind is Kind.CODE and s.column.name not in used]
        texts = [seen.column for seen in getattr(found, other) if seen.column.kind in WORDS]
        quoting = {text: _numbers(text, getattr(found.likely, other)) for text in texts} if codes else {}
        for code in codes if texts else ():
            own = _numbers(code, getattr(found.likely, side))
            if quotes := [(seen, text.name, text) for text in texts if (seen := _quoted(own, quoting[text]))]:
                (_, digits), _, text = max(quotes)
                yield FieldPair(**{side: code.names, other: text.names}, kind=Kind.CODE, digits=digits)


def _may_be_part(seen: Seen) -> bool:
    """A few small numbers are found in many a text."""
    column = seen.column
    few_numbers = len(column.folded.values) < 12 and all(value.isdigit() for value in sample(column.folded, 5))
    least = Role.INCIDENTAL if column.kind is Kind.CATEGORY else Role.DOUBTFUL
    return role_of(column).log_odds > least.log_odds and column.kind is not Kind.DATE and not few_numbers


def _parts(whole: Seen, known: Sequence[Seen], spare: Sequence[Seen]) -> tuple[str, ...]:
    """In the order in which the whole has them. Empty unless a spare one is among them, and they are most of it."""
    values = _sampled(whole.column)
    if np.mean([*map(len, values)]) < 3:
        return ()
    held, own = _rates(values), {seen: _rates(_sampled(seen.column)) for seen in (*known, *spare)}
    rest = held - sum((own[seen] for seen in known), Counter[str]())
    added = [seen for seen in spare if (own[seen] & rest + rest).total() >= 0.5 * own[seen].total()]
    added = [seen for seen in added if _shows(seen, whole)]
    if not known and not added[1:]:  # Any two texts of one language share their commonest words.
        added = [
            seen
            for seen in added
            if len(common := own[seen] & held + held) >= 10 and common.total() >= 0.7 * own[seen].total()
        ]
    made = sum((own[seen] for seen in (*known, *added)), Counter[str]())
    if not added or (made & held).total() < (0.5 if known or added[1:] else 0.3) * held.total():
        return ()

    def place(seen: Seen) -> tuple[float, str]:
        places = [(n / len(words), own[seen][w] / made[w]) for words in values for n, w in enumerate(words) if made[w]]
        at, weights = np.array(places).T
        return float(at @ weights / max(weights.sum(), 1e-9)), seen.column.name

    return tuple(seen.column.name for seen in sorted([*known, *added], key=place))


def _shows(part: Seen, whole: Seen) -> bool:
    """Whether the clear matches, if there are enough, hold its words more often than other records do."""
    rows = [({*words}, {*text}) for words, text in zip(part.cells, whole.cells, strict=True) if words and text]
    if len(rows) < _ENOUGH:
        return True
    found, chance = (np.mean([len(x & rows[n - turn][1]) / len(x) for n, (x, _) in enumerate(rows)]) for turn in (0, 1))
    return bool(found - chance >= 0.25 * (1 - chance))


def _sampled(column: Column) -> list[list[str]]:
    return [words_of(value, Kind.TEXT) for value in sample(column.folded, _SAMPLE)]


def _rates(values: Sequence[Sequence[str]]) -> Counter[str]:
    """How many of a million values hold each word."""
    counts = Counter(word for words in values for word in words)
    return Counter({word: count * 1_000_000 // len(values) for word, count in counts.items()})


def _numbers(column: Column, rows: Rows) -> list[set[str]]:
    values = column.folded.values.take(column.folded.codes[rows]).to_pylist()
    return [{run for run in re.findall("[1-9][0-9]{2,}", value[:300]) if len(run) <= 30} for value in values]


def _quoted(own: Sequence[set[str]], quoting: Sequence[set[str]]) -> tuple[int, tuple[int, int]] | None:
    """How often a number is quoted, and its least and most digits. A year that all the codes hold is no such number."""
    shared = [x & y for x, y in zip(own, quoting, strict=True)]
    times = Counter(run for runs in shared for run in runs)
    lengths = [len(run) for run, count in times.items() if count <= 3]
    if len(lengths) < max(8, 0.15 * sum(map(bool, own))):
        return None
    least, most = min(lengths), max(lengths)
    common = sum(count for run, count in times.items() if count > 3 and least <= len(run) <= most)
    return (len(lengths), (least, most)) if common <= 0.1 * len(lengths) else None
