"""Standard numbers, dates and times as amounts, and one file's amounts in the terms of the other's."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.settings.fields import FieldPair, Kind, Relation, Side
from erl_core.domain.stages import Floats
from erl_core.intake.values import dates, numbers, times
from erl_core.intake.values.standard import Coded

KINDS = (Kind.NUMBER, Kind.DATE, Kind.TIME)


def amounts(values: pa.Array, kind: Kind) -> Floats:
    """Numbers as they are, and dates and times in days and seconds from 1970. NaN where a value is not a whole one."""
    if kind is Kind.TIME:
        return times.seconds(values)
    if kind is Kind.DATE:
        days = pc.if_else(pc.match_substring_regex(values, rf"^{dates.ISO}$"), values, None)
        moments = pc.strptime(days, "%Y-%m-%d", "s", error_is_null=True).cast(pa.int64())
        return np.asarray(moments.to_numpy(zero_copy_only=False) / 86400)
    plain = pc.match_substring_regex(values, rf"^{numbers.PLAIN}$")
    return np.asarray(pc.if_else(plain, values, "nan").cast(pa.float64()))


def converted(amount: Floats, relation: Relation) -> Floats:
    if relation.age_on:
        return ages(amount, relation.age_on)
    result = (np.abs(amount) if relation.unsigned else amount) * relation.factor + relation.shift
    # Halves go away from zero, as they do on an invoice.
    return np.round(result * (1 + 1e-13), 9 if relation.decimals is None else relation.decimals) + 0.0


def ages(days: Floats, on: dt.date) -> Floats:
    """The whole years that have passed."""
    born = np.nan_to_num(days).astype("datetime64[D]")
    months = born.astype("datetime64[M]")
    stamp = months.astype(int) * 31 + (born - months).astype(int)
    today = ((on.year - 1970) * 12 + on.month - 1) * 31 + on.day - 1
    return np.where(np.isnan(days), np.nan, (today - stamp) // (12 * 31))


def related(column: Coded, pair: FieldPair, side: Side) -> Coded:
    """A side's standard values in the terms of the field. What cannot be converted is blank."""
    relation = pair.relation
    if relation is None or relation.of != side or not relation.converts:
        return column
    result = converted(amounts(column.values, pair.kind_of(side)), relation)
    if pair.kind is Kind.NUMBER:
        texts = numbers.to_plain(pa.array(result).cast(column.values.type), ".")
    elif pair.kind is Kind.DATE:
        texts = pa.array(result, from_pandas=True).cast(pa.int32(), safe=False).cast(pa.date32())
    else:
        return column.mapped(times.shifted(column.values, relation.shift))
    return column.mapped(texts.cast(column.values.type).fill_null(""))
