"""A comparison of methods on labelled records, and the trials that it consists of."""

from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError

from erl_core.domain.catalogue import DESCRIPTIONS, Traits, traits_of
from erl_core.domain.errors import InputError
from erl_core.domain.settings import Settings, first_problem
from erl_core.domain.settings.base import Frozen
from erl_core.domain.settings.neural import Routing

HALF = 0.5
TUNED = ", fine-tuned"
SUBSAMPLE_CAVEAT = (
    "Subsample assessment is not unbiased. Each point describes models trained on fewer labels than a final model "
    "would have, and the splits share records, so the MCSE understates the uncertainty."
)
TABLES = {
    "methods": "Each method at each k: mean rates, their MCSE, and run time",
    "trials": "Every split on its own, and why any failed",
    "floors": "Floor MMR against k, down to the k at which it is zero",
    "densities": "Densities of each field's comparison among matches and non-matches",
    "quartiles": "FLR and MMR in each gap quartile",
    "routing": "Pooled FLR and MMR against the share of pairs sent to the cross-encoder",
    "subsamples": "Mean, MCSE and relative MCSE against the training fraction",
    "fellegi-sunter": "The m and u probabilities",
}

_Distinct = AfterValidator(lambda values: tuple(dict.fromkeys(values)))
_Seeds = Annotated[tuple[Annotated[int, Field(ge=0, lt=2**32)], ...], Field(min_length=1, max_length=100), _Distinct]


class Trial(Frozen):
    """The unit of work that is saved, and so the most that a stopped experiment loses."""

    kind: Literal["split", "subsample", "routing", "floor", "as-run"] = "split"
    """A split or a subsample fits on some labelled records and tests on the rest. A routing trial also has the
    cross-encoder decide the same cases. A floor trial only blocks, ever deeper, until no partner is lost. A trial
    as run fits on a project's own labels, however few, and tests on all other labelled records."""
    method: str
    tuned: bool = False
    k: int = 1
    seed: int = 42
    fraction: float = HALF
    """The share of the labelled records that it trains on."""

    @property
    def name(self) -> str:
        return self.method + TUNED * self.tuned

    @property
    def traits(self) -> Traits:
        return traits_of(self.method)

    def applied_to(self, settings: Settings) -> Settings:
        """The analyst's fields, rules and constraints stay. A threshold or routing made for another method does not."""
        seed = settings.seed if self.kind == "as-run" else self.seed
        return adopted(settings, self.name, self.k).but(seed=seed, routing=Routing())


class Plan(Frozen):
    methods: Annotated[tuple[str, ...], Field(min_length=1), _Distinct]
    ks: Annotated[tuple[Annotated[int, Field(ge=1, le=10_000)], ...], Field(min_length=1), _Distinct] = (1, 5, 50)
    seeds: _Seeds = (42, 43, 44)
    fine_tune: bool = False
    """Also run the fine-tuned form of each method that has one."""
    fractions: Annotated[tuple[Annotated[float, Field(gt=0, lt=1)], ...], _Distinct] = ()
    """The training fractions of the subsample assessment, which runs at the largest k."""
    subsample_seeds: _Seeds = tuple(range(42, 52))
    as_run: bool = False
    """Also run each method as the project would, if it adopted it."""

    @classmethod
    def of(cls, **choices: Any) -> Self:
        """A plan from a user's choices, of which None leaves the default."""
        try:
            plan = cls(**{name: choice for name, choice in choices.items() if choice is not None})
        except ValidationError as error:
            raise InputError(f"In this comparison, {first_problem(error)}") from None
        if unknown := [method for method in plan.methods if method not in DESCRIPTIONS]:
            raise InputError(f'There is no method "{unknown[0]}". Choose from: {", ".join(DESCRIPTIONS)}.')
        return plan

    def trials(self) -> list[Trial]:
        """Pretrained forms come first, since they are quick."""
        forms = [Trial(method=method, k=max(self.ks)) for method in self.methods]
        forms += [form.but(tuned=True) for form in forms if self.fine_tune and form.traits.tuning]
        trials = [form.but(k=k, seed=seed) for form, k, seed in product(forms, self.ks, self.seeds)]
        trials += [form.but(kind="as-run", k=k, fraction=0) for form, k in product(forms, self.ks) if self.as_run]
        for blocking in ("terms", "embeddings"):
            trials += [Trial(kind="floor", method=form.method) for form in forms if form.traits.blocking == blocking][
                :1
            ]
        if any(form.traits.reads_pairs for form in forms):
            # Gated fine-tuning routes to a cross-encoder of its own.
            scorers = [one for one in forms if one.traits.routable and not (one.tuned and one.traits.tuning == "gated")]
            trials += [form.but(kind="routing", seed=seed) for form, seed in product(scorers, self.seeds)]
        learners = [form for form in forms if form.traits.learns]
        for form, fraction, seed in product(learners, self.fractions, self.subsample_seeds):
            trials.append(form.but(kind="subsample", fraction=fraction, seed=seed))
        return sorted(trials, key=lambda trial: trial.tuned)


class Basis(Frozen):
    """Digests of what a project's comparison was made from, beside its files."""

    labelled: str
    labels: str
    settings: str


def adopted(settings: Settings, name: str, k: int) -> Settings:
    """The settings with a compared method, by the name that the tables give it, in the place of their own."""
    neural = settings.neural.but(fine_tune=name.endswith(TUNED))
    return settings.but(method=name.removesuffix(TUNED), k=k, threshold=None, neural=neural)
