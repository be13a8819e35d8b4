"""The fitted linker, and how it judges pairs."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from erl_core.domain.odds import expit
from erl_core.domain.stages import Arrays, Floats, Mask, Pairs, Rows
from erl_core.domain.threads import chunks, in_threads
from erl_core.linkage.comparison.outcomes import Outcomes, Table
from erl_core.linkage.scoring.auto.agreement import Patterns
from erl_core.linkage.scoring.auto.column_weights import ColumnWeights
from erl_core.linkage.scoring.auto.columns import Columns
from erl_core.linkage.scoring.auto.measures import Features, Measures, field_names, profiles
from erl_core.linkage.scoring.auto.mixture import Mixture
from erl_core.linkage.scoring.auto.network import BOUND, FittedNetwork, Prior
from erl_core.linkage.scoring.auto.optional_words import OptionalWords
from erl_core.linkage.scoring.auto.rivals import FLOOR, Contest, Signs, Sweep
from erl_core.linkage.scoring.auto.self_taught import SelfTaught
from erl_core.linkage.scoring.auto.typed import Typed

LOOK, COLUMNS, MIXTURE, TAUGHT = EVIDENCE = ("look", "column weights", "mixture", "self-taught")
"""The look of a pair is what the first round makes of it."""
COPY = 20.0
"""The log odds of identical rows within one file."""
FITTED_SAY = 1 / 3
"""Chosen on origins that the weights had not seen: it costs little F1 there, and lessens what a merge loses."""
MIXTURE_SAY = {0.6: 0.0, 0.8: 0.85}
"""By its accord with the look. A mixture that has found the matches knows these files' relatives best of all."""
PLAIN = 6.0
"""A case needs no second round if the look and the fitted models all put each of its pairs beyond these log odds."""
AT_ONCE = 8_000
START, TOGETHER = "Starting odds", "The fields together"
"""The two weights in the reasons that belong to no field."""


@dataclass(frozen=True, eq=False)
class Standing:
    """Pairs with their log odds by each kind of evidence, and what the rivals at both ends say."""

    odds: Floats
    by_a: Sweep
    by_b: Sweep

    def __getitem__(self, which: Rows | Mask | slice) -> "Standing":
        return Standing(self.odds[:, which], self.by_a[which], self.by_b[which])

    @property
    def beliefs(self) -> Floats:
        return (self.odds + self.by_a.message + self.by_b.message).clip(-BOUND, BOUND)


@dataclass(frozen=True, eq=False)
class Judged:
    log_odds: Floats
    lead: Floats
    """By how much each pair looks better than any other claim on its B record."""


