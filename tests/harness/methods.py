"""Encoders that cost nothing, so that the stages around them can be tested on many inputs."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import HashingVectorizer

from erl_core.domain.labels import Labels
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Encoders, silent
from erl_core.intake.example import duplicates, people
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records


@dataclass(frozen=True)
class Trigrams:
    """Either encoder. Fine-tuning is logged, and turns trigrams into bigrams."""

    role: str
    tunings: list = field(default_factory=list)
    n: int = 3

    def embed(self, texts, progress=silent):
        hashing = HashingVectorizer(analyzer="char", ngram_range=(self.n, self.n), n_features=256, dtype=np.float32)
        return hashing.transform([f"<<{text}>>" for text in texts] or ["none"]).toarray()[: len(texts)]

    def predict(self, left, right, progress=silent):
        return 20 * ((self.embed(left) * self.embed(right)).sum(axis=1) - 0.72)

    def fine_tune(self, examples, recipe, seed, progress=silent):
        self.tunings.append((examples, recipe, seed))
        return {self.role: {"n": 2}}

    def tuned(self, state):
        return replace(self, **state.get(self.role, {}))


@dataclass(frozen=True)
class Files:
    inputs: object
    settings: Settings
    truth: Labels

    @classmethod
    def of(cls, a, b, truth=(), **settings):
        left = load_records(a, None, "a")
        inputs = make_inputs(left, left if b is a else load_records(b, None, "b"), Settings(**settings))
        pairs = pd.DataFrame(truth, columns=["a_id", "b_id"]).itertuples(index=False)
        settings = Settings(**settings | {"fields": tuple(one.pair for one in inputs.fields)})
        return cls(inputs, settings, Labels.of([(*pair, True) for pair in pairs], left.ids))


@pytest.fixture
def encoders():
    return Encoders(Trigrams("bi-encoder"), Trigrams("cross-encoder"))


@pytest.fixture(scope="session")
def files_of():
    return Files.of


@pytest.fixture(scope="session")
def two_files():
    made = people(160, noise=0.08)
    return Files.of(made.a, made.b, made.truth)


@pytest.fixture(scope="session")
def one_file():
    made = duplicates(160, noise=0.06)
    return Files.of(made.a, made.a, made.truth)


@pytest.fixture(params=["two_files", "one_file"])
def files(request):
    return request.getfixturevalue(request.param)
