"""Measures of free text. NaN means that there was nothing to compare."""

from functools import reduce

import numpy as np
import pyarrow as pa
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist
from scipy.sparse import csr_array

from erl_core.domain.records import Inputs
from erl_core.domain.stages import Floats, Pairs, Rows
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.bags import Bags, bags_of, beginnings
from erl_core.linkage.terms.census import Census
from erl_core.linkage.terms.values import Values, field_values

WHOLE = "whole record"


class TextMeasures:
    """A value is measured against its counterpart and, as words move between fields, the whole other record."""

    def __init__(self, inputs: Inputs, census: Census) -> None:
        fields = field_values(inputs)
        self.texts = [f for f in fields if f.kind.is_text]
        self.bags = {cut.__name__: bags_of(inputs, cut) for cut in (cutting.trigrams, cutting.words, cutting.numbers)}
        self.rarity = {name: bags.rarity(census) for name, bags in self.bags.items()}
        self.records = {side: _joined(fields, side) for side in "ab"}

    def of(self, pairs: Pairs) -> dict[tuple[str, str], Floats]:
        """By field and measure."""
        result: dict[tuple[str, str], Floats] = {}
        for name, bags in self.bags.items():
            result |= self._overlaps(name, bags, pairs)
        for f in self.texts:
            codes = f.vocabulary.derived(_codes)
            result[f.name, "code of A in B"] = _found(codes[f.a[0][pairs.a]], self.records["b"][pairs.b])
            result[f.name, "code of B in A"] = _found(codes[f.b[0][pairs.b]], self.records["a"][pairs.a])
        return result

    def _overlaps(self, name: str, bags: Bags, pairs: Pairs) -> dict[tuple[str, str], Floats]:
        rarity = self.rarity[name]
        whole_a, whole_b = bags.a[pairs.a], bags.b[pairs.b]
        result = {(WHOLE, f"{name} cosine"): _cosine(whole_a, whole_b, rarity)}
        whole_a.data[:] = whole_b.data[:] = 1
        for f in self.texts:
            a, b = (_any_of(bags.values[f.name], columns, rows) for columns, rows in ((f.a, pairs.a), (f.b, pairs.b)))
            result[f.name, f"{name} cosine"] = _cosine(a, b, rarity)
            for direction, own, other in (("of A in B", a, whole_b), ("of B in A", b, whole_a)):
                shared = own.multiply(other)
                result[f.name, f"{name} {direction}"] = _share(shared @ rarity, own @ rarity)
                if name == "words":
                    result[f.name, f"rarest word {direction}"] = _rarest(shared, rarity, own)
                    result[f.name, f"rarest word {direction.replace(' in', ' not in')}"] = _rarest(
                        own - shared, rarity, own
                    )
            if name == "words":
                result[f.name, "weight of A"], result[f.name, "weight of B"] = np.log1p([a @ rarity, b @ rarity])
        return result


def _any_of(values: csr_array, columns: tuple[Rows, ...], rows: Rows) -> csr_array:
    return reduce(csr_array.maximum, (values[codes[rows]] for codes in columns))


def _cosine(a: csr_array, b: csr_array, rarity: Floats) -> Floats:
    weight = rarity**2
    return _share(a.multiply(b) @ weight, np.sqrt((a.power(2) @ weight) * (b.power(2) @ weight)))


def _rarest(words: csr_array, rarity: Floats, own: csr_array) -> Floats:
    highest = np.zeros(words.shape[0], np.float32)
    filled = np.diff(words.indptr) > 0
    highest[filled] = np.maximum.reduceat(rarity[words.indices], words.indptr[:-1][filled])
    return np.where(np.diff(own.indptr) > 0, highest / 10, np.float32("nan"))


def _share(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, np.float32("nan"))


def _found(codes: np.ndarray, records: np.ndarray) -> Floats:
    """How nearly each code occurs in its record, from 0 to 1."""
    result, filled = np.full(len(codes), np.nan, np.float32), codes != ""
    if filled.any():
        result[filled] = cpdist(codes[filled], records[filled], scorer=fuzz.partial_ratio, score_cutoff=60) / 100
    return result


def _codes(texts: pa.Array) -> np.ndarray:
    return cutting.longest_code(beginnings(texts)).to_numpy(zero_copy_only=False)


def _squeezed(texts: pa.Array) -> np.ndarray:
    return cutting.squeezed(beginnings(texts)).to_numpy(zero_copy_only=False)


def _joined(fields: tuple[Values, ...], side: str) -> np.ndarray:
    return reduce(np.add, (f.vocabulary.derived(_squeezed)[codes] for f in fields for codes in getattr(f, side)))
