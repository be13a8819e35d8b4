"""Tables of rates in words, for the Quality screen and the report alike."""

import pandas as pd

from erl_core.quality.audit.estimator import Interval
from erl_core.quality.verdicts import described, percent, rate_names

RESULTS = {"final": "Final, as exported", "automatic": "Automatic, before any label"}


def rates(table: pd.DataFrame, one_file: bool) -> pd.DataFrame:
    links = (table["links"] // (1 + one_file)).map("{:,}".format)
    words = {"Result": table["result"].map(RESULTS), "From": table["source"], "Pairs" if one_file else "Links": links}
    return pd.DataFrame(words | _rates(table, one_file))


def groups(table: pd.DataFrame, title: str, one_file: bool) -> pd.DataFrame:
    words = {
        title: table["group"],
        "Records": table["records"].map("{:,}".format),
        "Linked": (table["linked"] / table["records"]).map(percent),
    }
    if (table["checked"] < table["records"]).any():
        words["Checked"] = table["checked"].map("{:,}".format)
    return pd.DataFrame(words | _rates(table, one_file))


def gains(table: pd.DataFrame, one_file: bool) -> pd.DataFrame:
    words = {
        "More reviews": table["reviews"].map(lambda number: f"{number:,}" if number else "none"),
        "False removed": table["false_removed"].map("{:,.0f}".format),
        "Missed found": table["matches_recovered"].map("{:,.0f}".format),
    }
    return pd.DataFrame(words | _rates(table, one_file))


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


def _rates(table: pd.DataFrame, one_file: bool) -> dict[str, list[str]]:
    def cells(rate: str) -> list[str]:
        limits = (table.get(f"{rate}_{end}", table[rate]) for end in ("low", "high"))
        return [described(Interval(*row)) for row in zip(table[rate], *limits, strict=True)]

    return {name: cells(rate) for rate, name in rate_names(one_file).items()}
