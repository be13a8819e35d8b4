"""The classical methods, as choices of stages. None of them uses labels."""

from erl_core.domain.settings import Settings
from erl_core.domain.stages import Encoders, Method
from erl_core.linkage.blocking.agreeing import AgreeingBlocker
from erl_core.linkage.blocking.choice import blocker_for
from erl_core.linkage.comparison.agreement import AgreementComparer
from erl_core.linkage.scoring.classical.deterministic import DeterministicScorer
from erl_core.linkage.scoring.classical.fellegi_sunter import THRESHOLD, FellegiSunterScorer

K = 10


def all_but(n: int) -> Method:
    """The rule finds its own candidates, so that it never loses a pair in blocking. With n = 0 it is exact matching."""
    return Method(AgreeingBlocker(n), AgreementComparer(close=False), DeterministicScorer(n), K)


def fellegi_sunter(settings: Settings, encoders: Encoders) -> Method:
    threshold = THRESHOLD if settings.threshold is None else settings.threshold
    comparer = AgreementComparer(close=True)
    scorer = FellegiSunterScorer(settings.classical.review_from, threshold, comparer, settings.seed)
    return Method(blocker_for(settings.blocking, encoders, "terms"), comparer, scorer, K)
