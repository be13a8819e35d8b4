"""The default method."""

from dataclasses import dataclass

import pandas as pd

from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import BiEncoder, Encoders, Method, Pairs, Progress, silent, within
from erl_core.linkage.blocking.choice import blocker_for
from erl_core.linkage.comparison.cosines import embedding_cosines
from erl_core.linkage.comparison.default import FieldComparer, column
from erl_core.linkage.comparison.nicknames import BUILT_IN
from erl_core.linkage.scoring.auto.scorer import DefaultScorer


def auto(settings: Settings, encoders: Encoders) -> Method:
    comparer = field_comparer(settings)
    blocker = blocker_for(settings.blocking, encoders, "terms")
    return Method(
        blocker, WithCosines(comparer, encoders.bi), DefaultScorer(comparer, settings.seed), usual_k(settings)
    )


def field_comparer(settings: Settings) -> FieldComparer:
    return FieldComparer(BUILT_IN if settings.nicknames is None else settings.nicknames)


def usual_k(settings: Settings) -> int:
    """A few short fields put the partner first or nearly so. Free text is less sure."""
    short = sum(
        field.kind not in (Kind.TEXT, Kind.ORGANISATION, Kind.NUMBER, Kind.CATEGORY) for field in settings.fields
    )
    return 5 if short >= 3 else 20


@dataclass(frozen=True)
class WithCosines:
    """Adds the cosine of embeddings for the fields that ask for it."""

    comparer: FieldComparer
    encoder: BiEncoder

    def compare(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> pd.DataFrame:
        embedded = [field.pair for field in inputs.fields if field.pair.embed]
        share = 1 / (1 + len(embedded))
        outcomes = self.comparer.compare(inputs, pairs, within(progress, 0, share))
        for n, field in enumerate(embedded, 1):
            step = within(progress, n * share, (n + 1) * share)
            outcomes[column(field.name, "embedding cosine")] = embedding_cosines(
                self.encoder, inputs, field, pairs, step
            )
        return outcomes
