"""The methods of the published reference workflow, as choices of stages."""

from erl_core.domain.settings import Settings
from erl_core.domain.stages import Comparer, Encoders, Method
from erl_core.linkage.blocking.choice import blocker_for
from erl_core.linkage.comparison.reference import CosineComparer, CrossEncoderComparer, JaroWinklerComparer
from erl_core.linkage.scoring.published.classifiers import CLASSIFIERS
from erl_core.linkage.scoring.published.discriminative import ClassifierScorer, CrossEncoderScorer
from erl_core.linkage.scoring.published.mec import MecScorer

K = 50


def reference_method(settings: Settings, encoders: Encoders) -> Method:
    """The method that the settings name: cross-encoder, or a comparison and a scorer, as in cosine-mec."""
    blocker = blocker_for(settings.blocking, encoders, "embeddings")
    traits = settings.traits
    comparer: Comparer
    if traits.reads_pairs:
        comparer = CrossEncoderComparer(encoders.cross)
        return Method(blocker, comparer, CrossEncoderScorer(comparer, settings), K)
    comparer = CosineComparer(encoders.bi) if traits.comparison == "cosine" else JaroWinklerComparer()
    if traits.classifier is None:
        return Method(blocker, comparer, MecScorer(comparer, settings), K)
    return Method(blocker, comparer, ClassifierScorer(CLASSIFIERS[traits.classifier], comparer, settings), K)
