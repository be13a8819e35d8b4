"""An audit with a simulated clerk, through the services that the screens use."""

from erl_core.services.jobs import wait_for_job
from erl_core.services.quality.audits import audit_status, start_audit
from erl_core.services.review import review
from erl_core.store.versions import get_version, rows_of


def draw_audit(actor, project_id, size, seed=1):
    start_audit(actor, project_id, size, seed)
    wait_for_job(actor, project_id)


def true_pairs(truth):
    """The pairs of an example's truth, from both ends."""
    pairs = set(map(tuple, truth.to_numpy()))
    return pairs | {(b, a) for a, b in pairs}


def answer_audit(actor, project_id, truth, *, most=None, flip=False, unsure=False):
    """Answer the queued audit cases from the truth, or against it. Returns the cards."""
    pairs, cards = true_pairs(truth), []
    status = audit_status(actor, project_id)
    for _ in range(most or status.waiting + status.second_looks):
        card = review.next_card(actor, project_id)
        assert card.lease.case.audit_id
        chosen = [b_id for b_id in card.shown if ((card.a_id, b_id) in pairs) != flip and not unsure]
        found = [] if chosen or flip or unsure else _searched(actor, project_id, card, pairs)
        review.answer(actor, project_id, card.lease.id, chosen + found, found=found, unsure=unsure)
        cards.append(card)
    return cards


def _searched(actor, project_id, card, pairs):
    """The rows of partners that are not on the card, which a thorough clerk would find."""
    b = get_version(actor.ws, project_id, card.lease.case.b_version)
    return list(rows_of(actor.ws, b, [b_id for a_id, b_id in pairs if a_id == card.a_id]).values())
