"""Texts cut into terms. A term is a 64-bit hash, so that it means the same in every process."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from erl_core.domain.stages import Rows
from erl_core.domain.threads import chunks
from erl_core.intake.values.words import FEW, lacks, matching, on_every_core, substituted

Hashes = NDArray[np.uint64]

MOST_RUNS, SLOTS = 1_200, 128
_HASHED_AT_ONCE = 10_000
"""Each text becomes a Python string on the way."""
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])"
_NOT_A_LETTER = r"[^\pL\pN\pM]+"
_UNITS: dict[str, dict[str, float]] = {
    "ml": {"ml": 1, "cl": 10, "dl": 100, "l": 1000, "ltr": 1000, "litre": 1000, "liter": 1000},
    "g": {"mg": 0.001, "g": 1, "gr": 1, "gram": 1, "kg": 1000, "kilo": 1000},
    "mm": {"mm": 1, "cm": 10, "m": 1000, "metre": 1000, "meter": 1000},
    "gb": {"gb": 1, "tb": 1000},
    "oz": {"oz": 1, "ounce": 1, "lb": 16, "pound": 16},
}
_IN_BASE_UNIT = {unit: (factor, base) for base, units in _UNITS.items() for unit, factor in units.items()}
_QUANTITY = rf"(^|[\s(x×])(\d*[.,]?\d+) ?({'|'.join(_IN_BASE_UNIT)})s?\b"


@dataclass(frozen=True, eq=False)
class Terms:
    """Each occurrence of a term, beside the position of its text."""

    rows: Rows
    hashes: Hashes
    words: pa.Array | None = None
    """Where the terms are words, each of them at least once."""


def mix(hashes: Hashes) -> Hashes:
    """Spread every bit over all the others."""
    hashes = hashes ^ hashes >> np.uint64(31)
    hashes *= np.uint64(0x9E3779B97F4A7C15)
    hashes ^= hashes >> np.uint64(29)
    return hashes


def hashed(texts: pa.Array) -> Hashes:
    if len(texts) > _HASHED_AT_ONCE:
        return np.concatenate([hashed(texts[part]) for part in chunks(len(texts), _HASHED_AT_ONCE)])
    return pd.util.hash_array(texts.to_numpy(zero_copy_only=False), categorize=False)


@on_every_core
def squeezed(texts: pa.Array) -> pa.Array:
    """Letters and digits alone, so that "PS-LX 350" is "PSLX350"."""
    if len(texts) <= FEW:
        return substituted(texts, _NOT_A_LETTER, "")
    texts = pc.replace_substring(texts, " ", "")
    others = pc.invert(pc.ascii_is_alnum(texts))
    rest = texts.filter(others)
    return pc.replace_with_mask(texts, others, substituted(rest, _NOT_A_LETTER, ""))


def in_base_units(texts: pa.Array) -> pa.Array:
    """Quantities in one unit for each measure, so that "0.5 l" is "500ml"."""

    def convert(found: re.Match[str]) -> str:
        factor, base = _IN_BASE_UNIT[found[3]]
        amount = re.sub(r"(?<=[1-9]),(?=\d{3}$)", "", found[2]).replace(",", ".")
        return f"{found[1]}{float(amount) * factor:.10g}{base}"

    if lacks(texts, _QUANTITY):
        return texts
    has_quantity = pc.match_substring_regex(texts, _QUANTITY)
    converted = [re.sub(_QUANTITY, convert, text) for text in texts.filter(has_quantity).to_pylist()]
    return pc.replace_with_mask(texts, has_quantity, pa.array(converted, texts.type))


def runs(texts: pa.Array, length: int) -> Terms:
    """Every run of so many characters. A shorter text is one term."""
    sizes = pc.utf8_length(texts).to_numpy()
    if ((sizes > 0) & (sizes < length)).any():
        texts = pc.if_else(pa.array(sizes > 0), pc.utf8_rpad(texts, length), texts)
        sizes = pc.utf8_length(texts).to_numpy()
    characters = np.frombuffer("".join(texts.to_pylist()).encode("utf-32-le"), np.uint32)
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), sizes)
    count = max(len(rows) - length + 1, 0)
    hashes = np.zeros(count, np.uint64)
    for offset in range(length):
        hashes <<= np.uint64(21)
        hashes |= characters[offset : offset + count]
    whole = rows[:count] == rows[length - 1 : length - 1 + count]
    return Terms(rows[:count][whole], mix(hashes[whole]))


def trigrams(texts: pa.Array) -> Terms:
    """A very long text holds most trigrams that there are. It keeps a sample by their hashes, as its likes do."""
    found = runs(plain := squeezed(texts), 3)
    if plain.nbytes <= MOST_RUNS or (sizes := pc.utf8_length(plain).to_numpy()).max() <= MOST_RUNS:
        return found
    kept = found.hashes.astype(np.uint16) < (MOST_RUNS * 2**16 // sizes.clip(1))[found.rows]
    return Terms(found.rows[kept], found.hashes[kept])


def sketches(texts: pa.Array) -> NDArray[np.uint16]:
    """MinHash slots for each text's runs of ten bytes. Two texts agree in about the share of runs that both have."""
    least = np.full((len(texts), SLOTS), 2**16 - 1, np.uint16)
    for slots, text in zip(least, texts.cast(pa.large_binary()), strict=True):
        data = text.as_py().ljust(10)
        eights: Hashes = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
        hashes = mix(mix(eights[:-2]) + eights[2:])
        np.minimum.at(slots, (hashes >> np.uint64(32)).astype(np.intp) % SLOTS, hashes.astype(np.uint16))
    return least


