"""A bank statement, and the bills that it pays."""

import numpy as np
import pandas as pd


def words(draw, size, syllables=3):
    sounds = draw.choice([first + second for first in "bdfgklmnprstvz" for second in "aeiou"], (size, syllables))
    return pd.Series(["".join(row).title() for row in sounds])


def payments_and_bills():
    """Each supplier sends the same bill every week, and other bills. A third of the payments quote no number."""
    draw = np.random.default_rng(4)
    firms = (words(draw, 12) + " " + words(draw, 12) + " GmbH").repeat(40).reset_index(drop=True)
    weekly = np.tile(np.arange(40) < 30, 12)
    bills = pd.DataFrame({"id": [f"b{n}" for n in range(480)], "Lieferant": firms})
    bills["Beleg"] = "RE-" + pd.Series(draw.choice(np.arange(100_000, 999_999), 480, replace=False)).astype(str)
    day = np.datetime64("2024-01-01") + np.where(weekly, np.tile(np.arange(40), 12) * 7, draw.integers(200, size=480))
    sums = np.where(weekly, draw.lognormal(5, 1, 12).repeat(40), draw.lognormal(5, 1, 480)).round(2)
    quoted = np.where(draw.random(480) < 0.67, " RG " + bills["Beleg"].str[3:], " DANKE")
    paid = {"Tag": day + draw.integers(2, 6, 480), "Zweck": "SEPA " + firms.str.upper() + quoted, "Umsatz": -sums}
    payments = pd.DataFrame({"id": [f"a{n}" for n in range(480)]} | paid)
    truth = {(f"a{n}", f"b{n}") for n in range(480)}
    return payments.astype(str), bills.assign(Datum=day, Summe=sums).astype(str).sample(frac=1, random_state=0), truth
