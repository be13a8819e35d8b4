"""Candidates that share a rare value, or a rare pair of values, with the record."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import combinations, pairwise, zip_longest
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from erl_core.domain.records import Census, Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Pairs, Progress, Rows, silent
from erl_core.domain.threads import chunks, in_threads
from erl_core.linkage.blocking.tfidf import top_products
from erl_core.linkage.blocks import concatenate, keep_best, place_in_group
from erl_core.linkage.comparison.levels import cells, day_and_month_in_any_order
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.cutting import Hashes
from erl_core.linkage.terms.values import Values, field_values

MOST_POSTINGS = 30
"""A key that more B records hold is not used, which bounds the work for each record whatever the skew."""
FAR_POSTINGS = 6
"""A large cluster makes all its own keys too common. So a search for far candidates meets their first few holders."""
MOST_FIELDS = 10
FEW_RECORDS = 200
"""Up to so many, all families are searched in one pass. More are searched a family at a time, to spare memory."""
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
        chosen, low = families(named(inputs, fields)), _low_bits(len(inputs.b))

        def posted(name: str) -> Hashes:
            _, rows, hashes = keys({name: chosen[name]}, "b")
            return np.sort(hashes & ~low | rows.astype(np.uint64))

        return cls(fields, dict(zip(chosen, in_threads(posted, chosen), strict=True)), signatures(inputs, fields, "b"))

    def query(self, inputs: Inputs, k: int, far: bool = False, progress: Progress = silent) -> Pairs:
        asked, index = self._incidence(inputs, far)
        own = self.signatures if inputs.one_file else signatures(inputs, self.fields, "a")
        weights = signature_weights(inputs, self.fields)

        def search(rows: slice) -> Pairs:
            pairs = top_products(asked[rows], index, WIDER * k + inputs.one_file, rows.start)
            pairs = pairs[pairs.a != pairs.b] if inputs.one_file else pairs
            return keep_best(pairs, likeness(own, self.signatures, weights, pairs), k)

        parts, found = chunks(len(inputs.a), 5_000), []
        for pairs in in_threads(search, parts):
            found.append(pairs)
            progress("Finding candidates", 0.4 + 0.6 * len(found) / len(parts))
        return concatenate(found)

    def nearness(self, inputs: Inputs, pairs: Pairs) -> Floats:
        own, weights = signatures(inputs, self.fields, "a"), signature_weights(inputs, self.fields)
        return likeness(own, self.signatures, weights, pairs)

    def _incidence(self, inputs: Inputs, far: bool) -> tuple[csr_array, csr_array]:
        """A records by usable keys, and usable keys by B records."""
        chosen, low = families(named(inputs, self.fields)), _low_bits(len(self.signatures))

        def usable(names: list[str]) -> tuple[Rows, Rows, Rows, Rows, Rows]:
            family, rows, hashes = keys({name: chosen[name] for name in names}, "a")
            hashes &= ~low
            order = np.lexsort((hashes, family)) if names[1:] else np.argsort(hashes)
            rows, hashes = rows[order], hashes[order]
            new = np.append(True, (hashes[1:] != hashes[:-1]) | (family[1:] != family[:-1]))[: len(rows)]
            family, lowest = family[new], hashes[new]
            highest, postings = lowest | low, [self.postings[name] for name in names]
            first, holders = np.empty((2, len(family)), np.intp)
            for own, part in zip(postings, _slices(family, len(names)), strict=True):
                first[part], holders[part] = own.searchsorted(lowest[part]), own.searchsorted(highest[part], "right")
            holders -= first
            # Identical records are all equally good, so the first few stand for the rest.
            whole = np.array([not name for name in names])[family]
            taken = np.where(holders <= MOST_POSTINGS, holders, np.where(whole, MOST_POSTINGS, FAR_POSTINGS * far))
            used = (holders > inputs.one_file) & (taken > 0)
            key, which = np.cumsum(new, dtype=np.int32) - 1, np.repeat(np.flatnonzero(used), taken[used])
            numbers = (np.cumsum(used, dtype=np.int32) - 1)[key[used[key]]]
            places, parts = first[which] + place_in_group(which), _slices(family[which], len(names))
            b_rows = np.concatenate([own[places[part]] for own, part in zip(postings, parts, strict=True)]) & low
            holders = np.where(whole, taken, holders)[used].astype(np.int32)
            return rows[used[key]], numbers, holders, taken[used].astype(np.int8), b_rows.astype(np.int32)

        batches = [list(chosen)] if len(inputs.a) <= FEW_RECORDS else [[name] for name in chosen]
        by_family, start = list(in_threads(usable, batches)), 0
        for _, numbers, holders, *_ in by_family:
            numbers += start
            start += len(holders)
        a_rows, numbers, holders, taken, b_rows = (np.concatenate(parts) for parts in zip(*by_family, strict=True))
        del by_family
        asked = csr_array(((1 / holders.astype(np.float32))[numbers], (a_rows, numbers)), (len(inputs.a), start))
        starts = np.concatenate([[0], np.cumsum(taken, dtype=np.int64)]).astype(np.int32)
        return asked, csr_array((np.ones(len(b_rows), np.float32), b_rows, starts), (start, len(self.signatures)))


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


def keys(chosen: dict[str, Family], side: str) -> tuple[Rows, Rows, Hashes]:
    """The keys of one side's records, family by family, each with the number of its family and its row.

    A blank makes no key, except as a part of the whole record.
    """
    places: dict[Column, int] = {}
    sets = [
        (number, len(members) if name else 1, [places.setdefault(column, len(places)) for column in members])
        for number, (name, family) in enumerate(chosen.items())
        for members in family
    ]
    codes = [_column(f, side, n) for f, n, _ in places]
    # A last row of zeros fills the smaller sets up.
    salted = np.zeros((len(places) + 1, len(codes[0])), np.uint64)
    filled = np.zeros(salted.shape, np.int16)
    for place, ((f, _, form), column) in enumerate(zip(places, codes, strict=True)):
        np.multiply(_forms(f)[form][column], _salt(_space(f)), out=salted[place])
        filled[place] = column != 0
    numbers, least, members = zip(*sets, strict=True)
    first, *others = np.array(list(zip_longest(*members, fillvalue=-1)))
    hashes, count = salted[first], filled[first]
    for other in others:
        hashes += salted[other]
        count += filled[other]
    made = count >= np.array(least, np.int16)[:, None]
    rows = np.broadcast_to(np.arange(made.shape[1], dtype=np.int32), made.shape)[made]
    return np.repeat(np.array(numbers, np.int16), np.count_nonzero(made, axis=1)), rows, hashes[made]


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
    shared = np.bitwise_count(a & b).astype(np.float32) / np.maximum(np.bitwise_count(a | b), 1)
    shared[(a == 0) | (b == 0)] = 0.4  # a blank lies between agreement and disagreement
    return np.einsum("pf,f->p", np.maximum(shared, 0.25), weights)


def _column(f: Values, side: str, n: int) -> Rows:
    """A side with fewer columns repeats its last. How many aliases the other side has must make no difference."""
    columns = getattr(f, side)
    return np.zeros_like(columns[0]) if f.has_aliases and n >= len(columns) else columns[min(n, len(columns) - 1)]


def _slices(family: Rows, count: int) -> list[slice]:
    """The stretch of each family, where their numbers are sorted."""
    return [slice(*ends) for ends in pairwise(family.searchsorted(np.arange(count + 1, dtype=family.dtype)).tolist())]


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


def _low_bits(rows: int) -> np.uint64:
    return np.uint64((1 << rows.bit_length()) - 1)
