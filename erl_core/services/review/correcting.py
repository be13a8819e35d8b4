"""Corrections from the Results screen. They are stored as ordinary judgements, with history and undo."""

from collections.abc import Sequence

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.services.access import Actor, Role, allow
from erl_core.services.results.results import final_result
from erl_core.services.review.labels import correct
from erl_core.store.final import Final
from erl_core.store.results import links_of
from erl_core.store.versions import fetch_records

Pair = tuple[str, str]


@allow(Role.ANALYST)
def accept_links(actor: Actor, project_id: str, pairs: Sequence[Pair]) -> None:
    """Confirm that each pair is a match. With one file, that puts both records in one cluster."""
    correct(actor, project_id, _judged(same=pairs), "Accepted")


@allow(Role.ANALYST)
def reject_links(actor: Actor, project_id: str, pairs: Sequence[Pair]) -> None:
    """Say that each pair is no match. With one file, the first record also leaves the rest of its cluster."""
    final = final_result(actor, project_id)
    former = _partners(actor, final, [a_id for a_id, _ in pairs]) if final.run.one_file else []
    correct(actor, project_id, _judged(different=[*pairs, *former]), "Rejected")


@allow(Role.ANALYST)
def give_partner(actor: Actor, project_id: str, a_id: str, b_id: str) -> None:
    """Link a record to this partner in place of those that it has."""
    final = final_result(actor, project_id)
    if fetch_records(actor.ws, final.b, [b_id]).empty:
        raise InputError(f"{final.b.name} has no record with the id “{b_id}”. Search for the partner, and choose it.")
    if final.run.one_file and a_id == b_id:
        raise InputError("A record cannot be its own duplicate. Choose another record.")
    former = _partners(actor, final, [a_id])
    if final.run.one_file and (a_id, b_id) in former:
        former = []
    correct(actor, project_id, _judged([(a_id, b_id)], former), "Another partner")


def _partners(actor: Actor, final: Final, a_ids: Sequence[str]) -> list[Pair]:
    rows = links_of(actor.ws, final, a_ids)
    if final.run.one_file:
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
