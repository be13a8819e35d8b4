"""Trains a challenger: a linker with one of its transformers fine-tuned."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from erl_core.domain.labels import Labels
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.neural import Neural
from erl_core.domain.stages import Compared, Encoders, Mask, Pairs, Progress, Rows, State, Tunable, within
from erl_core.domain.training import Examples, Recipe, Transformer
from erl_core.engines.local import compare_candidates
from erl_core.linkage.blocks import concatenate
from erl_core.linkage.comparison.cosines import embedding_cosines
from erl_core.linkage.terms.texts import brief_fields, column_text, serialise, text_field
from erl_core.linkage.tuning.folds import FOLDS, folds
from erl_core.linkage.tuning.held_out import HeldOut, embedded_fields, pair_keys
from erl_core.linkage.tuning.pairs import surest_matches, tuning_pairs
from erl_core.linkage.tuning.reading import READING, Reader
from erl_core.neural.encoders import on_cpu
from erl_core.workflows.forecast import CPU_PAIRS, EPOCHS, MOST_TOKENS
from erl_core.workflows.linker import KEYS, Linker

Texts = Callable[[Pairs], tuple[list[str], list[str]]]
RECIPES: dict[Transformer, Recipe] = {
    "bi-encoder": Recipe(EPOCHS, 1e-4, batch_size=48, frozen_layers=2, in_batch=True),
    "cross-encoder": Recipe(EPOCHS, 1e-4, max_tokens=MOST_TOKENS, frozen_layers=2, group_by_length=True),
}
GPU_PAIRS = 300_000
STEPS, WIDEST = 300, 4
"""Work that would take more steps goes into larger batches, up to so many times the usual."""


def uses_embeddings(settings: Settings) -> bool:
    return settings.blocking.by in ("embeddings", "both") or any(field.embed for field in settings.fields)


class Trainer:
    """Trains a model on all the labels and one for each fold, within the cap on their work."""

    def __init__(self, role: Transformer, neural: Neural, run: Run, labels: Labels) -> None:
        assert run.inputs is not None
        self.role, self.neural, self.run, self.labels = role, neural, run, labels
        self.inputs, self.seed = run.inputs, run.settings.seed
        self.folds = folds(labels, run.one_file, self.seed)
        usual, work = RECIPES[role], neural.training_pairs or (CPU_PAIRS if on_cpu() else GPU_PAIRS)
        # A new pair teaches more than one that is repeated, so further epochs only use up the work that is left.
        self._most = max(2, work // (neural.epochs or 1))
        pairs = max(len(self._pairs(labels, self._most)[0]), 1)
        epochs = neural.epochs or min(usual.epochs, work // pairs)
        size = int(np.clip(pairs * epochs // STEPS, usual.batch_size, WIDEST * usual.batch_size))
        rate = neural.learning_rate or usual.learning_rate
        self.recipe = replace(usual, epochs=epochs, learning_rate=rate, batch_size=size)
        self.record: dict[str, Any] = {
            "role": role,
            "base_model": neural.bi_encoder if role == "bi-encoder" else neural.cross_encoder,
            "labels": len(labels),
            "pairs": pairs,
            "epochs": epochs,
            "learning_rate": rate,
            "losses": [],
        }

    def train(self, encoder: Tunable, texts: Texts, progress: Progress) -> State:
        def watch(stage: str, done: float, **figures: float) -> None:
            if "loss" in figures:
                self.record["losses"].append(round(figures["loss"], 5))
            progress(stage, done, **figures)

        pairs, match = self._pairs(self.labels, self._most)
        return encoder.fine_tune(Examples(*texts(pairs), match.tolist()), self.recipe, self.seed, watch)

    def train_fold(self, encoder: Tunable, texts: Texts, labels: Labels, progress: Progress) -> State:
        """Its losses are not reported, and without examples it leaves the pretrained model as it is."""
        pairs, match = self._pairs(labels, max(2, self._most // FOLDS))
        if not len(pairs):
            return {}
        examples, trying = Examples(*texts(pairs), match.tolist()), f"Trying the {self.role} on held-out labels"
        return encoder.fine_tune(examples, self.recipe, self.seed, lambda stage, done, **_: progress(trying, done))

    def touching(self, pairs: Pairs, labels: Labels) -> Rows:
        """The positions of these records' pairs."""
        labelled = self.inputs.a.ids.isin(labels.a_ids)
        return np.flatnonzero(labelled[pairs.a] | (self.inputs.one_file and labelled[pairs.b]))

    def _pairs(self, labels: Labels, most: int) -> tuple[Pairs, Mask]:
        """The labels come first. Sure matches of unlabelled records, at most as many again, fill what room is left."""
        pairs, match = tuning_pairs(self.inputs, self.run.candidates, labels, most, self.seed)
        sure = surest_matches(self.run, self.labels.a_ids, len(labels))
        if len(pairs) == most or not len(sure):
            return pairs, match
        more, said = tuning_pairs(self.inputs, self.run.candidates, sure, most - len(pairs), self.seed)
        return concatenate([pairs, more]), np.concatenate([match, said])


