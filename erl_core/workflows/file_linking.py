"""From files to a result in one call, with no workspace: what `erlink link` and `erl_core.link` share."""

from collections.abc import Sequence
from dataclasses import replace

from erl_core.domain.labels import Labels
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Progress, silent, within
from erl_core.intake.entity_files import read_clusters
from erl_core.intake.formats.reading import Data
from erl_core.workflows.given_tables import FileStamp, load_tables, table_notes
from erl_core.workflows.households import address_columns
from erl_core.workflows.linked import Linked, labels_for
from erl_core.workflows.linking import link_records
from erl_core.workflows.previous_ids import require_overlap, require_own_ids
from erl_core.workflows.teaching import link_taught

_ONE_FILE = "For its duplicates, use dedupe. For two sheets of a workbook, name each in a settings file."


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
    address: Sequence[str] | None = None,
) -> Linked:
    """Link A to B, or find the duplicates in A when B is None. Their clusters keep the ids of a `previous` result.

    With the columns of an `address`, or an empty list to have them suggested, the records also get households.
    """
    progress("Reading", 0)
    left, right = load_tables(a, b, settings)
    stamps = FileStamp.of(a), FileStamp.of(b)
    earlier = None if previous is None else read_clusters(previous)
    if earlier is not None:
        require_own_ids(left)
        require_overlap(left.ids, earlier)
    home = None if address is None else address_columns(left, address)
    known, warnings = Labels.of(), list[str]()
    if labels is not None:
        known, warnings = labels_for(labels, left, right or left, settings)
    linking = within(progress, 0.1, 0.98)
    if model is None:
        run = link_taught(left, right, settings, known, linking)
    else:
        run = link_records(left, right, settings, known, model=model, progress=linking)
    of_b = table_notes(b, settings.b, right, "id_b") if right else ()
    notes = (*table_notes(a, settings.a, left), *of_b)
    if right and left.name == right.name and left.values.equals(right.values):
        notes += (f"A and B are both {left.name}, so each record can find itself. {_ONE_FILE}",)
    if model is not None:
        run = replace(run, compared=None)  # An older model has its own comparisons, from which no new one can learn.
    return Linked(
        left,
        right or left,
        run,
        known,
        notes,
        tuple(warnings),
        earlier,
        carry,
        not settings.fields,
        address=home,
        stamps=stamps,
    )
