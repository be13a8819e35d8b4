"""How long trials will take on this machine's CPU, from the files' sizes and the lengths of their values."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from erl_core.domain.experiments import Trial
from erl_core.domain.settings.fields import FieldPair

# Seconds of one 2 GHz core, measured on the public sets.
START, MODEL_LOAD = 3, 15
TOKEN, TRAINING_TOKEN = 3.7e-4, 1.4e-3
SEARCHED_PAIR, COMPARED_FIELD = 2e-8, 4e-6
FIT, AUTO_TUNING = 0.7, 900


@dataclass(frozen=True)
class Sizes:
    a: int
    b: int
    labelled: int
    tokens: tuple[float, ...]
    """The mean length of each field's values."""
    blocking_tokens: float

    @classmethod
    def of(
        cls, samples: Sequence[pd.DataFrame], rows: Sequence[int], fields: Sequence[FieldPair], labelled: int
    ) -> Self:
        """From some records of A and of B, and the number of records in each."""

        def tokens(field: FieldPair) -> float:
            sides = zip(samples, (field.a, field.b), strict=True)
            lengths = [
                sum(sample[column].str.len().clip(upper=900).mean() for column in names) for sample, names in sides
            ]
            return 2 + sum(lengths) / len(lengths) / 4

        lengths = tuple(map(tokens, fields))
        blocking = next((n for n, field in zip(lengths, fields, strict=True) if field.kind.is_text), sum(lengths))
        return cls(rows[0], rows[1], labelled, lengths, blocking)


def trial_seconds(trials: Sequence[Trial], sizes: Sizes) -> list[float]:
    """For each trial in turn. Work that trials share is counted in the first that needs it."""
    done: dict[object, float] = {}

    def once(work: object, seconds: float) -> float:
        extra = max(0, seconds - done.get(work, 0))
        done[work] = done.get(work, 0) + extra
        return extra

    def transformers(trial: Trial) -> float:
        records, whole = sizes.a + sizes.b, sum(sizes.tokens)
        training, pair_tokens = sizes.labelled * trial.fraction * trial.k, min(128, 2 * whole)
        split = (trial.k, trial.seed, trial.fraction) if trial.tuned else None
        seconds = once(("blocks", None), records * sizes.blocking_tokens * TOKEN)
        if trial.traits.comparison and trial.tuned:
            seconds += once(("bi-encoder", split), training * 2 * whole * TRAINING_TOKEN)
            seconds += once(("blocks", split), records * sizes.blocking_tokens * TOKEN)
        if trial.traits.comparison == "cosine" and trial.kind != "floor":
            compared = sizes.a + min(sizes.b, sizes.a * trial.k)
            seconds += once(("fields", split), compared * (whole - sizes.blocking_tokens) * TOKEN)
        if trial.kind == "routing" or (trial.traits.reads_pairs and trial.kind != "floor"):
            seconds += once(("cross-encoder", split), trial.tuned * training * 0.8 * 5 * pair_tokens * TRAINING_TOKEN)
            # The pretrained model soon has read every labelled case. A fine-tuned one reads only its test cases.
            read = sizes.labelled * trial.k - 0.8 * training * trial.tuned
            seconds += once(("reading", split, trial.traits.embeds), read * pair_tokens * TOKEN)
        return seconds

    def seconds(trial: Trial) -> float:
        cores = min(os.cpu_count() or 1, 8) ** 0.8
        comparing = sizes.a * trial.k * len(sizes.tokens) * COMPARED_FIELD
        neural = trial.traits.embeds or trial.kind == "routing"
        total = once("start", START) + comparing + FIT * (trial.traits.blocking is not None)
        total += once("models", MODEL_LOAD) + transformers(trial) / cores if neural else 0
        if not trial.traits.embeds:
            return total + ((sizes.a + sizes.b) * trial.traits.record_seconds + AUTO_TUNING * trial.tuned) / cores
        searching = min(sizes.a * sizes.b, 2e4 * (sizes.a + sizes.b)) * SEARCHED_PAIR / cores
        return total + searching + sizes.labelled * trial.fraction * trial.k * trial.traits.training_pair_seconds

    return [seconds(trial) for trial in trials]
