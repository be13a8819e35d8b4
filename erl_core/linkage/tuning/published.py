"""Fine-tuning as the reference workflow does it: fixed recipes, no cap on the work, and no gate."""

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.records import Inputs
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Encoders, Progress, State, silent, within
from erl_core.domain.training import Examples, Recipe
from erl_core.linkage.methods import METHODS
from erl_core.linkage.pipeline import find_candidates
from erl_core.linkage.scoring.published.training_pairs import require_labels, training_pairs
from erl_core.linkage.terms.texts import serialise

BI_ENCODER, CROSS_ENCODER = Recipe(epochs=1), Recipe(epochs=5, max_tokens=128)


def fine_tune(
    inputs: Inputs, settings: Settings, labels: Labels, encoders: Encoders, progress: Progress = silent
) -> State:
    """Tune the encoder that the method scores with, on the pretrained blocks. Run it with `encoders.tuned(state)`."""
    if settings.traits.tuning != "published":
        raise InputError(f"The method {settings.method} has nothing to fine-tune. Run it without fine-tuning.")
    require_labels(labels, settings.method)
    blocks = find_candidates(inputs, settings, METHODS[settings.method](settings, encoders), within(progress, 0, 0.05))
    training = training_pairs(inputs, blocks, labels, settings)
    if settings.traits.reads_pairs:
        # The scorer makes the same split, and chooses its threshold on the part that is left out here.
        training, _ = training.split(settings.seed)
    examples = Examples(*serialise(inputs, training.pairs), training.match.tolist())
    encoder, recipe = (encoders.cross, CROSS_ENCODER) if settings.traits.reads_pairs else (encoders.bi, BI_ENCODER)
    return encoder.fine_tune(examples, recipe, settings.seed, within(progress, 0.05, 1))
