"""How each pair stands against the other candidates of its two records, by each kind of evidence.

These are three sweeps of belief propagation with fitted factors: among the pairs of each A record, then of each B
record, then of each A record again. A sweep needs only the pairs of one record together, so every engine can make it.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from erl_core.domain.stages import Floats, Mask, Rows
from erl_core.domain.threads import in_threads
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.scoring.auto.competition import EXTREME, Beliefs, message
from erl_core.linkage.scoring.auto.typed import Typed

FLOOR = -8.0
"""A pair with lower log odds than this is nobody's rival."""
_GRID = 4 * np.sinh(np.linspace(-2.3, 3.3, 57))
_POINTS = (-4, 0, 4)
_WORTH_A_THREAD = 50_000

Signs = dict[str, Floats | float]
"""By name, a value for each pair or one for all."""


class Contest(Typed):
    """How candidates compete in these files, by one kind of evidence."""

    prior: float
    """Added to the evidence, it gives the log odds of a pair without rivals."""
    repeats: tuple[float, float]
    """For A and for B, the factor by which each further partner of a record is less likely than its first."""
    shares: tuple[float, float]
    accord: float
    """How far the links by this evidence are those by the look of the pairs, from 0 to 1."""
    tails: np.ndarray
    """The log shares of best candidates and of runners-up whose log odds reach each point of a grid."""

    @classmethod
    def of(cls, case: Rows, cases: float, evidence: Floats, beliefs: Beliefs, by_look: Floats) -> Self:
        odds = evidence + beliefs.prior
        rival = best_rival(case, odds, -np.inf)
        best = np.flatnonzero(odds >= rival)
        best = best[np.unique(case[best], return_index=True)[1]]
        reached = [len(best) - np.searchsorted(np.sort(scores[best]), _GRID) for scores in (odds, rival)]
        own = beliefs.probability
        accord = (np.minimum(own, by_look).sum() + 0.5) / (np.maximum(own, by_look).sum() + 1)
        tails = np.log((np.array(reached) + 0.5) / (cases + 1)).astype(np.float32)
        return cls(prior=beliefs.prior, repeats=beliefs.repeats, shares=beliefs.shares, accord=accord, tails=tails)

    def features(self, odds: Floats) -> Signs:
        best, runners_up = (np.interp(odds, _GRID, tail) for tail in self.tails)
        result: Signs = {"known": 1.0, "accord": self.accord, "alone": np.arcsinh(odds / 3)}
        result |= {"outdone by": np.exp(best), "chance": (runners_up - best) / 3}
        for name, tail in zip(("best", "runners-up"), np.exp(self.tails), strict=True):
            above = zip(_POINTS, np.interp(_POINTS, _GRID, tail).tolist(), strict=True)
            result |= {f"{name} above {point}": share for point, share in above}
        for side, share, repeat in zip("AB", self.shares, self.repeats, strict=True):
            result |= {f"share of {side}": min(share, 1), f"repeats of {side}": float(np.log(repeat + 0.003) / 4)}
        return result | {"log share": float(np.log(self.shares[0] + 0.002))}


@dataclass(frozen=True, eq=False)
class Sweep:
    """What the other pairs of one of its records say of each pair. A row for each kind of evidence."""

    rival: Floats
    """The highest log odds among them."""
    crowd: Floats
    """Their summed probabilities, each taken alone."""
    message: Floats
    """The log of the factor by which they lower its odds."""

    @classmethod
    def over(cls, rows: Rows, odds: Floats, heard: Floats | float, repeats: list[float]) -> Self:
        """`heard` are the messages from the records at the other end."""
        rows, (rival, crowd, told) = rows.astype(np.intp), (np.empty(odds.shape, np.float32) for _ in range(3))

        def sweep(kind: int) -> None:
            own, news = odds[kind], np.broadcast_to(heard, odds.shape)[kind]
            alone = 1 / (1 + np.exp(-own.clip(-EXTREME, EXTREME)))
            offers = np.exp(np.minimum(own + news, 5 * EXTREME), dtype=np.float64)
            told[kind] = np.log(message(rows, offers, repeats[kind])[0])
            rival[kind] = np.maximum(best_rival(rows, own, FLOOR), FLOOR)
            crowd[kind] = np.maximum(np.bincount(rows, alone, 1)[rows] - alone, 0)

        list((in_threads if len(rows) > _WORTH_A_THREAD else map)(sweep, range(len(odds))))
        return cls(rival, crowd, told)

    def __getitem__(self, which: Rows | Mask | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[:, which] for field in fields(self)))

    def features(self, place: int, odds: Floats) -> Signs:
        margin = odds - self.rival[place]
        return {
            "margin": np.arcsinh(margin.clip(-30, 30) / 2),
            "lead": np.tanh(margin * 2),
            "rival": np.arcsinh(self.rival[place] / 3),
            "crowd": np.log1p(self.crowd[place]),
        }
