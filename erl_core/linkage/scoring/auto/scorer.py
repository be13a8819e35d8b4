"""The default scorer: each pair's evidence, then competition between candidates, then what the labels correct."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Compared, Floats, Mask, Pairs, Progress, Rows, Scores, State, silent
from erl_core.linkage.blocking.default import TermBlocker, is_structured
from erl_core.linkage.comparison.default import FieldComparer
from erl_core.linkage.known import known_matches
from erl_core.linkage.scoring.auto import agreement, correction, mixture, self_taught
from erl_core.linkage.scoring.auto.competition import Beliefs, Sizes, compete, stand_alone
from erl_core.linkage.scoring.auto.overlap import compete_checked
from erl_core.linkage.scoring.auto.within_file import Classes, near_classes
from erl_core.linkage.subsets import one_side
from erl_core.linkage.terms.census import at_hand

SAMPLED_CASES = 10_000
RANDOM_PAIRS = 30_000
NEGLIGIBLE = -12.0
"""A pair with lower log odds than this, before any competition, takes no part in it."""


@dataclass(frozen=True)
class Extent:
    """The whole job, of which the scorer may be shown only a part."""

    a: float
    b: float
    candidates: float
    one_file: bool
    part: tuple[int, int] | None = None
    """The numbers of A and B records being scored, when they are a random sample of the connected groups."""

    def sizes(self, state: State) -> Sizes:
        pairs = self.a * self.b if "mixture" in state else self.candidates
        a, b = self.part or (self.a, self.b)
        return Sizes(max(a, 1), max(b, 1), max(pairs * a / max(self.a, 1), 1), self.one_file, self.part is not None)


@dataclass(frozen=True)
class DefaultScorer:
    comparer: FieldComparer
    seed: int

    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        progress("Learning what a match looks like", 0)
        extent, memo = _extent(inputs, compared), compared.memo
        if memo.get("seed") != self.seed:
            fitted = self.fit_without_labels(inputs, compared, extent, np.arange(len(inputs.a)))
            memo.update(seed=self.seed, state=fitted, evidence=pair_evidence(fitted, compared.outcomes))
        state, evidence = memo["state"], memo["evidence"]
        if not len(labels):
            return state
        progress("Learning from the labels", 0.6)
        live = _part(compared, where := first_odds(state, evidence, extent) > NEGLIGIBLE)
        target = known_matches(inputs, live.pairs, labels)
        if np.isnan(target).all():
            return state
        log_odds = _beliefs(state, live.pairs, evidence[where], extent).log_odds
        return with_correction(state, live, evidence[where], log_odds, target, self.seed)

    def fit_without_labels(self, inputs: Inputs, compared: Compared, extent: Extent, blocked: Rows) -> State:
        """`inputs` may be a random sample of each file. `compared` holds the candidates of the `blocked` rows of A."""
        rng = np.random.default_rng(self.seed)
        if is_structured(inputs):
            return {"mixture": self._fit_mixture(inputs, compared, extent, blocked, rng)}
        sample, cases = _sampled_cases(blocked, compared, rng)
        sizes = Sizes(max(cases, 1), max(extent.b, 1), max(len(sample.pairs), 1), extent.one_file)
        return {"text": self_taught.fit(sample.pairs, sample.outcomes, sizes)}

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        return score_groups(state, compared, _extent(inputs, compared), len(inputs.a))

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        if "mixture" in state:
            return mixture.weights(state["mixture"], outcomes)
        return self_taught.weights(state["text"], outcomes)

    def _fit_mixture(
        self, inputs: Inputs, compared: Compared, extent: Extent, blocked: Rows, rng: np.random.Generator
    ) -> State:
        fields, kinds = [f.name for f in inputs.fields], [f.kind for f in inputs.fields]
        comparer = replace(self.comparer, text_measures=False)
        log_chance = agreement.chance(comparer.compare(inputs, _random_pairs(inputs, compared.pairs, rng)), fields)
        sample, cases = _sampled_cases(blocked, compared, rng)
        candidates = agreement.patterns(sample.outcomes, fields, log_chance)
        if extent.one_file:
            matches, decoys = near_classes(candidates, cases * extent.b, extent.b, kinds)
            matches = matches if len(matches) else mixture.first_matches(kinds, extent.b)[:1]
        else:
            decoys = self._decoys(inputs, replace(comparer, census=at_hand), log_chance, extent, rng)
            matches, decoys = mixture.match_classes(candidates, sample.pairs.a, cases, extent.b, decoys, kinds)
        return mixture.as_state(fields, log_chance, matches, decoys)

    def _decoys(
        self, inputs: Inputs, comparer: FieldComparer, log_chance: Floats, extent: Extent, rng: np.random.Generator
    ) -> Classes:
        """Link a sample of each file to itself. Its near pairs, duplicates apart, show what a false link looks like."""
        most = decoy_sample_size(max(extent.a, extent.b))
        parts = [one_side(inputs, side, _some(len(getattr(inputs, side)), most, rng)) for side in "ab"]
        outcomes = pd.concat([comparer.compare(part, TermBlocker().block(part, 3)) for part in parts])
        near = agreement.patterns(outcomes, [f.name for f in inputs.fields], log_chance)
        possible = sum(len(part.a) ** 2 for part in parts)
        size = max(len(part.a) for part in parts)
        return near_classes(near[near.surprise.sum(axis=1) > 4], possible, size, [f.kind for f in inputs.fields])[1]


def pair_evidence(state: State, outcomes: pd.DataFrame) -> Floats:
    """Each pair's log likelihood ratio, which depends on no other pair."""
    try:
        if "mixture" in state:
            return mixture.evidence(state["mixture"], outcomes)
        return self_taught.evidence(state["text"], outcomes)
    except KeyError:
        raise InputError("The model was fitted on other fields. Keep its fields, or link without it.") from None


