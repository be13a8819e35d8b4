"""Candidates that share a rare value, or a rare pair of values, with the record."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import combinations
from typing import Self

import numpy as np
import pyarrow as pa

from erl_core.domain.records import Census, Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Mask, Pairs, Progress, Rows, silent
from erl_core.domain.threads import chunks, in_threads
from erl_core.linkage.blocking.postings import MET_AT_ONCE, heaviest, posted, stretches
from erl_core.linkage.blocks import concatenate, keep_best
from erl_core.linkage.comparison.levels import cells, day_and_month_in_any_order
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.cutting import Hashes
from erl_core.linkage.terms.values import Values, field_values

MOST_POSTINGS = 30
"""A key that more B records hold is not used, which bounds the work for each record whatever the skew."""
FAR_POSTINGS = 6
"""A large cluster makes all its own keys too common. So a search for far candidates meets their first few holders."""
MOST_FIELDS = 10
WIDER = 4
"""Keys see only exact agreement, so the search returns more than k and the values' spelling chooses among them."""

_CELLS = {kind: partial(cells, kind) for kind in Kind}

Column = tuple[Values, int, int]
"""A field, one of its columns, and one of the forms in which its values make keys."""
Family = tuple[tuple[Column, ...], ...]
"""Sets of columns whose keys can meet, such as (first name, date) and (surname, date)."""


