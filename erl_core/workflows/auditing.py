"""From a run to the cases of its audit."""

import numpy as np
import pandas as pd

from erl_core.domain.records import Inputs
from erl_core.domain.results import Run
from erl_core.domain.stages import Pairs, Progress, Rows, silent
from erl_core.evaluation.audit.findings import links_of
from erl_core.evaluation.audit.search import cards
from erl_core.evaluation.rates import among


def audit_cards(
    inputs: Inputs, run: Run, rows: Rows, further: pd.DataFrame | None = None, progress: Progress = silent
) -> pd.DataFrame:
    """What to show for these A rows, as a_id and b_id in order. A case with nothing to show has one blank b_id.

    Every link of the run is on its card, as are the `further` links that labels made, so that one look judges all.
    """

    def by_row(table: pd.DataFrame) -> Pairs:
        pairs = Pairs.of(table, inputs.a.ids, inputs.b.ids)
        return pairs[pairs.b >= 0]

    ids = inputs.a.ids[rows]
    links = links_of(run.cases, rows)
    if further is not None:
        links = pd.concat([links, further[among(further["a_id"], ids)]]).drop_duplicates()
    candidates = run.candidates[among(run.candidates["a_id"], ids)]
    shown = cards(inputs, np.asarray(rows), by_row(links), by_row(candidates), progress)
    table = pd.DataFrame({"a_id": inputs.a.ids[shown.a], "b_id": inputs.b.ids[shown.b]})
    return pd.DataFrame({"a_id": ids}).merge(table, how="left").fillna({"b_id": ""})
