"""Long texts in made-up words. B's copy of each has lost its opening, and some of its words are others."""

import random

import numpy as np

from benchmarks.made import two_files
from corpora.generators.words import Lexicon
from erl_core.intake.example import Example

WORDS, CHANGED = 30_000, 0.1


def texts(size: int, characters: int = 5_000, overlap: float = 0.8, seed: int = 42) -> Example:
    rng, draw = random.Random(seed), np.random.default_rng(seed)
    lexicon = Lexicon(rng, 0, "en_NZ")
    syllables = sorted({lexicon.surname().lower()[start : start + 3] for _ in range(1_500) for start in (0, 2)})
    words = np.array(["".join(rng.choices(syllables, k=1 + (rank > 50) + rank % 2)) for rank in range(WORDS)], object)
    shares = np.cumsum(1 / np.arange(2, WORDS + 2))

    def drawn() -> np.ndarray:
        return words[shares.searchsorted(draw.random(characters // 5) * shares[-1])]

    def record(text: np.ndarray) -> dict[str, str]:
        return {"text": " ".join(text)[:characters]}

    originals = [drawn() for _ in range(2 * size - round(size * overlap))]
    copies = {
        entity: np.where(draw.random(len(text)) < CHANGED, drawn(), text)[rng.randrange(len(text) // 10) :]
        for entity, text in list(enumerate(originals))[-size:]
    }
    return two_files(rng, dict(enumerate(map(record, originals[:size]))), {n: record(t) for n, t in copies.items()})
