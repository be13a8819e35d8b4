"""Measures of words and free text. NaN means that there was nothing to compare."""

from functools import reduce
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq, Prefix
from rapidfuzz.process import cpdist
from scipy.sparse import csr_array

from erl_core.domain.records import Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Pairs, Rows
from erl_core.linkage.comparison.spellings import Best, compared_values
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.bags import Bags, bags_of, beginnings, in_parts
from erl_core.linkage.terms.census import FEWEST_HOLDERS
from erl_core.linkage.terms.values import Values, field_values

WHOLE = "whole record"
DIRECTIONS = ("of A in B", "of B in A")
WHICH_WORD = "strange word,"
"""Begins the name of a measure that is no amount, but the hash of a common word that the other record lacks."""
AS_IF_WORDS, AS_IF_WEIGHT = 10, 30
"""The network has met few long texts. So what one lacks, and its weight, count as in a text of so many words."""
PLENTY = 5
"""With so many short fields, their levels of agreement say all that their words would."""

_SPELT_BY_CHANCE = (Kind.NUMBER, Kind.DATE, Kind.TIME, Kind.PLACE)

Measures = dict[tuple[str, str], Floats]
"""By field and measure."""


def worded(inputs: Inputs) -> list[Values]:
    fields = field_values(inputs)
    return list(compress(fields, are_worded([f.kind for f in fields])))


def are_worded(kinds: list[Kind]) -> list[bool]:
    """Which fields are compared by their words. This depends on the kinds alone, so a model always finds its own."""
    few = sum(not kind.is_text for kind in kinds) < PLENTY
    return [kind.is_text or (few and kind in (Kind.NAME, Kind.ADDRESS)) for kind in kinds]


