"""How many errors review removes: a simulated clerk answers from the truth, and the scorer is refitted every round.

The clerk sees the card that a real one would, marks the true partners on it, and does not search. Figures are means
over the seeds, and each set's curves are plotted in benchmarks/out.
"""

import argparse

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from benchmarks import priors, sets
from benchmarks.outcome import OUT, Outcome
from erl_core.charts.style import figure, line
from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.neural import Route, Routing
from erl_core.evaluation.rates import is_true
from erl_core.intake.records import load_records
from erl_core.linkage.deciding.final import final_result
from erl_core.linkage.routing.queueing import review_order
from erl_core.linkage.tuning.gate import wrong_decisions
from erl_core.workflows.linking import link_records
from erl_core.workspace.review.store.rows import Policy

SETS = ("abt-buy", "dblp-scholar", "amazon-google")
ORDERS = ("risk", "gap", "random")
ROUND = 25
SHARE = 0.1


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks review-loop", description=__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--seeds", nargs="+", type=int, default=sets.SEEDS)
    parser.add_argument("--share", type=float, default=SHARE, help="of the cases, to review")
    options, figures, rows = parser.parse_args(arguments), {}, []
    OUT.mkdir(exist_ok=True)
    for name in options.sets:
        data = sets.load(name)
        a, b = load_records(data.a, None, "a"), load_records(data.b, None, "b")
        firsts = (link_records(a, b, Settings(seed=seed, routing=Routing(clerks=Route()))) for seed in options.seeds)
        with priors.without(name):
            rounds = pd.concat(
                review(a, b, first, data.truth, order, options.share) for first in firsts for order in ORDERS
            )
        means = rounds.groupby(["order", "reviewed"], sort=False, as_index=False)["errors"].mean()
        plot = OUT / f"review-loop-{name}.html"
        errors_left(means).update_layout(margin_t=70, title=name).write_html(plot, include_plotlyjs="directory")
        start, reviewed = means["errors"].iloc[0], rounds["reviewed"].max()
        left = rounds[rounds["reviewed"] == reviewed].groupby("order", sort=False)["errors"]
        after, by_seed = left.mean().to_dict(), left.agg(list).to_dict()
        figures[name] = {"errors_start": start, "errors_after": after, "errors_after_by_seed": by_seed}
        spread = {f"{order}, range": f"{min(each)} to {max(each)}" for order, each in by_seed.items()}
        removed = 1 - after["risk"] / max(start, 1)
        rows.append({"set": name, "reviewed": reviewed, "errors": start, **after, **spread, "risk removes": removed})
    return Outcome([pd.DataFrame(rows)], figures)


def review(a: Records, b: Records, first: Run, truth: Labels, order: str, share: float = SHARE) -> pd.DataFrame:
    """The errors left after each round. An error is an A record that the exported links decide wrongly."""
    routing = first.settings.routing.but(**{"sample": len(a)} if order == "random" else {"order": order})
    settings, total = first.settings.but(routing=routing), round(share * len(a))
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


def errors_left(rounds: pd.DataFrame) -> go.Figure:
    """Remaining errors against the cases reviewed, with a line for each `order` of review."""
    chart = figure("Cases reviewed", "Errors left", height=360)
    for series, (order, table) in enumerate(rounds.groupby("order", sort=False)):
        chart.add_scatter(x=table["reviewed"], y=table["errors"], name=f"{order} order", **line(series))
    return chart.update_yaxes(rangemode="tozero")
