"""Fine-tuning for the default method: train a challenger, and compare it with the model in force at the gate."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.results import Run
from erl_core.domain.settings.neural import Neural
from erl_core.domain.stages import Encoders, Progress, silent, within
from erl_core.domain.training import Transformer
from erl_core.linkage.tuning import gate
from erl_core.linkage.tuning.held_out import HELD_OUT
from erl_core.workflows.challengers import Trainer, tune_bi_encoder, tune_cross_encoder, uses_embeddings
from erl_core.workflows.forecast import MOST_EMBEDDED, is_worded
from erl_core.workflows.linker import KEYS, Linker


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
    if verdict := gate.too_few(len(labels)):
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
    """Fine-tune one of the `pretrained` models as `neural` says. Neither rival is judged on a label that it saw."""
    inputs, seed = incumbent.inputs, incumbent.settings.seed
    labels = labels.only(labels.a_ids.intersection(inputs.a.ids))
    before = incumbent.link(labels, within(progress, 0, 0.08), only=labels.a_ids[:0])
    incumbent = replace(incumbent, compared=before.compared)
    trainer = Trainer(role, neural, before, labels)
    tune = tune_bi_encoder if role == "bi-encoder" else tune_cross_encoder
    challenger = tune(incumbent, trainer, pretrained, within(progress, 0.08, 0.9))
    rivals, graded = (_unprimed(incumbent, role, pretrained), challenger), list[list[pd.DataFrame]]()
    for turn, (training, held_out) in enumerate(trainer.folds):
        progress("Comparing on held-out labels", 0.9 + 0.1 * turn / len(trainer.folds))
        graded.append([gate.graded(rival.link(training, only=held_out.a_ids), held_out) for rival in rivals])
    old, new = map(pd.concat, zip(*graded, strict=True))
    verdict = gate.judge(old, new, neural.confidence, seed)
    return Contest(incumbent, challenger, verdict, trainer.record | {"verdict": asdict(verdict)})


def _unprimed(incumbent: Linker, role: Transformer, pretrained: Encoders) -> Linker:
    """A transformer of 0.2.0 or before kept no held-out measures and would win by heart, so it sits the contest out."""
    if role not in incumbent.tuned or HELD_OUT[role] in incumbent.tuned:
        return incumbent
    tuned = {key: value for key, value in incumbent.tuned.items() if key not in KEYS[role]}
    if role == "cross-encoder":
        return replace(incumbent, tuned=tuned)
    return replace(incumbent, tuned=tuned, encoders=replace(incumbent.encoders, bi=pretrained.bi), compared=None)
