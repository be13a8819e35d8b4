"""From files to a result in one call, with no workspace: what `erlink link` and `erl_core.link` share."""

from dataclasses import dataclass, replace

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Progress, silent, within
from erl_core.intake.entity_files import read_clusters
from erl_core.intake.formats.reading import Data
from erl_core.linkage.deciding.final import final_result
from erl_core.workflows.carrying import carry_columns
from erl_core.workflows.given_tables import load_table, name_of, table_notes
from erl_core.workflows.label_files import given_labels
from erl_core.workflows.linking import link_records
from erl_core.workflows.previous_ids import kept_ids, require_overlap, require_own_ids
from erl_core.workflows.teaching import link_taught

_ONE_FILE = "For its duplicates, use dedupe. For two sheets of a workbook, name each in a settings file."


@dataclass(frozen=True, eq=False)
class Linked:
    """With one file, b is a."""

    a: Records
    b: Records
    run: Run
    table: pd.DataFrame
    """The links, or with one file the clusters, with the labels laid on top."""
    retired: pd.DataFrame | None = None
    """With one file: retired_id and cluster_id, for each of the previous ids that was joined to another."""


def link_files(
    a: Data,
    b: Data | None,
    settings: Settings,
    labels: Data | None = None,
    model: Model | None = None,
    progress: Progress = silent,
    *,
    carry: bool = False,
    previous: Data | None = None,
) -> Linked:
    """Link A to B, or find the duplicates in A when B is None. Their clusters keep the ids of a `previous` result."""
    progress("Reading", 0)
    left = load_table(a, settings.a, "Table A")
    right = None if b is None else load_table(b, settings.b, "Table B")
    earlier = None if previous is None else read_clusters(previous)
    if earlier is not None:
        require_own_ids(left)
        require_overlap(left.ids, earlier)
    known, warnings = Labels.of(), list[str]()
    if labels is not None:
        name, resolve = name_of(labels, "The table of labels"), None if right is None else settings.resolve
        known, warnings = given_labels(labels, left.ids, (right or left).ids, resolve, name)
    linking = within(progress, 0.1, 0.98)
    if model is None:
        run = link_taught(left, right, settings, known, linking)
    else:
        run = link_records(left, right, settings, known, model=model, progress=linking)
    of_b = table_notes(b, settings.b, right, "id_b") if right else ()
    notes = (*table_notes(a, settings.a, left), *of_b, *warnings, *run.notes)
    if right and left.name == right.name and left.values.equals(right.values):
        notes += (f"A and B are both {left.name}, so each record can find itself. {_ONE_FILE}",)
    table, retired = final_result(run, known), None
    if earlier is not None:
        clusters, retired = kept_ids(table["cluster_id"].set_axis(left.ids), earlier, "cluster_id")
        table = table.assign(cluster_id=clusters.array)
    if carry:
        table = carry_columns(table, left, right or left, run, known)
    return Linked(left, right or left, replace(run, notes=notes), table.round(6), retired)
