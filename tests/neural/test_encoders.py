import json
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest

from erl_core.domain.errors import InputError, ModelUnavailable
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.neural import Neural
from erl_core.domain.stages import Pairs
from erl_core.domain.training import Examples, Recipe
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.linkage.blocking.embeddings import EmbeddingBlocker, approximate_neighbours, exact_neighbours
from erl_core.linkage.comparison.cosines import embedding_cosines
from erl_core.neural import model_files
from erl_core.neural.cache import Cache
from erl_core.neural.encoders import load_encoders

TEXTS = ["red wine", "a much longer text about the care of garden tools in winter", "", "red wine", "東京の地図"]
EXAMPLES = Examples(["cat", "cat", "oak", "oak"], ["piano", "kitten", "ferry", "oak tree"], [True, False, True, False])
NAME = FieldPair(a="name", b="name")


@pytest.fixture(scope="module")
def encoders():
    return load_encoders(Neural())


def inputs_of(a, b=None):
    left = load_records(pd.DataFrame({"name": a, "other": "x"}), None, "a")
    right = left if b is None else load_records(pd.DataFrame({"name": b, "other": "x"}), None, "b")
    return make_inputs(left, right, Settings(fields=(NAME,)))


@pytest.mark.models
def test_embeddings_are_those_of_the_library(encoders):
    from sentence_transformers import SentenceTransformer

    expected = SentenceTransformer(str(model_files.locate(Neural().bi_encoder))).encode(TEXTS)
    np.testing.assert_allclose(encoders.bi.embed(TEXTS), expected, atol=1e-5)


@pytest.mark.models
def test_a_default_prompt_goes_before_each_text_and_keeps_its_own_cache(tmp_path):
    (copy := tmp_path / "model").mkdir()
    for path in model_files.locate(Neural().bi_encoder).iterdir():
        if path.name != "config_sentence_transformers.json":
            (copy / path.name).symlink_to(path)
    expected = load_encoders(Neural(), tmp_path).bi.embed(["query: red wine", "red wine"])[:1]
    settings = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}
    (copy / "config_sentence_transformers.json").write_text(json.dumps(settings))
    prompted = load_encoders(Neural(bi_encoder=str(copy)), tmp_path).bi
    np.testing.assert_allclose(prompted.embed(["red wine"]), expected, atol=1e-5)


