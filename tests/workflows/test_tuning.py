"""The contest between models. A cross-encoder of known quality is passed in, so that the right verdict is known."""

from dataclasses import dataclass, field, replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import erl_core
from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.settings.neural import Neural, Route, Routing
from erl_core.domain.stages import Encoders
from erl_core.evaluation.rates import link_rates
from erl_core.intake.example import products
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.linkage.terms.texts import brief_fields
from erl_core.linkage.tuning.pairs import surest_matches, tuning_pairs
from erl_core.model.saving import load_model, save_model
from erl_core.workflows import tuning
from erl_core.workflows.challengers import Trainer
from erl_core.workflows.linker import Linker, inherited, transformers
from erl_core.workflows.linking import link_records
from erl_core.workflows.tuning import challenge, link_fine_tuned

SIZE = 500
FIELDS = (FieldPair(a="name", b="name"), FieldPair(a="tag", b="tag", kind=Kind.CODE))
SETTINGS = Settings(fields=FIELDS, k=12, neural=Neural(training_pairs=1500))


@dataclass
class Reader:
    """Sees that the tag a7 goes with the tag z7 when it is `wise`. Otherwise it guesses."""

    wise: bool
    taught: list = field(default_factory=list)
    read: set = field(default_factory=set)

    def fine_tune(self, examples, recipe, seed, progress):
        self.taught += list(zip(map(number, examples.left), map(number, examples.right), examples.match, strict=True))
        return {"cross-encoder": {}}

    def tuned(self, state):
        return self

    def predict(self, left, right, progress):
        pairs = [(number(a), number(b)) for a, b in zip(left, right, strict=True)]
        self.read.update(pairs)
        return np.array([a == b if self.wise else hash((a, b)) % 7 for a, b in pairs], dtype=float)


def number(text):
    return int(text.split()[-1][1:])


