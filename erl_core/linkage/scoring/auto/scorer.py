"""The default scorer: a network and the evidence that it fits to the files, corrected by the labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import ValidationError

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.odds import expit, logit
from erl_core.domain.records import Inputs
from erl_core.domain.stages import Compared, Floats, Mask, Pairs, Progress, Rows, Scores, State, silent
from erl_core.linkage.comparison.default import LEVEL, FieldComparer, column
from erl_core.linkage.comparison.levels import Level
from erl_core.linkage.comparison.outcomes import Outcomes, Table
from erl_core.linkage.known import judged_matches
from erl_core.linkage.scoring.auto import fitting
from erl_core.linkage.scoring.auto.checks import CHECKED_CASES, Check
from erl_core.linkage.scoring.auto.model import COPY, Contested, Fit, Judged
from erl_core.linkage.scoring.auto.network import Prior
from erl_core.linkage.scoring.auto.supervised.blocks import Blocks
from erl_core.linkage.scoring.auto.supervised.correction import corrected, taught, threshold_of
from erl_core.linkage.terms.census import COUNTS, remembered_counts
from erl_core.linkage.terms.copies import UNDECIDED, copies_of

LINKER = "linker"
FILLED = 0.35
"""Copies have fields with this share of the information filled. Other rows are identical only by their blanks."""

Corrector = Callable[[State, Blocks], Floats]
"""Gives the pairs' log odds with what labels have added to a state."""


@dataclass(frozen=True)
class DefaultScorer:
    comparer: FieldComparer
    prior: Prior
    seed: int
    form: type[Contested] = Fit
    """That of the states which it is given to apply."""
    corrector: Corrector = corrected

    def fit(self, inputs: Inputs, compared: Compared, labels: Labels, progress: Progress = silent) -> State:
        progress("Learning what a match looks like", 0)
        memo = compared.memo
        if memo.get("seed") != self.seed:
            fit = fitting.fit(sample_of(inputs, compared, self.comparer, self.seed), self.prior)
            state = {LINKER: fit.model_dump(), COUNTS: remembered_counts(copies_of(inputs).distinct, self.comparer)}
            memo.update(seed=self.seed, state=state, judged=vars(_judged(fit, inputs, compared)))
        if not len(labels):
            return memo["state"]
        progress("Learning from the labels", 0.6)
        blocks = blocks_of(memo["state"], inputs, compared)
        target, first = targets(inputs, compared.pairs, labels), blocks[of_first_cases(inputs, compared.pairs)]
        return taught(memo["state"], blocks, target, first, inputs.one_file, self.seed)

    def score(self, state: State, inputs: Inputs, compared: Compared) -> Scores:
        blocks, copies, pairs = blocks_of(state, inputs, compared, self.form), copies_of(inputs), compared.pairs
        namesakes, alike = (counts[copies.b.record[pairs.b]] for counts in (copies.namesakes, copies.b.sizes))
        log_odds = self.corrector(state, blocks)
        scores = scores_of(state, pairs.a, log_odds, namesakes, alike, len(inputs.a), inputs.one_file)
        return checked(fit_of(state, self.form), scores, compared, of_first_cases(inputs, pairs))

    def weights(self, state: State, outcomes: pd.DataFrame) -> pd.DataFrame:
        return fit_of(state, self.form).reasons(outcomes)


def fit_of(state: State, form: type[Contested] = Fit) -> Contested:
    """The one place where a state, fitted or saved, becomes its Fit."""
    try:
        return form.model_validate(state[LINKER])
    except ValidationError:
        raise InputError("The model is damaged, or was saved by a newer erlink. Save it again, or upgrade.") from None


def blocks_of(state: State, inputs: Inputs, compared: Compared, form: type[Contested] = Fit) -> Blocks:
    """The pairs as a state judges them without labels. Those that it was fitted on are not judged again."""
    fit, known = fit_of(state, form), compared.memo.get("state", {}).get(LINKER) is state[LINKER]
    return Blocks(compared, Judged(**compared.memo["judged"]) if known else _judged(fit, inputs, compared), fit.columns)


def targets(inputs: Inputs, pairs: Pairs, labels: Labels) -> Floats:
    copies = copies_of(inputs)
    return teachable(judged_matches(inputs, pairs, labels), copies.namesakes[copies.b.record[pairs.b]])


def teachable(truth: Floats, namesakes: Rows) -> Floats:
    """No score can tell namesakes apart, so an answer on one says nothing of the score."""
    return np.where(namesakes > 1, np.nan, truth)


