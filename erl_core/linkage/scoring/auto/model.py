"""The fitted linker, and how it judges pairs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import softmax

from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Floats, Mask, Pairs, Rows
from erl_core.linkage.comparison.outcomes import Outcomes, Table
from erl_core.linkage.scoring.auto.column_weights import ColumnWeights
from erl_core.linkage.scoring.auto.mixture import Mixture
from erl_core.linkage.scoring.auto.prior import Features, Prior
from erl_core.linkage.scoring.auto.rivals import FLOOR, Contest, Sweep
from erl_core.linkage.scoring.auto.self_taught import SelfTaught
from erl_core.linkage.scoring.auto.summary import Columns
from erl_core.linkage.scoring.auto.typed import Typed
from erl_core.linkage.threads import chunks, in_threads

LOOK, COLUMNS, MIXTURE, TAUGHT = EVIDENCE = ("look", "column weights", "mixture", "self-taught")
BOUND = 12.0
"""No evidence counts for more log odds than this, either way."""
COPY = 20.0
"""The log odds of identical rows within one file."""
OWN_WORD = 1.5
"""The most that the judge adds to the evidence, or takes from it."""
MIXTURE_SAY, CROWD = 0.9, 4
"""Both were chosen on the person files of the corpus."""
AT_ONCE = 20_000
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


class Fit(Typed):
    format: Literal[1] = 1
    one_file: bool
    records: float
    """The distinct records of A."""
    prior: Prior
    columns: Columns
    weights: ColumnWeights
    mixture: Mixture | None
    taught: SelfTaught | None
    contests: dict[str, Contest]

    def judge(self, pairs: Pairs, outcomes: Table) -> Judged:
        """Pairs of distinct records, with all their rivals."""
        return self.judged(pairs, outcomes, self.odds(outcomes))

    def judged(self, pairs: Pairs, outcomes: Table, odds: Floats, by_b: Sweep | None = None) -> Judged:
        """Where the rivals for the B records are not all at hand, give their sweep of the live pairs."""
        live, log_odds = np.flatnonzero(is_live(odds)), faint(odds)
        standing = self.standing(pairs[live], odds[:, live], by_b)
        log_odds[live] = self.log_odds(Outcomes(outcomes, live), standing)
        lead = np.zeros(len(pairs), np.float32)
        lead[live] = standing.odds[0] - standing.by_b.rival[0]
        return Judged(log_odds, lead)

    def odds(self, outcomes: Table) -> Floats:
        """A row for each kind of evidence: each pair's log odds, were it without rivals."""

        def work(rows: slice) -> Floats:
            part = Outcomes(outcomes, rows)
            patterns = self.columns.patterns(part)
            evidence = {LOOK: self.prior.look(self.columns.summary(part, patterns), len(part))[0]}
            evidence[COLUMNS] = self.weights.evidence(patterns)
            if self.mixture:
                evidence[MIXTURE] = self.mixture.evidence(patterns)
            if self.taught:
                evidence[TAUGHT] = self.taught.evidence(part)
            return np.array([evidence[name] + contest.prior for name, contest in self.contests.items()], np.float32)

        return np.concatenate(list(in_threads(work, chunks(len(outcomes), AT_ONCE))), axis=1)

    def sweep(self, side: int, rows: Rows, odds: Floats, heard: Floats | float = 0.0) -> Sweep:
        """Over the records of A, side 0, or of B."""
        return Sweep.over(rows, odds, heard, [contest.repeats[side] for contest in self.contests.values()])

    def standing(self, pairs: Pairs, odds: Floats, by_b: Sweep | None = None) -> Standing:
        by_b = by_b or self.sweep(1, pairs.b, odds, self.sweep(0, pairs.a, odds).message)
        return Standing(odds, self.sweep(0, pairs.a, odds, by_b.message), by_b)

    def log_odds(self, outcomes: Table, standing: Standing) -> Floats:
        """The beliefs by each kind of evidence, weighted by the judge's trust in it, plus the judge's own word."""

        def work(rows: slice) -> Floats:
            part = standing[rows]
            said = self.prior.judge(self.features(Outcomes(outcomes, rows), part), part.odds.shape[1])
            trust = softmax(said[[1 + EVIDENCE.index(name) for name in self.contests]], axis=0)
            return self._heeding_decoys(
                (trust * part.beliefs).sum(axis=0) + OWN_WORD * np.tanh(said[0] / OWN_WORD), part
            )

        return np.concatenate(list(in_threads(work, chunks(len(outcomes), AT_ONCE))))

    def _heeding_decoys(self, log_odds: Floats, standing: Standing) -> Floats:
        """Among people, only the mixture has seen these files' relatives. So it has a say, if the files support it.

        It has none against a member of a large cluster, whose values are common only because the cluster is large.
        """
        if not self.mixture or Kind.NAME not in self.columns.kinds:
            return log_odds
        # Between two files with fields to spare it needs no support: where nobody matches, it alone knows that.
        spare = 0 if self.one_file else self.columns.information.sum() - np.log(self.columns.records + 1)
        support = max(np.interp(self.contests[MIXTURE].accord, (0.35, 0.6), (0, 1)), np.interp(spare, (15, 25), (0, 1)))
        support *= self.records / (self.records + 300)
        change = standing.beliefs[list(self.contests).index(MIXTURE)] - log_odds
        return log_odds + MIXTURE_SAY * support * np.where(standing.by_a.crowd[0] > CROWD, change.clip(0), change)

    def features(self, outcomes: Table, standing: Standing) -> Features:
        patterns = self.columns.patterns(outcomes)
        result = self.columns.outline(outcomes, patterns)
        result["one file"] = float(self.one_file)
        result["A to B"] = float(np.tanh(np.log((self.records + 1) / (self.columns.records + 1)) / 3))
        result["worst column"] = np.arcsinh(self.weights.by_field(patterns).min(axis=1) / 2)
        for place, ((name, contest), belief) in enumerate(zip(self.contests.items(), standing.beliefs, strict=True)):
            odds = standing.odds[place]
            own = contest.features(odds) | {"belief": belief / 6}
            for side, sweep in (("A", standing.by_a), ("B", standing.by_b)):
                own |= {f"{key} in {side}": values for key, values in sweep.features(place, odds).items()}
            result |= {f"{name}: {key}": values for key, values in own.items()}
        return result

    def reasons(self, outcomes: Table) -> pd.DataFrame:
        """Weights that add up to each pair's log odds, were it without rivals."""
        table, alone = self.by_field(outcomes), np.arange(len(outcomes))
        log_odds = self.log_odds(outcomes, self.standing(Pairs(alone, alone), self.odds(outcomes)))
        return table.assign(**{TOGETHER: log_odds - table.sum(axis=1)})

    def by_field(self, outcomes: Table) -> pd.DataFrame:
        """Each pair's evidence by field, with the log odds that it starts from in a last column."""
        if self.taught and not self.mixture:
            return self.taught.by_field(outcomes).assign(**{START: self.contests[TAUGHT].prior})
        name, weights = (MIXTURE, self.mixture) if self.mixture else (COLUMNS, self.weights)
        table = weights.by_field(self.columns.patterns(outcomes)).astype(float)
        table[:, -1] = self.contests[name].prior
        return pd.DataFrame(table, columns=[*self.columns.names, START], copy=False)


def is_live(odds: Floats) -> Mask:
    """Whether any evidence leaves room for a match. The other pairs are not judged, which spares most of the work."""
    return odds.max(axis=0) > FLOOR


def faint(odds: Floats) -> Floats:
    """The log odds of pairs that are not judged."""
    return odds[0] - 2
