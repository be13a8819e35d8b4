import numpy as np
import pandas as pd

from erl_core.domain.settings import Settings
from erl_core.domain.settings.neural import Routing
from erl_core.linkage.routing.queueing import SPACING, review_order


def cases_of(risk, **columns):
    ids = [f"a{row}" for row in range(len(risk))]
    usual = {"a_id": ids, "risk": risk, "gap": 1.0, "review": False, "best_b_id": [f"b{i}" for i in ids]}
    return pd.DataFrame(usual | columns)


def asked(cases, **routing):
    return review_order(cases, Settings(routing=Routing(**routing)))["a_id"].tolist()


def test_cases_sent_to_review_come_first_and_the_riskiest_lead():
    assert asked(cases_of([0.1, 0.4, 0.0, 0.3], review=[False, False, True, True])) == ["a3", "a2", "a1", "a0"]


def test_the_gap_can_order_the_queue_instead():
    assert asked(cases_of([0.1, 0.4, 0.2], gap=[0.0, 0.9, 0.5]), order="gap") == ["a0", "a2", "a1"]


def test_cases_with_the_same_best_candidate_are_asked_far_apart():
    cases = cases_of(np.linspace(1, 0, 200))
    cases.loc[:2, "best_b_id"] = "shared"
    order = asked(cases)
    assert order[0] == "a0"
    assert np.diff([order.index(a_id) for a_id in ("a0", "a1", "a2")]).min() >= SPACING - 2
    assert sorted(order) == sorted(cases["a_id"])


def test_cases_without_candidates_are_not_taken_for_alike():
    assert asked(cases_of([0.9, 0.8, 0.7], best_b_id=["", "", "b"])) == ["a0", "a1", "a2"]


def test_the_two_ends_of_a_pair_in_one_file_are_not_asked_in_a_row():
    ids = ["a0", "a1", "a2", "a3"]
    cases = cases_of([0.5, 0.5, 0.2, 0.2], best_b_id=["a1", "a0", "a3", "a2"], cluster_id=ids)
    assert asked(cases) == ["a0", "a2", "a1", "a3"]


def test_no_cases_give_an_empty_queue():
    assert asked(cases_of([0.5])[:0]) == []


def test_the_random_sample_comes_first_whatever_the_risks_and_grows_without_changing():
    cases = cases_of(np.linspace(1, 0, 1000))
    queue = review_order(cases, Settings(routing=Routing(sample=200)))
    assert queue["origin"].tolist() == ["sample"] * 200 + ["queue"] * 800
    assert queue["routed"].sum() == 200
    assert 0.44 < cases.set_index("a_id")["risk"][queue["a_id"][:200]].mean() < 0.56
    assert asked(cases.assign(risk=0.5)[::-1], sample=50)[:50] == queue["a_id"][:50].tolist()
