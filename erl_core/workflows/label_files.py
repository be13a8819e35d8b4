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
    data: Data,
    a_ids: pd.Index,
    b_ids: pd.Index,
    resolve: str | None,
    name: str | None = None,
    earlier: Labels | None = None,
) -> tuple[Labels, list[str]]:
    """The labels that can hold, and a warning for those that the result cannot show. One file has no `resolve`.

    They are added to the `earlier` ones, and overrule what those say of the same pairs.
    """
    name, given = read_label_rows(data, a_ids, b_ids, one_file=resolve is None, name=name)
    before = earlier or Labels.of()
    claims = [_claims(before.pairs.assign(row=0), before.complete, 1), _claims(given.pairs, given.complete, 2)]
    weighed = weigh(pd.concat(claims, ignore_index=True), one_file=resolve is None, one_to_one=resolve == "one-to-one")
    warnings = []
    if len(rows := weighed.contested.query("seq == 2")["row"]):
        against = "each other, or one-to-one linking" if resolve == "one-to-one" else "each other"
        against += ", or the earlier labels" if (weighed.contested["seq"] == 1).any() else ""
        warnings.append(
            f"{name}: {rows_in_words(rows).lower()} contradict {against}. They were left out, and the model decided "
            "those pairs. Correct them, and run again."
        )
    matches = weighed.labels.matches
    several = given.pairs.merge(matches[matches.duplicated("a_id", keep=False)])
    if resolve in ("best", "one-to-one") and len(several):
        warnings.append(
            f"{name}: {rows_in_words(several['row']).lower()} give a record several partners, and "
            "the result has only one. Ask for all partners to list them."
        )
    return weighed.labels, warnings


def _claims(pairs: pd.DataFrame, complete: pd.Index, seq: int) -> pd.DataFrame:
    listing = pd.DataFrame({"a_id": complete}).assign(b_id="", match=False, origin="import", row=0)
    return pd.concat([pairs[list(listing)], listing]).assign(answer=str(seq), seq=seq, overrules=seq)


def rows_in_words(rows: Iterable[int]) -> str:
    """Such as "Rows 2, 3 and 7"."""
    *first, last = names = [str(row) for row in sorted(set(rows))]
    if len(names) > NAMED:
        first, last = names[:NAMED], f"{len(names) - NAMED:,} more"
    return f"Rows {', '.join(first)} and {last}" if first else f"Row {last}"
