import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from erl_core.evaluation.audit import design
from erl_core.evaluation.audit.estimator import estimate, estimates, tally, without_too_few
from erl_core.evaluation.audit.findings import ERRORS, judge
from erl_core.evaluation.audit.planner import forecast
from erl_core.evaluation.audit.slips import expected_answers, with_slips


def world(size, linked, error, *, blind=0.0, seed=0):
    """Stratified records with their findings. The risks are honest, but for a share of errors that they cannot see."""
    random = np.random.default_rng(seed)
    risk = random.beta(0.15, 0.15 * (1 - error) / error, size)
    cases = pd.DataFrame(
        {"a_id": np.arange(size), "b_id": np.where(random.random(size) < linked, "b", ""), "risk": risk}
    )
    records = design.stratify(design.population(cases))
    wrong = random.random(size) < risk + blind
    false = wrong * records["links"]
    missed = (wrong & ((records["links"] == 0) | (random.random(size) < linked))).astype(int)
    return records.assign(false=false, missed=missed, false_at_most=false, missed_at_most=missed)


def true_rates(records):
    links, false, missed = (records[column].sum() for column in ("links", "false", "missed"))
    return false / links, missed / (links - false + missed)


def samples(records, size, repeats):
    """The findings of so many audits, each in a domain of its own."""
    taken = design.sample(design.draw(records, 0), size)["stratum"].value_counts()
    random, strata = np.random.default_rng(0), records.groupby("stratum").indices
    rows = [random.choice(strata[one], n, replace=False) for _ in range(repeats) for one, n in taken.items()]
    return records.iloc[np.concatenate(rows)].reset_index(drop=True).assign(domain=np.arange(size * repeats) // size)


def audits(records, size, repeats):
    return estimates(tally(records).repeated(repeats), samples(records, size, repeats))


def margins(found):
    return [(found[f"{rate}_high"] - found[f"{rate}_low"]).mean() / 2 for rate in ("flr", "mmr")]


def coverage(found, rate, true):
    return ((found[f"{rate}_low"] <= true) & (true <= found[f"{rate}_high"])).mean()


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.floats(0, 1)), min_size=1, max_size=80), st.integers(0, 99))
def test_the_order_holds_every_record_once_and_its_start_reaches_every_stratum(cases, seed):
    table = pd.DataFrame([(str(n), "b" * linked, risk) for n, (linked, risk) in enumerate(cases)])
    drawn = design.draw(design.stratify(design.population(table.set_axis(["a_id", "b_id", "risk"], axis=1))), seed)
    assert sorted(drawn["position"]) == list(range(len(cases)))
    sample = design.sample(drawn, 2 * design.BANDS)
    assert set(sample["stratum"]) == set(drawn["stratum"])
    assert (1 / sample["inclusion"]).sum() == pytest.approx(len(cases))


def test_each_record_is_drawn_as_often_as_its_stored_probability_says():
    records = world(60, 0.7, 0.1)
    samples = pd.concat(design.sample(design.draw(records, seed), 20) for seed in range(200)).groupby("row")
    assert samples.ngroups == 60
    assert (samples.size() / 200 - samples["inclusion"].first()).abs().max() < 0.11


def test_risky_records_are_sampled_more_heavily():
    sample = design.sample(design.draw(world(5000, 0.8, 0.02), 1), 200)
    assert sample.query("risk > 0.2")["inclusion"].mean() > 2 * sample.query("risk < 0.001")["inclusion"].mean()


def test_a_larger_sample_keeps_the_smaller_one():
    drawn = design.draw(world(500, 0.8, 0.05), 3)
    assert design.sample(drawn, 120)["row"].tolist()[:50] == design.sample(drawn, 50)["row"].tolist()


def test_only_the_random_part_of_an_extract_is_audited():
    cases = pd.DataFrame({"a_id": list("abc"), "b_id": "", "risk": 0.1, "sampled": [True, False, True]})
    assert design.population(cases)["row"].tolist() == [0, 2]


def test_auditing_every_record_gives_the_exact_rates():
    records = world(300, 0.8, 0.1)
    found = estimate(tally(records), records)
    assert (found.flr.low, found.mmr.low) == (found.flr.high, found.mmr.high) == pytest.approx(true_rates(records))