class Contested(Typed):
    """Several kinds of evidence that were fitted to some files, and how candidates compete by each."""

    one_file: bool
    records: float
    """The distinct records of A."""
    columns: Columns
    weights: ColumnWeights
    mixture: Mixture | None
    taught: SelfTaught | None
    contests: dict[str, Contest]

    def look(self, outcomes: Table, patterns: Patterns, fitted: Floats) -> Floats:
        """`fitted` are the highest log odds by any other evidence."""
        raise NotImplementedError

    def log_odds(self, case: Rows, outcomes: Table, standing: Standing) -> Floats:
        """For all the live pairs of some cases."""
        raise NotImplementedError

    def by_field(self, outcomes: Table) -> Arrays:
        """Each pair's evidence by field, with the log odds that it starts from in a last column."""
        raise NotImplementedError

    def judge(self, pairs: Pairs, outcomes: Table) -> Judged:
        """Pairs of distinct records, with all their rivals."""
        return self.judged(pairs, outcomes, self.odds(outcomes))

    def judged(self, pairs: Pairs, outcomes: Table, odds: Floats, by_b: Sweep | None = None) -> Judged:
        """Where the rivals for the B records are not all at hand, give their sweep of the live pairs."""
        live, log_odds, outcomes = np.flatnonzero(is_live(odds)), faint(odds), Outcomes(outcomes)
        standing = self.standing(pairs[live], odds[:, live], by_b)

        def work(rows: Rows) -> None:
            case = np.cumsum(np.diff(pairs.a[live[rows]], prepend=-1) != 0)
            log_odds[live[rows]] = self.log_odds(case, Outcomes(outcomes, live[rows]), standing[rows])

        list(in_threads(work, _whole_cases(pairs.a[live])))
        lead = np.zeros(len(pairs), np.float32)
        lead[live] = standing.odds[0] - standing.by_b.rival[0]
        return Judged(log_odds, lead)

    def odds(self, outcomes: Table) -> Floats:
        """A row for each kind of evidence: each pair's log odds, were it without rivals."""
        outcomes = Outcomes(outcomes)

        def work(rows: slice) -> Floats:
            part = Outcomes(outcomes, rows)
            patterns = part.derived(self.columns.patterns)
            evidence = {COLUMNS: self.weights.evidence(patterns)}
            if self.mixture:
                evidence[MIXTURE] = self.mixture.evidence(patterns)
            if self.taught:
                evidence[TAUGHT] = self.taught.evidence(part)
            odds = {name: values + self.contests[name].prior for name, values in evidence.items()}
            odds[LOOK] = self.look(part, patterns, np.max(list(odds.values()), axis=0)) + self.contests[LOOK].prior
            return np.array([odds[name] for name in self.contests], np.float32)

        return np.concatenate(list(in_threads(work, chunks(len(outcomes), AT_ONCE))), axis=1)

    def sweep(self, side: int, rows: Rows, odds: Floats, heard: Floats | float = 0.0) -> Sweep:
        """Over the records of A, side 0, or of B."""
        return Sweep.over(rows, odds, heard, [contest.repeats[side] for contest in self.contests.values()])

    def standing(self, pairs: Pairs, odds: Floats, by_b: Sweep | None = None) -> Standing:
        by_b = by_b or self.sweep(1, pairs.b, odds, self.sweep(0, pairs.a, odds).message)
        return Standing(odds, self.sweep(0, pairs.a, odds, by_b.message), by_b)

    def signs(self, standing: Standing) -> Signs:
        """How the pairs stand against their rivals by each kind of evidence, and how that behaves in these files."""
        result: Signs = {"one file": float(self.one_file)}
        result["A to B"] = float(np.tanh(np.log((self.records + 1) / (self.columns.records + 1)) / 3))
        for place, ((name, contest), belief) in enumerate(zip(self.contests.items(), standing.beliefs, strict=True)):
            odds = standing.odds[place]
            own = contest.features(odds) | {"belief": belief / 6}
            for side, sweep in (("A", standing.by_a), ("B", standing.by_b)):
                own |= {f"{key} in {side}": values for key, values in sweep.features(place, odds).items()}
            result |= {f"{name}: {key}": values for key, values in own.items()}
        return result

    def reasons(self, outcomes: Table) -> pd.DataFrame:
        """Weights that add up to each pair's log odds, were it without rivals."""
        table, alone = pd.DataFrame(self.by_field(outcomes)), np.arange(len(outcomes))
        log_odds = self.log_odds(alone, outcomes, self.standing(Pairs(alone, alone), self.odds(outcomes)))
        return table.assign(**{TOGETHER: log_odds - table.sum(axis=1)})


