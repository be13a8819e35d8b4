"""An audit with a simulated clerk, through the services that the screens use."""

from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.versions import get_version, rows_of
from erl_core.workspace.quality.services import audits
from erl_core.workspace.review.services import review
from erl_core.workspace.review.store.queue_state import queue_state_of
from tests.harness.workers import jobs_here


def draw_audit(actor, project_id, size, seed=1):
    with jobs_here():
        audits.start_audit(actor, project_id, size, seed)
        wait_for_job(actor, project_id)


def true_pairs(truth):
    """The pairs of an example's truth, from both ends."""
    pairs = set(map(tuple, truth.to_numpy()))
    return pairs | {(b, a) for a, b in pairs}


def answer_audit(actor, project_id, truth, *, most=None, flip=False, unsure=False):
    """Answer the queued audit cases from the truth, or against it, and their second answers. Returns the cards."""
    pairs, cards = true_pairs(truth), []
    while len(cards) != most and _queued(actor, project_id):
        card = review.next_card(actor, project_id)
        assert card.lease.case.audit_id
        chosen = [b_id for b_id in card.shown if ((card.a_id, b_id) in pairs) != flip and not unsure]
        found = [] if chosen or flip or unsure else _searched(actor, project_id, card, pairs)
        review.answer(actor, project_id, card.lease.id, chosen + found, found=found, unsure=unsure)
        cards.append(card)
    return cards


def _queued(actor, project_id):
    with queue_state_of(actor.ws, project_id) as queue_state:
        return any(key.audit_id for key in queue_state.open_to(actor.name))


def _searched(actor, project_id, card, pairs):
    """The rows of partners that are not on the card, which a thorough clerk would find."""
    b = get_version(actor.ws, project_id, card.lease.case.b_version)
    return list(rows_of(actor.ws, b, [b_id for a_id, b_id in pairs if a_id == card.a_id]).values())