def sample_of(inputs: Inputs, compared: Compared, comparer: FieldComparer, seed: int) -> fitting.Sample:
    copies = copies_of(inputs)
    pairs, source, _ = copies.of_distinct(compared.pairs)
    chosen, share = fitting.sampled_pairs(pairs)
    outcomes = compared.outcomes.iloc[np.arange(len(compared.pairs))[source][chosen]].reset_index(drop=True)
    records = len(copies.distinct.a), len(copies.distinct.b)
    return fitting.Sample.of(copies.distinct, Compared(pairs[chosen], outcomes), share, records, comparer, seed)


def checked(fit: Contested, scores: Scores, compared: Compared, some: Rows | slice = slice(None)) -> Scores:
    """With the notes and figures from a check of `some` pairs, which are all those of a sample of the cases."""
    case, outcomes = compared.pairs.a[some], compared.outcomes.iloc[some]
    check = Check(fit, case, outcomes, scores.probability[some], np.asarray(scores.any_partner)[case])
    return replace(scores, notes=check.notes, figures=scores.figures | {"columns": check.columns})


def scores_of(
    state: State, case: Rows, log_odds: Floats, namesakes: Rows, alike: Rows, rows: int, one_file: bool
) -> Scores:
    """Each pair's B row is one of so many `alike` rows, which are so many different `namesakes`."""
    probability = expit(log_odds)
    if one_file:
        any_partner = -np.expm1(-np.bincount(case, np.logaddexp(0, log_odds), rows))
    else:
        # Of many alike rows only the first few are candidates.
        any_partner = np.minimum(np.bincount(case, probability / np.minimum(alike, 3), rows), 1)
        np.maximum.at(any_partner, case, probability)
    shared = np.flatnonzero(namesakes != 1)
    # Undecided rows are as likely to be copies, which are all right, as two things, of which one is.
    doubt = 4 / 3 if state[LINKER].get("format", 1) > 1 else 1  # Models of 0.2.0 keep their links.
    probability[shared] /= np.where(namesakes[shared] == UNDECIDED, doubt, namesakes[shared])
    log_odds[shared] = logit(probability[shared])
    figures = {"share_with_partner": float(any_partner.sum() / max(rows, 1))}
    return Scores(probability, threshold_of(state), order=log_odds, any_partner=any_partner, figures=figures)


def judge(fit: Contested, pairs: Pairs, outcomes: Table, copy: Mask) -> Judged:
    """Pairs of distinct records, with all their rivals. `copy` marks a record's pair with itself."""
    if any(column(name, LEVEL) not in outcomes for name in fit.columns.names):
        raise other_fields()
    try:
        return with_copies(fit, fit.judge(unrivalled(pairs, copy), outcomes), outcomes, copy)
    except KeyError:
        raise other_fields() from None


def unrivalled(pairs: Pairs, copy: Mask) -> Pairs:
    """A record's pair with itself is no rival to the others, so both its ends get numbers of their own."""
    if not copy.any():
        return pairs
    own = np.arange(len(pairs), dtype=np.int32) + max(pairs.a.max(), pairs.b.max()) + 1
    return Pairs(np.where(copy, own, pairs.a), np.where(copy, own, pairs.b))


def with_copies(fit: Contested, judged: Judged, outcomes: Table, copy: Mask) -> Judged:
    if len(copies := np.flatnonzero(copy)):
        judged.log_odds[copies[are_filled(fit, Outcomes(outcomes, copies))]] = COPY
    return judged


def are_filled(fit: Contested, outcomes: Table) -> Mask:
    information = fit.columns.information + 0.1
    return (fit.columns.patterns(outcomes).levels[:, :-1] != Level.BLANK) @ information >= FILLED * information.sum()


def other_fields() -> InputError:
    return InputError("The model was fitted on other fields. Keep its fields, or link without it.")


def of_first_cases(inputs: Inputs, pairs: Pairs) -> Rows:
    """A fair sample, since distinct records are in the order of their hashes."""
    return np.flatnonzero((copies_of(inputs).a.record < CHECKED_CASES)[pairs.a])


def _judged(fit: Contested, inputs: Inputs, compared: Compared) -> Judged:
    pairs, source, back = copies_of(inputs).of_distinct(compared.pairs)
    judged = judge(fit, pairs, Outcomes(compared.outcomes, source), inputs.one_file & (pairs.a == pairs.b))
    return Judged(judged.log_odds[back], judged.lead[back])