class TextMeasures:
    """A value is measured against its counterpart and, as words move between fields, the whole other record."""

    def __init__(self, inputs: Inputs) -> None:
        self.fields, self.texts = field_values(inputs), worded(inputs)
        self.bags = {cut.__name__: bags_of(inputs, cut) for cut in (cutting.trigrams, cutting.words, cutting.numbers)}
        self.rarity = {name: bags.rarity(inputs.census) for name, bags in self.bags.items()}
        self.rarest = self.bags["words"].greatest_rarity(inputs.census)
        self.common = _common(self.bags["words"].terms, self.rarest - self.rarity["words"])
        self.spellings, self.initials = self.bags["words"].spellings, self.bags["words"].initials

    def of(self, pairs: Pairs, best: dict[Values, Best]) -> Measures:
        result: Measures = {}
        chosen = {f: one.codes for f, one in best.items()}
        for name, bags in self.bags.items():
            parts = [
                self._overlaps(name, bags, pairs[part], {f: codes[part] for f, codes in chosen.items()})
                for part in in_parts(pairs, bags.a, bags.b)
            ]
            result |= _together(parts) if parts[1:] else parts[0]
        for f in self.texts:
            values = compared_values(f, pairs, best)
            a, b = values.a, values.b
            codes, (letters, counts) = f.vocabulary.derived(_codes), f.vocabulary.derived(_letters)
            result[f.name, "code of A in B"] = self._found(codes[a], "b", pairs.b)
            result[f.name, "code of B in A"] = self._found(codes[b], "a", pairs.a)
            start = cpdist(letters[a], letters[b], scorer=Prefix.similarity, dtype=np.float32) if len(a) else a
            result[f.name, "common start"] = _share(start, np.minimum(counts[a], counts[b])).astype(np.float32)
        for f in self.fields:
            if f.kind not in _SPELT_BY_CHANCE:
                result |= {
                    (f.name, measure): values
                    for measure, values in _in_order(f, compared_values(f, pairs, best)).items()
                }
        return result

    def _found(self, codes: np.ndarray, side: str, rows: Rows) -> Floats:
        """How nearly each code occurs in the record at its row, from 0 to 1."""
        result, filled = np.full(len(codes), np.nan, np.float32), codes != ""
        if filled.any():
            cells = (f.vocabulary.derived(_letters)[0][c[rows[filled]]] for f in self.fields for c in getattr(f, side))
            found = cpdist(codes[filled], reduce(np.add, cells), scorer=fuzz.partial_ratio, score_cutoff=60)
            result[filled] = found / 100
        return result

    def _overlaps(self, name: str, bags: Bags, pairs: Pairs, best: dict[Values, Pairs]) -> Measures:
        rarity = self.rarity[name]
        result: Measures = {}
        alone = len(self.fields) == 1
        if not alone:
            whole = bags.a[pairs.a], bags.b[pairs.b]
            both = whole[0].multiply(whole[1])
            result[WHOLE, f"{name} cosine"] = _cosine(both, *whole, rarity)
            for matrix in (*whole, both):
                matrix.data[:] = 1
            for direction, own in zip(DIRECTIONS, whole, strict=True):
                result[WHOLE, f"{name} {direction}"] = _share(both @ rarity, own @ rarity)
        for f in self.texts:
            terms = bags.values[f.name]
            if f in best:
                a, b = _in_floats(terms[best[f].a]), _in_floats(terms[best[f].b])
            else:
                a, b = _any_of(terms, f.a, pairs.a), _any_of(terms, f.b, pairs.b)
            both = a.multiply(b)
            result[f.name, f"{name} cosine"] = _cosine(both, a, b, rarity)
            shared = (both, both) if alone else (a.multiply(whole[1]), b.multiply(whole[0]))
            for direction, own, found in zip(DIRECTIONS, (a, b), shared, strict=True):
                result[f.name, f"{name} {direction}"] = _share(found @ rarity, own @ rarity)
            if name == "words":
                result |= {(f.name, measure): values for measure, values in self._words(f, (a, b), shared).items()}
            if name == "numbers":
                for letter, own, found in zip("AB", (a, b), shared, strict=True):
                    lacking = own - found
                    result[f.name, f"strange numbers of {letter}"] = np.log1p(np.diff(lacking.indptr), dtype=np.float32)
                    rarest = _by_row(np.maximum, lacking, rarity[lacking.indices])
                    result[f.name, f"strange number of {letter}"] = rarest / np.float32(self.rarest)
            if alone:
                measures = [f"{name} {measure}" for measure in ("cosine", *DIRECTIONS)]
                result |= {(WHOLE, measure): result[f.name, measure] for measure in measures}
        return result

    def _words(
        self, f: Values, own: tuple[csr_array, csr_array], shared: tuple[csr_array, csr_array]
    ) -> dict[str, Floats]:
        """A word that the other record lacks is *strange*, unless the words that it has instead are spelt alike."""
        rarity, spellings = self.rarity["words"], self.spellings
        left = [words - found for words, found in zip(own, shared, strict=True)]
        result: dict[str, Floats] = {}
        for side, (letter, direction) in enumerate(zip("AB", DIRECTIONS, strict=True)):
            words, lacking, other = own[side], left[side], left[1 - side]
            instead = np.repeat(_by_row(np.bitwise_or, other, spellings[other.indices]), np.diff(lacking.indptr))
            spelt = spellings[lacking.indices]
            chance = np.minimum(np.bitwise_count(instead), 56) / np.float32(64)
            covered = np.bitwise_count(spelt & instead) / np.maximum(np.bitwise_count(spelt), 1).astype(np.float32)
            strange = ((0.55 - (covered - chance) / (1 - chance)) / 0.3).clip(0, 1)
            scale = _as_if_short(f, np.diff(words.indptr), AS_IF_WORDS)
            if f.vocabulary.longest:  # So many other words would be spelt like any.
                strange = np.repeat(scale, np.diff(lacking.indptr))
            weight = strange * rarity[lacking.indices] / self.rarest
            initials = np.repeat(_by_row(np.bitwise_or, other, self.initials[other.indices]), np.diff(lacking.indptr))
            unlike = strange * (self.initials[lacking.indices] & initials == 0)
            measures = {
                f"rarest word {direction}": _by_row(np.maximum, shared[side], rarity[shared[side].indices]) / 10,
                f"rarest word {direction.replace(' in', ' not in')}": _by_row(
                    np.maximum, lacking, rarity[lacking.indices]
                )
                / 10,
                f"strange words of {letter}": np.log1p(_by_row(np.add, lacking, strange)),
                f"strange initials of {letter}": np.log1p(_by_row(np.add, lacking, unlike)),
                f"strange weight of {letter}": np.log1p(_by_row(np.add, lacking, weight)),
                f"strangest word of {letter}": _by_row(np.maximum, lacking, weight),
            }
            blank = np.diff(words.indptr) == 0
            result |= {name: np.where(blank, np.nan, values).astype(np.float32) for name, values in measures.items()}
            result[f"weight of {letter}"] = np.log1p(
                words @ rarity * _as_if_short(f, np.diff(words.indptr), AS_IF_WEIGHT)
            )
            for end, keys in self.common.items():
                word = _by_row(np.maximum, lacking, keys[lacking.indices]) & 0xFFFFFF
                result[f"{WHICH_WORD} {end} of {letter}"] = word.astype(np.float32)
        return result