@pytest.mark.parametrize("errors", [0, 1, 10])
def test_one_stratum_gives_nearly_the_exact_binomial_interval(errors):
    records = pd.DataFrame({"stratum": 0, "links": np.ones(1_000_000, dtype=int)})
    false = (np.arange(100) < errors).astype(int)
    findings = records[:100].assign(false=false, missed=0, false_at_most=false, missed_at_most=0)
    flr, exact = estimate(tally(records), findings).flr, binomtest(errors, 100).proportion_ci()
    assert flr.value == pytest.approx(errors / 100)
    assert exact.low - 0.001 <= flr.low <= exact.low + 0.006
    assert exact.high - 0.013 <= flr.high <= exact.high + 0.001


def test_a_stratum_that_is_all_wrong_does_not_use_up_the_caution():
    records = pd.DataFrame({"stratum": np.repeat([0, 1], [1000, 60]), "links": np.repeat([1, 0], [1000, 60])})
    findings = pd.concat([records[:100], records[-5:]]).assign(false=0, false_at_most=0)
    findings["missed"] = findings["missed_at_most"] = findings["stratum"]
    mmr = estimate(tally(records), findings).mmr
    assert mmr.value == pytest.approx(60 / 1060)
    assert mmr.high > 75 / 1060  # No error in 100 of the 1,000 links leaves room for about 22.