def first_odds(state: State, evidence: Floats, extent: Extent) -> Floats:
    """Log odds before any competition, were every record of the smaller file to have a partner."""
    sizes = replace(extent, part=None).sizes(state)
    return evidence + float(np.log(min(sizes.a, sizes.b) / sizes.pairs))


def decoy_sample_size(records: float) -> int:
    """A sample holds a number of related pairs that goes with its size squared over the size of the file."""
    return int(max(6_000, 25 * np.sqrt(records)))


def with_correction(
    state: State, live: Compared, evidence: Floats, log_odds: Floats, target: Floats, seed: int
) -> State:
    """`live` are the labelled pairs with their rivals, and `target` is 1, 0 or NaN for each."""
    fitted = correction.fit(live, evidence, log_odds, target, seed)
    return state | {"correction": fitted} if fitted else state


def score_groups(state: State, compared: Compared, extent: Extent, rows: int) -> Scores:
    """Scores of pairs that come with their rivals, from so many rows of A."""
    known = compared.memo.get("state")
    same = known and all(state.get(name) is part for name, part in known.items())
    evidence = compared.memo["evidence"] if same else pair_evidence(state, compared.outcomes)
    order = first_odds(state, evidence, extent).astype(np.float32)
    where = order > NEGLIGIBLE
    pairs, evidence = compared.pairs[where], evidence[where]
    beliefs = _beliefs(state, pairs, evidence, extent)
    log_odds, any_partner = beliefs.log_odds, np.zeros(rows)
    any_partner[pairs.a] = beliefs.any_partner
    if "correction" in state:
        log_odds = correction.corrected(state["correction"], _part(compared, where), evidence, log_odds)
        # The chance of any partner lies between that of independent candidates and that of exclusive ones.
        independent = -np.expm1(-np.bincount(pairs.a, np.logaddexp(0, log_odds), rows))
        any_partner = (independent + np.minimum(np.bincount(pairs.a, expit(log_odds), rows), 1)) / 2
    order[where] = log_odds
    figures = {
        "model": "mixture" if "mixture" in state else "text",
        "share_with_partner": float(any_partner.sum() / extent.sizes(state).a),
    }
    return Scores(expit(order), order=order, any_partner=any_partner, figures=figures)


def _beliefs(state: State, pairs: Pairs, evidence: Floats, extent: Extent) -> Beliefs:
    if "text" in state:
        return compete_checked(pairs, evidence, extent.sizes(state))
    return (stand_alone if extent.one_file else compete)(pairs, evidence, extent.sizes(state))


def _extent(inputs: Inputs, compared: Compared) -> Extent:
    return Extent(len(inputs.a), len(inputs.b), len(compared.pairs), inputs.one_file)


def _part(compared: Compared, where: Mask) -> Compared:
    return Compared(compared.pairs[where], compared.outcomes[where].reset_index(drop=True))


def _random_pairs(inputs: Inputs, candidates: Pairs, rng: np.random.Generator) -> Pairs:
    """Without each record's nearest candidate: in small files, matches are a good part of all that agrees by chance."""
    a, b = (rng.integers(len(side), size=RANDOM_PAIRS) for side in (inputs.a, inputs.b))
    nearest = np.full(len(inputs.a), -1)
    nearest[candidates.a[::-1]] = candidates.b[::-1]
    return Pairs(a, b)[(b != nearest[a]) & ~(inputs.one_file & (a == b))]


def _some(size: int, most: int, rng: np.random.Generator) -> Rows:
    return np.sort(rng.choice(size, min(size, most), replace=False))


def _sampled_cases(blocked: Rows, compared: Compared, rng: np.random.Generator) -> tuple[Compared, int]:
    chosen = blocked[_some(len(blocked), SAMPLED_CASES, rng)]
    return _part(compared, np.isin(compared.pairs.a, chosen)), len(chosen)
