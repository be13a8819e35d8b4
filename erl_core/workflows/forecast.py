"""Before fine-tuning: whether it is likely to pay for these files, and how long it takes."""

from dataclasses import dataclass

from erl_core.domain.settings import Settings
from erl_core.domain.threads import cores
from erl_core.domain.training import Transformer
from erl_core.linkage.routing.routes import MOST_PAIRS
from erl_core.linkage.tuning.gate import FEWEST_LABELS
from erl_core.workflows.experiments.expected_time import MODEL_LOAD, TOKEN, TRAINING_TOKEN, Sizes

CPU_PAIRS = 4_000
"""Over all epochs, for one model: a few minutes on two cores."""
EPOCHS = 3
MOST_TOKENS = 96
"""The cross-encoder reads so much of a pair."""
PAIRS_A_RECORD = 4
"""Its own, and those of the sure match that comes with it."""
REFITS, REFIT = 7, 8.0
"""How often the scorer learns from the labels, and its seconds on one core."""
RECENT_CPU = 3.5
"""One that multiplies in bfloat16 is so many times as fast as that of `expected_time`."""
ROOM = 0.04
"""Below this share of expected errors, a transformer has too little left to put right."""
PUT_RIGHT: dict[tuple[Transformer, bool], float] = {
    ("bi-encoder", False): 0.07,
    ("bi-encoder", True): 0.35,
    ("cross-encoder", False): 0.04,
    ("cross-encoder", True): 0.04,
}
"""F1 gained for each expected error, in two files and in one, on the sets of `python -m benchmarks fine-tune`."""
AMPLE_LABELS = 1_000
"""Those sets have about so many labelled records or more. With fewer, the gain is taken to fall in proportion."""
FEW_FIELDS = 3
MOST_EMBEDDED = 30_000
"""Records that a CPU embeds unasked."""


@dataclass(frozen=True)
class Forecast:
    message: str
    gain: float
    """In F1."""
    seconds: tuple[float, float]
    """On a recent CPU, and on an older one."""


def forecast(role: Transformer, settings: Settings, sizes: Sizes, one_file: bool, doubt: float) -> Forecast:
    """`doubt` is the share of cases that the run expects to be wrong."""
    slow = MODEL_LOAD + _work(role, settings, sizes, one_file, doubt) / min(cores(), 8) ** 0.8
    seconds = slow / RECENT_CPU, slow
    causes = {
        "no field is free text or a firm's name": not any(field.kind.is_text for field in settings.fields),
        "the run expects few errors as it is": doubt < ROOM,
        "several fields already say what one's meaning would": role == "bi-encoder" and not is_worded(settings),
        f"it needs {FEWEST_LABELS} labelled records": sizes.labelled < FEWEST_LABELS,
    }
    if cause := next((cause for cause, holds in causes.items() if holds), None):
        return Forecast(f"Unlikely to pay here: {cause}. Expect no gain.", 0, seconds)
    gain = PUT_RIGHT[role, one_file] * doubt * min(sizes.labelled / AMPLE_LABELS, 1)
    amount = f"about {gain:.2f}" if gain >= 0.01 else "less than 0.01"
    advice = "Worth trying here" if gain >= 0.01 else "It may pay a little here"
    return Forecast(f"{advice}: it is likely to add {amount} to F1.", gain, seconds)


def is_worded(settings: Settings) -> bool:
    """Whether a name or a title is nearly all that there is to go by."""
    return len(settings.fields) <= FEW_FIELDS and any(field.kind.is_text for field in settings.fields)


def _work(role: Transformer, settings: Settings, sizes: Sizes, one_file: bool, doubt: float) -> float:
    """In seconds on one core. The folds together train on as much again as the model that is kept."""
    neural = settings.neural
    trained = 2 * min(neural.training_pairs or CPU_PAIRS, PAIRS_A_RECORD * sizes.labelled * (neural.epochs or EPOCHS))
    if role == "bi-encoder":
        records = sizes.a if one_file else sizes.a + sizes.b
        tokens, read = sizes.blocking_tokens, records + 2.0 * min(records, 5 * sizes.labelled)
        trained = trained * 4 // 3  # A record's text serves for about three pairs.
    else:
        tokens, read = min(2 * sum(sizes.tokens), MOST_TOKENS), min(15 * doubt * sizes.a, MOST_PAIRS)
    return tokens * (trained * TRAINING_TOKEN + read * TOKEN) + REFITS * REFIT * min(sizes.labelled / AMPLE_LABELS, 1)