def tune_cross_encoder(incumbent: Linker, trainer: Trainer, pretrained: Encoders, progress: Progress) -> Linker:
    inputs, compared, scorer = incumbent.inputs, incumbent.compared, incumbent.method.scorer
    assert compared is not None
    fields = brief_fields(inputs)
    settings = incumbent.settings.but(neural=trainer.neural.but(bi_encoder=incumbent.settings.neural.bi_encoder))
    texts = partial(serialise, inputs, fields=fields)
    state = trainer.train(pretrained.cross, texts, within(progress, 0, 0.45))
    raw, quartiles = np.full(len(compared.pairs), np.nan, np.float32), list[float]()
    for fold, (training, held_out) in enumerate(trainer.folds):
        part = within(progress, 0.45 + 0.55 * fold / FOLDS, 0.45 + 0.55 * (fold + 1) / FOLDS)
        cross = pretrained.cross.tuned(trainer.train_fold(pretrained.cross, texts, training, within(part, 0, 0.8)))
        # Cases must be found hard as new ones would be, so the scorer too is fitted without the held-out labels.
        scores = scorer.score(scorer.fit(inputs, compared, training), inputs, compared)
        reader = Reader(inputs, settings, compared, scores, cross, within(part, 0.8, 1), held_out.a_ids)
        read = reader.route(quartiles := reader.quartiles(held_out))[1]
        raw[read] = reader.read(fields, read)
    rows = trainer.touching(compared.pairs, trainer.labels)
    state |= HeldOut.of(pair_keys(inputs, compared.pairs[rows], fields), raw[rows]).as_state("cross-encoder")
    challenger = replace(incumbent, settings=settings, encoders=replace(incumbent.encoders, cross=pretrained.cross))
    return challenger.with_tuned(state | {READING: {"fields": fields, "quartiles": quartiles}})


def tune_bi_encoder(incumbent: Linker, trainer: Trainer, pretrained: Encoders, progress: Progress) -> Linker:
    inputs, settings = incumbent.inputs, incumbent.settings
    field = text_field(inputs, settings.blocking.field)

    def texts(pairs: Pairs) -> tuple[list[str], list[str]]:
        return column_text(inputs.a, field.a, pairs.a).tolist(), column_text(inputs.b, field.b, pairs.b).tolist()

    state = trainer.train(pretrained.bi, texts, within(progress, 0, 0.3))
    if not uses_embeddings(settings):
        # Tuning a model that the run never asks would change nothing, so the challenger blocks and compares with it.
        fields = tuple(one.but(embed=one == field) for one in settings.fields)
        settings = settings.but(blocking=settings.blocking.but(by="both"), fields=fields)
        inputs = replace(inputs, fields=tuple(replace(f, pair=p) for f, p in zip(inputs.fields, fields, strict=True)))
    settings = settings.but(neural=trainer.neural.but(cross_encoder=settings.neural.cross_encoder))
    others = {key: value for key, value in incumbent.tuned.items() if key not in KEYS["bi-encoder"]}
    challenger = Linker(inputs, settings, replace(incumbent.encoders, bi=pretrained.bi), others).with_tuned(state)
    compared = compare_candidates(inputs, settings, challenger.method, within(progress, 0.3, 0.55))
    keys, cosines = [np.empty(0, np.uint64)], [np.empty(0, np.float32)]
    for fold, (training, held_out) in enumerate(trainer.folds if embedded_fields(inputs) else ()):
        part = within(progress, 0.55 + 0.45 * fold / FOLDS, 0.55 + 0.45 * (fold + 1) / FOLDS)
        bi = pretrained.bi.tuned(trainer.train_fold(pretrained.bi, texts, training, within(part, 0, 0.7)))
        pairs = compared.pairs[trainer.touching(compared.pairs, held_out)]
        for place in embedded_fields(inputs):
            keys.append(pair_keys(inputs, pairs, [place]))
            cosines.append(embedding_cosines(bi, inputs, inputs.fields[place].pair, pairs, within(part, 0.7, 1)))
    kept = HeldOut.of(np.concatenate(keys), np.concatenate(cosines))
    compared = Compared(compared.pairs, kept.over_cosines(inputs, compared.pairs, compared.outcomes))
    return replace(challenger.with_tuned(kept.as_state("bi-encoder")), compared=compared)
