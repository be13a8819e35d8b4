"""A run with its records and labels, held in memory: what the commands write, and what a `Result` shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.domain.sources import KEY, STACKED
from erl_core.domain.stages import Progress, silent
from erl_core.domain.tasks import DEDUPE, LINK, UNIFY, Task
from erl_core.intake.entity_files import with_columns, with_keys
from erl_core.intake.formats.reading import Data
from erl_core.intake.pairing import explaining
from erl_core.linkage.deciding.final import final_result
from erl_core.linkage.deciding.resolving import at_threshold
from erl_core.workflows.carrying import carry_columns
from erl_core.workflows.given_tables import FileStamp, name_of
from erl_core.workflows.households import Households, find_households, with_household
from erl_core.workflows.label_files import given_labels
from erl_core.workflows.previous_ids import kept_ids
from erl_core.workflows.refitting import refitted


@dataclass(frozen=True, eq=False)
class Linked:
    """With one file, b is a. With many sources, both are the table of all their records."""

    a: Records
    b: Records
    run: Run
    labels: Labels
    file_notes: tuple[str, ...] = ()
    label_notes: tuple[str, ...] = ()
    previous: pd.Series | None = None
    """Each record's cluster in an earlier result, whose ids are kept."""
    carry: bool = False
    suggested: bool = False
    """The fields were suggested, so there is a reason for each column that is left out."""
    learn: Callable[[Run, Labels, Progress], Run] = refitted
    read: tuple[str, ...] = ()
    """With many sources, a sentence on how each was read."""
    sources: dict[str, tuple[Records, Source]] | None = None
    """With many sources, and where they are kept: the records of each, and the settings that read them."""
    stamps: tuple[FileStamp | None, ...] = ()
    address: tuple[str, ...] | None = None
    """The columns by which the records are also grouped into households."""

    @property
    def task(self) -> Task:
        return UNIFY if self.a.format == STACKED else DEDUPE if self.a is self.b else LINK

    @property
    def left_out(self) -> list[str]:
        """Sentences on the columns that were not compared, with the reasons."""
        used = self.run.settings
        if self.task is UNIFY:
            return explaining.left_out_of_sources(self.a, used, suggested=self.suggested)
        unused = explaining.left_out(self.a, self.b, used.fields, used.ignore, suggested=self.suggested)
        return explaining.in_sentences(unused, self.a.name, self.b.name)

    @property
    def final(self) -> pd.DataFrame:
        """The links or clusters, with the labels laid on top, in the same shape for one file and for many sources."""
        return self._decided[0]

    @property
    def retired(self) -> pd.DataFrame:
        """Each of the previous ids that was joined to another, with its successor."""
        return self._decided[1]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The result as it is written."""
        table, values = self.final, self.a.values
        if self.task is UNIFY:
            table = values[list(KEY)].join(table.drop(columns="id").rename(columns={"cluster_id": "entity_id"}))
            table = with_columns(table, values.drop(columns=list(KEY))) if self.carry else table
        elif self.carry:
            table = carry_columns(table, self.a, self.b, self.run, self.labels)
        return (with_household(table, self.households.ids) if self.households else table).round(6)

    @cached_property
    def households(self) -> Households | None:
        return find_households(self.a, self.final["cluster_id"], self.address) if self.address else None

    @property
    def notes(self) -> tuple[str, ...]:
        of_homes = self.households.notes if self.households else ()
        return (*self.file_notes, *self.label_notes, *self._unmet_labels(), *self.run.notes, *of_homes)

    def refit(self, labels: Data | None, progress: Progress = silent) -> Self:
        """With these labels added to its own."""
        known, notes = self.labels, list(self.label_notes)
        if labels is not None:
            known, notes = labels_for(labels, self.a, self.b, self.run.settings, self.labels)
        return replace(self, run=self.learn(self.run, known, progress), labels=known, label_notes=tuple(notes))

    def with_threshold(self, threshold: float) -> Self:
        files = (self.a,) if self.a is self.b else (self.a, self.b)
        return replace(self, run=at_threshold(self.run, threshold, [one.name for one in files], [*map(len, files)]))

    @cached_property
    def _decided(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        final = final_result(self.run, self.labels)
        if not self.task.clusters:
            return final, pd.DataFrame()
        clusters, retired = kept_ids(final["cluster_id"].set_axis(self.a.ids), self.previous, f"{self.task.group}_id")
        return final.assign(cluster_id=clusters.array), retired

    def _unmet_labels(self) -> list[str]:
        if self.task is not UNIFY:
            return []
        entity, matches = self.final["cluster_id"].set_axis(self.a.ids), self.labels.matches
        apart = int((matches["a_id"].map(entity) != matches["b_id"].map(entity)).sum())
        note = f"{apart:,} of the labelled matches would put two records of a unique source in one entity."
        return [note] if apart else []


def labels_for(
    data: Data, a: Records, b: Records, settings: Settings, earlier: Labels | None = None
) -> tuple[Labels, list[str]]:
    """The labels in a file or a table, added to the `earlier` ones, and the warnings on them."""
    name = name_of(data, "The table of labels")
    if a.format == STACKED:
        name, data = with_keys(data, name)
    return given_labels(data, a.ids, b.ids, None if a is b else settings.resolve, name, earlier)
