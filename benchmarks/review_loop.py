"""How many errors review removes: a simulated clerk answers from the truth, and the scorer is refitted every round.

The clerk sees the card that a real one would, marks the true partners on it, and does not search.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks import sets
from benchmarks.outcome import OUT, Outcome
from erl_core.charts.training import errors_left
from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Run
from erl_core.domain.review import Policy
from erl_core.domain.settings import Settings
from erl_core.domain.settings.neural import Route, Routing
from erl_core.intake.records import load_records
from erl_core.linkage.deciding.final import final_result
from erl_core.linkage.routing.queueing import review_order
from erl_core.linkage.tuning.gate import wrong_decisions
from erl_core.quality.rates import is_true
from erl_core.workflows.linking import link_records

SETS = ("abt-buy", "dblp-scholar", "amazon-google")
ORDERS = ("risk", "gap", "random")
ROUND = 25
SHARE = 0.1


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks review-loop", description=__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    figures, rows = {}, []
    OUT.mkdir(exist_ok=True)
    for name in parser.parse_args(arguments).sets:
        data = sets.load(name)
        a, b = load_records(data.a, None, "a"), load_records(data.b, None, "b")
        first = link_records(a, b, Settings(routing=Routing(clerks=Route())))
        rounds = pd.concat(review(a, b, first, data.truth, order) for order in ORDERS)
        plot = OUT / f"review-loop-{name}.html"
        errors_left(rounds).update_layout(margin_t=70, title=name).write_html(plot, include_plotlyjs="directory")
        start, after = int(rounds["errors"].iloc[0]), rounds.groupby("order", sort=False)["errors"].last().to_dict()
        figures[name] = {"errors_start": start, "errors_after": after}
        removed = 1 - after["risk"] / max(start, 1)
        reviewed = rounds["reviewed"].max()
        rows.append(
            {"set": name, "reviewed": reviewed, "errors": start, **after, "risk removes": removed, "plot": plot.name}
        )
    return Outcome([pd.DataFrame(rows)], figures)


def review(a: Records, b: Records, first: Run, truth: Labels, order: str) -> pd.DataFrame:
    """The errors left after each round. An error is an A record that the exported links decide wrongly."""
    routing = first.settings.routing.but(**{"sample": len(a)} if order == "random" else {"order": order})
    settings, total = first.settings.but(routing=routing), round(SHARE * len(a))
    latest, labels, asked, rounds = first, Labels.of(), pd.Index([], dtype="str"), []
    while True:
        errors = int(np.sum(wrong_decisions(final_result(latest, labels), truth)))
        rounds.append({"order": order, "reviewed": len(asked), "errors": errors})
        if len(asked) >= total:
            return pd.DataFrame(rounds)
        queue = review_order(latest.cases, settings)
        cases = queue[~queue["a_id"].isin(asked)].head(min(ROUND, total - len(asked)))
        on_card = latest.candidates[latest.candidates["rank"] <= Policy().candidates]
        shown = on_card[["a_id", "b_id"]].astype("str").merge(cases[["a_id", "origin"]])
        labels = Labels(
            pd.concat([labels.pairs, shown.assign(match=is_true(shown, truth))], ignore_index=True), labels.complete
        )
        asked = asked.append(pd.Index(cases["a_id"]))
        latest = link_records(a, b, settings, labels, compared=first.compared)
