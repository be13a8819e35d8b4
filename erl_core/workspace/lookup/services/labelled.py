"""What the answers say of a record that is looked up, where the project already holds it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.lookup import KnownPartners
from erl_core.linkage.deciding.claims import weigh
from erl_core.linkage.known import known_truth
from erl_core.workspace.core.store.additions import added_records
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.store.lookups import any_claim_on, handed_over
from erl_core.workspace.review.store.labels import claims_on


def said_of(ws: Workspace, run: StoredRun, known: Sequence[tuple[str, ...]]) -> dict[int, KnownPartners]:
    """`known` has the ids of each record. The result is by place, without the records of which nothing is said."""
    a_ids, said = {a_id for ids in known for a_id in ids}, dict[int, KnownPartners]()
    if any_claim_on(ws, run.project_id, a_ids):
        labels = _labels_around(ws, run, a_ids)
        said = {place: _said(labels, ids, run.task.clusters) for place, ids in enumerate(known) if ids}
    if run.task.clusters and a_ids and (handed := handed_over(ws, run.project_id)):
        added = added_records(ws, run.project_id, run.a_version)
        for place, ids in enumerate(known):
            if own := [a_id for a_id in ids if a_id in handed]:
                said[place] = _of_itself(said.get(place, KnownPartners()), own, added)
    return {place: one for place, one in said.items() if one != KnownPartners()}


def _labels_around(ws: Workspace, run: StoredRun, a_ids: Collection[str]) -> Labels:
    claims = claims_on(ws, run, a_ids)
    if run.task.clusters:  # Whatever is the same as a rejected record is rejected too.
        claims = claims_on(ws, run, {*claims["a_id"], *claims["b_id"]} - {""})
    return weigh(claims, one_file=run.task.clusters, one_to_one=run.one_to_one).labels


def _said(labels: Labels, ids: tuple[str, ...], clusters: bool) -> KnownPartners:
    """Of several records with the same values, any may be the one that is meant."""
    named = pd.concat([labels.pairs["a_id"], labels.pairs["b_id"]]) if clusters else labels.pairs["b_id"]
    pairs = pd.MultiIndex.from_product([ids, named.unique()], names=["a_id", "b_id"]).to_frame(index=False)
    pairs = pairs[pairs["a_id"] != pairs["b_id"]] if clusters else pairs
    truth = known_truth(pairs, labels, clusters)
    matches, rejected = (tuple(pairs["b_id"][truth == value].unique()) for value in (1, 0))
    return KnownPartners(matches, rejected, not clusters and all(a_id in labels.complete for a_id in ids))


def _of_itself(said: KnownPartners, own: Sequence[str], added: Collection[str]) -> KnownPartners:
    """A record that was handed to the clerks is among those searched, and its own likeness settles no doubt.

    Once they have rejected the others, it is its own match. Until then, one that a lookup added is left out.
    """
    if said.rejected and not said.matches:
        return replace(said, matches=tuple(own))
    return replace(said, rejected=(*said.rejected, *(a_id for a_id in own if a_id in added)))
