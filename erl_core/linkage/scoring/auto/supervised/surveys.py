"""A run keeps a small survey of its pairs, so that the next question needs neither its files nor its comparisons."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.odds import expit
from erl_core.domain.questions import Effect, Question, Survey
from erl_core.domain.records import Inputs
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.rules import Rule
from erl_core.domain.stages import Compared, Floats, Pairs, Rows, State
from erl_core.linkage.blocks import ranks
from erl_core.linkage.deciding import rules
from erl_core.linkage.known import judged_truth, known_truth
from erl_core.linkage.pipeline import threshold_for
from erl_core.linkage.scoring.auto.columns import Columns
from erl_core.linkage.scoring.auto.model import Judged
from erl_core.linkage.scoring.auto.scorer import blocks_of, teachable
from erl_core.linkage.scoring.auto.supervised.blocks import Blocks
from erl_core.linkage.scoring.auto.supervised.correction import Learnt
from erl_core.linkage.scoring.auto.supervised.questions import Chosen, choose
from erl_core.linkage.terms.copies import copies_of

SAMPLED_PAIRS = 40_000
MOST_LABELLED = 300
"""Cases beside the sample. More would slow each question, and hardly change which is asked."""


def surveyed(run: Run, labels: Labels) -> Run:
    """For a run that was just fitted. Only a method that learns from few labels asks questions."""
    if run.settings.traits.tuning != "gated" or run.inputs is None or run.compared is None:
        return run
    survey = _survey_of(run.inputs, run.compared, run.model.state, labels)
    return replace(run, surveys=(unruled(survey, run.inputs, run.settings.rules),))


def _survey_of(inputs: Inputs, compared: Compared, state: State, labels: Labels) -> Survey:
    """Identical rows are asked about once."""
    copies, pairs = copies_of(inputs), compared.pairs
    place = np.where(copies.a.turn == 0, copies.a.record / max(len(copies.a.hashes), 1), 1.0)
    share = min(1.0, SAMPLED_PAIRS / max(int(np.count_nonzero((place < 1)[pairs.a])), 1))
    wanted = place < share
    wanted[np.flatnonzero(inputs.a.ids.isin(labels.a_ids[-MOST_LABELLED:]))] = True
    rows = np.flatnonzero(wanted[pairs.a])
    blocks, pairs = blocks_of(state, inputs, compared)[rows], pairs[rows]
    ends = [copies.a.record[pairs.a], copies.b.record[pairs.b]]
    keys = Pairs(*(np.sort(ends, axis=0) if inputs.one_file else ends)).keys
    sampled, askable = np.flatnonzero(place[pairs.a] < share), np.zeros(len(rows), bool)
    askable[sampled[np.unique(keys[sampled], return_index=True)[1]]] = True
    table = pd.DataFrame({"a_id": inputs.a.ids.take(pairs.a), "b_id": inputs.b.ids.take(pairs.b)})
    table = table.assign(**vars(blocks.judged), namesakes=copies.namesakes[ends[1]], place=place[pairs.a])
    table["askable"] = askable & (table["namesakes"] == 1)
    outcomes, columns = blocks.compared.outcomes.reset_index(drop=True), blocks.columns.model_dump()
    return Survey(table, outcomes, columns, share, inputs.one_file)


def unruled(survey: Survey, inputs: Inputs, given: Sequence[Rule]) -> Survey:
    """Without questions on the pairs that a rule decides."""
    if not given:
        return survey
    table = survey.pairs
    pairs = Pairs.of(table, inputs.a.ids, inputs.b.ids)
    decided = rules.actions(inputs, given, pairs).isin(["always", "never"])
    return replace(survey, pairs=table.assign(askable=table["askable"] & ~decided))


def questions_from(
    surveys: Sequence[Survey], labels: Labels, count: int, one_file: bool, seed: int, passed: Labels | None = None
) -> list[Question]:
    """The most useful first. None is on a pair that the labels settle, or that is listed in `passed`.

    With many sources the labels are those of `one_file`, whatever the linkage.
    """
    found: list[tuple[float, Question]] = []
    for survey in surveys:
        table = survey.pairs
        learnt, sample, sampled, target = _taught(survey, labels, one_file, seed)
        askable = table["askable"].to_numpy() & np.isnan(known_truth(table, labels, one_file))
        if passed is not None:
            askable &= np.isnan(known_truth(table, passed, one_file))
        if not survey.one_file:  # Its record is linked to the partner that the label names.
            askable &= ~table["a_id"].isin(table["a_id"][target == 1]).to_numpy()
        chosen = choose(learnt, sample, askable[sampled], survey.one_file, count)
        worth = np.minimum.accumulate([one.worth / survey.share for one in chosen])
        found += zip(worth, (_named(one, table.iloc[sampled], survey.share) for one in chosen), strict=True)
    return [question for _, question in sorted(found, key=lambda both: -both[0])[:count]]


def effect_of(surveys: Sequence[Survey], before: Labels, after: Labels, one_file: bool, settings: Settings) -> Effect:
    """A forecast from the sample, which is as quick on large files as on small. No rule or cluster is heeded."""
    gain = lose = 0.0
    for survey in surveys:
        links = []
        for labels in (before, after):
            learnt, sample, sampled, target = _taught(survey, labels, one_file, settings.seed)
            log_odds = learnt.correction.log_odds(sample)
            own = learnt.threshold(sample.case, log_odds, survey.one_file)
            order = np.where(np.isnan(said := target[sampled]), log_odds, np.where(said == 1, np.inf, -np.inf))
            linked = expit(order) >= threshold_for(settings, own)
            links.append(linked & (survey.one_file | (ranks(sample.case, order) == 0)))
        gain += len(np.unique(sample.case[links[1] & ~links[0]])) / survey.share
        lose += len(np.unique(sample.case[links[0] & ~links[1]])) / survey.share
    return Effect(round(gain), round(lose))


def _taught(survey: Survey, labels: Labels, one_file: bool, seed: int) -> tuple[Learnt, Blocks, Rows, Floats]:
    """What the labels teach, the sample with its places among the survey's pairs, and the label of each of those."""
    table = survey.pairs
    pairs = Pairs(*np.split(pd.factorize(pd.concat([table["a_id"], table["b_id"]]))[0].astype(np.int32), 2))
    judged = Judged(table["log_odds"].to_numpy(), table["lead"].to_numpy())
    blocks = Blocks(Compared(pairs, survey.outcomes), judged, Columns.model_validate(survey.columns))
    target = teachable(judged_truth(table, labels, one_file), table["namesakes"].to_numpy())
    sampled = np.flatnonzero(table["place"] < survey.share)
    labelled, sample = np.flatnonzero(np.isin(pairs.a, pairs.a[~np.isnan(target)])), blocks[sampled]
    return Learnt.of(blocks[labelled], target[labelled], sample, survey.one_file, seed), sample, sampled, target


def _named(chosen: Chosen, table: pd.DataFrame, share: float) -> Question:
    own, *others = table.iloc[[chosen.row, *chosen.like_it]][["a_id", "b_id"]].itertuples(index=False, name=None)
    return Question(own[0], own[1], 1 + round((chosen.pairs - 1) / share), tuple(others))
