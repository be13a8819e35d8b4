"""All that models saved by release 0.1.0 need, and newer ones do not. Such a model is applied, and never fitted."""

import numpy as np
import pandas as pd
from scipy.special import expit

from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Compared, Encoders, Floats, Method, Pairs, Progress, Rows, Scores, State, silent
from erl_core.linkage.blocking.choice import blocker_for
from erl_core.linkage.blocking.default import index, query
from erl_core.linkage.blocks import best_rival
from erl_core.linkage.scoring.auto.agreement import Patterns, patterns
from erl_core.linkage.scoring.auto.competition import Sizes, compete, stand_alone
from erl_core.linkage.scoring.auto.correction import Correction, Standing
from erl_core.linkage.scoring.auto.method import WithCosines, field_comparer
from erl_core.linkage.scoring.auto.mixture import Mixture
from erl_core.linkage.scoring.auto.overlap import compete_checked
from erl_core.linkage.scoring.auto.scorer import other_fields
from erl_core.linkage.scoring.auto.self_taught import SelfTaught

NEGLIGIBLE = -12.0
"""A pair with lower log odds than this, before any competition, takes no part in it."""


def is_released(state: State) -> bool:
    return "mixture" in state or "text" in state


def released_method(settings: Settings, encoders: Encoders) -> Method:
    short = sum(field.kind not in (Kind.TEXT, Kind.NUMBER, Kind.CATEGORY) for field in settings.fields)
    blocker = blocker_for(settings.blocking, encoders, "terms", EveryRow())
    comparer = WithCosines(field_comparer(settings), encoders.bi)
    return Method(blocker, comparer, ReleasedScorer(), 5 if short >= 3 else 20)


class EveryRow:
    """Takes identical rows for different records."""

    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        return query(index(inputs), inputs, k, progress=progress)


class ReleasedScorer:
    """One kind of evidence, and competition that is fitted afresh to the files at hand."""

    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        raise NotImplementedError

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        a, b, is_text = max(len(inputs.a), 1), max(len(inputs.b), 1), "text" in state
        sizes = Sizes(a, b, max(len(compared.pairs), 1) if is_text else a * b, inputs.one_file)
        try:
            if is_text:
                evidence = SelfTaught(**state["text"]).evidence(compared.outcomes)
            else:
                mixture, found = _mixture(state, compared.outcomes)
                evidence = mixture.evidence(found)
        except KeyError:
            raise other_fields() from None
        order = (evidence + np.log(min(a, b) / sizes.pairs)).astype(np.float32)
        live = order > NEGLIGIBLE
        pairs, evidence = compared.pairs[live], evidence[live]
        beliefs = (compete_checked if is_text else stand_alone if inputs.one_file else compete)(pairs, evidence, sizes)
        log_odds, any_partner = beliefs.log_odds, np.zeros(len(inputs.a))
        any_partner[pairs.a] = beliefs.any_partner
        if "correction" in state:
            standing = _standing(pairs, evidence, log_odds)
            log_odds = Correction(**state["correction"]).corrected(compared.outcomes[live], standing, log_odds)
            # The chance of any partner lies between that of independent candidates and that of exclusive ones.
            independent = -np.expm1(-np.bincount(pairs.a, np.logaddexp(0, log_odds), len(inputs.a)))
            any_partner = (independent + np.minimum(np.bincount(pairs.a, expit(log_odds), len(inputs.a)), 1)) / 2
        order[live] = log_odds
        figures = {"share_with_partner": float(any_partner.sum() / a)}
        return Scores(expit(order), order=order, any_partner=any_partner, figures=figures)

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        if "text" in state:
            return SelfTaught(**state["text"]).by_field(outcomes)
        mixture, found = _mixture(state, outcomes)
        return pd.DataFrame(mixture.by_field(found)[:, :-1], columns=state["mixture"]["fields"])


def _mixture(state: State, outcomes: pd.DataFrame) -> tuple[Mixture, Patterns]:
    saved = dict(state["mixture"])
    found = patterns(outcomes, saved.pop("fields"), saved.pop("log_chance"))
    return Mixture(**saved), found


def _standing(pairs: Pairs, evidence: Floats, log_odds: Floats) -> Standing:
    def standing(which: Rows) -> Floats:
        columns: list[Floats] = [log_odds[which] / 5]
        for rows in (pairs.a, pairs.b):
            margin = np.clip(evidence - best_rival(rows, evidence, -np.inf), -10, 10)[which]
            claims = np.bincount(rows, expit(evidence - 2), 1)[rows[which]]
            columns += [margin / 5, np.minimum(margin, 0) / 3, (margin >= 0) - 0.5, np.log1p(claims) - np.log(2)]
        return np.column_stack([*columns, (evidence - log_odds)[which].clip(-30, 30) / 10])

    return standing
