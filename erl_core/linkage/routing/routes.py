"""Which cases are decided automatically, which the cross-encoder reads, and which go to clerks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.results import Run
from erl_core.domain.settings.neural import Route, Routing
from erl_core.domain.stages import Floats, Mask, Rows
from erl_core.linkage.routing.queueing import hardest_first

QUARTILES = "gap_quartiles"
"""The key under which a model keeps its gap cut-offs, so that they apply unchanged to other files."""
FEWEST_TRAINING_CASES = 40
MOST_CANDIDATES = 4
"""The cross-encoder reads at most so many of a case's candidates."""
MOST_PAIRS = 10_000


def gap_quartiles(cases: pd.DataFrame, labels: Labels) -> list[float]:
    """The three cut-offs between the quarters of the training cases.

    Answers from the queue are the hard cases and no sample of the file. Without enough other labels, the training
    cases are all the cases, which is what the model without labels learned from.
    """
    from_queue = labels.pairs.loc[labels.pairs["origin"] == "queue", "a_id"]
    training = cases["gap"][cases["a_id"].isin(labels.a_ids.difference(from_queue))]
    gaps = training if len(training) >= FEWEST_TRAINING_CASES else cases["gap"]
    return np.quantile(gaps, [0.25, 0.5, 0.75]).tolist()


def hard_cases(
    cases: pd.DataFrame, route: Route, order: str, quartiles: Sequence[float], settled: Mask | None = None
) -> Rows:
    """The rows that a route takes, hardest first. `cases` has gap, risk and linked. Settled cases are never taken."""
    by = {"quartile": "gap", "gap": "gap", "risk": "risk", "error-rate": "risk"}.get(route.by, order)
    rows = hardest_first(cases, by)
    if settled is not None:
        rows = rows[~settled[rows]]
    gap, risk = cases["gap"].to_numpy()[rows], cases["risk"].to_numpy()[rows]
    match route.by:
        case "none":
            taken = 0
        case "quartile":
            taken = int((gap < [*quartiles, np.inf][int(route.value) - 1]).sum())
        case "gap":
            taken = int((gap < route.value).sum())
        case "risk":
            taken = int((risk >= route.value).sum())
        case "budget":
            taken = int(route.value)
        case "error-rate":
            taken = _until_rates(cases, rows, route.value)
    return rows[: max(taken, min(route.at_least, len(cases) // 4))]


def clerks_cases(
    cases: pd.DataFrame, routing: Routing, quartiles: Sequence[float], settled: Mask, answered: int
) -> Rows:
    """The rows for clerks. Their budget is for the whole project, so the cases `answered` so far count against it."""
    route = routing.clerks
    if route.by == "budget":
        route = route.but(value=max(0, route.value - answered))
    return hard_cases(cases, route, routing.order, quartiles, settled)


def answered_in_queue(labels: Labels) -> int:
    return int(labels.pairs.loc[labels.pairs["origin"] == "queue", "a_id"].nunique())


def send_to_clerks(run: Run, labels: Labels) -> Run:
    """The run with `review` set on the unlabelled cases that its routing takes."""
    cases = run.cases
    quartiles = run.model.state.get(QUARTILES) or gap_quartiles(cases, labels)
    settled = cases["a_id"].isin(labels.a_ids).to_numpy()
    review = cases["review"].to_numpy(copy=True)
    rows = clerks_cases(with_linked(cases), run.settings.routing, quartiles, settled, answered_in_queue(labels))
    review[rows] = True
    model = replace(run.model, state=run.model.state | {QUARTILES: quartiles})
    return replace(run, model=model, cases=cases.assign(review=review), figures=run.figures | {QUARTILES: quartiles})


def within_allowance(rows: Rows, pairs_of_case: Rows, routing: Routing, candidate_pairs: int) -> Rows:
    """As many of the hardest cases as the cross-encoder may read, given how many pairs it would read of each."""
    allowance = routing.cross_encoder_pairs or min(candidate_pairs // 4, MOST_PAIRS)
    rows = rows[pairs_of_case[rows] > 0]
    return rows[np.cumsum(pairs_of_case[rows]) <= allowance]


def with_linked(cases: pd.DataFrame) -> pd.DataFrame:
    return cases.assign(linked=cases["b_id"] != "")


def _until_rates(cases: pd.DataFrame, riskiest_first: Rows, target: float) -> int:
    """How many cases must be put right before the estimated rates meet the target.

    These are MEC's estimates, with each case's best candidate as its pair: the expected false links over the links,
    and the expected missed matches over the expected matches.
    """
    risk, linked = cases["risk"].to_numpy(dtype=float), cases["linked"].to_numpy()
    matches = np.where(linked, 1 - risk, risk).sum()

    def left(kind: Mask) -> Floats:
        return (risk * kind)[riskiest_first][::-1].cumsum()[::-1]

    return int(((left(linked) > target * linked.sum()) | (left(~linked) > target * matches)).sum())
