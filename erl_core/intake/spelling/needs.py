"""Quick signs that two files spell a field differently, which spare all other fields the learning."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz
from rapidfuzz.process import cdist

from erl_core.intake.spelling.rewriting import differences
from erl_core.intake.spelling.scripts import LATIN, script_of, transliterated

_WORD = re.compile(r"[^\W\d_]+")
_LEAST_TIMES = 5
_TRIED, _AROUND, _INITIALS_TRIED = 150, 1500, 600


def respelt(a: pa.Array, b: pa.Array) -> bool:
    """Whether many of the sorted values differ from their nearest in a few ways, each of which runs one way only.

    So do two romanisations. Slips of the finger are all unlike, and chance neighbours differ either way round.
    """
    few, many = sorted((a, b), key=len)
    middle = bisect(range(len(many)), few[len(few) // 2].as_py(), key=lambda place: many[place].as_py())
    among, stretch = _around(few, len(few) // 2, _AROUND), _around(many, middle, _AROUND // 2)
    lacking = sorted({*stretch} - {*among})
    asked = lacking[:: len(lacking) // _TRIED + 1]
    near = cdist(asked, among, scorer=fuzz.ratio, dtype=np.uint8, score_cutoff=75)
    close = [(x, among[row.argmax()]) for x, row in zip(asked, near, strict=True) if row.any()]
    ways = Counter(way for x, y in close for way in {found[:2] for found in differences(x, y)})
    usual = sum(times for (x, y), times in ways.most_common(8) if times >= max(_LEAST_TIMES, 4 * ways[y, x]))
    return usual >= max(3 * _LEAST_TIMES, 0.3 * ways.total(), 0.15 * len(asked) * len(stretch) / max(len(lacking), 1))


def _around(values: pa.Array, middle: int, size: int) -> list[str]:
    return [text[:60] for text in values[max(middle - size // 2, 0) :][:size].to_pylist()]


def lost_scripts(matches: Sequence[tuple[str, str]]) -> bool:
    """Whether one file has lost the letters of other scripts, as some exports do, and not written them in Latin."""
    ordered = (sorted(pair, key=_is_foreign) for pair in {*matches} if not "".join(pair).isascii())
    mixed = [(plain[:200], text[:200]) for plain, text in ordered if _is_foreign(text) and not _is_foreign(plain)]
    lost = sum(
        fuzz.ratio(plain, "".join(filterfalse(_is_foreign, text))) > fuzz.ratio(plain, transliterated(text))
        for plain, text in mixed
    )
    return lost >= max(4, 0.8 * len(mixed))


def seldom_foreign(texts: Sequence[str]) -> bool:
    return sum(map(_is_foreign, texts)) < 0.2 * len(texts)


def _is_foreign(text: str) -> bool:
    return script_of(text) not in (LATIN, "")


def shortened(matches: Sequence[tuple[str, str]]) -> bool:
    """Whether in many matches the one value is the other with words cut short, or with an acronym for some."""
    distinct = {*matches[:200]}
    times = sum(_abbreviates(*sorted(pair, key=len)) for pair in distinct if pair[0] != pair[1])
    return times >= max(_LEAST_TIMES, 0.25 * len(distinct))


def acronyms(short: pa.Array, long: pa.Array) -> list[tuple[str, str]]:
    """Some values that are the initials of one in the other file, if there are far more than chance would give."""
    short = short.filter(pc.less_equal(pc.binary_length(short), 14))
    tried = [text for text in long[:: len(long) // _INITIALS_TRIED + 1].to_pylist() if len(short)]
    spelt_out = {letters: text for text in tried for letters in _initials(text[:200]) if len(letters) > 2}
    held = pc.replace_substring(short, ".", "")
    turned = (letters[1:] + letters[0] for letters in spelt_out)
    places, by_chance = (pc.index_in(pa.array(list(asked), held.type), held) for asked in (spelt_out, turned))
    found = [(x, y) for x, y in zip(short.take(places).to_pylist(), spelt_out.values(), strict=True) if x]
    return found if len(found) >= max(3, 0.03 * len(tried), 4 * len(by_chance.drop_null())) else []


def _initials(text: str) -> list[str]:
    """With and without those of short words, such as "of"."""
    words = _WORD.findall(text)
    return ["".join(word[0] for word in words if len(word) >= least) for least in (1, 4)]


def _abbreviates(short: str, long: str) -> bool:
    """Each of its words is one of the other's, or begins one, or is the initials of several."""
    own, other = _WORD.findall(short[:100]), _WORD.findall(long[:200])
    lacking, spare = [word for word in own if word not in other], [word for word in other if word not in own]
    initials = " ".join(_initials(" ".join(spare)))
    cut = [word in initials or any(one.startswith(word) and one[len(word) + 1 :] for one in spare) for word in lacking]
    return sum(cut) > len(cut) / 2 and max(map(len, lacking)) > 1
