"""Words that replace each other in clear matches, whatever their language.

A few clear matches are really relatives or variants, in which "mr" replaces "ms" and "white" replaces "black". So it
takes one more sign that two words mean the same: one abbreviates the other, or only one file ever uses it, or the
field is a mere attribute of records that agree on what identifies them.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.odds import divergence
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.stages import Mask, Pairs, Rows
from erl_core.intake.pairing.matches import clear_matches, values_of
from erl_core.intake.values.columns import sample
from erl_core.intake.values.standard import Coded
from erl_core.intake.values.text import fold
from erl_core.intake.values.words import by_word, on_every_core, replaced

Synonyms = tuple[tuple[str, str], ...]

MOST_SYNONYMS = 60
_LEAST_TIMES = 3
_BEYOND_CHANCE = 8.0
"""In nats."""
_LONGEST = 4
_PUNCTUATION = ",.;:()[]\"'/!?-"
_PERSONAL = (Kind.NAME, Kind.EMAIL, Kind.PHONE)


class _Gap(NamedTuple):
    """Words that one value has and another lacks, between two that they share."""

    before: str
    after: str
    phrases: set[str]


def respelled(column: Coded, synonyms: Synonyms) -> Coded:
    """With each word or phrase that has a synonym replaced by it."""
    if not synonyms:
        return column
    old, new, phrases = _folded(tuple(synonyms))

    def looked_up(words: pa.Array) -> pa.Array:
        return pc.coalesce(new.take(pc.index_in(pc.ascii_trim(words, _PUNCTUATION), old)), words)

    return column.mapped(on_every_core(lambda texts: by_word(replaced(texts, *phrases), looked_up))(column.values))


@lru_cache(maxsize=64)
def _folded(synonyms: tuple[tuple[str, str], ...]) -> tuple[pa.Array, pa.Array, list[tuple[str, str]]]:
    """The words, what they are read as, and the steps that replace those of several words."""
    old, new = (fold(pa.array(side, pa.large_string())) for side in zip(*synonyms, strict=True))
    phrases = [
        ("(^| )" + "[,.]? ".join(map(re.escape, phrase.split())) + "[,.]?( |$)", r"\1" + by.replace("\\", "") + r"\2")
        for phrase, by in zip(old.to_pylist(), new.to_pylist(), strict=True)
        if " " in phrase
    ]
    return old, new, phrases


def with_synonyms(
    a: Records, b: Records, fields: Sequence[FieldPair], matches: Pairs | None = None
) -> tuple[FieldPair, ...]:
    """The fields, with synonyms learnt for those that leave them open."""
    unlearnt = [pair for pair in fields if pair.synonyms is None and pair.kind.has_words]
    if not unlearnt:
        return tuple(fields)
    matches = clear_matches(a, b, fields) if matches is None else matches
    sides = {pair: (values_of(a, pair, "a"), values_of(b, pair, "b")) for pair in {*unlearnt, *_personal(fields)}}
    agreeing = [_equal(*sides[pair], matches) for pair in _personal(fields)]
    confirmed = np.mean(agreeing, axis=0) > 0.6 if agreeing else np.zeros(len(matches), bool)
    return tuple(
        pair.but(synonyms=_learn(*sides[pair], pair.kind, matches, confirmed)) if pair in unlearnt else pair
        for pair in fields
    )


def _personal(fields: Sequence[FieldPair]) -> list[FieldPair]:
    return [pair for pair in fields if pair.kind in _PERSONAL]


def _equal(a: Coded, b: Coded, matches: Pairs) -> Mask:
    same = pc.equal(a.values.take(a.codes[matches.a]), b.values.take(b.codes[matches.b]))
    return np.asarray(same) & (a.codes[matches.a] > 0)


def _learn(a: Coded, b: Coded, kind: Kind, matches: Pairs, confirmed: Mask) -> Synonyms:
    left, right = _cells(a, matches.a), _cells(b, matches.b)
    rows = [(x, y, sure) for x, y, sure in zip(left, right, confirmed.tolist(), strict=True) if x and y]
    turned = [(y, x, sure) for x, y, sure in rows]
    ways = [(rows + turned, a, b)] if a is b else [(rows, a, b), (turned, b, a)]
    found = [one for way in ways for one in _replacements(*way, kind)]
    synonyms: dict[str, str] = {}
    # The commonest first, and of equals the longest, so that "nsw" becomes "new south wales" and not "wales".
    found.sort(key=lambda one: (-one[0], -(one[1] + one[2]).count(" "), len(one[1]), one))
    for _, old, new in found:
        # No word is replaced twice, and none both replaces and is replaced.
        taken = any(_overlap(old, x) or _overlap(old, y) or _overlap(new, x) for x, y in synonyms.items())
        if not taken and len(synonyms) < MOST_SYNONYMS:
            synonyms[old] = new
    return tuple(sorted(synonyms.items()))


def _replacements(
    rows: Sequence[tuple[list[str], list[str], bool]], own: Coded, other: Coded, kind: Kind
) -> Iterator[tuple[int, str, str]]:
    """How often, which words of the first values are replaced, and by what."""
    gone, come = Counter[str](), Counter[str]()
    pairs, sure = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for x, y, confirmed in (row for row in rows if row[0] != row[1]):
        olds, news = _lacking(x, y, kind), _lacking(y, x, kind)
        in_place = {
            pair
            for old, new in product(olds, news)
            if old.before == new.before or old.after == new.after
            for pair in product(old.phrases, new.phrases)
        }
        come.update({phrase for gap in news for phrase in gap.phrases})
        gone.update({old for old, _ in in_place})
        pairs.update(in_place)
        sure.update(in_place if confirmed else ())
    # An initial stands for many names, and "sam" for more than one.
    least_old, least_new, share = {Kind.CATEGORY: (1, 1, 0.7), Kind.NAME: (3, 3, 0.9)}.get(kind, (1, 3, 0.7))
    likely = {
        (old, new): times
        for (old, new), times in pairs.items()
        if times >= max(_LEAST_TIMES, share * gone[old]) and len(old) >= least_old and len(new) >= least_new
    }
    if not likely:
        return
    texts = [(_spaced(x), _spaced(y)) for x, y, _ in rows]
    files = ["".join(_spaced(_words(value)) for value in sample(column, 2000)) for column in (own, other)]
    for (old, new), times in likely.items():
        holding = sum(f" {old} " in x for x, _ in texts)
        rate, chance = times / holding, come[new] / len(rows)
        if rate <= chance or holding * divergence(rate, chance) < _BEYOND_CHANCE:
            continue
        # Where one file writes 1 and 2 for the other's 0 and 1, reading 2 as 1 would make all the same.
        if np.mean([f" {new} " in y or f" {old} " in y for x, y in texts if f" {new} " in x] or [True]) < 0.5:
            continue
        here, there = (text.count(f" {old} ") / len(text) for text in files)
        one_sided = rate >= 0.6 and own is not other and there <= 0.1 * here and not _abbreviates(new, old)
        attribute = kind in (Kind.ADDRESS, Kind.ORGANISATION) and sure[old, new] >= max(5, 0.6 * times) and rate >= 0.3
        if (rate >= 0.25 and _abbreviates(old, new)) or one_sided or (attribute and not _abbreviates(new, old)):
            yield times, old, new


def _lacking(words: Sequence[str], others: Sequence[str], kind: Kind) -> list[_Gap]:
    """The runs of words that the others lack, each whole and word by word. Numbers stand for nothing else."""
    runs = [(shared, list(run)) for shared, run in groupby(["^", *words, "$"], {"^", *others, "$"}.__contains__)]
    if sum(len(run) for shared, run in runs if not shared) > _LONGEST:
        return []
    gaps = []
    for (_, before), (shared, run), (_, after) in zip(runs, runs[1:], runs[2:], strict=False):
        phrases = {" ".join(run)}
        if kind is not Kind.CATEGORY:
            phrases = {one for one in phrases.union(run) if not any(map(str.isdigit, one))}
        gaps += [] if shared else [_Gap(before[-1], after[0], phrases)]
    return gaps


def _overlap(x: str, y: str) -> bool:
    return f" {x} " in f" {y} " or f" {y} " in f" {x} "


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    in_order = all(letter in letters for letter in short if letter.isalpha())
    return in_order and short[0] == long[0] and len(long) >= len(short) + 2 and len(long) >= 4


def _cells(column: Coded, rows: Rows) -> list[list[str]]:
    return [*map(_words, column.values.take(column.codes[rows]).to_pylist())]


def _words(value: str) -> list[str]:
    return [word for raw in value[:300].split() if (word := raw.strip(_PUNCTUATION))]


def _spaced(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "
