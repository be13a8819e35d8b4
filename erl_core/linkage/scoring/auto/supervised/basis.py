"""The terms of the correction. Each column is scaled by its weight's prior spread, so that all weights are N(0, 1)."""

from typing import Any, Self

import numpy as np
import pandas as pd

from erl_core.domain.odds import expit
from erl_core.domain.stages import Floats, Rows
from erl_core.domain.threads import in_threads
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.comparison.cosines import COSINE, CROSS_SCORE
from erl_core.linkage.comparison.default import field_and_measure
from erl_core.linkage.comparison.outcomes import Outcomes
from erl_core.linkage.comparison.texts import WHICH_WORD
from erl_core.linkage.scoring.auto.measures import Measures, field_names
from erl_core.linkage.scoring.auto.supervised.blocks import Blocks
from erl_core.linkage.scoring.auto.typed import Typed

SURE = 7.0
"""Beyond these log odds, either way, the label-free score says which pair is surer, but not that it cannot be wrong."""
SHIFT, SLOPE, RIVALRY, MEASURES, BENDS, WORD, MEANING = 3.0, 0.25, 1.0, 2.0, 1.5, 1.2, 1.5
"""Prior spreads in log odds. Those of the measures, and of their bends, are for all of them together.
Chosen on thirteen public sets, by F1 after twenty answers."""
UNITS, MOST_WORDS = 128, 300
MOST_TYPICAL = 4_000


class Basis(Typed):
    measures: list[str]
    centre: np.ndarray
    scale: np.ndarray
    directions: np.ndarray
    """Random directions among the measures, with an offset in the last row. Cosines along them let the correction bend
    as a Gaussian process would (Rahimi and Recht's random features)."""
    words: np.ndarray
    """The hashes of words that only one record of a pair has: "junior" tells records apart, and "the" does not."""

    @classmethod
    def of(cls, sample: Blocks, labelled: Blocks, known: Rows, seed: int) -> Self:
        """Measures are centred on the doubtful pairs of a `sample` of the cases, whichever pairs are `known`."""
        rows = np.flatnonzero(sample.is_open)
        rows = rows[:: 1 + len(rows) // MOST_TYPICAL]
        outcomes = Outcomes(sample.compared.outcomes, rows)
        found = _measures(sample, outcomes)
        chance = expit(sample.judged.log_odds[rows].clip(-SURE, SURE) / 2)
        values = np.array(list(found.values()), float).reshape(len(found), len(rows))
        weight = np.where(np.isnan(values), 0, chance * (1 - chance))
        total = weight.sum(axis=1) + 1e-9
        centre = (weight * np.nan_to_num(values)).sum(axis=1) / total
        variance = (weight * np.nan_to_num(values - centre[:, None]) ** 2).sum(axis=1) / total
        varies = variance > 1e-5
        scale = 1 / np.sqrt(variance[varies] + 0.05)
        filled = total[varies] / ((chance * (1 - chance)).sum() + 1e-9)
        scale /= np.sqrt(max(float(filled * variance[varies] @ scale**2), 1))
        rng = np.random.default_rng(seed)
        directions = np.vstack([rng.normal(size=(len(scale), UNITS)), rng.uniform(0, 2 * np.pi, UNITS)])
        unshared = np.append(_unshared(outcomes), _unshared(Outcomes(labelled.compared.outcomes, known)).repeat(10))
        words, counts = np.unique(unshared[unshared > 0], return_counts=True)
        return cls(
            measures=[name for name, kept in zip(found, varies, strict=True) if kept],
            centre=centre[varies].astype(np.float32),
            scale=scale.astype(np.float32),
            directions=directions.astype(np.float32),
            words=np.sort(words[np.argsort(-counts, kind="stable")[:MOST_WORDS]]),
        )

    def matrix(self, blocks: Blocks, rows: Rows) -> Floats:
        """A row for each of these pairs."""
        outcomes = Outcomes(blocks.compared.outcomes, rows)
        words = np.zeros((len(rows), len(self.words) + 1), np.float32)
        words[np.arange(len(rows))[:, None], word_places(self.words, outcomes)] = WORD
        return np.column_stack([self._dense(blocks, rows, outcomes, meanings(blocks)), words[:, :-1]])

    def times(self, weights: Floats, blocks: Blocks, parts: list[Rows]) -> Floats:
        """`matrix @ weights` for the pairs of all the parts, without a column for each word."""
        dense, of_words = np.split(weights.astype(np.float32), [len(weights) - len(self.words)])
        cosines, table = meanings(blocks), Outcomes(blocks.compared.outcomes)

        def product(rows: Rows) -> Floats:
            outcomes = Outcomes(table, rows)
            words = WORD * np.append(of_words, 0)[word_places(self.words, outcomes)].sum(axis=1)
            return self._dense(blocks, rows, outcomes, cosines) @ dense + words

        return np.concatenate(list(in_threads(product, parts)))

    def _dense(self, blocks: Blocks, rows: Rows, outcomes: Outcomes, cosines: list[Floats]) -> Floats:
        found, start = _measures(blocks, outcomes), blocks.judged.log_odds[rows].clip(-SURE, SURE)
        measures = (
            np.array([found[name] for name in self.measures], np.float32).reshape(len(self.measures), len(rows)).T
        )
        measures = np.nan_to_num((measures - self.centre) * self.scale, copy=False)
        bends = np.cos(measures @ self.directions[:-1] + self.directions[-1]) * np.float32(BENDS * np.sqrt(2 / UNITS))
        terms = [np.full(len(rows), SHIFT), SLOPE * start.clip(max=0), SLOPE * start.clip(min=0)]
        for margin in (blocks.margin[rows], blocks.judged.lead[rows]):
            terms += [RIVALRY * (margin < 0), RIVALRY * np.tanh(margin / 3) / 2]
        terms += [MEANING * meaning[rows] for meaning in cosines]
        return np.concatenate([np.array(terms, np.float32).T, np.float32(MEASURES) * measures, bends], axis=1)


def _measures(blocks: Blocks, outcomes: Outcomes) -> dict[str, Floats]:
    """What the network reads, by field and name. A blank field's measures are NaN, and count neither way."""
    measures, found = Measures.of(blocks.columns, outcomes, blocks.columns.patterns(outcomes)), dict[str, Any]()
    for field, values, filled in zip(field_names(blocks.columns), measures.values, measures.filled, strict=True):
        blank = np.where(filled, np.float32(0), np.float32("nan"))
        found |= {f"{field}: {name}": own + blank for name, own in values.items()} | {f"{field}: filled": filled}
    return found


def meanings(blocks: Blocks) -> list[Floats]:
    """Transformers rank a case's candidates better than they judge one, and cosines span a narrow range."""
    outcomes, result = blocks.compared.outcomes, []
    for name in outcomes.columns[outcomes.columns.str.endswith(COSINE)]:
        cosine = outcomes[name].to_numpy(float)
        lead = cosine - best_rival(blocks.case, np.nan_to_num(cosine), 0)
        result += [np.nan_to_num(5 * (cosine - 0.8)), np.nan_to_num(10 * lead.clip(-0.2, 0.2))]
    if CROSS_SCORE in outcomes:
        score = outcomes[CROSS_SCORE].to_numpy(float)
        read, lead = np.isfinite(score), score - best_rival(blocks.case, np.nan_to_num(score, nan=-8), -8)
        terms = score / 3, np.tanh(score / 2), lead.clip(-8, 0) / 3, np.tanh(lead / 3)
        result += map(np.nan_to_num, (read, read * blocks.judged.log_odds.clip(-SURE, SURE) / 4, *terms))
    return result


def word_places(words: Floats, outcomes: Outcomes) -> Rows:
    """For each pair, the places among `words` of those that only one of its records has, filled up with -1."""
    unshared = _unshared(outcomes)
    return pd.Index(words).get_indexer(unshared.ravel()).reshape(unshared.shape)


def _unshared(outcomes: Outcomes) -> Floats:
    """A row of hashes for each pair, with 0 for none. No row repeats a word."""
    columns = [outcomes[name] for name in outcomes if field_and_measure(name)[1].startswith(WHICH_WORD)]
    words = np.sort(np.array(columns, np.float32).reshape(len(columns), len(outcomes)).T, axis=1)
    return np.where(np.diff(words, prepend=0) > 0, words, 0)