class Fit(Contested):
    format: Literal[2] = 2
    prior: Prior
    near: ColumnWeights
    """As `weights`, among near misses."""
    optional: dict[str, OptionalWords]
    means: list[dict[str, float]]
    """For each field, how it agrees among believed matches, near misses and the rest."""

    def look(self, outcomes: Table, patterns: Patterns, fitted: Floats) -> Floats:
        """Without words to read, the network finds nothing in a pair whose levels are plainly those of no match."""
        rows, look = np.flatnonzero((fitted > FLOOR) | bool(self.columns.wording)), fitted.copy()
        look[rows] = first_round(self._first, Outcomes(outcomes, rows).derived(self._plain_measures))
        return look

    def log_odds(self, case: Rows, outcomes: Table, standing: Standing) -> Floats:
        beliefs = standing.beliefs[[name != COLUMNS for name in self.contests]]
        is_plain = (beliefs.min(axis=0) > PLAIN) | (beliefs.max(axis=0) < -PLAIN)
        log_odds, rows = beliefs.mean(axis=0), np.flatnonzero(np.bincount(case, ~is_plain, 1)[case])
        if len(rows):
            own = self._second.log_odds(*self.second_inputs(case[rows], Outcomes(outcomes, rows), standing[rows]))
            log_odds[rows] = self._drawn(own, beliefs[1:, rows])
        return log_odds

    def by_field(self, outcomes: Table) -> Arrays:
        weights = self._second.weights(Outcomes(outcomes).derived(self._measures))
        return dict(zip([*field_names(self.columns), START], weights.T, strict=True))

    def second_inputs(self, case: Rows, outcomes: Table, standing: Standing) -> tuple[Measures, Features, Floats]:
        measures = Outcomes(outcomes).derived(self._measures)
        beliefs = np.full((len(EVIDENCE), len(case)), np.nan, np.float32)
        beliefs[[EVIDENCE.index(name) for name in self.contests]] = standing.beliefs
        signs = {
            name: values if isinstance(values, np.ndarray) else np.full(len(case), values)
            for name, values in self.signs(standing).items()
        }
        return measures.beside(measures.among_rivals(case, expit(standing.odds[0]))), signs, beliefs

    @property
    def facts(self) -> list[dict[str, float]]:
        return [own | means for own, means in zip(profiles(self.columns, self.one_file), self.means, strict=True)]

    def _drawn(self, own: Floats, fitted: Floats) -> Floats:
        """A file may be unlike all that the network knows, so it is drawn towards the models that were fitted here.

        The mixture reads no words, so it is no check on its own where there are any.
        """
        pull = own.clip(fitted.min(axis=0), fitted.max(axis=0)) - own if len(fitted) else 0 * own
        if self.taught:
            return own + FITTED_SAY * pull
        if not self.mixture or self.columns.wording:
            return own
        say = float(np.interp(self.contests[MIXTURE].accord, [*MIXTURE_SAY], [*MIXTURE_SAY.values()]))
        return own + np.minimum(say * pull, max(say, FITTED_SAY) * pull)

    def _plain_measures(self, outcomes: Outcomes) -> Measures:
        return Measures.of(self.columns, outcomes, outcomes.derived(self.columns.patterns))

    def _measures(self, outcomes: Outcomes) -> Measures:
        patterns = outcomes.derived(self.columns.patterns)
        fitted, near = (weights.by_field(patterns).T for weights in (self.weights, self.near))
        more = [{"over chance": np.arcsinh(m), "over near misses": m - n} for m, n in zip(fitted, near, strict=True)]
        for own, name in zip(more, self.columns.names, strict=False):
            if name in self.optional:
                own |= self.optional[name].measures(outcomes, name)
        measures = outcomes.derived(self._plain_measures)
        return measures.beside([*more[:-1], {}][: len(measures.values)])

    @cached_property
    def _first(self) -> FittedNetwork:
        return self.prior.first.for_fields(profiles(self.columns, self.one_file))

    @cached_property
    def _second(self) -> FittedNetwork:
        return self.prior.second.for_fields(self.facts)


def first_round(network: FittedNetwork, measures: Measures) -> Floats:
    return network.log_odds(measures, {}, np.zeros((0, len(measures.filled[0])), np.float32))


def is_live(odds: Floats) -> Mask:
    """Whether any evidence leaves room for a match. The other pairs are not judged, which spares most of the work."""
    return odds.max(axis=0) > FLOOR


def faint(odds: Floats) -> Floats:
    """The log odds of pairs that are not judged."""
    return odds[0] - 2


def _whole_cases(case: Rows) -> list[Rows]:
    """The places of the pairs, case by case, in parts that split no case."""
    case = pd.factorize(case)[0]  # As they come, so that the pairs of a part lie together in memory.
    order = np.argsort(case, kind="stable")
    cuts = np.unique(np.searchsorted(case[order], case[order[::AT_ONCE]]))
    return [order[start:end] for start, end in pairwise([*cuts, len(case)])]