def test_records_outside_a_group_are_no_evidence_on_it():
    records = pd.DataFrame({"stratum": 0, "links": 1, "domain": np.repeat([0, 1, 2], [9000, 900, 100])})
    findings = records.iloc[[*range(90), *range(9000, 9009), 9900]].assign(**dict.fromkeys(ERRORS, 0))
    found = estimates(tally(records, 3), findings)
    assert found["checked"].tolist() == [90, 9, 1]
    assert (found["flr_high"] > [0.02, 0.2, 0.8]).all()  # Jeffreys's limits for 90, 9 and 1 are 2.7%, 24% and 85%.
    assert without_too_few(found)["flr"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize("size", [60, 200])
def test_intervals_cover_the_truth_of_a_small_group_with_errors_that_the_model_cannot_see(size):
    records = pd.concat([world(2700, 0.8, 0.02), world(400, 0.8, 0.02, blind=0.3, seed=1)], keys=[0, 1], names=["part"])
    records = design.stratify(records.reset_index("part")).assign(row=np.arange(3100))
    findings = samples(records, size, 300)
    findings["domain"] = 2 * findings["domain"] + findings["part"]
    found = without_too_few(estimates(tally(records.assign(domain=records["part"]), 2).repeated(300), findings))[1::2]
    for rate, true in zip(("flr", "mmr"), true_rates(records.query("part == 1")), strict=True):
        assert len(shown := found.dropna(subset=rate)) > 100
        assert coverage(shown, rate, true) >= 0.92


def test_enlarging_for_a_group_with_many_errors_leaves_the_overall_rate_unbiased():
    records = world(3000, 0.8, 0.01, blind=np.repeat([0, 0.4], [2700, 300]))
    inside, found = records["row"].to_numpy() >= 2700, []
    for seed in range(20):
        drawn = design.draw(records, seed)
        split = design.split(drawn, inside)
        sample = design.sample(split, 160, design.sample(drawn, 60)["row"].tolist(), inside)
        assert sample["row"].is_unique and (sample["row"][60:] >= 2700).all()
        found.append(estimate(tally(split), sample).flr.value)
    assert np.mean(found) == pytest.approx(true_rates(records)[0], abs=0.01)


def test_the_lower_limit_allows_for_slips_until_second_answers_confirm_the_errors():
    records = pd.DataFrame({"stratum": 0, "links": np.ones(100_000, dtype=int)})
    false = (np.arange(500) < 10).astype(int)
    findings = records[:500].assign(false=false, missed=0, false_at_most=false, missed_at_most=0, split=False)
    once, twice = (
        estimate(tally(records), with_slips(findings.assign(confirmed=confirmed, answers=1 + confirmed))).flr
        for confirmed in (False, True)
    )
    assert (once.low, once.value, twice.value) == pytest.approx((0, 0.02, 0.02))
    assert twice.low == pytest.approx(binomtest(10, 500).proportion_ci().low, abs=0.001)


def test_the_cost_counts_second_answers_and_the_managers():
    # 20 wrong and 3.2 net slips differ, 5% of the other 176.8 come again, and 2% of 212 answers end in a dispute.
    assert expected_answers(200, 20) == pytest.approx(200 + 32.04 + 4.24, abs=0.01)
    assert expected_answers(200, 150) < 1.4 * 200


@pytest.mark.parametrize(
    ("linked", "error", "blind"),
    [(0.9, 0.005, 0), (0.8, 0.05, 0), (0.2, 0.01, 0.005), (0.9, 0.005, 0.02), (0.7, 0.2, 0.1)],
)
def test_intervals_cover_the_truth_even_when_the_model_is_blind_to_errors(linked, error, blind):
    records = world(3000, linked, error, blind=blind)
    for size in (60, 200):
        found = audits(records, size, 300)
        for rate, true in zip(("flr", "mmr"), true_rates(records), strict=True):
            assert coverage(found, rate, true) >= 0.92


def test_the_estimate_weighs_each_finding_by_its_inclusion_probability():
    records = world(3000, 0.8, 0.05)
    sample = design.sample(design.draw(records, 0), 200)
    false, missed = (sample[column] @ (1 / sample["inclusion"]) for column in ("false", "missed"))
    found, links = estimate(tally(records), sample), records["links"].sum()
    assert (found.flr.value, found.mmr.value) == pytest.approx((false / links, missed / (links - false + missed)))


def test_the_planner_keeps_its_promise_when_the_risks_are_honest():
    records = world(3000, 0.8, 0.04)
    obtained, plan = margins(audits(records, 200, 30)), forecast(records)
    assert plan.margins(200) == pytest.approx(obtained, rel=0.25)
    assert plan.cases_for(max(plan.margins(200))) == 200


def test_the_forecast_is_a_range_that_allows_for_a_model_that_is_too_sure_until_a_pilot_is_in():
    records = world(3000, 0.8, 0.005, blind=0.12)
    obtained, first = margins(audits(records, 300, 30))[0], forecast(records)
    assert first.margins(300)[0] < 0.7 * obtained
    assert first.span("flr", 300).low < obtained < first.span("flr", 300).high
    assert not forecast(records, samples(records, 49, 1)).piloted
    pilots = samples(records, 100, 5).groupby("domain")
    low, high = np.mean([forecast(records, pilot).span("flr", 300) for _, pilot in pilots], axis=0)
    assert low == high == pytest.approx(obtained, rel=0.25)


def test_a_margin_beyond_the_largest_audit_is_not_promised():
    assert forecast(world(20_000, 0.8, 0.2)).cases_for(0.001) is None


def judged(states, looks, links, **options):
    cases = pd.DataFrame({"a_id": list(states), "state": list(states.values()), "stratum": 0})
    looks = pd.DataFrame(looks, columns=["a_id", "b_id", "match"]).astype({"match": bool})
    found = judge(cases.assign(position=cases.index), looks, pd.DataFrame(links, columns=["a_id", "b_id"]), **options)
    return {a_id: tuple(errors) for a_id, *errors in found[["a_id", *ERRORS]].to_numpy()}


def test_each_of_the_five_kinds_of_record_is_told_apart():
    looks = [("right", "1", True), ("right", "9", True), ("elsewhere", "2", False), ("elsewhere", "3", True)]
    looks += [("alone", "4", False), ("missed", "5", True), ("unlinked", "6", False)]
    states = dict.fromkeys(["right", "elsewhere", "alone", "missed", "unlinked"], "answered")
    assert judged(states, looks, [("right", "1"), ("elsewhere", "2"), ("alone", "4")]) == {
        "right": (0, 0, 0, 0),
        "elsewhere": (1, 1, 1, 1),
        "alone": (1, 0, 1, 0),
        "missed": (0, 1, 0, 1),
        "unlinked": (0, 0, 0, 0),
    }


def test_unsure_passed_over_and_unseen_cases_count_both_ways_and_later_ones_not_yet():
    states = {"unsure": "unsure", "skipped": "waiting", "unseen": "answered", "later": "waiting"}
    assert judged(states, [("unseen", "1", True)], [("unsure", "2"), ("unseen", "3"), ("later", "4")]) == {
        "unsure": (0, 0, 1, 1),
        "skipped": (0, 0, 0, 1),
        "unseen": (0, 0, 1, 1),
    }


def test_with_one_file_every_member_of_the_cluster_counts():
    looks = [("a", "b", True), ("a", "c", False), ("a", "d", True), ("a", "e", True)]
    assert judged({"a": "answered"}, looks, [("a", "b"), ("a", "c")], one_file=True) == {"a": (1, 2, 1, 2)}


def test_doubt_widens_the_interval_upwards():
    records = world(3000, 0.8, 0.02)
    sample = design.sample(design.draw(records, 0), 200)
    doubtful = sample.assign(false_at_most=np.where(sample["position"] < 20, sample["links"], sample["false"]))
    sure, unsure = (estimate(tally(records), findings).flr for findings in (sample, doubtful))
    assert unsure.low == pytest.approx(sure.low, abs=0.002)
    assert unsure.high > sure.high + 0.03
