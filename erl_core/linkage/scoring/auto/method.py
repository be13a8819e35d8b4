"""The default method."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Arrays, BiEncoder, Comparer, Encoders, Method, Pairs, Progress, silent, within
from erl_core.linkage.blocking.choice import blocker_for
from erl_core.linkage.comparison.cosines import COSINE, embedding_cosines
from erl_core.linkage.comparison.default import FieldComparer, column, copy_outcomes
from erl_core.linkage.comparison.nicknames import BUILT_IN, Nicknames
from erl_core.linkage.comparison.outcomes import by_column
from erl_core.linkage.scoring.auto import network
from erl_core.linkage.scoring.auto.alone import Alone
from erl_core.linkage.scoring.auto.model import Contested, Fit
from erl_core.linkage.scoring.auto.scorer import Corrector, DefaultScorer
from erl_core.linkage.scoring.auto.supervised.correction import corrected
from erl_core.linkage.terms.copies import copies_of


def auto(
    settings: Settings, encoders: Encoders, form: type[Contested] = Fit, corrector: Corrector = corrected
) -> Method:
    comparer = field_comparer(settings)
    blocker = blocker_for(settings.blocking, encoders, "terms")
    scorer = DefaultScorer(comparer, network.shipped(), settings.seed, form, corrector)

    def compare_few(inputs: Inputs, pairs: Pairs) -> Arrays:  # An index knows its copies already.
        return comparer.arrays(inputs, pairs) | _cosines(encoders.bi, inputs, pairs)

    alone = partial(Alone, compare_few, form, corrector)
    distinct = OnDistinct(comparer)
    return Method(blocker, WithCosines(distinct, encoders.bi), scorer, usual_k(settings), alone, distinct.prepare)


def field_comparer(settings: Settings) -> FieldComparer:
    return FieldComparer(BUILT_IN if settings.nicknames is None else Nicknames(settings.nicknames))


def usual_k(settings: Settings) -> int:
    """Many short fields put the partner first or nearly so. A lone address or a respelt name has many rivals."""
    kinds = [field.kind for field in settings.fields]
    short = sum(not kind.is_text and kind not in (Kind.NUMBER, Kind.CATEGORY) for kind in kinds)
    is_blurred = any(field.spelling for field in settings.fields) or (Kind.ADDRESS in kinds and len(kinds) <= 2)
    return 5 if short >= 5 else 20 if is_blurred else 10


@dataclass(frozen=True)
class OnDistinct:
    """Compares and counts identical rows once."""

    comparer: FieldComparer

    def prepare(self, inputs: Inputs) -> None:
        self.comparer.prepare(copies_of(inputs).distinct)

    def compare(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> pd.DataFrame:
        copies = copies_of(inputs)
        distinct, _, back = copies.of_distinct(pairs)
        outcomes = self.comparer.arrays(copies.distinct, distinct, progress)
        if inputs.one_file:
            outcomes |= copy_outcomes(copies.a.sizes[distinct.a], copies.b.sizes[distinct.b])
        return by_column(lambda name: outcomes.pop(name)[back], outcomes)


@dataclass(frozen=True)
class WithCosines:
    """Adds the cosine of embeddings for the fields that ask for it."""

    comparer: Comparer
    encoder: BiEncoder

    def compare(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> pd.DataFrame:
        share = 1 / (1 + sum(field.pair.embed for field in inputs.fields))
        outcomes = self.comparer.compare(inputs, pairs, within(progress, 0, share))
        cosines = _cosines(self.encoder, inputs, pairs, within(progress, share, 1))
        # Inserting a column into a table of so many makes pandas warn.
        return pd.concat([outcomes, pd.DataFrame(cosines, outcomes.index)], axis=1) if cosines else outcomes


def _cosines(encoder: BiEncoder, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> Arrays:
    embedded, result = [field.pair for field in inputs.fields if field.pair.embed], {}
    for n, field in enumerate(embedded):
        step = within(progress, n / len(embedded), (n + 1) / len(embedded))
        result[column(field.name, COSINE)] = embedding_cosines(encoder, inputs, field, pairs, step)
    return result
