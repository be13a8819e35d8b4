"""Rewrites that bring two spellings of a value together, and keep those of different values apart."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cpdist

from erl_core.intake.spelling.scripts import in_letters, transliterated

Rewrites = tuple[tuple[str, str], ...]

_ROUNDS, _TRIED, _LEAST_TIMES = 3, 50, 4
_LEAST_GAIN = 0.003
_MOST_MATCHES = 600
_APOSTROPHES, _PUNCTUATION = re.compile("['`]"), re.compile(r"[^a-z0-9\n]+")


def rewritten(texts: Sequence[str], rewrites: Rewrites = ()) -> list[str]:
    """In Latin letters and digits. A text of which nothing would be left stays as it is."""
    whole = in_letters("\n".join(text.replace("\n", " ") for text in texts))
    for old, new in (rewrite for rewrite in rewrites if not rewrite[0].isascii()):
        whole = whole.replace(old, new)
    whole = _PUNCTUATION.sub(" ", _APOSTROPHES.sub("", transliterated(whole)))
    whole = " " + whole.replace("\n", " \n ") + " "
    for old, new in (rewrite for rewrite in rewrites if rewrite[0].isascii()):
        whole = whole.replace(old, new)
    return [" ".join(new.split()) or old for new, old in zip(whole.split("\n"), texts, strict=False)]


def learn_rewrites(x: Sequence[str], y: Sequence[str], first: Rewrites = ()) -> Rewrites:
    """The commonest differences between matches are tried in turn, and kept if they set matches further from chance."""
    size, found = min(len(x), _MOST_MATCHES), list(first)
    whole = " " + " \n ".join(rewritten([*x[:size], *y[:size]], first)) + " "
    best = _separation(whole)
    for _ in range(_ROUNDS):
        before, texts = len(found), whole.split("\n")
        for ways in _proposals(texts[:size], texts[size:]):
            separation, old, new = max((_separation(whole.replace(*way)), *way) for way in ways)
            if separation > best * (1 + _LEAST_GAIN):
                best, whole = separation, whole.replace(old, new)
                found.append((old, new))
        if len(found) == before:
            break
    return tuple(found)


def differences(x: str, y: str) -> Iterator[tuple[str, str, str]]:
    """Each stretch of a few letters in which two texts differ, as each has it, and the letter before it."""
    steps = Levenshtein.opcodes(x, y).as_matching_blocks()
    i = j = 0
    for start_x, start_y, size in steps:
        own, other = x[i:start_x], y[j:start_y]
        if max(len(own), len(other)) <= 3 and (own + other).replace(" ", "a").isalpha():
            yield own, other, x[i - 1 : i] if i else ""
        i, j = start_x + size, start_y + size


def _proposals(x: Sequence[str], y: Sequence[str]) -> list[list[tuple[str, str]]]:
    """Commonest first. Each has a few ways of doing away with one difference."""
    counts = Counter[tuple[str, str]]()
    for *parts, before in (found for pair in set(zip(x, y, strict=True)) for found in differences(*pair)):
        short, long = sorted(parts, key=lambda part: (len(part), part))
        if " " in long + short:
            continue
        counts[long, short] += 1
        if not short and before.isalpha():
            counts[before + long, before] += 1
    common = sorted((-times, pair) for pair, times in counts.items() if times >= _LEAST_TIMES)[:_TRIED]
    return [[(old, new), (new, old)] if len(old) == len(new) else [(old, new)] for _, (old, new) in common]


def _separation(whole: str) -> float:
    """d′ between the likeness of the matches, which are the two halves of the lines, and that of other pairs."""
    texts = whole.replace(" ", "").split("\n")
    x, y = texts[: len(texts) // 2], texts[len(texts) // 2 :]
    others = y[1:] + y[:1] + y[2:] + y[:2]
    likeness = cpdist(x * 3, y + others, scorer=Indel.normalized_similarity, dtype=np.float32)
    same, other = likeness[: len(x)], likeness[len(x) :]
    return float((same.mean() - other.mean()) / np.sqrt(same.var() + other.var() + 1e-4))
