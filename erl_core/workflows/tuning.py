"""Fine-tuning for the default method: train a challenger, and compare it with the model in force at the gate."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.neural import Neural
from erl_core.domain.stages import Encoders, Mask, Pairs, Progress, State, Tunable, silent, within
from erl_core.domain.training import Examples, Recipe, Transformer
from erl_core.linkage.pipeline import compare_candidates
from erl_core.linkage.terms.texts import brief_fields, column_text, serialise, text_field
from erl_core.linkage.tuning import gate
from erl_core.linkage.tuning.blend import BLEND, Blender
from erl_core.linkage.tuning.pairs import tuning_pairs
from erl_core.neural.encoders import on_cpu
from erl_core.workflows.linker import Linker

RECIPES: dict[Transformer, Recipe] = {
    "bi-encoder": Recipe(1, 5e-5, frozen_layers=2, group_by_length=True),
    "cross-encoder": Recipe(3, 1e-4, max_tokens=96, frozen_layers=2, group_by_length=True),
}
CPU_PAIRS: dict[Transformer, int] = {"bi-encoder": 2_000, "cross-encoder": 4_500}
"""Over all epochs: a few minutes on two cores."""
GPU_PAIRS = 300_000
HELD_OUT = 0.25
"""The share of the fitting labels on which the blend learns how far to trust the cross-encoder."""


@dataclass(frozen=True, eq=False)
class Contest:
    incumbent: Linker
    challenger: Linker
    verdict: gate.Verdict
    training: dict[str, Any]
    """JSON for the history: role, base_model, labels, pairs, epochs, learning_rate, losses and verdict."""

    @property
    def winner(self) -> Linker:
        return self.challenger if self.verdict.outcome == "adopted" else self.incumbent


def link_fine_tuned(linker: Linker, labels: Labels, progress: Progress = silent) -> Run:
    """Tune the bi-encoder if the settings use it, then the cross-encoder, and link with those that pass the gate."""
    if not len(labels):
        raise InputError("Fine-tuning needs labels. Give some with --labels, or review some cases first.")
    labels = labels.only(labels.a_ids.intersection(linker.inputs.a.ids))
    if verdict := gate.too_few(len(labels.split_gate()[1])):
        run = linker.link(labels, progress)
        return replace(run, notes=(*run.notes, f"Nothing was fine-tuned. {verdict.message}"))
    roles: list[Transformer] = (
        ["bi-encoder", "cross-encoder"] if uses_embeddings(linker.settings) else ["cross-encoder"]
    )
    contests = []
    for turn, role in enumerate(roles):
        part = within(progress, 0.85 * turn / len(roles), 0.85 * (turn + 1) / len(roles))
        contests.append(challenge(linker, role, linker.settings.neural, linker.encoders, labels, part))
        linker = contests[-1].winner
    run = linker.link(labels, within(progress, 0.85, 1))
    notes = [f"The {role} was fine-tuned. {one.verdict.message}" for role, one in zip(roles, contests, strict=True)]
    return replace(run, notes=(*run.notes, *notes), figures=run.figures | {"training": [c.training for c in contests]})


def challenge(
    incumbent: Linker,
    role: Transformer,
    neural: Neural,
    pretrained: Encoders,
    labels: Labels,
    progress: Progress = silent,
) -> Contest:
    """Fine-tune one of the `pretrained` models as `neural` says. Neither rival sees a gate label."""
    inputs = incumbent.inputs
    labels = labels.only(labels.a_ids.intersection(inputs.a.ids))
    fitting, gate_labels = gate.split_labels(labels, inputs.one_file)
    before = incumbent.link(fitting, within(progress, 0, 0.08), only=gate_labels.a_ids)
    incumbent = replace(incumbent, compared=before.compared)
    trainer = _Trainer(role, neural, incumbent.settings.seed)
    tune = _tune_bi_encoder if role == "bi-encoder" else _tune_cross_encoder
    challenger = tune(incumbent, trainer, pretrained, fitting, before, within(progress, 0.08, 0.9))
    # A new cross-encoder sits behind the same first stage; new embeddings need that stage fitted again.
    state = None if role == "bi-encoder" else before.model.state | challenger.tuned
    after = challenger.link(fitting, within(progress, 0.9, 1), state=state, only=gate_labels.a_ids)
    old, new = (gate.graded(run, gate_labels) for run in (before, after))
    verdict = gate.judge(old, new, neural.confidence, incumbent.settings.seed)
    training = trainer.record | {"labels": len(fitting), "verdict": asdict(verdict)}
    if role == "cross-encoder":
        training["pairs_read"] = challenger.tuned[BLEND]["pairs"] + after.figures["cross_encoder"]["pairs"]
    return Contest(incumbent, replace(challenger, compared=after.compared), verdict, training)


def uses_embeddings(settings: Settings) -> bool:
    return settings.blocking.by in ("embeddings", "both") or any(field.embed for field in settings.fields)


class _Trainer:
    """Trains one model within the cap on its work, and keeps the record of that."""

    def __init__(self, role: Transformer, neural: Neural, seed: int) -> None:
        usual = RECIPES[role]
        self.role, self.neural, self.seed = role, neural, seed
        self.recipe = replace(
            usual, epochs=neural.epochs or usual.epochs, learning_rate=neural.learning_rate or usual.learning_rate
        )
        self.record: dict[str, Any] = {}

    def pairs(self, linker: Linker, run: Run, labels: Labels) -> tuple[Pairs, Mask]:
        work = self.neural.training_pairs or (CPU_PAIRS[self.role] if on_cpu() else GPU_PAIRS)
        return tuning_pairs(linker.inputs, run.candidates, labels, max(2, work // self.recipe.epochs), self.seed)

    def train(self, encoder: Tunable, examples: Examples, progress: Progress) -> State:
        losses = []

        def watch(stage: str, done: float, **figures: float) -> None:
            if "loss" in figures:
                losses.append(round(figures["loss"], 5))
            progress(stage, done, **figures)

        state = encoder.fine_tune(examples, self.recipe, self.seed, watch)
        self.record = {
            "role": self.role,
            "base_model": self.neural.bi_encoder if self.role == "bi-encoder" else self.neural.cross_encoder,
            "pairs": len(examples),
            "epochs": self.recipe.epochs,
            "learning_rate": self.recipe.learning_rate,
            "losses": losses,
        }
        return state


def _tune_cross_encoder(
    incumbent: Linker, trainer: _Trainer, pretrained: Encoders, labels: Labels, before: Run, progress: Progress
) -> Linker:
    inputs, compared = incumbent.inputs, before.compared
    assert compared is not None
    ids = labels.a_ids.sort_values()
    ids = ids[np.random.default_rng(trainer.seed).permutation(len(ids))]
    split = int(HELD_OUT * len(ids))
    held_out, training = labels.only(ids[:split]), labels.only(ids[split:])
    if inputs.one_file:
        training = gate.without_partners_in(training, held_out)
    fields = brief_fields(inputs)
    pairs, match = trainer.pairs(incumbent, before, training)
    examples = Examples(*serialise(inputs, pairs, fields), match.tolist())
    state = trainer.train(pretrained.cross, examples, within(progress, 0, 0.9))

    neural = trainer.neural.but(bi_encoder=incumbent.settings.neural.bi_encoder)
    settings, encoders = incumbent.settings.but(neural=neural), replace(incumbent.encoders, cross=pretrained.cross)
    challenger = replace(incumbent, settings=settings, encoders=encoders).with_tuned(state)
    # The blend must see the first stage as it is on new cases, so that too is fitted without the held-out labels.
    scorer = incumbent.method.scorer
    scores = scorer.score(scorer.fit(inputs, compared, training, within(progress, 0.9, 0.95)), inputs, compared)
    blender = Blender(inputs, settings, compared, scores, challenger.encoders.cross)
    return challenger.with_tuned({BLEND: blender.fit(fields, held_out, within(progress, 0.95, 1))})


def _tune_bi_encoder(
    incumbent: Linker, trainer: _Trainer, pretrained: Encoders, labels: Labels, before: Run, progress: Progress
) -> Linker:
    inputs, settings = incumbent.inputs, incumbent.settings
    field = text_field(inputs, settings.blocking.field)
    pairs, match = trainer.pairs(incumbent, before, labels)
    texts = column_text(inputs.a, field.a, pairs.a).tolist(), column_text(inputs.b, field.b, pairs.b).tolist()
    state = trainer.train(pretrained.bi, Examples(*texts, match.tolist()), within(progress, 0, 0.6))

    if not uses_embeddings(settings):
        # Tuning a model that the run never asks would change nothing, so the challenger blocks and compares with it.
        fields = tuple(one.but(embed=one == field) for one in settings.fields)
        settings = settings.but(blocking=settings.blocking.but(by="both"), fields=fields)
        inputs = replace(inputs, fields=tuple(replace(f, pair=p) for f, p in zip(inputs.fields, fields, strict=True)))
    settings = settings.but(neural=trainer.neural.but(cross_encoder=settings.neural.cross_encoder))
    challenger = Linker(inputs, settings, replace(incumbent.encoders, bi=pretrained.bi), incumbent.tuned).with_tuned(
        state
    )
    return replace(
        challenger, compared=compare_candidates(inputs, settings, challenger.method, within(progress, 0.6, 1))
    )
