"""From probabilities to links and clusters, with rules and labels."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from erl_core.domain.labels import Labels
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.domain.settings.blocking import Blocking, Constraint
from erl_core.domain.settings.rules import Condition, Rule
from erl_core.domain.stages import Pairs, Scores
from erl_core.entities.clustering import Members
from erl_core.intake.example import people
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.linkage.deciding import rules
from erl_core.linkage.deciding.final import final_result
from erl_core.linkage.deciding.resolving import rethreshold
from erl_core.linkage.pipeline import resolved
from erl_core.workflows.linking import link_records


def run_of(a_ids, b_ids, scored, ruled=None, **choices):
    """`scored` gives pairs such as "ax" their probability."""
    a, b = pd.Index(list(a_ids)), pd.Index(list(b_ids or a_ids))
    names = sorted(scored)
    pairs = Pairs(a.get_indexer([x for x, _ in names]), b.get_indexer([y for _, y in names]))
    rule = pd.Categorical([(ruled or {}).get(name, "") for name in names], rules.ACTIONS)
    scores = Scores(np.array([scored[name] for name in names], float))
    return resolved(
        a,
        b if b_ids else Members(len(a), np.arange(len(a), dtype=np.uint64)),
        pairs,
        scores,
        rule,
        Model(Settings(**choices), {}),
    )


def clusters(table):
    return sorted(table.groupby("cluster_id")["id"].agg("".join))


SCORED = {"ax": 0.9, "ay": 0.8, "bx": 0.85, "cz": 0.3}


def test_each_case_gets_its_best_partner_with_a_gap_and_a_risk():
    cases = run_of("abcd", "xyz", SCORED).cases
    assert cases["b_id"].tolist() == ["x", "x", "", ""]
    assert cases["gap"].tolist() == pytest.approx([0.1, 0.85, 0.3, 0])
    assert cases["risk"].tolist() == pytest.approx([0.1, 0.15, 0.3, 0])


def test_one_to_one_gives_up_the_best_pair_for_a_better_whole():
    assert run_of("abc", "xyz", SCORED, resolve="one-to-one").cases["b_id"].tolist() == ["y", "x", ""]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(some.lists(some.integers(0, 100), min_size=9, max_size=9))
def test_one_to_one_is_as_good_as_the_best_of_all_assignments(percentages):
    scored = dict(zip((a + b for a in "abc" for b in "xyz"), np.array(percentages) / 100, strict=True))
    links = run_of("abc", "xyz", scored, resolve="one-to-one").cases.query("b_id != ''")
    best = max(sum(max(scored[a + b] - 0.5, 0) for a, b in zip("abc", p, strict=True)) for p in permutations("xyz"))
    assert links["b_id"].is_unique
    assert (links["probability"] - 0.5).sum() == pytest.approx(best)


def test_all_partners_lists_each_pair_above_the_threshold_by_rank():
    table = final_result(run_of("abc", "xyz", SCORED, resolve="all-partners"), Labels.of())
    assert table[["a_id", "b_id", "rank"]].to_numpy().tolist() == [
        ["a", "x", 1],
        ["a", "y", 2],
        ["b", "x", 1],
        ["c", "", 1],
    ]


def test_moving_the_threshold_cuts_the_same_scores_elsewhere():
    run = run_of("abc", "xyz", SCORED)
    assert [rethreshold(run, cut).cases["b_id"].tolist() for cut in (0.2, 0.88)] == [["x", "x", "z"], ["x", "", ""]]


def test_rules_beat_the_scorer_and_labels_beat_the_rules():
    run = run_of("abc", "xyz", SCORED, {"ax": "never", "bx": "review", "cz": "always"})
    assert run.cases[["b_id", "decided_by", "review"]].to_numpy().tolist() == [
        ["y", "rule", False],
        ["x", "scorer", True],
        ["z", "rule", False],
    ]
    final = final_result(run, Labels.of([("a", "x", True), ("c", "z", False)]))
    assert final[["b_id", "decided_by"]].to_numpy().tolist() == [["x", "clerk"], ["x", "scorer"], ["", "clerk"]]


def test_a_rejected_link_gives_way_to_a_likely_candidate_only_if_the_clerk_did_not_see_it():
    run = run_of("abc", "xyz", SCORED)
    assert final_result(run, Labels.of([("a", "x", False)]))["b_id"][0] == "y"
    assert final_result(run, Labels.of([("a", "x", False), ("a", "y", False)]))["b_id"][0] == ""


TWO_GROUPS = {"ab": 0.99, "ac": 0.99, "bc": 0.99, "de": 0.99, "df": 0.99, "ef": 0.99, "cd": 0.9}


def test_one_link_does_not_chain_two_clusters():
    assert clusters(final_result(run_of("abcdefg", None, TWO_GROUPS), Labels.of())) == ["abc", "def", "g"]


def test_clusters_obey_same_and_different():
    run = run_of("abcdefg", None, TWO_GROUPS)
    labels = Labels.of([("g", "a", True), ("e", "d", False), ("f", "d", False)])
    found = final_result(run, labels).set_index("id")["cluster_id"]
    assert found["g"] == found["a"] and found["e"] == found["f"] != found["d"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(some.dictionaries(some.sampled_from([a + b for a, b in permutations("abcde", 2) if a < b]), some.floats(0, 1)))
def test_records_labelled_different_never_share_a_cluster(scored):
    found = final_result(run_of("abcde", None, scored | {"ab": 1}), Labels.of([("a", "b", False)]))
    assert found["cluster_id"][0] != found["cluster_id"][1]


def test_a_rule_orders_dates_and_never_holds_on_a_blank_or_an_overlap():
    a = load_records(pd.DataFrame({"id": list("abcd"), "diagnosed": "2020-06-15"}))
    b = load_records(pd.DataFrame({"id": list("wxyz"), "died": ["14 June 2020", "2021-01-02", "", "2020"]}))
    inputs = make_inputs(a, b, Settings(fields=({"a": "id", "b": "id"},)))
    holds = rules.holds(inputs, [Condition(a="diagnosed", op=">", b="died")], Pairs(np.arange(4), np.arange(4)))
    assert holds.tolist() == [True, False, False, False]


def test_an_always_rule_links_a_pair_that_blocking_would_lose():
    files = people(200)
    a, b = files.a.assign(card=""), files.b.assign(card="")
    a.loc[0, "card"] = b.loc[199, "card"] = "X-123"
    fields = link_records(load_records(files.a), load_records(files.b), Settings()).settings.fields
    rule = Rule(action="always", when=(Condition(a="card", b="card"),))
    cases = link_records(load_records(a), load_records(b), Settings(k=1, fields=fields, rules=(rule,))).cases
    assert cases.loc[0, ["b_id", "decided_by"]].tolist() == [b.loc[199, "id"], "rule"]


def test_candidates_satisfy_a_constraint_and_a_blank_passes():
    files = people(200)
    a, b = (table.assign(state=np.resize(["north", "south", ""], 200)) for table in (files.a, files.b))
    settings = Settings(blocking=Blocking(same=(Constraint(a="state", b="state"),)))
    pairs = link_records(load_records(a), load_records(b), settings).candidates
    left, right = a.set_index("id")["state"][pairs["a_id"]], b.set_index("id")["state"][pairs["b_id"]]
    met = set(zip(left, right, strict=True))
    assert met >= {("north", "north"), ("", "south"), ("north", "")}
    assert not met & {("north", "south"), ("south", "north")}


@pytest.mark.parametrize("ruled", [{"ac": "never"}, {"ad": "always"}])
def test_no_rule_keeps_apart_what_labels_join_by_way_of_a_third_record(ruled):
    run = run_of("abcd", None, {"ac": 0.1, "ad": 0.1}, ruled)
    labels = Labels.of([("a", "b", True), ("b", "c", True), ("c", "d", False)])
    assert clusters(final_result(run, labels)) == ["abc", "d"]
