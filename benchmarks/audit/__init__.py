"""Do an audit's intervals hold: overall and by group, with a perfect clerk and with ones who slip?

Each set is linked once, with the default settings and no labels. Audits of each size are then repeated with the
product's own strata, cards, search, second answers and estimator. The clerks are simulated:

- `perfect` finds every true partner.
- `card` sees only the card, and the first page of one search for each compared field.
- `erring` is wrong in 2% of answers, and so are the second clerk and the manager. A slip overlooks the partners, or
  takes the first record shown where there are none.
"""

import argparse
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.audit.linked import PEOPLE, linked_set
from benchmarks.audit.repeating import PILOT, RATES, Audits
from benchmarks.outcome import Outcome

TWO_FILES = ("abt-buy", "dblp-scholar", "amazon-google", PEOPLE, "febrl4", "places-edinburgh")
ONE_FILE = ("febrl3", "historical-50k")
Figures = dict[str, Any]


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks audit", description=__doc__.splitlines()[0])
    parser.add_argument("--sets", nargs="+", default=TWO_FILES + ONE_FILE)
    parser.add_argument("--cases", nargs="+", type=int, default=[60, 200])
    parser.add_argument("--repeats", type=int, default=1000)
    parser.add_argument("--reuse", action="store_true", help="keep the runs and cards of the last time")
    options = parser.parse_args(arguments)
    sizes: dict[int, dict[str, Figures]] = {size: {} for size in sorted(options.cases)}
    for name in options.sets:
        audits = Audits(linked_set(name, options.reuse))
        for size, figures in sizes.items():
            figures[name] = audits.measure(size, options.repeats)
    rows = pd.DataFrame(
        {"set": name, "cases": size, "rate": rate} | _of_rate(one, rate)
        for size, figures in sizes.items()
        for name, one in figures.items()
        for rate in RATES
    )
    largest = max(sizes)
    summary = {
        "cases": largest,
        "repeats": options.repeats,
        "mean_width_ratio": rows.loc[rows["cases"] == largest, "width ratio"].mean(),
        "coverage": rows["coverage"].min(),
        "group_coverage": rows["group coverage"].min(),
        "erring_coverage": rows["erring coverage"].min(),
        "erring_extra_answers": rows["extra answers"].max(),
        "mean_erring_extra_answers": rows["extra answers"].mean(),
    }
    tables = [rows[["set", "cases", "rate", *columns]] for columns in _TABLES]
    tables[-1] = tables[-1][rows["cases"] > PILOT * 2]
    return Outcome(tables, _as_json(summary | {"sets": sizes[largest], "sizes": sizes}))


_PLANNER = {
    "margin": "margin",
    "promised from": "promised_low",
    "to": "promised_high",
    "promised after pilot": "promised_after_pilot",
    "obtained over promised: 5%": "pilot_ratio_low",
    "95%": "pilot_ratio_high",
}
_PERFECT = {
    "model says": "model",
    "mean estimate": "estimate",
    "coverage": "coverage",
    "width ratio": "width_ratio",
    "group coverage": "group_coverage",
    "groups shown": "groups_shown",
}
_CLERKS = [(clerk, figure) for clerk in ("card", "erring") for figure in ("estimate", "coverage")]
_TABLES = (["true", *_PERFECT], ["true", *map(" ".join, _CLERKS), "extra answers"], list(_PLANNER))


def _of_rate(figures: Figures, rate: str) -> Figures:
    row = {title: figures[f"{rate}_{key}"] for title, key in (_PERFECT | _PLANNER).items()}
    row |= {f"{clerk} {figure}": figures[clerk][f"{rate}_{figure}"] for clerk, figure in _CLERKS}
    return row | {"true": figures[rate], "extra answers": figures["erring"]["extra_answers"]}


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_json(one) for key, one in value.items()}
    return None if np.isnan(value) else value if isinstance(value, int) else float(value)
