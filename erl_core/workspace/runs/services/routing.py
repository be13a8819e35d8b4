"""Seeing what a routing would send where, and putting it in force."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from erl_core.domain.settings.neural import Routing
from erl_core.linkage.routing import routes
from erl_core.linkage.routing.queueing import random_sample
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.jobs import Job
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.results.store.final import candidate_count
from erl_core.workspace.review.store.labels import project_labels
from erl_core.workspace.review.store.team import seconds_an_answer
from erl_core.workspace.runs.services.linking import start_again
from erl_core.workspace.runs.store.training import labelled_rows, routing_cases

PAIRS_A_SECOND = 100
"""The default cross-encoder on two cores."""
SECONDS_AN_ANSWER = 15.0
"""Until the project's clerks have a pace of their own."""


@dataclass(frozen=True)
class Flow:
    """Counts of cases. Once the cross-encoder has read a case it may be surer, so the clerks' count is approximate."""

    cases: pd.DataFrame
    """read (by the cross-encoder), end ("automatic", "clerks" or "labelled") and the number of cases."""
    pairs: int
    candidate_pairs: int
    cross_encoder_in_force: bool
    cross_encoder_seconds: float
    clerk_seconds: float

    def ending(self, end: str) -> int:
        return int(self.cases.loc[self.cases["end"] == end, "cases"].sum())

    @property
    def read(self) -> int:
        return int(self.cases.loc[self.cases["read"], "cases"].sum())


@allow(Role.ANALYST)
def preview_routing(actor: Actor, project_id: str, routing: Routing) -> Flow:
    """Where the cases of the run in force would go."""
    ws = actor.ws
    run, labels = run_in_force(ws, project_id), project_labels(ws, project_id)
    cases = routing_cases(ws, run, routing.near_best, routes.MOST_CANDIDATES)
    quartiles = run.figures.get(routes.QUARTILES) or np.quantile(cases["gap"], [0.25, 0.5, 0.75]).tolist()
    settled, read = np.zeros((2, len(cases)), dtype=bool)
    settled[labelled_rows(ws, run, labels.a_ids)] = True

    candidate_pairs, pairs = candidate_count(run), cases["pairs"].to_numpy()
    hard = routes.hard_cases(cases, routing.cross_encoder, routing.order, quartiles)
    read[routes.within_allowance(hard, pairs, routing, candidate_pairs)] = True
    asked = cases["by_rule"].to_numpy(copy=True)
    asked[routes.clerks_cases(cases, routing, quartiles, settled, routes.answered_in_queue(labels))] = True
    if routing.sample:
        asked[random_sample(run.a_ids(), routing.sample, run.settings.seed)] = True
    asked &= ~settled

    ends = {"automatic": ~asked & ~settled, "clerks": asked, "labelled": settled}
    counts = [(flag, end, int((there & (read == flag)).sum())) for flag in (False, True) for end, there in ends.items()]
    pace = seconds_an_answer(ws, project_id) or SECONDS_AN_ANSWER
    return Flow(
        pd.DataFrame(counts, columns=["read", "end", "cases"]),
        int(pairs[read].sum()),
        candidate_pairs,
        "cross_encoder" in run.figures,
        float(pairs[read].sum() / PAIRS_A_SECOND),
        float(asked.sum() * pace),
    )


@allow(Role.ANALYST)
def start_routing(actor: Actor, project_id: str, routing: Routing) -> Job:
    """Make a run of the model in force with this routing, which later runs keep."""
    return start_again(actor, project_id, "routing", keep_model=True, routing=routing)