@pytest.mark.models
@pytest.mark.parametrize("step", ["to", "forward"])
def test_a_gpu_out_of_memory_is_called_so(step, monkeypatch):
    import torch

    def fail(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")

    monkeypatch.setattr(f"sentence_transformers.SentenceTransformer.{step}", fail)
    with pytest.raises(ModelUnavailable, match="The GPU ran out of memory"):
        load_encoders(Neural()).bi.embed(["a"])


@pytest.mark.models
def test_cross_encoder_scores_are_the_raw_ones_of_the_library(encoders):
    from sentence_transformers import CrossEncoder

    library = CrossEncoder(str(model_files.locate(Neural().cross_encoder)), max_length=128)
    left, right = [*TEXTS, "long " * 300], [*TEXTS[::-1], "longer " * 300]
    expected = library.predict(list(zip(left, right, strict=True)))
    np.testing.assert_allclose(encoders.cross.predict(left, right), expected, atol=1e-3)


@pytest.mark.models
def test_fine_tuning_teaches_each_model_and_leaves_the_pretrained_one_alone(encoders):
    def leads(models):
        cosines = (models.bi.embed(EXAMPLES.left) * models.bi.embed(EXAMPLES.right)).sum(axis=1)
        scores = models.cross.predict(EXAMPLES.left, EXAMPLES.right)
        return np.array([values[::2] - values[1::2] for values in (cosines, scores)])

    recipe, losses = Recipe(epochs=12, learning_rate=5e-4, frozen_layers=4), []
    state = encoders.bi.fine_tune(
        EXAMPLES, replace(recipe, in_batch=True), 1, lambda stage, done, **figures: losses.append(figures)
    )
    state |= encoders.cross.fine_tune(EXAMPLES, recipe, 1)
    assert (leads(encoders.tuned(state)) > 0).all()
    assert (leads(encoders) < 0).all()
    assert [figures["step"] for figures in losses if figures] == list(range(1, 13))


def test_the_multi_similarity_loss_is_that_of_its_equation():
    import torch

    from erl_core.neural.losses import multi_similarity

    vectors = torch.tensor([[1.0, 0.0], [0.8, 0.6], [0.0, 1.0]])
    pulled, at_the_border = np.log1p(np.exp(4 * (0.6 - 0.8))) / 4, np.log(2) / 30
    assert multi_similarity(vectors, torch.tensor([0, 0, 1])).item() == pytest.approx(2 * (pulled + at_the_border) / 3)


@pytest.mark.models
def test_blocks_hold_the_nearest_meanings_first(encoders):
    pairs = EmbeddingBlocker(encoders.bi).block(inputs_of(["Sofa", "Car"], ["automobile", "banana", "couch"]), 2)
    assert pairs.a.tolist() == [0, 0, 1, 1]
    assert pairs.b[::2].tolist() == [2, 0]


@pytest.mark.models
def test_a_record_is_never_in_its_own_block_even_among_identical_ones(encoders):
    pairs = EmbeddingBlocker(encoders.bi).block(inputs_of(["same"] * 5), 2)
    assert np.bincount(pairs.a).tolist() == [2] * 5
    assert (pairs.a != pairs.b).all()


@pytest.mark.models
def test_a_blank_has_no_cosine(encoders):
    inputs = inputs_of(["Sofa", ""], ["sofa ", ""])
    cosines = embedding_cosines(encoders.bi, inputs, NAME, Pairs(np.array([0, 0, 1]), np.array([0, 1, 1])))
    np.testing.assert_allclose(cosines, [1, np.nan, np.nan], atol=1e-5)


def test_blocking_on_an_unknown_field_lists_the_choices(encoders):
    with pytest.raises(InputError, match="Choose from: name"):
        EmbeddingBlocker(encoders.bi, "title").block(inputs_of(["a"], ["b"]), 1)


def test_the_index_finds_nearly_all_that_exact_search_does():
    rng = np.random.default_rng(0)
    b = rng.normal(size=(200, 32))[rng.integers(200, size=6000)] + 0.6 * rng.normal(size=(6000, 32))
    a = b[:300] + 0.3 * rng.normal(size=(300, 32))
    a, b = ((v / np.linalg.norm(v, axis=1, keepdims=True)).astype(np.float32) for v in (a, b))
    exact = exact_neighbours(a, b, 5)
    assert (exact == np.argsort(-(a @ b.T))[:, :5]).all()
    assert (exact[:, :, None] == approximate_neighbours(a, b, 5)[:, None, :]).any(axis=2).mean() > 0.95
    assert "faiss" not in sys.modules, "Its OpenMP and torch's crash in one process."


@pytest.mark.parametrize("k", [1, 3, 40])
def test_of_equally_near_records_the_earlier_are_kept_whatever_k_is(k):
    b = np.eye(2, dtype=np.float32)[np.arange(200) % 2]
    assert exact_neighbours(b[:2], b, k).tolist() == [list(range(first, 2 * k, 2)) for first in (0, 1)]


@pytest.mark.parametrize("size", [1, 7, 130])
def test_copies_of_a_vector_are_equally_near_wherever_they_stand(size):
    rng = np.random.default_rng(size)
    vectors, which = rng.normal(size=(20, 384)).astype(np.float32), rng.integers(20, size=2003)
    asked = np.arange(size) % 20
    near = vectors[asked] + 0.1 * rng.normal(size=(size, 384)).astype(np.float32)
    for one, nearest in zip(asked, exact_neighbours(near, vectors[which], 200), strict=True):
        copies = np.flatnonzero(which == one)
        assert nearest[: len(copies)].tolist() == copies.tolist()


def test_each_distinct_text_is_computed_once_even_across_runs(tmp_path):
    computed = []

    def lengths(texts):
        def compute(rows, start, end):
            computed.extend(texts[row] for row in rows)
            return np.array([[len(texts[row])] for row in rows], dtype=np.float32)

        return Cache(tmp_path).vectors(texts, compute).ravel().tolist()

    assert lengths(["private", "b", "private"]) == [7, 1, 7]
    assert lengths(["b", "cc", "private"]) == [1, 2, 7]
    assert computed == ["private", "b", "cc"]
    assert not any(b"private" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_cache_of_many_parts_holds_no_file_open(tmp_path, monkeypatch):
    monkeypatch.setattr("erl_core.neural.cache.CHUNK", 1)
    texts, caches = [str(number) for number in range(20)], []
    for _ in range(2):
        caches.append(Cache(tmp_path))
        assert caches[-1].vectors(texts, lambda rows, *_: rows[:, None]).ravel().tolist() == list(range(20))
    assert not [file for file in psutil.Process().open_files() if file.path.startswith(str(tmp_path))]


def test_a_model_that_cannot_be_found_gets_one_message(tmp_path):
    with pytest.raises(ModelUnavailable, match="could not be downloaded"):
        load_encoders(Neural(bi_encoder=str(tmp_path / "no" / "such" / "model"))).bi.embed(["a"])


def test_pickled_weights_are_refused(tmp_path):
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(ModelUnavailable, match="safetensors"):
        load_encoders(Neural(cross_encoder=str(tmp_path))).cross.predict(["a"], ["b"])
