"""Answering the cards of a small project, by the ids of its records."""

from itertools import combinations

from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.labels import case_history
from erl_core.workspace.review.services.queueing import queue_progress


def cluster(ids):
    return [(x, y, 0.9) for x, y in combinations(ids, 2)]


def card_for(actor, project, a_id, desk="review"):
    for _ in range(5):
        card = review.next_card(actor, project, desk)
        if card.a_id == a_id:
            return card
        review.skip(actor, project, card.lease.id, desk)
    raise AssertionError(f"{a_id} is not asked.")


def say(actor, project, a_id, chosen, desk="review", apart="", **options):
    card = card_for(actor, project, a_id, desk)
    rows = [line.row for b_id, line in zip(card.shown, card.lines, strict=True) if b_id in apart]
    review.answer(actor, project, card.lease.id, list(chosen), desk=desk, apart=rows, **options)
    return card


def groups_on(card):
    """The record's own group first, such as "ab | cd"."""
    groups = {0: card.a_id}
    for one in card.lease.case.candidates:
        groups[one.group] = groups.get(one.group, "") + one.id + "".join(one.hidden)
    return " | ".join("".join(sorted(ids)) for ids in groups.values())


def disputes(actor, project):
    return queue_progress(actor, project).disputes


def statuses(actor, project, a_id):
    return case_history(actor, project, a_id)["status"].tolist()