def _as_if_short(f: Values, sizes: np.ndarray, most: int) -> Floats:
    """The factor for what is counted in each value."""
    return (most / sizes.clip(most) if f.vocabulary.longest else np.ones(len(sizes))).astype(np.float32)


def _together(parts: list[Measures]) -> Measures:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _in_order(f: Values, values: Pairs) -> dict[str, Floats]:
    """The letters that both values have in the same order, whatever the spacing. An abbreviation has no others."""
    which, distinct = pd.factorize(values.keys)
    codes, (letters, counts) = Pairs.from_keys(distinct), f.vocabulary.derived(_letters)
    a, b = (counts[side].astype(np.float32) for side in (codes.a, codes.b))
    common = cpdist(letters[codes.a], letters[codes.b], scorer=LCSseq.similarity, dtype=np.float32) if len(a) else a
    common[a * b == 0] = np.nan
    measures = {f"letters {direction}": _share(common, own) for direction, own in zip(DIRECTIONS, (a, b), strict=True)}
    measures["log letters apart"] = np.log1p((a + b - 2 * common) * _as_if_short(f, (a + b) / 2, 6 * AS_IF_WORDS))
    return {name: values[which] for name, values in measures.items()}


def _common(terms: cutting.Hashes, log_holders: Floats) -> dict[str, Rows]:
    """Keys that rank the common words both ways. Their low 24 bits, which a float32 holds exactly, are the hash."""
    holders, short = np.rint(np.exp(log_holders)).astype(np.int64), (terms >> np.uint64(40)).astype(np.int64)
    ranks = {"commonest": holders, "rarest": 2**32 - holders}
    return {end: np.where(holders >= FEWEST_HOLDERS, rank << 24 | short, 0) for end, rank in ranks.items()}


def _any_of(values: csr_array, columns: tuple[Rows, ...], rows: Rows) -> csr_array:
    return _in_floats(reduce(csr_array.maximum, (values[codes[rows]] for codes in columns)))


def _in_floats(rows: csr_array) -> csr_array:
    rows.data = rows.data.astype(np.float32)
    return rows


def _cosine(both: csr_array, a: csr_array, b: csr_array, rarity: Floats) -> Floats:
    weight = rarity**2
    squares = (csr_array((m.data**2, m.indices, m.indptr), m.shape) @ weight for m in (a, b))
    return _share(both @ weight, np.sqrt(np.multiply(*squares)))


def _by_row(operation: np.ufunc, matrix: csr_array, values: np.ndarray) -> np.ndarray:
    """`values` run beside the matrix's entries. An empty row gives 0."""
    result, filled = np.zeros(matrix.shape[0], values.dtype), np.diff(matrix.indptr) > 0
    result[filled] = operation.reduceat(values, matrix.indptr[:-1][filled])
    return result


def _share(part: np.ndarray, whole: np.ndarray) -> Floats:
    return part / np.where(whole > 0, whole, np.float32("nan"))


def _codes(texts: pa.Array) -> np.ndarray:
    return cutting.longest_code(beginnings(texts)).to_numpy(zero_copy_only=False)


def _letters(texts: pa.Array) -> tuple[np.ndarray, Rows]:
    """With their number."""
    squeezed = cutting.squeezed(beginnings(texts))
    return squeezed.to_numpy(zero_copy_only=False), pc.utf8_length(squeezed).to_numpy()
