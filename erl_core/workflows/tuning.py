"""Fine-tuning for the default method: train a challenger, and compare it with the model in force at the gate."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.neural import Neural
from erl_core.domain.stages import Encoders, Mask, Pairs, Progress, State, Tunable, silent, within
from erl_core.domain.training import Examples, Recipe, Transformer
from erl_core.linkage.blocks import concatenate
from erl_core.linkage.comparison.cosines import COSINE, embedding_cosines
from erl_core.linkage.comparison.default import column
from erl_core.linkage.pipeline import compare_candidates
from erl_core.linkage.terms.texts import brief_fields, column_text, serialise, text_field
from erl_core.linkage.tuning import gate
from erl_core.linkage.tuning.blend import BLEND, Blender, fit_blend
from erl_core.linkage.tuning.folds import FOLDS, folds
from erl_core.linkage.tuning.forecast import CPU_PAIRS, EPOCHS, MOST_EMBEDDED, is_worded
from erl_core.linkage.tuning.pairs import surest_matches, tuning_pairs
from erl_core.neural.encoders import on_cpu
from erl_core.workflows.linker import Linker

RECIPES: dict[Transformer, Recipe] = {
    "bi-encoder": Recipe(EPOCHS["bi-encoder"], 5e-5, frozen_layers=2, group_by_length=True),
    "cross-encoder": Recipe(EPOCHS["cross-encoder"], 1e-4, max_tokens=96, frozen_layers=2, group_by_length=True),
}
GPU_PAIRS = 300_000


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
    """Tune the bi-encoder where it may pay, then the cross-encoder, and link with those that pass the gate."""
    if not len(labels):
        raise InputError("Fine-tuning needs labels. Give some with --labels, or review some cases first.")
    labels = labels.only(labels.a_ids.intersection(linker.inputs.a.ids))
    if verdict := gate.too_few(len(labels.split_gate()[1])):
        run = linker.link(labels, progress)
        return replace(run, notes=(*run.notes, f"Nothing was fine-tuned. {verdict.message}"))
    small = len(linker.inputs.a) + len(linker.inputs.b) <= MOST_EMBEDDED
    embeds = uses_embeddings(linker.settings) or (is_worded(linker.settings) and small)
    roles: list[Transformer] = ["bi-encoder", "cross-encoder"] if embeds else ["cross-encoder"]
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
    trainer = _Trainer(role, neural, before, labels.a_ids)
    tune = _tune_bi_encoder if role == "bi-encoder" else _tune_cross_encoder
    challenger = tune(incumbent, trainer, pretrained, fitting, within(progress, 0.08, 0.9))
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
    """Trains models within the cap on their work, and keeps the record of the latest."""

    def __init__(self, role: Transformer, neural: Neural, run: Run, labelled: pd.Index) -> None:
        usual = RECIPES[role]
        self.role, self.neural, self.run, self.labelled, self.seed = role, neural, run, labelled, run.settings.seed
        self.recipe = replace(
            usual, epochs=neural.epochs or usual.epochs, learning_rate=neural.learning_rate or usual.learning_rate
        )
        self.record: dict[str, Any] = {}

    def pairs(self, linker: Linker, labels: Labels, share: float = 1) -> tuple[Pairs, Mask]:
        """The labels come first. Sure matches of unlabelled records, at most as many again, fill what room is left."""
        work = self.neural.training_pairs or (CPU_PAIRS[self.role] if on_cpu() else GPU_PAIRS)
        most, candidates = max(2, int(share * work) // self.recipe.epochs), self.run.candidates
        pairs, match = tuning_pairs(linker.inputs, candidates, labels, most, self.seed)
        sure = surest_matches(self.run, self.labelled, len(labels))
        if len(pairs) == most or not len(sure):
            return pairs, match
        more, said = tuning_pairs(linker.inputs, candidates, sure, most - len(pairs), self.seed)
        return concatenate([pairs, more]), np.concatenate([match, said])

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

    def train_fold(self, encoder: Tunable, examples: Examples, progress: Progress) -> State:
        """Its losses are not reported, and without examples it leaves the pretrained model as it is."""
        if not len(examples):
            return {}
        trying = f"Trying the {self.role} on held-out labels"
        return encoder.fine_tune(examples, self.recipe, self.seed, lambda stage, done, **_: progress(trying, done))


def _tune_cross_encoder(
    incumbent: Linker, trainer: _Trainer, pretrained: Encoders, labels: Labels, progress: Progress
) -> Linker:
    inputs, compared, scorer = incumbent.inputs, incumbent.compared, incumbent.method.scorer
    assert compared is not None
    fields = brief_fields(inputs)
    settings = incumbent.settings.but(neural=trainer.neural.but(bi_encoder=incumbent.settings.neural.bi_encoder))

    def examples(labels: Labels, share: float) -> Examples:
        pairs, match = trainer.pairs(incumbent, labels, share)
        return Examples(*serialise(inputs, pairs, fields), match.tolist())

    state, trials = trainer.train(pretrained.cross, examples(labels, 1), within(progress, 0, 0.45)), []
    for fold, (training, held_out) in enumerate(folds(labels, inputs.one_file, trainer.seed)):
        part = within(progress, 0.45 + 0.55 * fold / FOLDS, 0.45 + 0.55 * (fold + 1) / FOLDS)
        cross = pretrained.cross.tuned(
            trainer.train_fold(pretrained.cross, examples(training, 1 / FOLDS), within(part, 0, 0.8))
        )
        # The blend must see the first stage as it is on new cases, so that too is fitted without the held-out labels.
        scores = scorer.score(scorer.fit(inputs, compared, training), inputs, compared)
        blender = Blender(inputs, settings, compared, scores, cross)
        trials.append(blender.trial(fields, held_out, within(part, 0.8, 1)))
    blend = fit_blend(pd.concat(trials)) | {"fields": fields, "quartiles": blender.quartiles(held_out)}
    encoders = replace(incumbent.encoders, cross=pretrained.cross)
    return replace(incumbent, settings=settings, encoders=encoders).with_tuned(state | {BLEND: blend})


def _tune_bi_encoder(
    incumbent: Linker, trainer: _Trainer, pretrained: Encoders, labels: Labels, progress: Progress
) -> Linker:
    inputs, settings = incumbent.inputs, incumbent.settings
    field = text_field(inputs, settings.blocking.field)

    def examples(labels: Labels, share: float) -> Examples:
        pairs, match = trainer.pairs(incumbent, labels, share)
        texts = column_text(inputs.a, field.a, pairs.a).tolist(), column_text(inputs.b, field.b, pairs.b).tolist()
        return Examples(*texts, match.tolist())

    state = trainer.train(pretrained.bi, examples(labels, 1), within(progress, 0, 0.3))
    if not uses_embeddings(settings):
        # Tuning a model that the run never asks would change nothing, so the challenger blocks and compares with it.
        fields = tuple(one.but(embed=one == field) for one in settings.fields)
        settings = settings.but(blocking=settings.blocking.but(by="both"), fields=fields)
        inputs = replace(inputs, fields=tuple(replace(f, pair=p) for f, p in zip(inputs.fields, fields, strict=True)))
    settings = settings.but(neural=trainer.neural.but(cross_encoder=settings.neural.cross_encoder))
    encoders = replace(incumbent.encoders, bi=pretrained.bi)
    challenger = Linker(inputs, settings, encoders, incumbent.tuned).with_tuned(state)
    compared = compare_candidates(inputs, settings, challenger.method, within(progress, 0.3, 0.55))

    # The model knows its training pairs by heart. The scorer would trust it too far if it learnt from those cosines.
    embedded = [one for one in settings.fields if one.embed]
    for fold, (training, held_out) in enumerate(folds(labels, inputs.one_file, trainer.seed) if embedded else ()):
        part = within(progress, 0.55 + 0.45 * fold / FOLDS, 0.55 + 0.45 * (fold + 1) / FOLDS)
        bi = pretrained.bi.tuned(trainer.train_fold(pretrained.bi, examples(training, 1 / FOLDS), within(part, 0, 0.7)))
        held = inputs.a.ids.isin(held_out.a_ids)
        rows = np.flatnonzero(held[compared.pairs.a] | (inputs.one_file and held[compared.pairs.b]))
        for one in embedded if len(rows) else ():
            cosines = embedding_cosines(bi, inputs, one, compared.pairs[rows], within(part, 0.7, 1))
            compared.outcomes.loc[rows, column(one.name, COSINE)] = cosines
    return replace(challenger, compared=compared)
