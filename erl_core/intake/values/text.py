"""Text in one form, so that letter case, spacing, accents, HTML and encoding accidents make no difference."""

import html
import re
import unicodedata
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from erl_core.intake.values.words import by_word, lacks, on_every_core

_NEEDS_CARE = r"[^ -~]|&#?\w+;|  |<[/a-zA-Z]"
_ENTITY = re.compile(r"&#?\w+;")
_TAG = r"(?i)</?(?:[abipu]|br|div|em|font|h\d|li|ol|span|strong|su[bp]|ul)(?: \w+=[^<>]*)? ?/?>"
_CONTROL = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f]")
_MAY_BE_GARBLED = re.compile("[^\x00-\x7f]{2}")
_WRECKED = r"(?is)(?:(?:^|\s)[âã].*){3}"
"""Several words begin as UTF-8 does when it is read in a wrong encoding."""
_MARKS_ON_LATIN = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_NOT_ASCII = re.compile("[^\x00-\x7f]")


@on_every_core
def fold(values: pa.Array) -> pa.Array:
    """Case-folded NFKC with single spaces. Latin letters lose their accents; other scripts are kept."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    folded = pc.ascii_trim_whitespace(pc.ascii_lower(values))
    if lacks(values, _NEEDS_CARE):
        return folded
    special = pc.match_substring_regex(values, _NEEDS_CARE)
    if not special.true_count and not special.null_count:
        return folded
    untagged = pc.replace_substring_regex(values.filter(special).cast(pa.large_string()), _TAG, " ")
    wrecked = pc.match_substring_regex(untagged, _WRECKED)
    legible = pa.array(map(_legible, untagged.filter(wrecked).to_pylist()), untagged.type)
    untagged = pc.replace_with_mask(untagged, wrecked, legible)
    rewritten = by_word(untagged, lambda words: pa.array(map(_fold_word, words.to_pylist()), words.type))
    return pc.replace_with_mask(folded, special, rewritten.cast(values.type))


def _legible(value: str) -> str:
    """Text that is garbled beyond repair is left out, since all such text looks alike."""
    import ftfy

    words = ftfy.fix_encoding(value).split()
    is_wrecked = sum(word[0] in "âãÂÃ" for word in words) >= max(3, len(words) / 4)
    return " ".join(word for word in words if word.isascii() or not is_wrecked)


def _fold_word(value: str) -> str:
    value = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _CONTROL.sub("", value))
    if _MAY_BE_GARBLED.search(value):  # Read in a wrong encoding, each accent of UTF-8 becomes several characters.
        import ftfy

        value = ftfy.fix_encoding(value)
    return fold_sound(value)


def fold_sound(value: str) -> str:
    """As `fold` does it, for one text that is known to need no repair."""
    value = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", value).casefold())
    value = _NOT_ASCII.sub(lambda found: _plain(found[0]), value)
    return " ".join(_MARKS_ON_LATIN.sub("", value).split())


@cache
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or "\u064b" <= character <= "\u0652" or character == "\u0640":
        return ""  # Invisible marks, and the optional vowel signs and stretching of Arabic.
    if category in ("Nd", "Pd", "Pi", "Pf") or character == "ʼ" or unicodedata.name(character, "").startswith("LATIN"):
        return anyascii(character).lower()
    return character
