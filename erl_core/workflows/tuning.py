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
from erl_core.linkage.tuning.blend import BLEND
from erl_core.linkage.tuning.forecast import MOST_EMBEDDED, is_worded
from erl_core.workflows.challengers import Trainer, tune_bi_encoder, tune_cross_encoder, uses_embeddings
from erl_core.workflows.linker import Linker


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
    inputs = incumbent.inputs
    labels = labels.only(labels.a_ids.intersection(inputs.a.ids))
    fitting, gate_labels = gate.split_labels(labels, inputs.one_file)
    before = incumbent.link(fitting, within(progress, 0, 0.08), only=gate_labels.a_ids)
    incumbent = replace(incumbent, compared=before.compared)
    trainer = Trainer(role, neural, before, labels.a_ids)
    tune = tune_bi_encoder if role == "bi-encoder" else tune_cross_encoder
    challenger, folds = tune(incumbent, trainer, pretrained, fitting, within(progress, 0.08, 0.85))

    def against(before: Run, rival: Linker, given: Labels, held_out: Labels, progress: Progress = silent) -> Run:
        # A new cross-encoder sits behind the same first stage; new embeddings need that stage fitted again.
        state = None if role == "bi-encoder" else before.model.state | rival.tuned
        return rival.link(given, progress, state=state, only=held_out.a_ids)

    after = against(before, challenger, fitting, gate_labels, within(progress, 0.85, 0.92))
    old, new = [gate.graded(before, gate_labels)], [gate.graded(after, gate_labels)]
    # A transformer in force has learnt the folds' labels, so only the gate labels can judge its successor.
    for turn, fold in enumerate(() if {role, BLEND} & incumbent.tuned.keys() else folds):
        progress("Comparing on held-out labels", 0.92 + 0.08 * turn / len(folds))
        first = incumbent.link(fold.training)
        old.append(gate.graded(first, fold.held_out))
        new.append(gate.graded(against(first, fold.linker, fold.training, fold.held_out), fold.held_out))
    verdict = gate.judge(pd.concat(old), pd.concat(new), len(labels), neural.confidence, incumbent.settings.seed)
    training = trainer.record | {"labels": len(fitting), "verdict": asdict(verdict)}
    if role == "cross-encoder":
        training["pairs_read"] = challenger.tuned[BLEND]["pairs"] + after.figures["cross_encoder"]["pairs"]
    return Contest(incumbent, replace(challenger, compared=after.compared), verdict, training)
