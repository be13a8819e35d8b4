"""Tasks as the scorer's fitting sees them, with the truth of each pair."""

from dataclasses import dataclass

import numpy as np

from corpora.forms import form
from corpora.tasks import Task
from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, Floats
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.intake.settling import settle
from erl_core.linkage.blocking.default import TermBlocker
from erl_core.linkage.known import known_matches
from erl_core.linkage.pipeline import block_size
from erl_core.linkage.scoring.auto.fitting import Sample
from erl_core.linkage.scoring.auto.method import OnDistinct, field_comparer, usual_k
from erl_core.linkage.scoring.auto.scorer import sample_of


@dataclass(frozen=True, eq=False)
class Example:
    source: str
    """The generator or the public set."""
    sample: Sample
    match: Floats
    """1 or 0 for each pair of the sample."""


def drawn_example(source: str, seed: int) -> Example | None:
    """None where the form is no task: its files have nothing to compare, or no candidates."""
    try:
        example = example_of(form(source, seed), source)
    except InputError:
        return None
    return example if len(example.match) else None


def example_of(task: Task, source: str) -> Example:
    a = load_records(task.a)
    b = a if task.b is None else load_records(task.b)
    settings = settle(a, b, Settings())
    inputs, comparer = make_inputs(a, b, settings), field_comparer(settings)
    pairs = TermBlocker().block(inputs, block_size(settings, usual_k(settings), inputs.one_file))
    # The truth rides among the outcomes, so that it is sampled as they are.
    outcomes = OnDistinct(comparer).compare(inputs, pairs).copy().assign(truth=known_matches(inputs, pairs, task.truth))
    sample = sample_of(inputs, Compared(pairs, outcomes), comparer, settings.seed)
    return Example(source, sample, sample.outcomes.pop("truth").to_numpy(np.float32))