def letter_pairs(texts: pa.Array) -> Terms:
    """Letters side by side and with one between, the ends included. They outlast what breaks every trigram."""
    plain, end, nothing = squeezed(texts), pa.scalar(" ", texts.type), pa.scalar("", texts.type)
    padded = pc.if_else(pc.equal(plain, nothing), nothing, pc.binary_join_element_wise(end, plain, end, nothing))
    single = runs(padded, 1)
    rows, hashes = [], []
    for step in (1, 2):
        within = np.flatnonzero(single.rows[:-step] == single.rows[step:])
        rows.append(single.rows[within])
        hashes.append(mix(mix(single.hashes[within] + np.uint64(step)) + single.hashes[within + step]))
    return Terms(np.concatenate(rows), np.concatenate(hashes))


def short_forms(texts: pa.Array) -> Terms:
    """What a text has in common with its abbreviations: the starts of its words, and runs of their initials.

    A short word counts also as the initials that it may be.
    """

    def forms(text: str) -> str:
        words = text.split()
        result = {f"{word[:size]}." for word in words for size in (3, 4)}
        spelt_out = "".join(word if len(word) <= 4 else word[0] for word in words)
        for initials in (*("".join(word[0] for word in words if len(word) >= least) for least in (1, 4)), spelt_out):
            result |= {initials[at : at + size] for size in (2, 3) for at in range(len(initials) - size + 1)}
            result.add(f"={initials}")
        return " ".join(sorted(result | {f"={''.join(words)}"})) if words else ""

    found = _split(pa.array(map(forms, texts.to_pylist()), texts.type))
    return Terms(found.rows, found.hashes)


def words(texts: pa.Array) -> Terms:
    """The token "Cyber-shot" gives "cyber", "shot" and "cybershot". Without spaces, each character is a word."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.replace_substring_regex(texts, _UNSPACED, r" \1 ")
    tokens = pc.ascii_split_whitespace(texts)
    coded = pc.dictionary_encode(pc.list_flatten(tokens))
    apart = substituted(coded.dictionary, _NOT_A_LETTER, " ")
    forms = _split(pc.binary_join_element_wise(apart, pc.replace_substring(apart, " ", ""), pa.scalar(" ", apart.type)))
    counts = np.bincount(forms.rows, minlength=len(apart))
    token = coded.indices.to_numpy()
    ends = np.cumsum(counts[token])
    which = np.arange(ends[-1] if len(ends) else 0) + np.repeat(np.cumsum(counts)[token] - ends, counts[token])
    rows = np.repeat(pc.list_parent_indices(tokens).to_numpy().astype(np.int32), counts[token])
    return Terms(rows, forms.hashes[which], forms.words)


def numbers(texts: pa.Array) -> Terms:
    """The numbers in a text, even inside words. 6.0 and 06 are 6."""
    digits = substituted(_with_digits(texts), r"[^0-9]*([0-9]+(?:\.[0-9]+)?)[^0-9]*|[^0-9]+", r" \1 ")
    return _split(substituted(substituted(digits, r"\.0+ ", " "), r" 0+([0-9])", r" \1"))


def longest_code(texts: pa.Array) -> pa.Array:
    """The longest word of at least three characters that has a digit, as model numbers do, or else ""."""
    tokens = pc.utf8_split_whitespace(substituted(_with_digits(texts), r"[^\x21-\x7e]|[,;()]", " "))
    flat = squeezed(pc.list_flatten(tokens))
    rows, size = pc.list_parent_indices(tokens).to_numpy(), pc.utf8_length(flat).to_numpy()
    codes = np.flatnonzero(matching(flat, "[0-9]") & (size >= 3))
    codes = codes[np.argsort(size[codes], kind="stable")]
    chosen = np.full(len(texts), len(flat))
    chosen[rows[codes]] = codes
    return pa.concat_arrays([flat, pa.array([""], flat.type)]).take(chosen)


def signatures(terms: Terms, size: int) -> Hashes:
    """Each text's terms as 64 bits. Texts that share many terms share many bits."""
    result = np.zeros(size, np.uint64)
    np.bitwise_or.at(result, terms.rows, bit(terms.hashes))
    return result


def bit(hashes: Hashes) -> Hashes:
    return np.uint64(1) << (hashes >> np.uint64(58))


def spellings(texts: pa.Array) -> Hashes:
    """Each text's pairs of characters as 64 bits, with its first and last character counted as pairs too."""
    space, nothing = pa.scalar(" ", texts.type), pa.scalar("", texts.type)
    padded = pc.if_else(pc.equal(texts, nothing), nothing, pc.binary_join_element_wise(space, texts, space, nothing))
    return signatures(runs(padded, 2), len(texts))


def _with_digits(texts: pa.Array) -> pa.Array:
    """The others are made blank, which spares them the slow patterns."""
    if len(texts) <= FEW:
        return texts
    return pc.if_else(pc.match_substring_regex(texts, "[0-9]"), texts, pa.scalar("", texts.type))


def _split(texts: pa.Array) -> Terms:
    tokens = pc.ascii_split_whitespace(texts)
    flat = pc.list_flatten(tokens)
    filled = pc.not_equal(flat, pa.scalar("", flat.type))
    coded = pc.dictionary_encode(flat.filter(filled))
    rows = pc.list_parent_indices(tokens).filter(filled).to_numpy().astype(np.int32)
    return Terms(rows, hashed(coded.dictionary)[coded.indices.to_numpy()], coded.dictionary)
