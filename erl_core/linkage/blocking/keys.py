"""Candidates that share a rare value, or a rare pair of values, with the record."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from erl_core.domain.records import Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Pairs, Progress, Rows, silent
from erl_core.linkage.blocking.tfidf import top_products
from erl_core.linkage.blocks import concatenate, keep_best, place_in_group
from erl_core.linkage.comparison.levels import day_and_month_in_any_order
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.census import Census, at_hand
from erl_core.linkage.terms.cutting import Hashes
from erl_core.linkage.terms.values import Values, field_values
from erl_core.linkage.threads import chunks, in_threads

MOST_POSTINGS = 30
"""A key that more B records hold is not used, which bounds the work for each record whatever the skew."""
MOST_FIELDS = 10
WIDER = 4
"""Keys see only exact agreement, so the search returns more than k and the values' spelling chooses among them."""

Column = tuple[Values, int]
Family = tuple[tuple[Column, ...], ...]
"""Sets of columns whose keys can meet, such as (first name, date) and (surname, date)."""


@dataclass(frozen=True)
class KeyBlocker:
    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        progress("Counting values", 0)
        fields = informative(inputs)
        query, index = _incidence(families(list(fields)), inputs)
        likeness = Likeness(fields)

        def search(rows: slice) -> Pairs:
            pairs, _ = top_products(query[rows], index, WIDER * k + inputs.one_file, rows.start)
            pairs = pairs[pairs.a != pairs.b] if inputs.one_file else pairs
            return keep_best(pairs, likeness.of(pairs), k)

        parts, found = chunks(len(inputs.a), 5_000), []
        for pairs in in_threads(search, parts):
            found.append(pairs)
            progress("Finding candidates", 0.5 + 0.5 * len(found) / len(parts))
        return concatenate(found)


def informative(inputs: Inputs, census: Census = at_hand) -> dict[Values, float]:
    """The fields that say most about a record, each with its entropy in nats."""
    weights = {f: entropy(f, census) for f in field_values(inputs)}
    return {f: weights[f] for f in sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_FIELDS]}


def entropy(f: Values, census: Census = at_hand) -> float:
    """The mean surprise of a record's value. A blank has none."""
    counts, total = census(f.name, f.vocabulary.hashes, f.counts, int(f.counts.sum()))
    cells = len(f.a[0]) + len(f.b[0]) * (f.a is not f.b)
    return float(f.counts @ np.log(max(total, 1) / np.maximum(counts, 1)) / max(cells, f.counts.sum(), 1))


def families(fields: Sequence[Values]) -> dict[str, Family]:
    """By name: each field, each pair of fields, and "" for the whole record."""
    columns = [(f, n) for f in fields for n in range(max(len(f.a), len(f.b)))]
    result: defaultdict[str, list[tuple[Column, ...]]] = defaultdict(list)
    for members in [*combinations(columns, 1), *combinations(columns, 2)]:
        if len(members) == 1 or members[0][0] is not members[1][0]:
            result["\0".join(sorted(_space(f) for f, _ in members))].append(members)
    result[""].append(tuple(columns))
    return {name: tuple(members) for name, members in result.items()}


def keys(name: str, family: Family, side: str) -> tuple[Rows, Hashes]:
    """The keys of one side's records. A blank makes no key, except as a part of the whole record."""
    found = []
    for members in family:
        codes = [(f, getattr(f, side)[min(n, len(getattr(f, side)) - 1)]) for f, n in members]
        filled = [column != 0 for _, column in codes]
        rows = np.flatnonzero(np.all(filled, axis=0) if name else np.any(filled, axis=0)).astype(np.int32)
        key = np.zeros(len(rows), np.uint64)
        for f, column in codes:
            hashes = f.vocabulary.derived(day_and_month_in_any_order) if f.kind == Kind.DATE else f.vocabulary.hashes
            key += hashes[column[rows]] * (cutting.hashed(pa.array([_space(f)]))[0] | np.uint64(1))
        found.append((rows, key))
    return np.concatenate([rows for rows, _ in found]), np.concatenate([key for _, key in found])


class Likeness:
    """A quick likeness of two records: for each field, the share of character pairs that its values have in common."""

    def __init__(self, fields: dict[Values, float]) -> None:
        # Names are also taken together, so that swapping them costs little.
        names = [f for f in fields if f.kind == Kind.NAME]
        groups = [[f] for f in fields] + [names] * (len(names) > 1)
        self.weights = np.array([np.mean([fields[f] for f in group]) for group in groups], np.float32)
        self.a, self.b = (
            np.column_stack([np.bitwise_or.reduce([s for f in g for s in _signatures(f, side)]) for g in groups])
            for side in "ab"
        )

    def of(self, pairs: Pairs) -> Floats:
        a, b = self.a.take(pairs.a, axis=0), self.b.take(pairs.b, axis=0)
        shared = np.bitwise_count(a & b).astype(np.float32) / np.maximum(np.bitwise_count(a | b), 1)
        shared[(a == 0) | (b == 0)] = 0.4  # a blank lies between agreement and disagreement
        return np.einsum("pf,f->p", np.maximum(shared, 0.25), self.weights)


def _space(f: Values) -> str:
    return "\1name" if f.kind == Kind.NAME else f.name


def _signatures(f: Values, side: str) -> list[Hashes]:
    return [f.vocabulary.derived(_character_pairs)[codes] for codes in getattr(f, side)]


def _character_pairs(texts: pa.Array) -> Hashes:
    padded = pc.replace_substring_regex(texts, r"^(.{1,30}).*", r" \1 ")
    return cutting.signatures(cutting.runs(padded, 2), len(texts))


def _incidence(key_families: dict[str, Family], inputs: Inputs) -> tuple[csr_array, csr_array]:
    """A records by usable keys, and usable keys by B records."""

    def usable(name: str) -> tuple[Rows, Rows, Rows, Rows]:
        a_rows, a_keys = keys(name, key_families[name], "a")
        b_rows, b_keys = (a_rows, a_keys) if inputs.one_file else keys(name, key_families[name], "b")
        codes, distinct = pd.factorize(np.concatenate([a_keys, b_keys]))
        a_codes, b_codes = codes[: len(a_keys)], codes[len(a_keys) :]
        postings = np.bincount(b_codes, minlength=len(distinct))
        used = (postings > inputs.one_file) & (np.bincount(a_codes, minlength=len(distinct)) > 0)
        if name:
            used &= postings <= MOST_POSTINGS
        number = np.cumsum(used, dtype=np.int32) - 1
        in_a, in_b = used[a_codes], used[b_codes]
        posted = Pairs.from_keys(np.sort(Pairs(number[b_codes[in_b]], b_rows[in_b]).keys))
        if not name:  # Identical records are all equally good, so the first few stand for the rest.
            posted = posted[place_in_group(posted.a) < MOST_POSTINGS]
        return a_rows[in_a], number[a_codes[in_a]], np.bincount(posted.a).astype(np.int32), posted.b

    by_family, start = list(in_threads(usable, key_families)), 0
    for _, numbers, counts, _ in by_family:
        numbers += start
        start += len(counts)
    a_rows, a_keys, postings, b_rows = (np.concatenate(parts) for parts in zip(*by_family, strict=True))
    del by_family
    weights = 1 / postings.astype(np.float32)
    query = csr_array((weights[a_keys], (a_rows, a_keys)), (len(inputs.a), len(postings)))
    starts = np.concatenate([[0], np.cumsum(postings)]).astype(np.int32)
    return query, csr_array((np.ones(len(b_rows), np.float32), b_rows, starts), (len(postings), len(inputs.b)))