@dataclass(frozen=True, eq=False)
class KeyIndex:
    fields: dict[str, float]
    """The fields that make keys, each with its entropy."""
    postings: dict[str, Hashes]
    """For each family, its keys with a B row in their low bits, sorted."""
    signatures: Hashes

    @classmethod
    def of(cls, inputs: Inputs, fields: dict[str, float] | None = None) -> Self:
        fields = fields or informative(inputs)
        chosen = families(named(inputs, fields))
        signed = signatures(inputs, fields, "b")
        postings = in_threads(lambda name: posted(*keys({name: chosen[name]}, "b")), chosen)
        return cls(fields, dict(zip(chosen, postings, strict=True)), signed)

    def query(self, inputs: Inputs, k: int, far: bool = False, progress: Progress = silent) -> Pairs:
        chosen = families(named(inputs, self.fields))
        postings = [self.postings[name] for name, family in chosen.items() for _ in family]
        own = self.signatures if inputs.one_file else signatures(inputs, self.fields, "a")
        weights, size = signature_weights(inputs, self.fields), len(self.signatures)

        def search(rows: slice) -> Pairs:
            (first, holders), found = stretches(postings, size, *keys(chosen, "a", rows)), []
            # Identical records are all equally good, so the first few holders of the whole record stand for the rest.
            np.minimum(holders[-1], MOST_POSTINGS, out=holders[-1])
            taken = np.where(holders <= MOST_POSTINGS, holders, FAR_POSTINGS * far)
            for part in chunks(first.shape[1], MET_AT_ONCE):
                met = heaviest(postings, size, first[:, part], holders[:, part], taken[:, part], WIDER * k + 1)
                pairs = Pairs(met.a + np.int32(rows.start + part.start), met.b)
                pairs = pairs[pairs.a != pairs.b] if inputs.one_file else pairs
                found.append(keep_best(pairs, likeness(own, self.signatures, weights, pairs), k))
            return concatenate(found)

        parts, found = chunks(len(inputs.a), int(np.clip(size // 8, 3_000, 50_000))), []
        for pairs in in_threads(search, parts):
            found.append(pairs)
            progress("Finding candidates", len(found) / len(parts))
        return concatenate(found)

    def nearness(self, inputs: Inputs, pairs: Pairs) -> Floats:
        own, weights = signatures(inputs, self.fields, "a"), signature_weights(inputs, self.fields)
        return likeness(own, self.signatures, weights, pairs)


def informative(inputs: Inputs) -> dict[str, float]:
    """The fields that say most about a record, each with its entropy in nats."""
    weights = {f.name: entropy(f, inputs.census) for f in field_values(inputs)}
    return {name: weights[name] for name in sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_FIELDS]}


def named(inputs: Inputs, names: dict[str, float]) -> list[Values]:
    by_name = {f.name: f for f in field_values(inputs)}
    return [by_name[name] for name in names]


def entropy(f: Values, census: Census) -> float:
    """The mean surprise of a record's value. A blank has none."""
    counts, total = census(f.name, f.vocabulary.hashes, f.counts, int(f.counts.sum()))
    cells = len(f.a[0]) + len(f.b[0]) * (f.a is not f.b)
    return float(f.counts @ np.log(max(total, 1) / np.maximum(counts, 1)) / max(cells, f.counts.sum(), 1))


def families(fields: Sequence[Values]) -> dict[str, Family]:
    """By name: each field, each pair of fields, and "" for the whole record."""
    columns = [(f, n, form) for f in fields for n in range(max(len(f.a), len(f.b))) for form in range(len(_forms(f)))]
    result: defaultdict[str, list[tuple[Column, ...]]] = defaultdict(list)
    spaces = {f: _space(f) for f in fields}
    for members in [*combinations(columns, 1), *combinations(columns, 2)]:
        if len(members) == 1 or members[0][0] is not members[1][0]:
            result["\0".join(sorted([spaces[member[0]] for member in members]))].append(members)
    result[""].append(tuple((f, n, form) for f, n, form in columns if not (n and f.has_aliases)))
    return {name: tuple(members) for name, members in result.items()}


def keys(chosen: dict[str, Family], side: str, rows: slice = slice(None)) -> tuple[Hashes, Mask]:
    """The key of each set of columns, family by family, for each record. Also where it counts.

    A blank makes no key, except as a part of the whole record.
    """
    places: dict[Column, int] = {}
    sets = [[places.setdefault(c, len(places)) for c in members] for family in chosen.values() for members in family]
    codes = [_column(f, side, n)[rows] for f, n, _ in places]
    salted = np.array([_forms(f)[form][c] * _salt(_space(f)) for (f, _, form), c in zip(places, codes, strict=True)])
    filled, whole = np.array(codes) != 0, [sets.pop()] if "" in chosen else []
    first, second = np.array([(members[0], members[-1]) for members in sets], int).reshape(-1, 2).T
    hashes, made = salted[first], filled[first] & filled[second]
    np.add(hashes, salted[second], out=hashes, where=(first != second)[:, None])
    hashes = np.vstack([hashes, *(salted[members].sum(axis=0) for members in whole)])
    return hashes, np.vstack([made, *(filled[members].any(axis=0) for members in whole)])


def signatures(inputs: Inputs, fields: dict[str, float], side: str) -> Hashes:
    """For each record and group of fields, its pairs of characters, or its cells of the map or clock, as 64 bits."""

    def bits(f: Values) -> Hashes:
        if grids := _cells(f):
            return np.bitwise_or.reduce([cutting.bit(grid) * (grid != 0) for grid in grids])
        return f.vocabulary.derived(cutting.spellings)

    groups = _groups(inputs, fields)
    return np.column_stack([np.bitwise_or.reduce([bits(f)[c] for f in g for c in getattr(f, side)]) for g in groups])


def signature_weights(inputs: Inputs, fields: dict[str, float]) -> Floats:
    return np.array([np.mean([fields[f.name] for f in group]) for group in _groups(inputs, fields)], np.float32)


def likeness(a_signatures: Hashes, b_signatures: Hashes, weights: Floats, pairs: Pairs) -> Floats:
    """A quick likeness of two records: for each field, the share of its bits that they have in common."""
    a, b = a_signatures.take(pairs.a, axis=0), b_signatures.take(pairs.b, axis=0)
    of_a, of_b, both = np.bitwise_count(a), np.bitwise_count(b), np.bitwise_count(a & b)
    blank = (np.minimum(of_a, of_b) == 0).view(np.uint8)  # It counts 2/5, between agreement and disagreement.
    shared = np.divide(both + 2 * blank, (of_a + of_b - both) * (1 - blank) + 5 * blank, dtype=np.float32)
    return np.einsum("pf,f->p", np.maximum(shared, 0.25, out=shared), weights)


def _column(f: Values, side: str, n: int) -> Rows:
    """A side with fewer columns repeats its last. How many aliases the other side has must make no difference."""
    columns = getattr(f, side)
    return np.zeros_like(columns[0]) if f.has_aliases and n >= len(columns) else columns[min(n, len(columns) - 1)]


def _groups(inputs: Inputs, fields: dict[str, float]) -> list[list[Values]]:
    """Names are also taken together, so that swapping them costs little."""
    names = [f for f in named(inputs, fields) if f.kind == Kind.NAME]
    return [[f] for f in named(inputs, fields)] + [names] * (len(names) > 1)


def _forms(f: Values) -> list[Hashes]:
    if f.kind == Kind.DATE:
        return [f.vocabulary.derived(day_and_month_in_any_order)]
    return _cells(f) or [f.vocabulary.hashes]


def _cells(f: Values) -> list[Hashes]:
    return f.vocabulary.derived(_CELLS[f.kind])


def _space(f: Values) -> str:
    return "\1name" if f.kind == Kind.NAME else f.name


@lru_cache(maxsize=1024)
def _salt(space: str) -> np.uint64:
    return cutting.hashed(pa.array([space]))[0] | np.uint64(1)
