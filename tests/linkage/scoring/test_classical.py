import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.settings.classical import Classical
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.stages import Pairs
from erl_core.evaluation.rates import link_rates
from erl_core.intake.example import people
from erl_core.intake.labels import read_labels
from erl_core.linkage.blocking.agreeing import AgreeingBlocker
from erl_core.linkage.comparison.agreement import AGREES, BLANK, CLOSE, DIFFERS, AgreementComparer
from erl_core.linkage.routing.queueing import review_order
from erl_core.linkage.scoring.classical.fellegi_sunter import fit_mixture
from erl_core.workflows.file_linking import link_files


def table(side, rows):
    columns = pd.DataFrame(rows, dtype="str").add_prefix("f")
    return columns.assign(id=[f"{side}{row}" for row in range(len(rows))])


def fields(count, kind=Kind.TEXT):
    return tuple(FieldPair(a=f"f{number}", b=f"f{number}", kind=kind) for number in range(count))


@pytest.mark.parametrize(
    ("method", "n", "expected"),
    [
        ("exact", 1, ["b0", "", "", ""]),
        ("all-but-one", 1, ["b0", "b1", "b2", ""]),
        ("all-but-one", 2, ["b0", "b1", "b2", "b3"]),
    ],
)
def test_a_rule_allows_n_fields_to_differ_and_a_blank_does_not_agree(method, n, expected):
    a = table("a", [["Ann", "Lee", "York"], ["Bob", "Ray", "Hull"], ["Cy", "", "Bath"], ["Di", "Fox", "Ely"]])
    b = table("b", [["ann", "LEE", "york"], ["Bob", "Rae", "Hull"], ["Cy", "", "Bath"], ["Di", "Cox", "Rye"]])
    chosen = Settings(method=method, fields=fields(3), classical=Classical(n=n))
    assert link_files(a, b, chosen).table["b_id"].tolist() == expected


def test_a_rule_that_would_link_anything_is_refused():
    a = table("a", [["Ann"], ["Bob"]])
    with pytest.raises(InputError, match="All-but-1 would link anything"):
        link_files(a, a.copy(), Settings(method="all-but-one", fields=fields(1)))


def test_a_rule_with_no_pair_links_nothing():
    a, b = table("a", [["Ann", "Lee"], ["Bob", "Ray"]]), table("b", [["Cy", "Fox"], ["Di", "Cox"]])
    assert link_files(a, b, Settings(method="exact", fields=fields(2))).table["b_id"].tolist() == ["", ""]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 2**16), st.integers(0, 3), st.integers(1, 4), st.booleans(), st.booleans())
def test_the_search_finds_what_comparing_every_pair_finds(files_of, seed, n, k, one_file, either):
    rng = np.random.default_rng(seed)
    a, b = (rng.choice(["p", "q", "r", ""], (30, 5), p=[0.55, 0.25, 0.1, 0.1]) for _ in "ab")
    b = a if one_file else b
    agrees = (a[:, None] == b) & (a[:, None] != "")
    paired = fields(4)
    if either:
        paired = (FieldPair(a="f0", b=("f0", "f4"), combine="any"), *paired[1:])
        agrees[:, :, 0] |= (a[:, None, 0] == b[:, 4]) & (b[:, 4] != "")
    differing = np.where(np.eye(30) * one_file, 99, 4 - agrees[:, :, :4].sum(axis=2))
    left = table("a", a)
    pairs = AgreeingBlocker(n).block(files_of(left, left if one_file else table("b", b), fields=paired).inputs, k)
    for row, counts in enumerate(differing):
        assert counts[pairs.b[pairs.a == row]].tolist() == sorted(counts[counts <= n])[:k]


@pytest.mark.parametrize(
    ("kind", "close"),
    [
        (Kind.NAME, ("martha", "marhta")),
        (Kind.CODE, ("ab1234", "ab1243")),
        (Kind.TEXT, ("red wine glass", "glass wine")),
    ],
)
def test_a_field_agrees_is_close_differs_or_is_blank(files_of, kind, close):
    a, b = table("a", [[close[0]]] * 4), table("b", [[close[0]], [close[1]], ["zq77"], [""]])
    inputs, pairs = files_of(a, b, fields=fields(1, kind)).inputs, Pairs(np.arange(4), np.arange(4))
    assert AgreementComparer(close=True).compare(inputs, pairs)["f0"].tolist() == [AGREES, CLOSE, DIFFERS, BLANK]


@pytest.mark.parametrize("share", [0.02, 0.3, 0.7])
def test_em_recovers_known_parameters_despite_blanks(share):
    m = np.array([[0.05, 0.1, 0.85], [0.2, 0.2, 0.6], [0.02, 0.03, 0.95], [0.3, 0.05, 0.65], [0.1, 0.2, 0.7]])
    u = np.array([[0.9, 0.07, 0.03], [0.95, 0.04, 0.01], [0.5, 0.0, 0.5], [0.98, 0.01, 0.01], [0.8, 0.1, 0.1]])
    rng = np.random.default_rng(4)
    match = rng.random(300_000) < share
    levels = (rng.random((len(match), 5, 1)) > np.where(match[:, None, None], m, u).cumsum(axis=2)[:, :, :2]).sum(
        axis=2
    )
    fitted = fit_mixture(np.where(rng.random(levels.shape) < 0.1, BLANK, levels))
    assert fitted["converged"]
    assert fitted["share"] == pytest.approx(share, rel=0.04)
    np.testing.assert_allclose(fitted["m"], m, atol=0.02)
    np.testing.assert_allclose(fitted["u"], u, atol=0.01)


def test_the_band_between_the_two_thresholds_is_unlinked_and_first_in_the_queue():
    example = people(300, noise=0.4)
    chosen = Settings(method="fellegi-sunter", threshold=0.9999, classical=Classical(review_from=0.001))
    nobody_else = chosen.routing.but(clerks=chosen.routing.clerks.but(by="none", at_least=0))
    run = link_files(example.a, example.b, chosen.but(routing=nobody_else)).run
    band = run.cases[run.cases["probability"].between(0.001, 0.9999, inclusive="left")]
    assert len(band) > 5
    assert (band["b_id"] == "").all()
    queue = review_order(run.cases, run.settings)
    assert set(queue.loc[queue["routed"], "a_id"]) == set(band["a_id"])


def test_fellegi_sunter_reaches_an_f1_of_99_on_febrl4_without_labels(public_set):
    folder = public_set("febrl4")
    linked = link_files(folder / "a.csv", folder / "b.csv", Settings(method="fellegi-sunter"))
    assert linked.run.figures["fellegi_sunter"]["converged"]
    assert link_rates(linked.table, read_labels(folder / "matches.csv", linked.a.ids, None, truth=True)).f1 >= 0.99
