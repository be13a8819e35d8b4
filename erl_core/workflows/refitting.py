"""New labels for a run that is still in memory, with no blocking or comparing."""

from dataclasses import dataclass, field

from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Progress, silent
from erl_core.linkage.routing.routes import send_to_clerks
from erl_core.linkage.scoring.auto.supervised.surveys import surveyed
from erl_core.workflows.linker import Linker, transformers
from erl_core.workflows.linking import link_records
from erl_core.workflows.unifying import unify_records


def refitted(run: Run, labels: Labels, progress: Progress = silent) -> Run:
    """A run of one or two files that has learnt from these labels, on the fields and candidates that it has."""
    assert run.inputs is not None
    linker = Linker.of(run.inputs, run.settings, transformers(run.model), None, run.compared)
    return send_to_clerks(surveyed(linker.link(labels, progress), labels), labels)


@dataclass(frozen=True, eq=False)
class Linkages:
    """Makes the linkages among many sources, and keeps those that it fits."""

    runs: dict[tuple[str, str], Run] = field(default_factory=dict)

    def link(
        self, a: Records, b: Records | None, settings: Settings, labels: Labels, model: Model | None, progress: Progress
    ) -> Run:
        key = a.ids[0], (b or a).ids[0]
        if key in self.runs:
            return refitted(self.runs[key], labels, progress)
        run = link_records(a, b, settings, labels, model=model, progress=progress)
        if model is None:
            self.runs[key] = run
        return run

    def refitted(
        self, stacked: Records, asked: Settings, undecided: frozenset[str], run: Run, labels: Labels, progress: Progress
    ) -> Run:
        """`asked` and `undecided` are as they were for the first run, so that the linkages are the same."""
        settings = asked.but(threshold=run.settings.threshold)
        return unify_records(stacked, settings, labels, None, self.link, progress, undecided)
