"""A field's learnt edit distance, applied to pairs of its values."""

import numpy as np
import pandas as pd

from erl_core.domain.settings.spelling import Spelling
from erl_core.domain.stages import Floats, Pairs
from erl_core.intake.spelling.alignment import LONGEST_X, Aligner
from erl_core.intake.spelling.scripts import LATIN, script_of

_OF_A_LETTER = 2.3
"""About what a letter that agrees adds to the log odds."""
_TURNING = 2.0
"""What another order of the words costs, in nats."""


def spelling_odds(spelling: Spelling, texts: np.ndarray, pairs: Pairs) -> tuple[Floats, Floats]:
    """The log odds that two of the texts, given by their places, spell the same thing, and a likeness up to about 1."""
    which, used = pd.factorize(np.concatenate([pairs.a, pairs.b]))
    own = texts[used].tolist()
    repeats, distinct = pd.factorize(oriented(own, Pairs(*np.split(which, 2))).keys)
    odds, likeness, _ = best_order(Aligner.read(spelling.edits), own, Pairs.from_keys(distinct), spelling.turned)
    return odds[repeats], likeness[repeats]


def oriented(texts: list[str], pairs: Pairs) -> Pairs:
    """First the text that is not in Latin letters, or else the shorter. So it is all one which file is A."""
    order = sorted(range(len(texts)), key=lambda n: (script_of(texts[n]) == LATIN, len(texts[n]), texts[n]))
    rank = np.argsort(order)
    stays = rank[pairs.a] <= rank[pairs.b]
    return Pairs(np.where(stays, pairs.a, pairs.b), np.where(stays, pairs.b, pairs.a))


def best_order(aligner: Aligner, texts: list[str], pairs: Pairs, turned: bool) -> tuple[Floats, Floats, np.ndarray]:
    """The log odds and the likeness of oriented pairs, and each second text with its words in the best order."""
    ways = [texts, *(orders(texts) if turned else ())]
    places, forms = pd.factorize(np.array([text for way in ways for text in way], object))
    places, spelt = places.reshape(len(ways), -1), aligner.alphabet.spelt(forms.tolist())
    x, y = places[0, pairs.a], places[0, pairs.b]
    best = aligner.log_odds(spelt, Pairs(x, y))
    for way in range(1, len(ways)):
        new = np.flatnonzero((places[way] != places[:way]).all(0)[pairs.b])
        odds = aligner.log_odds(spelt, Pairs(x[new], places[way, pairs.b[new]])) - _TURNING
        better = new[odds > best[new]]
        y[better], best[new] = places[way, pairs.b[better]], np.maximum(odds, best[new])
    letters = np.minimum(spelt.lengths[x], spelt.lengths[y]).clip(1, LONGEST_X)
    return best, (best / (_OF_A_LETTER * letters)).clip(-0.5, 1.2), forms[y]


def orders(texts: list[str]) -> list[list[str]]:
    """The texts with their last word first, and with their first word last."""
    return [[" ".join(cut(text, " ", 1)[::-1]) for text in texts] for cut in (str.rsplit, str.split)]
