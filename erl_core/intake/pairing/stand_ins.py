"""The words that a description has in place of its parts' values, such as "NVY" for Navy or "2XL" for XXL.

No match is clear while such a word is unknown: the record fits every colour alike. So matches and words are estimated
together by EM, as in IBM's model 1. Spelling starts it off, and records that are taken leave fewer to choose from.
"""

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from scipy import sparse

from erl_core.domain.stages import Floats, Pairs, Rows
from erl_core.intake.pairing.anchors import incidence, most_alike, words_in
from erl_core.intake.values.standard import Coded

_RECORDS, _RIVALS, _MOST_WORDS, _FEWEST_TIMES = 4000, 30, 150, 5
_UNEXPLAINED = 0.003
"""The chance that a match lacks a word and has nothing in its place."""
_ODDS = 10.0
"""That a record's best candidate is its partner, were there no rivals."""
_ROUNDS = 8


def stand_ins(parts: Coded, whole: Coded) -> dict[str, str]:
    """Words of either side, each with what it is read as."""
    texts = whole.values[1 :: len(whole.values) // _RECORDS + 1]
    vocabulary = words_in(pa.concat_arrays([texts, parts.values[:: len(parts.values) // _RECORDS + 1]]))
    asked, held = incidence(texts, vocabulary), incidence(parts.values, vocabulary)
    here, there = asked.sum(0), held.sum(0)
    foreign = (here / asked.shape[0] > 20 * there / held.shape[0]) & (here >= _FEWEST_TIMES)
    missed = there / held.shape[0] - here / asked.shape[0]
    new, old = _commonest(here * foreign), _commonest(missed * (there >= _FEWEST_TIMES))
    if not (len(new) and len(old) and len(pairs := most_alike(asked, held, _RIVALS, 0.3))):
        return {}
    both = asked[pairs.a].multiply(held[pairs.b])
    extra, lacking = asked[pairs.a] - both, held[pairs.b] - both
    unexplained = extra @ ((there > 0) & ~foreign) + lacking.sum(1) - lacking[:, old].sum(1)
    names = vocabulary.take(new).to_pylist(), vocabulary.take(old).to_pylist()
    likeness = cdist(*names, scorer=Indel.normalized_similarity)
    likeness += 0.3 * np.equal.outer(*([word[0] for word in words] for words in names))
    shares = _estimated(pairs, extra[:, new], lacking[:, old], unexplained, 0.01 * 20**likeness)
    groups: dict[str, list[str]] = {}
    for place in np.flatnonzero(shares.max(1) >= 0.6):
        groups.setdefault(word := names[1][shares[place].argmax()], [word]).append(names[0][place])
    # "Men's" and "X-Large" would be cut into words that are sizes themselves.
    best = {word: max(group, key=lambda one: (one.isalnum(), len(one))) for group in groups.values() for word in group}
    return {word: read_as for word, read_as in best.items() if word != read_as}


def _commonest(counts: Floats) -> Rows:
    order = np.argsort(-counts, kind="stable")[:_MOST_WORDS]
    return order[counts[order] > 0]


def _estimated(
    pairs: Pairs, new: sparse.csr_array, old: sparse.csr_array, unexplained: Floats, chances: Floats
) -> Floats:
    """For each new word, the share of its matches in which it replaces each old one, beyond that word's usual loss."""
    lost = old.tocoo()
    offered = new[lost.row].tocoo()
    cell = offered.col * old.shape[1] + lost.col[offered.row]
    for _ in range(_ROUNDS):
        each = chances.ravel()[cell]
        total = np.bincount(offered.row, each, lost.nnz) + _UNEXPLAINED
        belief = _beliefs(pairs, np.bincount(lost.row, np.log(total), len(pairs)) + unexplained * np.log(_UNEXPLAINED))
        counts = np.bincount(cell, each * (belief[lost.row] / total)[offered.row], chances.size).reshape(chances.shape)
        held = belief @ new
        chances = (counts + chances) / (held[:, None] + 2)
    elsewhere = (belief @ old - (new.T * belief @ old).toarray()) / (belief.sum() - held[:, None] + 1)
    return np.asarray(np.where(counts >= _FEWEST_TIMES, chances * (chances > 2 * elsewhere), 0))


def _beliefs(pairs: Pairs, log_odds: Floats) -> Floats:
    """With at most one partner for each record, by belief propagation (Williams and Lau, 2014)."""
    best = np.full(pairs.a.max() + 1, -np.inf)
    np.maximum.at(best, pairs.a, log_odds)
    odds, free = _ODDS * np.exp(log_odds - best[pairs.a]), np.ones(len(pairs))
    for _ in range(5):
        claim = odds / (1 + np.bincount(pairs.a, odds * free)[pairs.a] - odds * free)
        free = 1 / (1 + np.bincount(pairs.b, claim)[pairs.b] - claim)
    return np.asarray(odds * free / (1 + np.bincount(pairs.a, odds * free)[pairs.a]))
