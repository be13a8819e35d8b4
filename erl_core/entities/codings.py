"""One coding for a column that sources write differently, such as sex as 1 and 2 or as M and F."""

from dataclasses import replace

import numpy as np
import pandas as pd

from erl_core.domain.records import Records
from erl_core.domain.sources import SOURCE, STACKED
from erl_core.domain.stages import Rows
from erl_core.entities.agreement import is_flag
from erl_core.intake.values.columns import column_of

LEAST_ENTITIES, LEAST_SHARE = 3, 0.9
"""A code stands for another if it meets that one in so many entities, and in this share of those where it meets any."""


def in_one_coding(records: Records, cluster: Rows) -> Records:
    """The entities show which codes stand for which. Words are kept over digits, and then the largest source's."""
    if records.format != STACKED:
        return records
    recoded = {}
    for name in records.values.columns.difference(records.id_columns):
        if is_flag(column := column_of(records, name)):
            cells = {"text": records.values[name], "code": column.folded.codes, "entity": cluster}
            table = pd.DataFrame(cells | {"source": records.values[SOURCE]})
            if (texts := _recoded(table[table["code"] > 0])) is not None:
                recoded[name] = texts.reindex(table.index).fillna(table["text"])
    if not recoded:
        return records
    values = records.values.assign(**recoded)
    return replace(records, values=values, original=values)


def _recoded(table: pd.DataFrame) -> pd.Series | None:
    sources = [rows for _, rows in table.groupby("source")]
    sources.sort(key=lambda rows: (rows["text"].str.isdigit().mean() > 0.5, -len(rows)))
    kept, changed = sources[:1], False
    for rows in sources[1:]:
        model = pd.concat(kept)
        if len(counterparts := _counterparts(rows, model)):
            spelling = model.drop_duplicates("code").set_index("code")["text"]
            new = rows["code"].map(counterparts)
            code = new.fillna(rows["code"]).astype(rows["code"].dtype)
            rows, changed = rows.assign(code=code, text=rows["text"].where(new.isna(), code.map(spelling))), True
        kept.append(rows)
    return pd.concat(kept)["text"] if changed else None


def _counterparts(rows: pd.DataFrame, model: pd.DataFrame) -> pd.Series:
    """For a source's codes, those of the model. None, unless two or more pair off and their coding is another."""
    ours, theirs = (table[["entity", "code"]].drop_duplicates() for table in (rows, model))
    met = ours.merge(theirs, on="entity", suffixes=("", "_model")).value_counts(["code", "code_model"]).reset_index()
    share = met["count"] / met.groupby("code")["count"].transform("sum")
    pairs = met[(met["count"] >= LEAST_ENTITIES) & (share >= LEAST_SHARE)].set_index("code")["code_model"]
    foreign = ~np.isin(pairs.index, theirs["code"].unique())
    return pairs if len(pairs) >= 2 and pairs.is_unique and foreign.any() else pairs[:0]
