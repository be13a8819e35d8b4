"""A file of labels for a run without a workspace, where there is nobody to settle its contradictions."""

from collections.abc import Iterable

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.intake.formats.reading import Data
from erl_core.intake.labels import read_label_rows
from erl_core.linkage.deciding.claims import weigh

NAMED = 20
"""The most rows that a warning lists."""


def given_labels(
    data: Data, a_ids: pd.Index, b_ids: pd.Index, resolve: str | None, name: str | None = None
) -> tuple[Labels, list[str]]:
    """The labels that can hold, and a warning for those that the result cannot show. One file has no `resolve`."""
    name, given = read_label_rows(data, a_ids, b_ids, one_file=resolve is None, name=name)
    complete = pd.DataFrame({"a_id": given.complete}).assign(b_id="", match=False, origin="import", row=0)
    claims = pd.concat([given.pairs.drop(columns="implied"), complete], ignore_index=True)
    weighed = weigh(
        claims.assign(answer="", seq=1, overrules=1), one_file=resolve is None, one_to_one=resolve == "one-to-one"
    )
    warnings = []
    if len(rows := weighed.contested["row"]):
        against = "each other, or one-to-one linking" if resolve == "one-to-one" else "each other"
        warnings.append(
            f"{name}: {rows_in_words(rows).lower()} contradict {against}. They were left out, and the model decided "
            "those pairs. Correct them, and run again."
        )
    matches = weighed.labels.matches
    if resolve in ("best", "one-to-one") and len(several := matches[matches.duplicated("a_id", keep=False)]):
        warnings.append(
            f"{name}: {rows_in_words(given.pairs.merge(several)['row']).lower()} give a record several partners, and "
            "the result has only one. Ask for all partners to list them."
        )
    return weighed.labels, warnings


def rows_in_words(rows: Iterable[int]) -> str:
    """Such as "Rows 2, 3 and 7"."""
    *first, last = names = [str(row) for row in sorted(set(rows))]
    if len(names) > NAMED:
        first, last = names[:NAMED], f"{len(names) - NAMED:,} more"
    return f"Rows {', '.join(first)} and {last}" if first else f"Row {last}"
