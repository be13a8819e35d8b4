"""Trains a challenger: a linker with one of its transformers fine-tuned."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.neural import Neural
from erl_core.domain.stages import CrossEncoder, Encoders, Mask, Pairs, Progress, State, Tunable, within
from erl_core.domain.training import Examples, Recipe, Transformer
from erl_core.engines.local import compare_candidates
from erl_core.linkage.blocks import concatenate
from erl_core.linkage.comparison.cosines import COSINE, embedding_cosines
from erl_core.linkage.comparison.default import column
from erl_core.linkage.terms.texts import brief_fields, column_text, serialise, text_field
from erl_core.linkage.tuning.blend import BLEND, Blender, fit_blend
from erl_core.linkage.tuning.folds import FOLDS, folds
from erl_core.linkage.tuning.forecast import CPU_PAIRS, EPOCHS
from erl_core.linkage.tuning.pairs import surest_matches, tuning_pairs
from erl_core.neural.encoders import on_cpu
from erl_core.workflows.linker import Linker

RECIPES: dict[Transformer, Recipe] = {
    "bi-encoder": Recipe(EPOCHS["bi-encoder"], 5e-5, frozen_layers=2, group_by_length=True),
    "cross-encoder": Recipe(EPOCHS["cross-encoder"], 1e-4, max_tokens=96, frozen_layers=2, group_by_length=True),
}
GPU_PAIRS = 300_000


@dataclass(frozen=True, eq=False)
class Fold:
    """A stand-in for the challenger, whose transformer scores the held-out labels without having learnt them."""

    linker: Linker
    training: Labels
    held_out: Labels


def uses_embeddings(settings: Settings) -> bool:
    return settings.blocking.by in ("embeddings", "both") or any(field.embed for field in settings.fields)


class Trainer:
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


def tune_cross_encoder(
    incumbent: Linker, trainer: Trainer, pretrained: Encoders, labels: Labels, progress: Progress
) -> tuple[Linker, list[Fold]]:
    inputs, compared, scorer = incumbent.inputs, incumbent.compared, incumbent.method.scorer
    assert compared is not None
    fields = brief_fields(inputs)
    settings = incumbent.settings.but(neural=trainer.neural.but(bi_encoder=incumbent.settings.neural.bi_encoder))

    def examples(labels: Labels, share: float) -> Examples:
        pairs, match = trainer.pairs(incumbent, labels, share)
        return Examples(*serialise(inputs, pairs, fields), match.tolist())

    def blending(cross: CrossEncoder, trials: list[pd.DataFrame], quartiles: list[float]) -> Linker:
        blend = fit_blend(pd.concat(trials)) | {"fields": fields, "quartiles": quartiles}
        encoders = replace(incumbent.encoders, cross=cross)
        return replace(incumbent, settings=settings, encoders=encoders).with_tuned({BLEND: blend})

    state = trainer.train(pretrained.cross, examples(labels, 1), within(progress, 0, 0.45))
    splits, crosses, trials, quartiles = list(folds(labels, inputs.one_file, trainer.seed)), [], [], []
    for fold, (training, held_out) in enumerate(splits):
        part = within(progress, 0.45 + 0.55 * fold / FOLDS, 0.45 + 0.55 * (fold + 1) / FOLDS)
        tuned = trainer.train_fold(pretrained.cross, examples(training, 1 / FOLDS), within(part, 0, 0.8))
        crosses.append(pretrained.cross.tuned(tuned))
        # The blend must see the first stage as it is on new cases, so that too is fitted without the held-out labels.
        scores = scorer.score(scorer.fit(inputs, compared, training), inputs, compared)
        blender = Blender(inputs, settings, compared, scores, crosses[fold])
        trials.append(blender.trial(fields, held_out, within(part, 0.8, 1)))
        quartiles.append(blender.quartiles(held_out))
    stand_ins = [
        Fold(blending(crosses[fold], trials[:fold] + trials[fold + 1 :], quartiles[fold]), *split)
        for fold, split in enumerate(splits)
    ]
    return blending(pretrained.cross, trials, quartiles[-1]).with_tuned(state), stand_ins


def tune_bi_encoder(
    incumbent: Linker, trainer: Trainer, pretrained: Encoders, labels: Labels, progress: Progress
) -> tuple[Linker, list[Fold]]:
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
    splits = list(folds(labels, inputs.one_file, trainer.seed)) if embedded else []
    for fold, (training, held_out) in enumerate(splits):
        part = within(progress, 0.55 + 0.45 * fold / FOLDS, 0.55 + 0.45 * (fold + 1) / FOLDS)
        bi = pretrained.bi.tuned(trainer.train_fold(pretrained.bi, examples(training, 1 / FOLDS), within(part, 0, 0.7)))
        held = inputs.a.ids.isin(held_out.a_ids)
        rows = np.flatnonzero(held[compared.pairs.a] | (inputs.one_file and held[compared.pairs.b]))
        for one in embedded if len(rows) else ():
            cosines = embedding_cosines(bi, inputs, one, compared.pairs[rows], within(part, 0.7, 1))
            compared.outcomes.loc[rows, column(one.name, COSINE)] = cosines
    challenger = replace(challenger, compared=compared)
    return challenger, [Fold(challenger, *split) for split in splits]
