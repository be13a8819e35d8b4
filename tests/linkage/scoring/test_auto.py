"""The default scorer on made-up data whose parameters are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import erl_core
from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.stages import Pairs
from erl_core.intake.example import people, products
from erl_core.intake.records import load_records
from erl_core.linkage.comparison.levels import Level
from erl_core.linkage.scoring.auto.competition import Sizes, compete
from erl_core.workflows.linking import link_records


def f1(table, truth):
    return erl_core.evaluate(table[["a_id", "b_id"]], truth).f1


@pytest.mark.parametrize("share", [0.15, 0.7])
def test_the_mixture_recovers_the_share_with_a_partner_and_each_fields_agreement(share):
    rng, size = np.random.default_rng(1), 3_000
    agreement = {"p": 0.95, "q": 0.9, "r": 0.8, "s": 0.7, "t": 0.9}
    values = np.array(["".join(letters) for letters in rng.choice(list("abcdefghkmnprstuvwxyz"), (400, 9))])
    a, b = (pd.DataFrame({name: rng.choice(values, size) for name in agreement}) for _ in "ab")
    for name, chance in agreement.items():
        copied = (np.arange(size) < share * size) & (rng.random(size) < chance)
        b.loc[copied, name] = a.loc[copied, name]
    settings = Settings(fields=tuple(FieldPair(a=name, b=name, kind="code") for name in agreement))

    run = link_records(load_records(a), load_records(b), settings)

    mixture = run.model.state["linker"]["mixture"]
    exact = mixture["match_weights"] @ mixture["match_shares"][:, :-1, Level.EXACT]
    assert run.figures["share_with_partner"] == pytest.approx(share, abs=0.02)
    assert exact.tolist() == pytest.approx(list(agreement.values()), abs=0.04)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_competition_recovers_the_share_and_gives_calibrated_probabilities(share):
    rng, size, k, apart = np.random.default_rng(2), 4_000, 10, 4.0
    a = np.repeat(np.arange(size), k)
    match = (np.arange(size * k) % k == 0) & (a < share * size)
    pairs = Pairs(a, np.where(match, a, rng.integers(size, size=size * k)))
    seen = rng.normal(apart * match)
    beliefs = compete(pairs, apart * seen - apart**2 / 2, Sizes(size, size, len(pairs)))
    probability = expit(beliefs.log_odds)
    doubtful = (probability > 0.1) & (probability < 0.9)
    assert beliefs.shares == pytest.approx((share, share), abs=0.03)
    assert probability[doubtful].mean() == pytest.approx(match[doubtful].mean(), abs=0.08)


@pytest.mark.parametrize(("make", "least"), [(people, 0.95), (products, 0.9)])
def test_relatives_and_variants_are_not_taken_for_partners_when_few_records_have_one(make, least):
    files = make(1_000, overlap=0.3)
    assert f1(erl_core.link(files.a, files.b).table, files.truth) > least


def test_files_with_nobody_in_common_link_next_to_nothing_and_say_so():
    files = people(1_500, overlap=0)
    result = erl_core.link(files.a, files.b)
    assert (result.table["b_id"] != "").mean() < 0.01
    assert "next to no records in common" in result.notes[0]


@pytest.mark.parametrize("make", [people, products])
def test_ten_labels_do_no_harm_even_when_they_are_the_hardest_cases(make):
    files = make(600)
    a, b = load_records(files.a), load_records(files.b)
    truth = Labels(files.truth.assign(match=True, origin="queue"), a.ids)
    first = link_records(a, b, Settings())
    hardest = first.cases.nlargest(10, "risk")["a_id"]
    second = link_records(a, b, first.settings, truth.only(hardest), compared=first.compared)
    assert set(second.learned_from) == set(hardest)
    assert f1(second.cases, files.truth) >= f1(first.cases, files.truth) - 0.002


def test_text_without_spaces_is_linked():
    rng = np.random.default_rng(3)
    characters = [chr(code) for code in range(0x4E00, 0x4E00 + 300)]
    titles = ["".join(rng.choice(characters, 14)) for _ in range(500)]
    changed = [title[2:7] + rng.choice(characters) + title[8:] for title in titles[200:]]
    links = erl_core.link(pd.DataFrame({"题名": titles[:400]}), pd.DataFrame({"题名": changed})).table
    expected = [""] * 200 + [str(row) for row in range(1, 201)]
    assert (links["b_id"] == expected).mean() > 0.98


@pytest.mark.parametrize("make", [people, products])
def test_the_arrangement_of_the_files_does_not_change_the_links(make):
    files = make(400)

    def rearranged(table, seed):
        table = table.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        return table.rename(columns={name: f"c{n}" for n, name in enumerate(table) if name != "id"})

    before = erl_core.link(files.a, files.b).table
    after = erl_core.link(rearranged(files.a, 1), rearranged(files.b, 2)).table
    assert before.equals(erl_core.link(files.a, files.b).table)
    assert (after.set_index("a_id")["b_id"][before["a_id"]].to_numpy() == before["b_id"]).mean() > 0.99


def test_a_saved_model_links_next_months_files_and_holds_no_values(tmp_path):
    now, later = people(800), people(800, seed=7)
    erl_core.link(now.a, now.b).save_model(tmp_path)
    assert f1(erl_core.link(later.a, later.b, model=tmp_path).table, later.truth) > 0.97
    saved = (tmp_path / "model.json").read_text().lower() + (tmp_path / "settings.toml").read_text().lower()
    assert not [street for street in now.a["street"].str.lower() if street and street in saved]
