"""The work that is spared changes neither a score nor what is learnt."""

from contextlib import nullcontext

import numpy as np
import pytest

from erl_core.domain.settings.neural import Neural
from erl_core.domain.training import Examples, Recipe
from erl_core.neural import model_files

pytestmark = pytest.mark.models
LONG = "a cat that sleeps on the piano " * 12
EXAMPLES = Examples(["cat", "oak", LONG] * 4, ["piano", "oak tree", LONG + "all day"] * 4, [True, False] * 6)


@pytest.mark.parametrize("cross", [False, True], ids=["bi-encoder", "cross-encoder"])
def test_without_dropout_a_model_learns_what_plain_torch_teaches_it(cross, monkeypatch):
    import torch

    from erl_core.neural import networks, training

    def learnt():
        name = Neural().cross_encoder if cross else Neural().bi_encoder
        network = networks.load(name, model_files.locate(name), cross=cross, max_tokens=128)
        for layer in network.modules():
            if isinstance(layer, torch.nn.Dropout):
                layer.p = 0
        return training.train(network, EXAMPLES, Recipe(epochs=2, batch_size=8), 1, "", lambda *_, **__: None)

    monkeypatch.setattr(training, "_has_bfloat16", lambda _: False)
    quick = learnt().astype(np.float32)
    monkeypatch.setattr(training, "lean_steps", lambda *_: nullcontext())
    monkeypatch.setattr(networks, "FIRST_TOKEN_CLASSIFIERS", ())
    plain = learnt().astype(np.float32)
    assert np.linalg.norm(quick - plain) < 0.01 * np.linalg.norm(plain)


@pytest.mark.parametrize("family", ["Bert", "Roberta", "XLMRoberta", "DistilBert"])
def test_each_family_of_cross_encoder_keeps_its_scores(family):
    import torch
    import transformers

    from erl_core.neural.networks import finish_first_token_only

    torch.manual_seed(0)
    sizes = {"vocab_size": 50, "hidden_size": 24, "num_hidden_layers": 2, "initializer_range": 0.5}
    config = getattr(transformers, f"{family}Config")(**sizes)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    tokens = {"input_ids": torch.randint(3, 50, (3, 9)), "attention_mask": torch.ones(3, 9).tril(4)}
    expected = model(**tokens).logits
    finish_first_token_only(model)
    torch.testing.assert_close(model(**tokens).logits, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed(share):
    import torch

    from erl_core.neural.cpu_training import QuickDropout

    layer, ones = torch.nn.Dropout(share), torch.ones(333, 301)
    with QuickDropout(1):
        first, second = layer(ones), layer(ones)
    with QuickDropout(1):
        assert layer(ones).equal(first)
        assert layer.eval()(ones).equal(ones)
    assert not first.equal(second)
    assert (first == 0).float().mean().item() == pytest.approx(share, abs=0.005)
    assert first.mean().item() == pytest.approx(1, abs=0.01)
