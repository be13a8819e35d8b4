"""The stochastic edit distance, against sums that are worked out the slow way."""

from functools import cache

import numpy as np
import pytest
from scipy.special import expit

from erl_core.domain.settings.spelling import Spelling
from erl_core.domain.stages import Pairs
from erl_core.intake.spelling.alignment import Aligner
from erl_core.intake.spelling.letters import Alphabet
from erl_core.intake.spelling.odds import spelling_odds
from erl_core.intake.spelling.rewriting import rewritten
from tests.harness.spellings import names, words, written_in


def slow_odds(x, y):
    """Untaught. Between two pairs of letters, those of x are left out before those of y."""
    out = expit(-2.0)

    @cache
    def rest(i, j, lost):
        if (i, j) == (len(x), len(y)):
            return 1.0
        total = out * rest(i + 1, j, False) if i < len(x) and not lost else 0
        if j < len(y):
            total += out * rest(i, j + 1, True)
        if i < len(x) and j < len(y):
            total += (1 - out) ** 2 * np.exp(2.7 if x[i] == y[j] else -2.5) * rest(i + 1, j + 1, False)
        return total

    return np.log(rest(0, 0, False))


@pytest.mark.parametrize("seed", range(3))
def test_the_odds_are_the_sum_over_all_alignments(seed):
    rng, aligner = np.random.default_rng(seed), Aligner.read("")
    texts = ["".join(rng.choice([*"abc"], rng.integers(1, 14))) for _ in range(40)]

    odds = aligner.log_odds(aligner.alphabet.spelt(texts), Pairs(np.arange(20), np.arange(20, 40)))

    assert odds == pytest.approx([slow_odds(x, y) for x, y in zip(texts[:20], texts[20:], strict=True)])


@pytest.fixture(scope="module")
def taught():
    y = words(np.random.default_rng(0), 200)
    texts, pairs = [*(written_in("Hebrew", word) for word in y), *y], Pairs(np.arange(200), np.arange(200, 400))
    aligner = Aligner.untaught(Alphabet.found_in(texts))
    spelt = aligner.alphabet.spelt(texts)
    for _ in range(5):
        aligner = aligner.taught(spelt, pairs)
    return Spelling(edits=aligner.written(), turned=True), dict(aligner.readings(spelt, pairs))


def test_matches_teach_how_a_letter_is_read(taught):
    assert {letter: taught[1][letter] for letter in "בפי"} == {"ב": "b", "פ": "p", "י": "i"}


def test_a_pair_has_the_same_odds_alone_in_company_and_the_other_way_round(taught):
    own = names(np.random.default_rng(1), 15)
    texts = np.array([*(written_in("Hebrew", name) for name in own), *own, "\u200e", "ב" * 900, "b" * 900], object)
    a, b = np.random.default_rng(2).integers(len(texts), size=(2, 60))
    a, b = np.append(a, len(texts) - 2), np.append(b, len(texts) - 1)

    together = spelling_odds(taught[0], texts, Pairs(a, b))[0]

    alone = [spelling_odds(taught[0], texts, Pairs(b[[n]], a[[n]]))[0][0] for n in range(len(a))]
    assert np.isfinite(together).all()
    assert together == pytest.approx(alone, abs=1e-9)


def test_rewrites_go_by_script_first_and_never_empty_a_value():
    assert rewritten(["בן-hee", "", "aa", "?"], (("a", ""), ("ee", "i"), ("ב", "b"))) == ["bn hi", "", "aa", "?"]
