"""Corrections from the Results screen. They are stored as ordinary judgements, with history and undo."""

from collections.abc import Sequence

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.sources import check_unique
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.core.store.versions import fetch_records
from erl_core.workspace.results.services.results import final_result
from erl_core.workspace.results.store.final import Final
from erl_core.workspace.results.store.results import links_of
from erl_core.workspace.review.services.holders import Holder, Taken, holders
from erl_core.workspace.review.services.labels import correct
from erl_core.workspace.review.store.labels import project_labels

Pair = tuple[str, str]


@allow(Role.ANALYST)
def accept_links(actor: Actor, project_id: str, pairs: Sequence[Pair]) -> None:
    """Confirm that each pair is a match. With one file, that joins the clusters of both records."""
    final, pairs = final_result(actor, project_id), [pair for pair in pairs if pair[1]]
    if final.run.one_to_one and len({b_id for _, b_id in pairs}) < len(set(pairs)):
        raise Taken("Links are one to one, and two of these records have the same partner. Accept only one of them.")
    if held := holders(actor.ws, final.run, pairs):
        raise Taken(f"{_taken(held[0])} To take it, tick only that row and use “Find another partner”.")
    correct(actor, project_id, _judged(_joined(actor, final, pairs, whole=True)), "Accepted")


@allow(Role.ANALYST)
def reject_links(actor: Actor, project_id: str, pairs: Sequence[Pair]) -> None:
    """Say that each pair is no match. With one file, the first record also leaves the rest of its cluster."""
    final = final_result(actor, project_id)
    former = _partners(actor, final, [a_id for a_id, _ in pairs]) if final.run.task.clusters else []
    correct(actor, project_id, _judged(different=[*pairs, *former]), "Rejected")


@allow(Role.ANALYST)
def taken_warning(actor: Actor, project_id: str, a_id: str, b_id: str) -> str:
    """Who would lose this partner to the record, where links are one to one. Blank if nobody would."""
    return " ".join(map(_taken, holders(actor.ws, run_in_force(actor.ws, project_id), [(a_id, b_id)])))


@allow(Role.ANALYST)
def give_partner(actor: Actor, project_id: str, a_id: str, b_id: str, take: bool = False) -> None:
    """Link a record to this partner in place of those that it has. One that is taken needs `take`."""
    final = final_result(actor, project_id)
    if fetch_records(actor.ws, final.b, [b_id]).empty:
        raise InputError(f"{final.b.name} has no record with the id “{b_id}”. Search for the partner, and choose it.")
    if final.run.task.clusters and a_id == b_id:
        raise InputError("A record cannot be its own duplicate. Choose another record.")
    if (held := holders(actor.ws, final.run, [(a_id, b_id)])) and not take:
        raise Taken(f"{_taken(held[0])} Choose it again to take it.")
    former = _partners(actor, final, [a_id])
    if final.run.task.clusters and (a_id, b_id) in former:
        former = []
    former += [(one.a_id, b_id) for one in held if one.person]
    correct(actor, project_id, _judged(_joined(actor, final, [(a_id, b_id)], whole=False), former), "Another partner")


def _taken(holder: Holder) -> str:
    return (
        f"Links are one to one, and {holder.b_id} is taken: {holder.person or 'the model'} linked it to {holder.a_id}."
    )


def _joined(actor: Actor, final: Final, pairs: Sequence[Pair], *, whole: bool) -> list[Pair]:
    """With one file, a record joins all of its partner's cluster. With `whole`, its own cluster comes along."""
    if not (final.run.task.clusters and pairs):
        return list(pairs)
    rows = links_of(actor.ws, final, [record for pair in pairs for record in pair])
    cluster, members = (
        dict(zip(rows["a_id"], rows["cluster_id"], strict=True)),
        rows.groupby("cluster_id")["a_id"].agg(list),
    )
    said, joined = project_labels(actor.ws, final.run.project_id).pairs, list(pairs)
    for a_id, b_id in pairs:
        if a_id in cluster and b_id in cluster and cluster[a_id] != cluster[b_id]:
            together = [*(members[cluster[a_id]] if whole else [a_id]), *members[cluster[b_id]]]
            check_unique(final.run.settings, together)
            denied = said[~said["match"] & said["a_id"].isin(together) & said["b_id"].isin(together)]
            joined += [(a_id, other) for other in together if other != a_id]
            joined += zip(denied["a_id"], denied["b_id"], strict=True)
    return joined


def _partners(actor: Actor, final: Final, a_ids: Sequence[str]) -> list[Pair]:
    rows = links_of(actor.ws, final, a_ids)
    if final.run.task.clusters:
        members = rows[["cluster_id", "a_id"]]
        rows = members[members["a_id"].isin(a_ids)].merge(members.rename(columns={"a_id": "b_id"}))
        rows = rows[rows["a_id"] != rows["b_id"]]
    return list(zip(rows["a_id"], rows["b_id"], strict=True))


def _judged(same: Sequence[Pair] = (), different: Sequence[Pair] = ()) -> pd.DataFrame:
    verdicts = dict.fromkeys(different, False) | dict.fromkeys(same, True)
    rows = [(a_id, b_id, match) for (a_id, b_id), match in verdicts.items() if b_id]
    if not rows:
        raise InputError("These records have no candidate to accept or reject. Give each a partner instead.")
    return pd.DataFrame(rows, columns=["a_id", "b_id", "match"])
