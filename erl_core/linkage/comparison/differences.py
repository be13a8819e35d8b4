"""Where a value differs from the one that it is compared with, for a clerk's eye. Case and accents never count."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import OSA, Hamming, Levenshtein

from erl_core.domain.settings.fields import Kind

Mark = Literal["", "word", "letter", "gap", "unused"]
"""A word that the other value lacks, a character that differs in a like word, the place of a missing character, or
aliases other than the one that agrees best."""
Piece = tuple[str, Mark]

ALIKE = 0.6
"""Two words this similar are read as one word with a slip in it."""
ALIKE_IN_PROSE = 0.75
"""Among the many words of a text, "shell" would be taken for a slip of "steel"."""
LONG_WORD = 7
"""A shorter word may hold one slip, and one this long two. Past that, shared letters are put down to chance."""
MOST_WORDS = 400
"""The rest of a longer text is left unmarked."""

_SINGLE_WORD = (Kind.CODE, Kind.PHONE, Kind.DATE, Kind.TIME, Kind.NUMBER)
_WORD = re.compile(r"[^\s,;/()]+")


def same(value: str, other: str, kind: Kind) -> bool:
    """Equal but for case, accents, spaces and punctuation."""
    if kind is Kind.NUMBER:
        return _number(value) == _number(other)
    return _key(value)[0] == _key(other)[0]


def differences(value: str, other: str, kind: Kind) -> list[Piece]:
    """The value in pieces, each marked by how it differs from the other. A blank differs from nothing.

    >>> differences("Jon Smith Jr", "john smith", Kind.NAME)
    [('Jo', ''), ('', 'gap'), ('n Smith ', ''), ('Jr', 'word')]
    """
    if not value.strip() or not other.strip() or same(value, other, kind):
        return [(value, "")]
    if kind in _SINGLE_WORD:
        return _merged([(value, "word")] if kind is Kind.NUMBER else _word(value, [_key(other)[0]], ALIKE))
    theirs = [_key(word)[0] for word in _WORD.findall(other)[:MOST_WORDS]]
    mine = list(_WORD.finditer(value))[:MOST_WORDS]
    keys = [_key(word[0])[0] for word in mine]
    shared, unmatched = _runs(theirs), sorted(set(theirs) - _runs(keys))
    # "KDL 40V" holds "KDL40V", and the reverse.
    split = {
        place + step for place in range(len(keys) - 1) if keys[place] + keys[place + 1] in theirs for step in (0, 1)
    }
    pieces: list[Piece] = []
    end = 0
    for place, (word, key) in enumerate(zip(mine, keys, strict=True)):
        plain = not key or key in shared or place in split
        alike = ALIKE_IN_PROSE if len(theirs) > 4 and key.isalpha() else ALIKE
        pieces += [(value[end : word.start()], ""), *([(word[0], "")] if plain else _word(word[0], unmatched, alike))]
        end = word.end()
    return _merged([*pieces, (value[end:], "")])


def _word(word: str, rivals: list[str], alike: float) -> list[Piece]:
    key, places = _key(word)
    best = process.extractOne(key, rivals, scorer=OSA.normalized_similarity, score_cutoff=alike - 1e-9)
    if best is None or OSA.distance(key, best[0]) > 1 + (max(len(key), len(best[0])) >= LONG_WORD):
        return [(word, "word")]
    changed, gaps = set(), set()
    in_place = len(key) == len(best[0]) and Hamming.distance(key, best[0]) <= Levenshtein.distance(key, best[0])
    for edit in (Hamming if in_place else Levenshtein).editops(key, best[0]):
        if edit.tag == "insert":
            gaps.add(places[edit.src_pos] if edit.src_pos < len(places) else len(word))
        else:
            changed.add(places[edit.src_pos])
    pieces: list[Piece] = []
    for place, character in enumerate([*word, ""]):
        if place in gaps:
            pieces.append(("", "gap"))
        # An accent stays with its letter.
        marked = place in changed or (character and unicodedata.combining(character) and pieces[-1:] and pieces[-1][1])
        pieces.append((character, "letter" if marked else ""))
    return pieces


@lru_cache(maxsize=512)  # A card asks about each of its values many times.
def _key(text: str) -> tuple[str, list[int]]:
    """The letters and digits that count, and the place in the text of each. A mark between digits counts: 1.5, 15."""
    kept = [
        (letter, place)
        for place, character in enumerate(text)
        for letter in unicodedata.normalize("NFKD", character).casefold()
        if letter.isalnum()
        or (unicodedata.category(letter)[0] == "M" and not "\u0300" <= letter <= "\u036f")
        or (letter == "." and text[place - 1 : place].isdigit() and text[place + 1 : place + 2].isdigit())
    ]
    return "".join(letter for letter, _ in kept), [place for _, place in kept]


def _number(text: str) -> str:
    """Without a currency sign or trailing zeros. A value with no digits stands for itself."""
    digits = re.sub(r"[^\d.,-]", "", text).replace(",", ".")
    return re.sub(r"\.0{1,2}$|(?<=\.\d)0$", "", digits) or text.casefold()


def _runs(keys: list[str]) -> set[str]:
    """Each word, and each two neighbours written as one."""
    return {*keys, *map(str.__add__, keys, keys[1:])}


def _merged(pieces: list[Piece]) -> list[Piece]:
    """Neighbours with one mark become one piece, as do marked words with only a space between them."""
    merged: list[Piece] = []
    for text, mark in pieces:
        if mark == "word" and len(merged) > 1 and merged[-2][1] == "word" and merged[-1] == (" ", ""):
            merged[-2:] = [(f"{merged[-2][0]} {text}", mark)]
        elif merged and merged[-1][1] == mark:
            merged[-1] = (merged[-1][0] + text, mark)
        elif text or mark == "gap":
            merged.append((text, mark))
    return merged
