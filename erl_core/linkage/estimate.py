"""Roughly how long a run takes and how much memory it needs, from the sizes of its files."""

from dataclasses import dataclass

from erl_core.domain.settings import Settings
from erl_core.domain.threads import cores

# Measured on the files of the accuracy and scale benchmarks. Time is in seconds on one core, and memory in megabytes.
START = 3.0, 300.0
SHORT_VALUE = 6e-6, 1.7e-4
TEXT_VALUE = 2.5e-5, 1.6e-3
TEXT_PAIR = 1.3e-5, 2e-4
TORCH = 10.0, 700.0
EMBEDDED_VALUE = 6e-3, 2e-3
CROSS_ENCODED_PAIR = 3e-2, 0.0
ONE_FILE = 4
"""One file has twice the candidates, and is clustered. That costs about as much as a B of so many times its size."""
PARALLEL = 0.7
"""The share of the work that spreads over the cores."""


@dataclass(frozen=True)
class Estimate:
    seconds: float
    megabytes: float


def estimate(rows_a: int, rows_b: int, settings: Settings) -> Estimate:
    """With one file, `rows_b` is 0. The settings should list their fields. Cached embeddings make a run quicker."""
    rows, pairs = rows_a + (rows_b or ONE_FILE * rows_a), rows_a * (settings.k or 20)
    texts = sum(field.kind.is_text for field in settings.fields)
    embedded = sum(field.embed or settings.traits.comparison == "cosine" for field in settings.fields)
    embedded = max(embedded, settings.traits.embeds or settings.blocking.by in ("embeddings", "both"))
    work = [
        (START, 1),
        (SHORT_VALUE, rows * max(len(settings.fields) - texts, 1)),
        (TEXT_VALUE, rows * texts),
        (TEXT_PAIR, pairs * texts),
        (TORCH, embedded > 0),
        (EMBEDDED_VALUE, rows * embedded),
        (CROSS_ENCODED_PAIR, pairs * settings.traits.reads_pairs),
    ]
    seconds = sum(cost[0] * times for cost, times in work) * (1 - PARALLEL + PARALLEL / cores())
    return Estimate(seconds, sum(cost[1] * times for cost, times in work))
