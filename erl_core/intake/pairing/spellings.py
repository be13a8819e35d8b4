"""The fields that two files spell differently, and the columns that hold the same thing in two scripts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Kind, Side
from erl_core.domain.settings.spelling import Spelling
from erl_core.domain.stages import Pairs
from erl_core.intake.pairing.aliases import with_aliases, with_several_dates
from erl_core.intake.pairing.matches import clear_matches, values_of
from erl_core.intake.pairing.matching import common_kind
from erl_core.intake.pairing.synonyms import respelled, with_synonyms
from erl_core.intake.spelling import needs
from erl_core.intake.spelling.alignment import Aligner
from erl_core.intake.spelling.learning import NO_VOWELS, Matches, Pool, learn_spelling
from erl_core.intake.spelling.scripts import scripts_differ
from erl_core.intake.values.aliases import STANDARD_SEPARATOR
from erl_core.intake.values.columns import Column, columns_of, sample
from erl_core.intake.values.standard import Coded

_SHORT = 80
"""Values of more characters than this, on average, are prose."""
_TRIED, _MOST_COUPLES = 600, 36


def with_wording(
    a: Records, b: Records, fields: Sequence[FieldPair], matches: Pairs | None = None
) -> tuple[FieldPair, ...]:
    """The fields, with their aliases, synonyms and spellings learnt where they leave their synonyms open.

    Two scripts are never left as they are, since they would have nothing in common.
    """
    fields = [with_several_dates(a, b, pair) for pair in fields]
    unlearnt = [n for n, pair in enumerate(fields) if _is_open(a, b, pair)]
    if not unlearnt:
        return with_synonyms(a, b, fields, matches)
    if matches is None:
        fields = with_aliases(a, b, fields, matches := clear_matches(a, b, fields))
    result = list(with_synonyms(a, b, fields, matches))
    cells = (_cells(values_of(a, result[n], "a"), values_of(b, result[n], "b"), matches) for n in unlearnt)
    lost = needs.lost_scripts([two for own in cells for two in own])
    for n in unlearnt:
        result[n] = result[n].but(spelling=_spelling(a, b, result[n], matches, lost))
    return tuple(result)


def _is_open(a: Records, b: Records, pair: FieldPair) -> bool:
    if pair.spelling or not pair.kind.has_words or pair.combine == "pool" or pair.digits:
        return False
    return pair.synonyms is None or scripts_differ(_some(a, pair, "a"), _some(b, pair, "b"))


def _spelling(a: Records, b: Records, pair: FieldPair, matches: Pairs, scripts_lost: bool) -> Spelling | None:
    """None if the files spell the field alike, or if a few values in other scripts have no spelling to be matched."""
    left, right = values_of(a, pair, "a"), values_of(b, pair, "b")
    some = [_some(a, pair, "a"), _some(b, pair, "b")]

    def learnt(more: Matches = (), abbreviated: bool = False) -> Spelling:
        """From the values as they will be compared."""
        x, y = (respelled(column, pair.synonyms or ()) for column in (left, right))
        likely = [*_cells(x, y, matches), *more, *_own_aliases(a, pair, "a"), *_own_aliases(b, pair, "b")]
        return learn_spelling(Pool.of(x.values, y.values, likely), abbreviated)

    if scripts_differ(*some) and not (scripts_lost and all(map(needs.seldom_foreign, some))):
        return learnt()
    if pair.kind is Kind.CATEGORY or not all(some) or np.mean([*map(len, some[0] + some[1])]) > _SHORT:
        return None
    if pair.kind.is_text:
        spelt_out = needs.acronyms(left.values, right.values) + needs.acronyms(right.values, left.values)
        if spelt_out or needs.shortened(_cells(left, right, matches)):
            return learnt(spelt_out, abbreviated=True)
    if left is not right and needs.respelt(left.values, right.values) and (found := learnt()).rewrites:
        return found
    return None


def _some(records: Records, pair: FieldPair, side: Side) -> list[str]:
    return [value for column in columns_of(records, pair, side) for value in sample(column.folded, 200)]


def _own_aliases(records: Records, pair: FieldPair, side: Side) -> Iterator[tuple[str, str]]:
    """Each alias of some records, beside the record's first name."""
    if any(lists := pair.lists(side)):
        both = zip(columns_of(records, pair, side), lists, strict=True)
        columns = [column.listed(pair.kind) if is_list else column.guessed(pair.kind) for column, is_list in both]
        rows = np.flatnonzero(
            np.isin(columns[-1].codes, np.arange(1, size := len(columns[-1].values), size // 1500 + 1))
        )
        for cells in {*zip(*(c.values.take(c.codes[rows]).to_pylist() for c in columns), strict=True)}:
            names = [name for cell in cells for name in cell.split(STANDARD_SEPARATOR) if name]
            yield from ((names[0], name) for name in names[1:])


def _cells(a: Coded, b: Coded, matches: Pairs) -> Matches:
    cells = (column.values.take(column.codes[rows]).to_pylist() for column, rows in ((a, matches.a), (b, matches.b)))
    return [(x, y) for x, y in zip(*cells, strict=True) if x and y]


def across_scripts(left: Sequence[Column], right: Sequence[Column]) -> list[FieldPair]:
    """Spare columns in two scripts whose values find far more partners than they do when written backwards."""
    spare = [[column for column in side if column.kind.has_words] for side in (left, right)]
    samples = {column: sample(column.folded, 100) for side in spare for column in side}
    couples = [(x, y) for x in spare[0] for y in spare[1] if scripts_differ(samples[x], samples[y])]
    pairs: list[FieldPair] = []
    scored = [(_beyond_chance(x, y), x, y) for x, y in couples[:_MOST_COUPLES]]
    for share, x, y in sorted(scored, key=lambda one: (-one[0], one[1].name, one[2].name)):
        if share > 0 and all(x.names != pair.a and y.names != pair.b for pair in pairs):
            pairs.append(FieldPair(a=x.names, b=y.names, kind=common_kind(x.kind, y.kind)))
    return pairs


def _beyond_chance(x: Column, y: Column) -> float:
    """The share of values with a clear partner, or 0 if chance could explain it."""
    pool, aligner = Pool.of(x.folded.values, y.folded.values, most=_TRIED), Aligner.read("")
    if not pool.asked or not pool.among:
        return 0
    backwards = replace(pool, among=[text[::-1] for text in pool.among])
    found, by_chance = (len(one.matches(aligner, NO_VOWELS, turned=True)[0]) for one in (pool, backwards))
    return (found - by_chance) / len(pool.asked) if found >= 2 * by_chance + 3 else 0
