"""The methods by name, and what each can do. No other code tests a method's name."""

from dataclasses import dataclass
from typing import Literal

Comparison = Literal["Jaro–Winkler", "cosine"]


@dataclass(frozen=True)
class Traits:
    about: str
    labels: Literal["unused", "optional", "needed"] = "unused"
    blocking: Literal["terms", "embeddings"] | None = None
    """How it finds candidates, unless the settings say otherwise. A rule has no blocks, and fits nothing."""
    comparison: Comparison | None = None
    """The one similarity that it takes of each field, if it works so."""
    classifier: str | None = None
    """What turns those similarities into a probability. None is a density ratio."""
    reads_pairs: bool = False
    """A cross-encoder scores every candidate."""
    tuning: Literal["gated", "published"] | None = None
    """Gated fine-tuning is kept only if it wins on held-out labels, and later runs inherit it."""
    on_spark: bool = False
    widens: bool = False
    """It takes more candidates by itself, where the files need them."""
    options: tuple[str, ...] = ()
    """The settings that it alone reads."""
    record_seconds: float = 0.0
    training_pair_seconds: float = 0.0
    """Both are of one 2 GHz core, measured on the public sets."""

    @property
    def learns(self) -> bool:
        return self.labels != "unused"

    @property
    def needs_labels(self) -> bool:
        return self.labels == "needed"

    @property
    def embeds(self) -> bool:
        return self.blocking == "embeddings"

    @property
    def compares_by_transformer(self) -> bool:
        return self.comparison == "cosine" or self.reads_pairs

    @property
    def routable(self) -> bool:
        """Whether its cases have a gap, by which the hard ones can go to a cross-encoder."""
        return self.blocking is not None and not self.reads_pairs


def _published(about: str, comparison: Comparison | None, classifier: str | None = None, cost: float = 0.0) -> Traits:
    return Traits(
        about,
        labels="needed",
        blocking="embeddings",
        comparison=comparison,
        classifier=classifier,
        reads_pairs=comparison is None,
        tuning="published",
        training_pair_seconds=cost,
    )


DEFAULT = "auto"
CATALOGUE = {
    DEFAULT: Traits(
        "The default. Needs no labels, and learns from any that there are.",
        labels="optional",
        blocking="terms",
        tuning="gated",
        on_spark=True,
        widens=True,
        record_seconds=2e-4,
    ),
    "exact": Traits("Links records that agree on every field.", record_seconds=1e-5),
    "all-but-one": Traits(
        "Links records that agree on every field but one.", options=("classical.n",), record_seconds=2e-5
    ),
    "fellegi-sunter": Traits(
        "Weighs each field's agreement, with weights estimated by EM. Doubtful cases go to clerks.",
        blocking="terms",
        options=("classical.review_from",),
        record_seconds=1e-4,
    ),
    "jw-mec": _published(
        "Jaro–Winkler similarities and a density ratio. Always links the top candidate.", "Jaro–Winkler"
    ),
    "jw-logistic": _published("Jaro–Winkler similarities and logistic regression.", "Jaro–Winkler", "logistic"),
    "cosine-mec": _published("Embedding cosines and a density ratio. Always links the top candidate.", "cosine"),
    "cosine-logistic": _published("Embedding cosines and logistic regression.", "cosine", "logistic"),
    "cosine-svm": _published("Embedding cosines and a support vector machine.", "cosine", "svm", 3e-4),
    "cosine-xgboost": _published("Embedding cosines and boosted trees.", "cosine", "xgboost", 3e-5),
    "cosine-mlp": _published("Embedding cosines and a small neural network.", "cosine", "mlp", 2e-4),
    "cross-encoder": _published("A transformer reads every candidate pair. Slow without a GPU.", None),
}
DESCRIPTIONS = {name: traits.about for name, traits in CATALOGUE.items()}


def traits_of(method: str) -> Traits:
    """A name that is not listed can do nothing. Settings may hold one, until a run refuses it."""
    return CATALOGUE.get(method, Traits(""))
