"""Texts rewritten word by word. A million names have few distinct words, and each is worked on once."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial, wraps
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.stages import Mask
from erl_core.domain.threads import chunks, cores, in_threads

FEW, SHORT = 64, 80
_CLASSES_IN_ASCII = {"L": "A-Za-z", "N": "0-9", "{Sc}": r"\$"}
"""Marks, and scripts other than Latin, have no member there."""
_WORTH_A_THREAD = 25_000
_MOST_BYTES = 12_000_000
"""Of text in one go. Rewriting it word by word takes ten times its room."""


def on_every_core(work: Callable[[pa.Array], pa.Array]) -> Callable[[pa.Array], pa.Array]:
    """For work whose result for one text does not depend on the others."""

    @wraps(work)
    def shared(texts: pa.Array) -> pa.Array:
        if len(texts) < 2 * _WORTH_A_THREAD and texts.nbytes < _MOST_BYTES:
            return work(texts)
        fitting = 1 + _MOST_BYTES * len(texts) // (texts.nbytes + 1)
        parts = chunks(len(texts), min(fitting, max(_WORTH_A_THREAD, -(-len(texts) // cores()))))
        pieces = (pa.chunked_array([texts[part]]).combine_chunks() for part in parts)  # Copies, which start at 0.
        return pa.concat_arrays([*in_threads(work, pieces)])

    return shared


def narrowed(pattern: str, texts: pa.Array) -> str:
    """A pattern that does the same to these texts. Arrow compiles it for each call, and \\pL takes milliseconds."""
    return _in_ascii(pattern) if r"\p" in pattern and not pc.string_is_ascii(texts).false_count else pattern


@lru_cache(maxsize=1024)
def _in_ascii(pattern: str) -> str:
    pieces, bracketed = [], False
    for piece in re.findall(r"\\p(?:[LNM]|\{(?:Sc|Han|Hiragana|Katakana|Hangul|Thai)\})|\\.|.", pattern, re.DOTALL):
        if piece.startswith(r"\p") and len(piece) > 2:
            members = _CLASSES_IN_ASCII.get(piece[2:], r"\x80")
            piece = members if bracketed else f"[{members}]"
        elif piece in "[]":
            bracketed = piece == "["
        pieces.append(piece)
    return "".join(pieces)


def by_word(texts: pa.Array, rewrite: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """The texts with their words rewritten and one space between them. A word may become several, or none."""
    if (few := _few(texts)) is not None:
        listed = list(dict.fromkeys(" ".join(few).split()))
        new = dict(zip(listed, rewrite(pa.array(listed, texts.type)).to_pylist(), strict=True))
        return pa.array([" ".join(filter(None, map(new.get, text.split()))) for text in few], texts.type)
    split = pc.ascii_split_whitespace(texts)
    coded = pc.dictionary_encode(split.flatten())
    words = rewrite(coded.dictionary).take(coded.indices)
    kept, ends = pc.not_equal(words, pa.scalar("", words.type)), split.offsets.to_numpy().astype(np.int64)
    if kept.false_count:
        words, ends = words.filter(kept), np.concatenate([[0], np.cumsum(np.asarray(kept))])[ends]
    return pc.binary_join(pa.LargeListArray.from_arrays(ends, words), pa.scalar(" ", texts.type))


def respelt(texts: pa.Array, spellings: Mapping[str, str]) -> pa.Array:
    return by_word(texts, lambda words: pa.array([spellings.get(word, word) for word in words.to_pylist()], words.type))


def where_found(texts: pa.Array, pattern: str, rewrite: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Only the texts that hold the pattern are rewritten. Finding one is many times quicker than replacing it."""
    if lacks(texts, pattern):
        return texts
    found = pc.match_substring_regex(texts, narrowed(pattern, texts))
    return pc.replace_with_mask(texts, found, rewrite(texts.filter(found))) if found.true_count else texts


def replaced(texts: pa.Array, *steps: tuple[str, str]) -> pa.Array:
    """Each step is a pattern and what takes its place."""
    few = _few(texts)
    for pattern, new in steps:
        if not _in_none(few, pattern):
            rewrite = partial(substituted, pattern=pattern, new=new)
            texts = where_found(texts, pattern, rewrite) if few is None else rewrite(texts)
            few = _few(texts)
    return texts


def substituted(texts: pa.Array, pattern: str, new: str) -> pa.Array:
    """For a pattern that most of the texts hold. It must not match the empty text, where Python and Arrow differ."""
    if (few := _few(texts)) is None:
        return pc.replace_substring_regex(texts, narrowed(pattern, texts), new)
    substitute, template = _compiled(pattern).sub, _template(new)
    return pa.array([substitute(template, text) for text in few], texts.type)


def matching(texts: pa.Array, pattern: str) -> Mask:
    if (few := _few(texts)) is None:
        return np.asarray(pc.match_substring_regex(texts, narrowed(pattern, texts)))
    return np.fromiter(map(bool, map(_compiled(pattern).search, few)), bool, len(few))


def blanked(texts: pa.Array, placeholder: str) -> pa.Array:
    return texts if lacks(texts, placeholder) else pc.if_else(pc.match_substring_regex(texts, placeholder), "", texts)


def lacks(texts: pa.Array, pattern: str) -> bool:
    """True only if no text holds the pattern. For a few texts this is seen sooner than Arrow has compiled it."""
    return _in_none(_few(texts), pattern)


def _few(texts: pa.Array) -> list[str] | None:
    """Short, printable ASCII, in which Python and Arrow find a pattern alike and backtracking is cheap."""
    if len(texts) > FEW or texts.null_count:
        return None
    few = texts.to_pylist()
    whole = "".join(few)
    return few if whole.isascii() and whole.isprintable() and max(map(len, few), default=0) <= SHORT else None


def _in_none(few: list[str] | None, pattern: str) -> bool:
    return few is not None and not any(map(_compiled(pattern).search, few))


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(_in_ascii(pattern), re.ASCII)


@lru_cache(maxsize=1024)
def _template(new: str) -> str:
    """Arrow's groups have one digit, and 0 is the whole match."""
    return re.sub(r"\\(\d)", r"\\g<\1>", new)


def spellings(groups: str) -> dict[str, str]:
    """From "road rd; lane ln la", each word of a group to the first."""
    return {word: group.split()[0] for group in groups.split(";") for word in group.split()}


@lru_cache(maxsize=64)
def slips(word: str) -> frozenset[str]:
    """The word, and all that one wrong, missing, added or swapped letter makes of it."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    typed = {start + letter + end[skip:] for start, end in cuts for letter in ("", *ascii_lowercase) for skip in (0, 1)}
    return frozenset(typed | {start + end[1::-1] + end[2:] for start, end in cuts})