@pytest.fixture(scope="module")
def twins():
    """Products that come in pairs of the same name, so that no comparison of strings can tell which is which."""
    rng = np.random.default_rng(0)
    names = [" ".join("".join(rng.choice(list("abcdefghijklmnop"), 6)) for _ in range(4)) for _ in range(SIZE // 2)]
    rows = np.arange(SIZE)

    def table(side, order):
        tags = [f"{side}{row}" for row in order]
        return load_records(pd.DataFrame({"id": order, "name": np.take(names, order // 2), "tag": tags}), None, side)

    inputs = make_inputs(table("a", rows), table("z", rng.permutation(rows)), SETTINGS)
    # The first stage gets blanks for the tags; the cross-encoder reads the records themselves.
    blank = (pd.Categorical([""] * SIZE),)
    inputs = replace(inputs, fields=(inputs.fields[0], replace(inputs.fields[1], a=blank, b=blank)))
    return inputs, Labels.of([(str(row), str(row), True) for row in rows], map(str, rows))


def contest(twins, reader, settings=SETTINGS):
    inputs, truth = twins
    linker = Linker(inputs, settings, Encoders(reader, reader), {})
    labels = truth.only(truth.complete[:300])
    with patch.object(tuning, "MOST_EMBEDDED", 0):
        return linker.link(labels), link_fine_tuned(linker, labels), truth.only(truth.complete[300:])


@pytest.fixture(scope="module")
def won(twins):
    reader = Reader(wise=True)
    return reader, *contest(twins, reader)


def test_a_cross_encoder_that_knows_more_is_adopted_and_mends_the_hard_cases(won):
    _, plain, tuned, test = won
    assert tuned.figures["training"][0]["verdict"]["outcome"] == "adopted"
    assert link_rates(plain.cases, test).f1 < 0.7 < 0.95 < link_rates(tuned.cases, test).f1
    assert (tuned.cases["decided_by"] == "cross-encoder").sum() == tuned.figures["cross_encoder"]["cases"]


def test_only_candidates_near_the_best_are_read_and_at_most_a_quarter_of_all(won):
    reader, _, tuned, _ = won
    assert all(a // 2 == b // 2 for a, b in reader.read)
    assert 0 < tuned.figures["cross_encoder"]["pairs"] <= len(tuned.candidates) / 4


def test_training_sees_every_label_and_no_guess_at_an_unlabelled_record(won):
    taught = won[0].taught
    assert {a for a, _, _ in taught} == set(range(300))
    assert all(match == (a == b) for a, b, match in taught)


def test_a_cross_encoder_that_guesses_is_refused_and_the_links_are_those_without_it(twins):
    plain, tuned, _ = contest(twins, Reader(wise=False))
    assert "model in force stays" in tuned.notes[-1]
    pd.testing.assert_frame_equal(tuned.cases, plain.cases)


def test_a_successor_is_judged_on_every_label_and_must_beat_the_transformer_in_force(twins, won):
    inputs, truth = twins
    labels, reader, run = truth.only(truth.complete[:340]), Reader(wise=True), won[2]
    linker = Linker(inputs, SETTINGS, Encoders(reader, reader), transformers(run.model), run.compared)
    verdict = challenge(linker, "cross-encoder", SETTINGS.neural, linker.encoders, labels).verdict
    assert (verdict.cases, verdict.outcome, verdict.errors_before) == (340, "kept", 0)


OLD_BLEND = {"fields": [0, 1], "quartiles": [0, 0, 0], "centre": 0.5, "spread": 0.5, "weights": [0.3, -0.5, 2, 1]}


def test_a_cross_encoder_of_an_earlier_release_keeps_its_arithmetic_through_a_refit(twins, won):
    """A partner scores 1 and leads. Its twin scores -1 and is 2 behind."""
    inputs, truth = twins
    linker = Linker(inputs, SETTINGS, Encoders(None, Reader(wise=True)), {"cross-encoder": {}, "blend": OLD_BLEND})
    run = linker.link(truth.only(truth.complete[:300]))
    both = won[1].candidates.merge(run.candidates, on=["a_id", "b_id"], suffixes=("", "_read"))
    both = both[both["a_id"].astype(int) // 2 == both["b_id"].astype(int) // 2]
    added = np.where(both["a_id"] == both["b_id"], 0.3 + 2, 0.3 - 2 - 2)
    assert len(both) == 2 * SIZE
    np.testing.assert_allclose(logit(both["probability_read"]), logit(both["probability"]) / 2 + added, atol=1e-4)


def test_a_cross_encoder_of_an_earlier_release_cannot_keep_its_place_by_knowing_the_labels(twins):
    inputs, truth = twins
    reader, old = Reader(wise=True), {"cross-encoder": {}, "blend": OLD_BLEND}
    linker = Linker(inputs, SETTINGS, Encoders(reader, reader), old)
    result = challenge(linker, "cross-encoder", SETTINGS.neural, linker.encoders, truth.only(truth.complete[:300]))
    assert result.verdict.outcome == "adopted" and result.verdict.errors_before > 50


@dataclass
class Parrot:
    """A cross-encoder that knows the matches that it was trained on, and nothing else."""

    known: frozenset = frozenset()

    def fine_tune(self, examples, recipe, seed, progress):
        triples = zip(examples.left, examples.right, examples.match, strict=True)
        return {"cross-encoder": frozenset((left, right) for left, right, match in triples if match)}

    def tuned(self, state):
        return Parrot(state.get("cross-encoder", self.known))

    def predict(self, left, right, progress):
        return np.array([pair in self.known for pair in zip(left, right, strict=True)], dtype=float)


def test_a_cross_encoder_that_only_knows_its_labels_by_heart_gains_nothing_at_the_gate(twins):
    verdict = contest(twins, Parrot())[1].figures["training"][0]["verdict"]
    assert verdict["outcome"] == "kept"
    assert verdict["brier_after"] == pytest.approx(verdict["brier_before"], abs=0.02)


def test_a_budget_limits_the_cases_that_the_cross_encoder_reads(twins, won):
    settings = SETTINGS.but(routing=Routing(cross_encoder=Route(by="budget", value=30)))
    state = won[2].model.state
    run = Linker(twins[0], settings, Encoders(None, Reader(wise=True)), state).link(Labels.of(), state=state)
    assert (run.cases["decided_by"] == "cross-encoder").sum() == 30


def test_a_later_model_keeps_the_cross_encoder_only_while_it_reads_the_same_fields(won):
    model = won[2].model
    assert set(inherited(model, SETTINGS.but(k=5))) == {"cross-encoder", "cross-encoder-held-out", "blend"}
    assert not inherited(model, SETTINGS.but(fields=FIELDS[:1]))
    assert not inherited(model, SETTINGS.but(neural=Neural(cross_encoder="another")))


def test_training_pairs_mix_matches_with_hard_and_random_non_matches_within_the_cap(twins, won):
    inputs, truth = twins
    candidates = won[1].candidates
    pairs, match = tuning_pairs(inputs, candidates, truth, most=650, seed=1)
    a, b = inputs.a.ids[pairs.a], inputs.b.ids[pairs.b]
    candidate = pd.MultiIndex.from_arrays([a, b]).isin(pd.MultiIndex.from_frame(candidates[["a_id", "b_id"]]))
    assert len(pairs) == 650
    assert (match == (a == b)).all()
    assert match.sum() > 150 and (~match & candidate).sum() > 150 and (~match & ~candidate).sum() > 30


def test_sure_matches_of_unlabelled_records_join_the_training_pairs(example):
    run = link_records(load_records(example.a), load_records(example.b), Settings())
    labelled = pd.Index(example.a["id"][:100])
    sure = surest_matches(run, labelled, 50)
    assert len(sure.matches) == len(sure) == 50 and not sure.a_ids.isin(labelled).any()
    assert len(sure.matches.merge(example.truth)) >= 49
    assert len(sure.pairs) > 100 and sure.pairs[~sure.pairs["match"]].merge(example.truth).empty


class Memoriser:
    """A bi-encoder that knows the matches that it was trained on, and nothing else."""

    def __init__(self, known=None):
        self.known = known or {}

    def fine_tune(self, examples, recipe, seed, progress):
        triples = zip(examples.left, examples.right, examples.match, strict=True)
        return {"bi-encoder": {right: left for left, right, match in triples if match}}

    def tuned(self, state):
        return Memoriser(state.get("bi-encoder", self.known))

    def embed(self, texts, progress=None):
        vectors = np.array([np.random.default_rng(list(self.known.get(t, t).encode())).normal(size=64) for t in texts])
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def test_the_cosines_of_labelled_pairs_come_from_a_model_that_never_saw_them():
    shops = products(80)
    a, b = load_records(shops.a, None, "a"), load_records(shops.b, None, "b")
    inputs = make_inputs(a, b, Settings())
    settings = Settings(fields=tuple(f.pair for f in inputs.fields), neural=Neural(training_pairs=1000))
    labels = Labels(shops.truth.assign(match=True, origin="import"), a.ids)
    linker = Linker(inputs, settings, Encoders(Memoriser(), Reader(wise=False)), {})
    result = challenge(linker, "bi-encoder", settings.neural, linker.encoders, labels)
    challenger = result.challenger
    assert len(challenger.tuned["bi-encoder"]) > 30
    # Also when the files are linked afresh, as next month's are.
    for compared in (challenger.compared, replace(challenger, compared=None).link(labels).compared):
        assert (compared.outcomes.filter(like="embedding cosine").iloc[:, 0] > 0.99).sum() < 10
    assert result.verdict.cases == len(labels)


@pytest.mark.parametrize(
    ("chosen", "epochs", "pairs", "batch"),
    [
        ({"training_pairs": 500}, 1, 500, 16),
        ({"training_pairs": 2_000}, 2, 965, 16),
        ({"training_pairs": 500, "epochs": 5}, 5, 100, 16),
        ({"training_pairs": 10**6, "epochs": 100}, 100, 965, 64),
    ],
)
def test_the_work_goes_to_new_pairs_before_further_epochs(twins, won, chosen, epochs, pairs, batch):
    """300 records have a match and two hard non-matches each, and a quarter of them a random one."""
    trainer = Trainer("cross-encoder", Neural(**chosen), won[1], twins[1].only(twins[1].complete[:300]))
    assert (trainer.recipe.epochs, trainer.recipe.batch_size) == (epochs, batch)
    assert trainer.record["pairs"] == pytest.approx(pairs, abs=10)


def test_prose_is_left_out_for_the_cross_encoder_unless_nothing_else_names_the_record():
    table = pd.DataFrame({"year": ["1999", "2001"], "story": "long words " * 30, "title": ["One", "Two"]})
    records = load_records(table, None, "a")
    fields = (FieldPair(a="year", b="year", kind=Kind.NUMBER), *(FieldPair(a=c, b=c) for c in ("story", "title")))
    assert brief_fields(make_inputs(records, records, Settings(fields=fields))) == [2, 0]
    assert brief_fields(make_inputs(records, records, Settings(fields=fields[:2]))) == [0, 1]


def test_with_no_labels_or_too_few_nothing_is_trained_and_the_user_is_told(twins):
    inputs, truth = twins
    linker = Linker(inputs, SETTINGS, Encoders(None, None), {})
    with pytest.raises(InputError, match="needs labels"):
        link_fine_tuned(linker, Labels.of())
    assert "more records" in link_fine_tuned(linker, truth.only(truth.complete[:30])).notes[-1]


@pytest.mark.models
def test_a_saved_model_repeats_the_links_of_its_fine_tuned_transformers(tmp_path):
    shops = products(40)
    a, b = load_records(shops.a, None, "a"), load_records(shops.b, None, "b")
    inputs = make_inputs(a, b, Settings())
    routing = Routing(cross_encoder=Route(by="budget", value=6))
    neural = Neural(epochs=1, training_pairs=8)
    settings = Settings(fields=tuple(f.pair for f in inputs.fields), k=6, routing=routing, neural=neural)
    labels = Labels(shops.truth.assign(match=True, origin="import"), a.ids).only(a.ids[:25])
    linker = Linker.of(inputs, settings, {}, None)
    for role in ("bi-encoder", "cross-encoder"):
        linker = challenge(linker, role, neural, linker.encoders, labels).challenger
    run = linker.link(labels)
    assert run.figures["transformers"] == ["bi-encoder", "cross-encoder"]
    assert run.settings.blocking.by == "both"

    save_model(run.model, tmp_path)
    model = load_model(tmp_path)
    again = link_records(a, b, model.settings, model=model)
    pd.testing.assert_frame_equal(again.candidates, run.candidates, atol=1e-4)
    linked = again.cases[again.cases["probability"] > 0.9][:3]
    found = erl_core.Index(shops.b, model=tmp_path).lookup(shops.a.loc[linked.index], n=1)
    assert len(found) == 3 and list(found["b_id"]) == list(linked["b_id"])
