"""Cases as a table: each record above its partner, field by field, with the differences marked as on the card."""

from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from erl_core.domain.wording import probability
from erl_core.server.widgets.components import component
from erl_core.workspace.results.services.results import Overview
from erl_core.workspace.review.screens.card import CARD_FOLDER

_HERE = Path(__file__).parent
_ASSETS = (CARD_FOLDER / "values.css", _HERE / "table.css", CARD_FOLDER / "values.js", _HERE / "table.js")


def decisions(cases: pd.DataFrame) -> pd.Series:
    """Such as "Linked", "Linked by a rule" or "Unlinked, to review"."""
    text = (cases["b_id"] != "").map({True: "Linked", False: "Unlinked"}).astype("str")
    if "status" not in cases:
        return text
    how = cases["decided_by"].map({"clerk": " by a person", "rule": " by a rule"}).astype("str").fillna("")
    return text + how.mask(cases["status"] == "awaiting review", ", to review")


def show_cases(
    cases: pd.DataFrame, result: Overview, *, key: str, clusters: bool = False, choosing: bool = False
) -> tuple[list[int], int | None]:
    """With `choosing`: the places of the cases that are ticked, and of one whose "Why?" was just pressed."""
    sides = ("", "") if result.run.task.clusters else ("A", "B")

    def line(side: int, record_id: str, cells: list[Any], marked: bool = True) -> dict[str, Any]:
        pieces = [cell.pieces if side else cell.record_pieces for cell in cells]
        return {"side": sides[side], "id": record_id, "pieces": pieces, "same": [marked and one.same for one in cells]}

    items: list[dict[str, Any]] = [
        {
            "place": place,
            "decision": case.decision,
            "probability": probability(case.probability) if case.other_id else "",
        }
        | {"lines": [line(0, case.a_id, case.cells)]}
        for place, case in enumerate(cases.assign(decision=decisions(cases)).itertuples())
    ]
    if clusters:
        groups = [list(group) for _, group in groupby(items, lambda item: cases["cluster_id"].iloc[item["place"]])]
        for first, *_ in groups:
            first["lines"] = [line(0, first["lines"][0]["id"], cases["cells"].iloc[first["place"]], marked=False)]
    else:
        groups = [[item] for item in items]
        for item, other_id, cells in zip(items, cases["other_id"], cases["cells"], strict=True):
            item["lines"] += [line(1, other_id, cells)] * bool(other_id)
    fields = [pair.name for pair in result.run.settings.fields]
    table = component("table_of_cases", *_ASSETS)(
        key=key,
        data={"fields": fields, "groups": groups, "clusters": clusters, "choosing": choosing},
        default={"ticked": []},
        on_ticked_change=lambda: None,
        on_asked_change=lambda: None,
    )
    places = range(len(cases))
    asked = table.get("asked") and table["asked"][0]
    return [place for place in places if place in table["ticked"]], asked if asked in places else None
