"""From files to a result in one call, with no workspace: what `erlink link` and `erl_core.link` share."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Progress, silent, within
from erl_core.intake.formats.reading import Data
from erl_core.intake.labels import read_labels
from erl_core.intake.records import load_records
from erl_core.linkage.deciding.final import final_result
from erl_core.workflows.linking import link_records


@dataclass(frozen=True, eq=False)
class Linked:
    """With one file, b is a."""

    a: Records
    b: Records
    run: Run
    table: pd.DataFrame
    """The links, or with one file the clusters, with the labels laid on top."""


def link_files(
    a: Data,
    b: Data | None,
    settings: Settings,
    labels: Data | None = None,
    model: Model | None = None,
    progress: Progress = silent,
) -> Linked:
    """Link A to B, or find the duplicates in A when B is None."""
    progress("Reading", 0)
    left = load_records(a, settings.a, _name(a, "Table A"))
    right = None if b is None else load_records(b, settings.b, _name(b, "Table B"))
    known = Labels.of()
    if labels is not None:
        known = read_labels(labels, left.ids, (right or left).ids, name=_name(labels, "The table of labels"))
    run = link_records(left, right, settings, known, model=model, progress=within(progress, 0.1, 0.98))
    run = replace(run, notes=(*left.notes, *(right.notes if right else ()), *run.notes))
    return Linked(left, right or left, run, final_result(run, known).round(6))


def _name(data: Data, table: str) -> str:
    return table if isinstance(data, pd.DataFrame) else Path(data).name
