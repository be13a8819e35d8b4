"""Before fine-tuning: whether it is likely to pay for these files, and how long it takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from erl_core.domain.settings import Settings
from erl_core.domain.threads import cores
from erl_core.domain.training import Transformer
from erl_core.linkage.estimate import CROSS_ENCODED_PAIR, EMBEDDED_VALUE, TORCH
from erl_core.linkage.routing.routes import MOST_PAIRS
from erl_core.linkage.tuning.gate import FEWEST_LABELS

CPU_PAIRS: dict[Transformer, int] = {"bi-encoder": 2_000, "cross-encoder": 4_500}
"""Over all epochs, for one model: a few minutes on two cores."""
EPOCHS: dict[Transformer, int] = {"bi-encoder": 1, "cross-encoder": 3}
TRAINED_PAIR = 0.1
"""In seconds on one core."""
PAIRS_A_RECORD = 6
"""Its own, and those of the sure match that comes with it."""
ROOM = 0.05
"""Below this share of expected errors, a transformer has too little left to put right."""
PUT_RIGHT = 1 / 8
"""The share of errors that fine-tuning removed on fourteen tables of names, with half of each labelled."""
FEW_FIELDS = 2
MOST_EMBEDDED = 30_000
"""Records that a CPU embeds unasked."""


@dataclass(frozen=True)
class Forecast:
    message: str
    seconds: float


def forecast(role: Transformer, settings: Settings, sizes: Sequence[int], labelled: int, doubt: float) -> Forecast:
    """`sizes` are the files' numbers of records, and `doubt` is the share of cases that the run expects to be wrong."""
    pairs = min(settings.neural.training_pairs or CPU_PAIRS[role], PAIRS_A_RECORD * labelled * EPOCHS[role])
    read = min(4 * doubt * sizes[0] + 4 * labelled, MOST_PAIRS) * CROSS_ENCODED_PAIR[0]
    embedded = (sum(sizes) + min(sum(sizes), 20 * labelled)) * EMBEDDED_VALUE[0]
    # The folds together train on as much again as the model that is kept.
    seconds = TORCH[0] + (2 * pairs * TRAINED_PAIR + (embedded if role == "bi-encoder" else read)) / min(cores(), 4)
    causes = {
        "no field is free text or a firm's name": not any(field.kind.is_text for field in settings.fields),
        "the run expects few errors as it is": doubt < ROOM,
        "several fields already say what one's meaning would": role == "bi-encoder" and not is_worded(settings),
        f"it needs {FEWEST_LABELS} labelled records": labelled < FEWEST_LABELS,
    }
    if cause := next((cause for cause, holds in causes.items() if holds), None):
        return Forecast(f"Unlikely to pay here: {cause}. Expect no gain.", seconds)
    gain = f"Expect at best about {max(PUT_RIGHT * doubt, 0.01):.2f} more F1, an eighth of its expected errors."
    return Forecast(f"Worth trying here: the fields are text, and many cases are in doubt. {gain}", seconds)


def is_worded(settings: Settings) -> bool:
    """Whether a name or a title is nearly all that there is to go by."""
    return len(settings.fields) <= FEW_FIELDS and any(field.kind.is_text for field in settings.fields)
