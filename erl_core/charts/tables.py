"""Tables of rates in words, for the Quality screen and the report alike."""

import numpy as np
import pandas as pd

from erl_core.domain.tasks import Task
from erl_core.evaluation.audit.estimator import Interval
from erl_core.evaluation.balance import NOTABLE
from erl_core.evaluation.thresholds import COARSE
from erl_core.evaluation.verdicts import Targets, described, percent

RESULTS = {"final": "As exported", "automatic": "Before any label"}
TOO_FEW = "too few checked"


def rates(table: pd.DataFrame, task: Task, targets: Targets | None = None) -> pd.DataFrame:
    """The first row is the best evidence on the final result."""
    use = np.select(
        [table["source"] == "model", table["result"] == "automatic", np.arange(len(table)) == 0],
        ["Only a guess", "To judge the model", "Go by this"],
        "A second opinion",
    )
    words = {
        "Use": use,
        "Result": table["result"].map(RESULTS) + ", from the " + table["source"],
        "Pairs" if task.clusters else "Links": (table["links"] // task.ends).map("{:,}".format),
    }
    return pd.DataFrame(words | _rates(table, task, targets))


def thresholds(table: pd.DataFrame, in_use: float, task: Task) -> pd.DataFrame:
    table = table[table["threshold"].isin([*COARSE, in_use])]
    names = [f"{threshold:.3g}{' (in use)' * (threshold == in_use)}" for threshold in table["threshold"]]
    return pd.DataFrame({"Threshold": names} | _rates(table, task))


def groups(table: pd.DataFrame, title: str, task: Task) -> pd.DataFrame:
    words = {
        title: table["group"],
        "Records": table["records"].map("{:,}".format),
        "Linked": (table["linked"] / table["records"]).map(percent),
    }
    if (table["checked"] < table["records"]).any():
        words["Checked"] = table["checked"].map("{:,}".format)
    return pd.DataFrame(words | _rates(table, task))


def balance(table: pd.DataFrame, first: str, linked: str, unlinked: str) -> pd.DataFrame:
    """Two columns of shares, with their standardised difference. A star marks one that is notable."""
    differences = (
        "–" if np.isnan(one) else f"{one:+.2f}{' *' if abs(one) >= NOTABLE else ''}" if round(one, 2) else "0.00"
        for one in table["standardised_difference"]
    )
    words = {first.capitalize(): table[first], "Linked": table[linked].map(percent)}
    return pd.DataFrame(words | {"Unlinked": table[unlinked].map(percent), "Standardised difference": [*differences]})


def quartiles(table: pd.DataFrame, task: Task) -> pd.DataFrame:
    words = groups(table, "Quarter", task)
    sure = [f"{row.sure:,}, with {row.sure_missed:,.0f} missed" if row.sure else "0" for row in table.itertuples()]
    words.insert(2, "Real ties", table["ties"].map("{:,}".format))
    words.insert(3, "Sure non-matches", sure)
    return words


def gains(table: pd.DataFrame, task: Task) -> pd.DataFrame:
    words = {
        "More reviews": table["reviews"].map(lambda number: f"{number:,}" if number else "none"),
        "False removed": table["false_removed"].map("{:,.0f}".format),
        "Missed found": table["matches_recovered"].map("{:,.0f}".format),
    }
    return pd.DataFrame(words | _rates(table, task))


def strata(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Stratum": table["stratum"] + 1,
            "Records": table["records"].map("{:,}".format),
            "Linked": table["linked"].map(percent),
            "Mean risk": table["risk"].map(percent),
            "Sampled": table["sampled"],
            "Answered": table["answered"],
            "Inclusion probability": table["inclusion"].map("{:.4g}".format),
        }
    )


def _rates(table: pd.DataFrame, task: Task, targets: Targets | None = None) -> dict[str, list[str]]:
    def cells(rate: str) -> list[str]:
        limits = (table.get(f"{rate}_{end}", table[rate]) for end in ("low", "high"))
        words = [
            described(Interval(*row), getattr(targets, rate, None)) for row in zip(table[rate], *limits, strict=True)
        ]
        return np.where(table.get(f"{rate}_too_few", False), TOO_FEW, words).tolist()

    return {name: cells(rate) for rate, name in task.rates.items()}
