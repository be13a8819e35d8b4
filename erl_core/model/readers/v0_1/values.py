"""The fields in the standard form of 0.1.0, which left names and addresses as they were written."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from erl_core.domain.records import Field, Inputs, Records, Standard
from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.stages import Blocker, Comparer, Pairs, Progress, silent
from erl_core.intake.values.columns import column_of
from erl_core.intake.values.standard import Coded, surely_filled
from erl_core.intake.values.words import blanked, replaced
from erl_core.linkage.terms.values import once_for_inputs


@dataclass(frozen=True)
class BlockingAsThen:
    blocker: Blocker

    def block(self, inputs: Inputs, k: int, progress: Progress = silent) -> Pairs:
        return self.blocker.block(replace(inputs, fields=_fields(inputs)), k, progress)


@dataclass(frozen=True)
class ComparingAsThen:
    comparer: Comparer

    def compare(self, inputs: Inputs, pairs: Pairs, progress: Progress = silent) -> pd.DataFrame:
        return self.comparer.compare(replace(inputs, fields=_fields(inputs)), pairs, progress)


@once_for_inputs
def _fields(inputs: Inputs) -> tuple[Field, ...]:
    fields = []
    for f in inputs.fields:
        a = _side(inputs.a, f.pair, f.pair.a, f.a)
        fields.append(Field(f.pair, a, a if f.a is f.b else _side(inputs.b, f.pair, f.pair.b, f.b)))
    return tuple(fields)


def _side(records: Records, pair: FieldPair, names: tuple[str, ...], now: tuple[Standard, ...]) -> tuple[Standard, ...]:
    if pair.kind not in (Kind.NAME, Kind.ADDRESS, Kind.CODE, Kind.PHONE, Kind.EMAIL):
        return now
    parts = [names] if pair.combine == "join" else [(name,) for name in names]
    columns = (column_of(records, *part).folded for part in parts)
    return tuple(_standard(column, pair.kind, today).categorical() for column, today in zip(columns, now, strict=True))


def _standard(column: Coded, kind: Kind, today: Standard) -> Coded:
    if kind is Kind.NAME:  # Whether Na and Null are names is judged as it was.
        return Coded(column.values, np.where(today.codes == 0, 0, column.codes))
    column = surely_filled(column)
    values = column.values
    if kind is Kind.CODE:
        values = replaced(values, (r"\.0$|[^\pL\pN]+", ""))
        values = blanked(pc.if_else(pc.ascii_is_decimal(values), pc.ascii_ltrim(values, "0"), values), r"^9{5,}$")
    elif kind is Kind.PHONE:
        values = pc.utf8_slice_codeunits(replaced(values, (r"\.0$|(?:x|ext).*|\D", "")), -9)
        values = blanked(values, r"^(?:0*|9+|1+|123456789|234567890)$")
    elif kind is Kind.EMAIL:
        values = replaced(values, (r"^.*<|>.*$|^mailto:| ", ""))
        values = blanked(values, r"^(?:no|none|no-?e?mail|no-?reply|unknown|na|null)@")
    return column.mapped(values)
