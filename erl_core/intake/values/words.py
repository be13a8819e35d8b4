"""Texts rewritten word by word. A million names have few distinct words, and each is worked on once."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_CLASSES_IN_ASCII = {"L": "[:alpha:]", "N": "[:digit:]", "{Sc}": r"\$"}
"""Marks, and scripts other than Latin, have no member there."""


def narrowed(pattern: str, texts: pa.Array) -> str:
    """A pattern that does the same to these texts. Arrow compiles it for each call, and \\pL takes milliseconds."""
    return _in_ascii(pattern) if r"\p" in pattern and not pc.string_is_ascii(texts).false_count else pattern


@lru_cache(maxsize=1024)
def _in_ascii(pattern: str) -> str:
    pieces, bracketed = [], False
    for piece in re.findall(r"\\p(?:[LNM]|\{(?:Sc|Han|Hiragana|Katakana|Hangul|Thai)\})|\\.|.", pattern, re.DOTALL):
        if piece.startswith(r"\p") and len(piece) > 2:
            members = _CLASSES_IN_ASCII.get(piece[2:], r"\x{80}")
            piece = members if bracketed else f"[{members}]"
        elif piece in "[]":
            bracketed = piece == "["
        pieces.append(piece)
    return "".join(pieces)


def by_word(texts: pa.Array, rewrite: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """The texts with their words rewritten and one space between them. A word may become several, or none."""
    split = pc.ascii_split_whitespace(texts)
    coded = pc.dictionary_encode(split.flatten())
    words = rewrite(coded.dictionary).take(coded.indices)
    kept = pc.not_equal(words, "")
    ends = np.concatenate([[0], np.cumsum(np.asarray(kept))])[split.offsets.to_numpy()]
    return pc.binary_join(pa.LargeListArray.from_arrays(ends, words.filter(kept)), pa.scalar(" ", texts.type))


def respelt(texts: pa.Array, spellings: Mapping[str, str]) -> pa.Array:
    def looked_up(words: pa.Array) -> pa.Array:
        places = pc.index_in(words, pa.array(spellings, words.type))
        return pc.coalesce(pa.array(spellings.values(), words.type).take(places), words)

    return by_word(texts, looked_up)


def where_found(texts: pa.Array, pattern: str, rewrite: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Only the texts that hold the pattern are rewritten. Finding one is many times quicker than replacing it."""
    found = pc.match_substring_regex(texts, narrowed(pattern, texts))
    return pc.replace_with_mask(texts, found, rewrite(texts.filter(found))) if found.true_count else texts


def replaced(texts: pa.Array, *steps: tuple[str, str]) -> pa.Array:
    """Each step is a pattern and what takes its place."""
    for pattern, new in steps:
        pattern = narrowed(pattern, texts)
        texts = where_found(texts, pattern, partial(pc.replace_substring_regex, pattern=pattern, replacement=new))
    return texts


def spellings(groups: str) -> dict[str, str]:
    """From "road rd; lane ln la", each word of a group to the first."""
    return {word: group.split()[0] for group in groups.split(";") for word in group.split()}


def slips(word: str) -> set[str]:
    """The word, and all that one wrong, missing, added or swapped letter makes of it."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    typed = {start + letter + end[skip:] for start, end in cuts for letter in ("", *ascii_lowercase) for skip in (0, 1)}
    return typed | {start + end[1::-1] + end[2:] for start, end in cuts}
