"""Amounts in merged records: their units, and their exact sums."""

from collections import defaultdict
from decimal import MAX_PREC, Decimal, localcontext

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Rows
from erl_core.intake.values.columns import column_of
from erl_core.intake.values.numbers import PLAIN

PLUS = " + "
SIGNS = {"£": "GBP", "€": "EUR", "US$": "USD", "₹": "INR"}
"""Those that stand for one currency. A dollar or a yen may be any of several."""


def units_of(amounts: pd.Series) -> pd.Series:
    """Whatever is written beside each number."""
    return amounts.str.replace(r"[\d\s.,'()+−-]|(?i:e[-+]?\d)", "", regex=True).str.upper().replace(SIGNS)


def sums(records: Records, name: str, cluster: Rows, count: int) -> pd.Series:
    """Exact totals. A cell that is no number stops the merge, because skipping it would lose money unnoticed."""
    numbers = pd.Series(column_of(records, name).standard(Kind.NUMBER).categorical()).astype("str")
    filled = np.asarray(numbers != "")
    unreadable = np.flatnonzero(filled & ~np.asarray(numbers.str.fullmatch(PLAIN)))
    if len(unreadable):
        raise InputError(
            f"{records.name}: the column “{name}” of record {records.ids[unreadable[0]]} is not a number, so it cannot "
            "be summed. Correct the cell, declare its value as missing, or choose another merge rule for the column."
        )
    amounts = {text: Decimal(text) for text in numbers[filled].unique()}
    totals: defaultdict[int, defaultdict[str, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    cells = zip(cluster[filled].tolist(), _currencies(records, name)[filled], numbers[filled].tolist(), strict=True)
    places = max((len(text.partition(".")[2]) for text in amounts), default=0)
    if records.values[name].str.contains(r"[.,]\d\d\D*$").any():  # Money keeps its pence, even when they are zero.
        places = max(places, 2)

    def written(by_currency: dict[str, Decimal]) -> str:
        if len(by_currency.keys() - {""}) < 2:
            return f"{sum(by_currency.values()):.{places}f}"
        return PLUS.join(f"{total:.{places}f} {currency}".strip() for currency, total in sorted(by_currency.items()))

    with localcontext(prec=MAX_PREC):
        for place, currency, text in cells:
            totals[place][currency] += amounts[text]
        texts = {place: written(by_currency) for place, by_currency in totals.items()}
    return pd.Series(texts, dtype="str").reindex(range(count), fill_value="")


def _currencies(records: Records, name: str) -> pd.Series:
    """The sign or code beside each amount, or else in the file's column of currencies. Blank where there is none."""
    marks = units_of(records.values[name])
    if column := next((other for other in records.values if "currency" in other.casefold()), None):
        return marks.where(marks != "", units_of(records.values[column]))
    return marks


def currency_warning(name: str, totals: pd.Series) -> list[str]:
    if not (mixed := int(totals.str.contains(PLUS, regex=False).sum())):
        return []
    return [
        f"“{name}” holds several currencies in {mixed:,} of the merged records. Each currency is summed by itself "
        f"there, as in “10 GBP{PLUS}30 EUR”."
    ]
