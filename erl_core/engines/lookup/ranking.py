"""From scored pairs to each record's best candidates, with their verdicts and reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from erl_core.domain.lookup import Candidate, KnownPartners, LookupVerdict, Reason
from erl_core.domain.results import DecidedBy
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Arrays, Pairs, Rows, Scores
from erl_core.engines.lookup.indexing import ID, cells_of
from erl_core.linkage.comparison.outcomes import Outcomes
from erl_core.linkage.pipeline import threshold_for
from erl_core.linkage.scoring.auto.model import START
from erl_core.linkage.scoring.explain import outcomes_in_words

DOUBT = 0.1
"""A decision with a greater chance of being wrong is one for a clerk, unless the routing has a cut on risk."""


@dataclass(frozen=True, eq=False)
class Scored:
    """Pairs, sorted by record, with all that runs beside them."""

    pairs: Pairs
    scores: Scores
    rule: list[str]
    weights: Arrays
    outcomes: Arrays


def best_candidates(
    scored: Scored,
    table: pa.RecordBatch,
    entities: pa.Array | None,
    settings: Settings,
    said: Sequence[KnownPartners],
    n: int,
) -> list[list[Candidate]]:
    """`table` and `entities` are those of the pairs' B rows."""
    ids, cells, rows = table.column(ID).to_pylist(), cells_of(table), scored.pairs.b.tolist()
    entity_ids = ids if entities is None else entities.to_pylist()
    chosen = _chosen(scored, [ids[row] for row in rows], said, n)
    reasons = iter(_reasons(scored, np.array([place for some in chosen for place in some], np.intp), settings))

    def candidate(place: int, told: KnownPartners) -> Candidate:
        row, probability = rows[place], float(scored.scores.probability[place])
        verdict, by = _decision(scored, place, settings)
        if ids[row] in told.matches:
            verdict, by = "match", DecidedBy.CLERK
        record = {name: column[row] for name, column in cells.items()}
        return Candidate(ids[row], round(probability, 6), verdict, entity_ids[row], by.value, next(reasons), record)

    return [[candidate(place, told) for place in some] for some, told in zip(chosen, said, strict=True)]


def _chosen(scored: Scored, b_ids: list[str], said: Sequence[KnownPartners], n: int) -> list[list[int]]:
    """For each record, the places of its best pairs. Labels beat rules, and rules beat the model."""
    order = scored.scores.ranking.tolist()
    ends, result = np.searchsorted(scored.pairs.a, np.arange(len(said) + 1)).tolist(), []
    for start, end, told in zip(ends, ends[1:], said, strict=False):
        standing = {}
        for place in range(start, end):
            if b_ids[place] in told.matches:
                standing[place] = 2, order[place]
            elif not (told.complete or b_ids[place] in told.rejected or scored.rule[place] == "never"):
                standing[place] = int(scored.rule[place] == "always"), order[place]
        result.append(sorted(standing, key=standing.__getitem__, reverse=True)[:n])
    return result


def _decision(scored: Scored, place: int, settings: Settings) -> tuple[LookupVerdict, DecidedBy]:
    scores, route, action = scored.scores, settings.routing.clerks, scored.rule[place]
    probability = float(scores.probability[place])
    linked = probability >= threshold_for(settings, scores.threshold)
    risk = (1 - probability) / (1 - probability + probability * scores.unclaimed) if linked else probability
    doubtful = risk > (route.value if route.by == "risk" and route.value is not None else DOUBT)
    doubtful |= scores.review is not None and bool(scores.review[place])
    verdict: LookupVerdict = "review" if doubtful else "match" if linked else "no match"
    if action == "always" or (action == "review" and verdict == "match"):
        return "match" if action == "always" else "review", DecidedBy.RULE
    return verdict, DecidedBy.SCORER


def _reasons(scored: Scored, places: Rows, settings: Settings) -> list[list[Reason]]:
    kinds, outcomes = {pair.name: pair.kind for pair in settings.fields}, Outcomes(scored.outcomes, places)
    weights = np.array([*scored.weights.values()], float)[:, places].round(3).tolist()
    by_field = [
        [Reason(name, *told) for told in zip(outcomes_in_words(outcomes, name, kinds), values, strict=True)]
        for name, values in zip(scored.weights, weights, strict=True)
        if name != START
    ]
    return [[reasons[number] for reasons in by_field] for number in range(len(places))]
