"""The scripts of texts, and their transliteration into Latin letters."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache

from anyascii import anyascii

LATIN = "LATIN"
_JAPANESE = ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "IDEOGRAPHIC")
_HANGUL = re.compile("[가-힣]+")
_LEAST_SHARE, _LEAST_IF_ALIKE = 0.03, 0.2


@cache
def script_of_letter(character: str) -> str:
    """The first word of a letter's name in Unicode. Kana count as Han, since one text mixes them."""
    script = unicodedata.name(character, "").partition(" ")[0] if character.isalpha() else ""
    return "CJK" if script in _JAPANESE else script


def script_of(text: str) -> str:
    """That of its first letter that is not Latin. A text with no letter has none."""
    if text.isascii():
        return LATIN if text.upper() != text.lower() else ""
    return next((script for script in map(script_of_letter, text) if script not in ("", LATIN, "MODIFIER")), LATIN)


def scripts_differ(a: Sequence[str], b: Sequence[str]) -> bool:
    """Whether many pairs of these texts are in two scripts.

    Where both sides have a like sprinkling of other scripts, those texts have their partners in their own script.
    """
    if "".join([*a, *b]).isascii():
        return False
    left, right = (Counter(filter(None, map(script_of, side))) for side in (a, b))
    alike = sum(count * right[script] for script, count in left.items())
    shares = sorted(1 - max(side.values(), default=0) / max(side.total(), 1) for side in (left, right))
    least = _LEAST_IF_ALIKE if 8 * shares[0] > shares[1] else _LEAST_SHARE
    return alike < (1 - least) * left.total() * right.total()


def in_letters(text: str) -> str:
    """With Hangul's syllables taken apart, since there are thousands of them and only some forty letters."""
    return _HANGUL.sub(lambda found: unicodedata.normalize("NFD", found[0]), text)


@cache
def latin(character: str) -> str:
    return anyascii(character).lower()


def transliterated(text: str) -> str:
    return text if text.isascii() else "".join(map(latin, in_letters(text)))
