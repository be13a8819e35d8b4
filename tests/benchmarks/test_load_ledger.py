"""The review-load benchmark would notice each harm that it reports."""

import pandas as pd

from benchmarks.review_load.ledger import harms


def test_lost_doubled_and_colliding_answers_are_counted():
    sent = [("fine", "b1", 0, 1), ("missing", "", 0, 1), ("altered", "b1", 0, 1), ("twice", "", 0, 1)]
    sent += [("early", "", 0, 2), ("overlapping", "", 1, 3), ("second", "b1", 2, 3)]
    stored = [("fine", "a1", "carl", "b1"), ("altered", "a2", "carl", "b2"), *[("twice", "a3", "carl", "")] * 2]
    stored += [("early", "a4", "carl", ""), ("overlapping", "a4", "cleo", ""), ("second", "a1", "cleo", "b1")]
    sent = pd.DataFrame(sent, columns=["id", "chosen", "shown", "sent"])
    stored = pd.DataFrame(stored, columns=["id", "a_id", "clerk", "chosen"]).assign(purpose="review", shown="b1 b2")
    assert harms(sent, stored, second_share=1) == {"lost": 2, "doubled": 1, "collisions": 1}
    assert harms(sent, stored, second_share=0)["collisions"] == 2
