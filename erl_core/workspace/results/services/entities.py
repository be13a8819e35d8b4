"""A project's entities: finding one, seeing why its records belong, joining and splitting, and how sources overlap."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.results import DecidedBy
from erl_core.domain.sources import KEY, key_of
from erl_core.domain.tasks import UNIFY
from erl_core.domain.wording import probability
from erl_core.entities.overlap import Overlap, overlap_of
from erl_core.linkage.deciding.claims import ClaimStatus
from erl_core.workspace.core.services.access import Actor, Role, allow, guarded
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.versions import fetch_records
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.services.correcting import accept_links
from erl_core.workspace.results.services.results import find_records
from erl_core.workspace.results.store.entities import IdChange, entity_changes, entity_ids, note_changes, retired_ids
from erl_core.workspace.results.store.final import Final, candidates_of, final_of
from erl_core.workspace.results.store.results import final_cluster_ids, links_of
from erl_core.workspace.review.services.labels import correct
from erl_core.workspace.review.store.labels import weighed_answers

MOST_SHOWN = 50
NEAR = 5


@dataclass(frozen=True, eq=False)
class Entity:
    id: str
    size: int
    records: pd.DataFrame
    """The values of its first records, by source. The index holds each as source|id."""
    reasons: pd.DataFrame
    """For each of those, `why` it belongs and `who` decided."""
    near: pd.Series
    """The records outside it that come closest, with their probabilities."""
    history: list[IdChange]


id_history = guarded(Role.ANALYST, entity_changes)


@allow(Role.ANALYST)
def entity_of(actor: Actor, project_id: str, record_id: str, source: str | None = None) -> str | None:
    """The id of a record's entity, with all answers counted; with one file, of its cluster. None if there is none.

    Among many sources, give the `source` too, or the record as source|id.
    """
    record = record_id if source is None else key_of(source, record_id)
    return entity_ids(actor.ws, project_id, [record]).get(record)


@allow(Role.ANALYST)
def find_entities(actor: Actor, project_id: str, text: str) -> dict[str, str]:
    """By entity, a line on one of its records that holds every word. An entity's id finds it, even once retired."""
    ws, text = actor.ws, text.strip()
    retired = retired_ids(ws, project_id)
    successor = next(iter(retired.loc[retired["retired_id"] == text, "entity_id"]), "") or text
    named = links_of(ws, final := _final(ws, project_id), [], [successor])["a_id"][:1]
    found = pd.concat([fetch_records(ws, final.a, named), find_records(actor, project_id, "a", text)])
    ids, lines = entity_ids(ws, project_id, found.index), dict[str, str]()
    for record, *values in found.drop(columns=list(KEY)).itertuples():
        lines.setdefault(ids[record], " · ".join(filter(None, values))[:160])
    return lines


@allow(Role.ANALYST)
def open_entity(actor: Actor, project_id: str, entity_id: str) -> Entity | None:
    ws, final = actor.ws, _final(actor.ws, project_id)
    rows = links_of(ws, final, [], [entity_id]).sort_values("place")
    if rows.empty:
        return None
    shown, members = rows["a_id"][:MOST_SHOWN].tolist(), {*rows["a_id"]}
    candidates = candidates_of(ws, final.run, shown).sort_values("probability", ascending=False)
    inside = candidates["b_id"].isin(members)
    claims = weighed_answers(ws, project_id).claims
    claims = claims[claims["standing"] == ClaimStatus.IN_FORCE]
    claims = claims[claims["a_id"].isin(members) | claims["b_id"].isin(members)]
    reasons = pd.DataFrame([_reason(one, members, candidates[inside], claims) for one in shown], shown, ["why", "who"])
    near = candidates[~inside].drop_duplicates("b_id").set_index("b_id")["probability"][:NEAR]
    history = entity_changes(ws, project_id, entity_id)
    return Entity(entity_id, len(rows), fetch_records(ws, final.a, shown), reasons, near, history)


@allow(Role.ANALYST)
def split_entity(actor: Actor, project_id: str, entity_id: str, leaving: Collection[str]) -> None:
    """Make these records an entity of their own. It is stored as a correction, with its history and undo."""
    ws, leaving = actor.ws, sorted(set(leaving))
    members = links_of(ws, _final(ws, project_id), [], [entity_id])["a_id"]
    if not {*leaving} <= {*members}:
        raise InputError("This entity has changed. Look at it again, and choose the records that leave.")
    if not 0 < len(leaving) < len(members):
        raise InputError("Choose some of the records to split off, but not all of them.")
    apart = [(one, other, False) for one in leaving for other in members if other not in leaving]
    together = [(one, leaving[0], True) for one in leaving[1:]]
    note_changes(ws, project_id)
    correct(actor, project_id, pd.DataFrame(apart + together, columns=["a_id", "b_id", "match"]), "Split")
    note_changes(ws, project_id, actor.name)


@allow(Role.ANALYST)
def join_entities(actor: Actor, project_id: str, entity_id: str, other_id: str) -> str:
    """Make two entities one, and return its id."""
    ws = actor.ws
    rows = links_of(ws, _final(ws, project_id), [], [entity_id, other_id]).drop_duplicates("cluster_id")
    if len(rows) < 2:
        raise InputError("These are one entity already, or one of them has changed. Search for it again.")
    one, other = rows["a_id"]
    note_changes(ws, project_id)
    accept_links(actor, project_id, [(one, other)])
    note_changes(ws, project_id, actor.name)
    return entity_ids(ws, project_id, [one])[one]


@allow(Role.ANALYST)
def source_overlap(actor: Actor, project_id: str) -> Overlap:
    return _overlap(actor.ws, _final(actor.ws, project_id))


def _final(ws: Workspace, project_id: str) -> Final:
    run = run_in_force(ws, project_id)
    if run.task is not UNIFY:
        raise InputError("Only a project with many sources has entities. See Results for this one's links.")
    return final_of(ws, run)


def _reason(record: str, members: set[str], candidates: pd.DataFrame, claims: pd.DataFrame) -> tuple[str, str]:
    own = claims[(claims["a_id"] == record) | (claims["b_id"] == record)].sort_values("seq", ascending=False)
    for a_id, b_id, clerk in own.loc[own["match"], ["a_id", "b_id", "clerk"]].to_numpy():
        if {a_id, b_id} <= members:
            return f"Confirmed as the same as {b_id if a_id == record else a_id}", clerk
    if len(members) == 1:
        denied = own[~own["match"]]
        return ("Kept apart by an answer", denied["clerk"].iloc[0]) if len(denied) else ("Nothing matches it", "Model")
    links = candidates[candidates["a_id"] == record]
    if len(ruled := links[links["rule"] == "always"]):
        return f"A rule joins it to {ruled['b_id'].iloc[0]}", DecidedBy.RULE.capitalize()
    best = [f"{b_id} ({probability(p)})" for b_id, p in links[["b_id", "probability"]][:2].to_numpy()]
    return f"Matches {' and '.join(best)}" if best else "Follows from answers on the others", "Model"


@lru_cache(maxsize=2)
def _overlap(ws: Workspace, final: Final) -> Overlap:
    return overlap_of(final.a.column(KEY[0]), final_cluster_ids(ws, final))
