"""Do an audit's intervals hold, and are they narrower than a simple random sample's?

Each set is linked with the default settings and no labels. A 200-case audit is then repeated with the product's own
sampler, cards and estimator, and three simulated clerks:

- `perfect` finds every true partner.
- `card` sees only the card, and the first page of one search for each compared field.
- `erring` is the perfect clerk, but wrong in 2% of cases: it overlooks the partners, or takes the first record shown.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from benchmarks import sets
from benchmarks.outcome import OUT, Outcome
from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.quality.audit import design
from erl_core.quality.audit.estimator import estimate, tally
from erl_core.quality.audit.findings import judge, links_of
from erl_core.quality.audit.planner import forecast
from erl_core.quality.evidence import from_model, from_truth
from erl_core.quality.rates import among, among_pairs
from erl_core.services.review.review import PAGE
from erl_core.store.projects import add_project
from erl_core.store.versions import add_version, search_records, search_words
from erl_core.store.workspace import Workspace
from erl_core.workflows.auditing import audit_cards
from erl_core.workflows.linking import link_records

PEOPLE = "people-20000-households-0.2"
SETS = ("abt-buy", "dblp-scholar", "amazon-google", PEOPLE)
RATES = ("flr", "mmr")
CASES, PILOT, SLIPS = 200, 50, 0.02
PILOTS = 20
"""The repeats in which the planner is asked again, after the first cases."""


@dataclass(frozen=True, eq=False)
class Linked:
    """A run's cases, the true pairs, every record's card, and the true pairs that the card clerk's searches find."""

    cases: pd.DataFrame
    true: pd.DataFrame
    cards: pd.DataFrame
    searched: pd.DataFrame


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks audit", description=__doc__.splitlines()[0])
    parser.add_argument("--sets", nargs="+", default=SETS, help="also febrl3 or historical-50k, which are one file")
    parser.add_argument("--repeats", type=int, default=500)
    parser.add_argument("--reuse", action="store_true", help="keep the runs and cards of the last time")
    options = parser.parse_args(arguments)
    figures = {name: _measure(_linked(name, options.reuse), options.repeats) for name in options.sets}
    ratios = [one[f"{rate}_width_ratio"] for one in figures.values() for rate in RATES]

    def table(columns: dict[str, str], clerk: str = "") -> pd.DataFrame:
        return pd.DataFrame(
            {"set": name, "rate": rate}
            | {title: (one[clerk] if clerk else one)[key.format(rate)] for title, key in columns.items()}
            for name, one in figures.items()
            for rate in RATES
        )

    found = {"mean estimate": "{}_estimate", "coverage": "{}_coverage"}
    tables = [
        table({"true": "{}", "model says": "{}_model", **found, "width": "{}_width", "width ratio": "{}_width_ratio"}),
        table({"margin": "{}_margin", "promised": "{}_promised", f"promised after {PILOT}": "{}_promised_after_pilot"}),
        *(
            table({f"{clerk} clerk: {title}": key for title, key in found.items()}, clerk)
            for clerk in ("card", "erring")
        ),
    ]
    summary = {"cases": CASES, "repeats": options.repeats, "mean_width_ratio": float(np.mean(ratios))}
    return Outcome(tables, summary | {"sets": figures})


def _linked(name: str, reuse: bool) -> Linked:
    folder, parts = OUT / "audit" / name, list(Linked.__annotations__)
    if reuse and (folder / f"{parts[-1]}.parquet").exists():
        return Linked(*(pd.read_parquet(folder / f"{part}.parquet") for part in parts))
    print(f"Linking {name} and making its cards", file=sys.stderr)
    data = sets.load(sets.people(20_000, households=True, overlap=0.2) if name == PEOPLE else name)
    a = load_records(data.a, name="a")
    b = a if data.b is None else load_records(data.b, name="b")
    made = link_records(a, None if b is a else b, Settings())
    true = from_truth(made.cases, data.truth).partners
    # A card changes a finding only where the run is wrong. Elsewhere the links stand in for it, which saves most time.
    errors = from_truth(made.cases, data.truth).errors
    wrong = ((errors["false"] > 0) | (errors["missed"] > 0)).to_numpy()
    cards = audit_cards(make_inputs(a, b, made.settings), made, np.flatnonzero(wrong)).query("b_id != ''")
    best = made.cases.loc[~wrong, ["a_id", "best_b_id"]].rename(columns={"best_b_id": "b_id"}).query("b_id != ''")
    cards = pd.concat([cards, links_of(made.cases, np.flatnonzero(~wrong)), best]).drop_duplicates()
    unseen = true[among(true["a_id"], made.cases["a_id"][wrong]) & ~among_pairs(true, cards)]
    if not made.one_file:
        unseen = unseen[~among(unseen["a_id"], cards["a_id"][among_pairs(cards, true)])]
    linked = Linked(made.cases, true, cards, _search(a, b, made.settings, unseen))
    folder.mkdir(parents=True, exist_ok=True)
    for part in parts:
        getattr(linked, part).to_parquet(folder / f"{part}.parquet", index=False)
    return linked


def _search(a: Records, b: Records, settings: Settings, wanted: pd.DataFrame) -> pd.DataFrame:
    """Those of the wanted pairs that the Review screen's search finds, given the two longest words of each field."""
    hits = []
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as ws:
        project = add_project(ws, "Search", False, "clerk")
        version = add_version(ws, project.id, "b", Path("b.csv"), b, Source(), "clerk")
        for a_id, partners in wanted.groupby("a_id")["b_id"]:
            record, left = a.values.iloc[a.ids.get_loc(a_id)], set(partners)
            for field in settings.fields:
                if left and (words := search_words(" ".join(record[list(field.a)]))[:2]):
                    found = left.intersection(search_records(ws, version, " ".join(words), limit=PAGE).index)
                    hits += [(a_id, b_id) for b_id in found]
                    left -= found
    return pd.DataFrame(hits, columns=["a_id", "b_id"], dtype="str")


def _measure(linked: Linked, repeats: int) -> dict:
    cases = linked.cases
    records = design.stratify(design.population(cases))
    strata, findings = tally(records), _findings(linked, records)
    exact = from_truth(cases, Labels(linked.true.assign(match=True), pd.Index(cases["a_id"])))
    found = {clerk: [] for clerk in ("perfect", "card", "erring")}
    simple, pilots = [], []
    for seed in range(repeats):
        rows, random = (
            design.sample(design.draw(records, seed), CASES)["row"].to_numpy(),
            np.random.default_rng([1, seed]),
        )
        slip = random.random(CASES) < SLIPS
        samples = {clerk: findings[clerk].iloc[rows] for clerk in ("perfect", "card")}
        samples["erring"] = pd.concat([samples["perfect"][~slip], findings["wrong"].iloc[rows[slip]]])
        for clerk, sample in samples.items():
            same = clerk != "perfect" and sample.equals(samples["perfect"])
            found[clerk].append(found["perfect"][-1] if same else estimate(strata, sample).flat())
        simple.append(_binomial_widths(exact.errors.iloc[random.choice(len(cases), CASES, replace=False)]))
        if seed < PILOTS:
            pilots.append(forecast(records, samples["perfect"][:PILOT]).margins(CASES))

    truth, model = exact.overall.flat(), from_model(cases).overall.flat()
    clerks = {clerk: _summary(pd.DataFrame(estimates), truth) for clerk, estimates in found.items()}
    figures = clerks.pop("perfect")
    for place, rate in enumerate(RATES):
        figures |= {
            rate: truth[rate],
            f"{rate}_model": model[rate],
            f"{rate}_width_ratio": figures[f"{rate}_width"] / float(np.mean(simple, axis=0)[place]),
            f"{rate}_margin": figures[f"{rate}_width"] / 2,
            f"{rate}_promised": forecast(records).margins(CASES)[place],
            f"{rate}_promised_after_pilot": float(np.mean(pilots, axis=0)[place]),
        }
    return figures | clerks


def _findings(linked: Linked, records: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """What each clerk would find for every record, if it were drawn. `wrong` errs every time."""
    cards, true = linked.cards, linked.true
    everything = pd.concat([cards, true]).drop_duplicates()
    alone = cards[~among(cards["a_id"], true["a_id"])].drop_duplicates("a_id")
    seen = {"perfect": everything, "card": pd.concat([cards, linked.searched]), "wrong": cards}
    asked = records.assign(position=0, state="answered")
    links = links_of(linked.cases, records["row"].to_numpy())
    return {
        clerk: judge(
            asked,
            looks.assign(match=among_pairs(looks, alone if clerk == "wrong" else true)),
            links,
            one_file="cluster_id" in linked.cases,
        )
        for clerk, looks in seen.items()
    }


def _binomial_widths(errors: pd.DataFrame) -> list[float]:
    """The widths of the exact intervals for FLR and MMR from a simple random sample."""
    links, false, missed = (int(errors[column].sum()) for column in ("links", "false", "missed"))
    intervals = [
        binomtest(k, n).proportion_ci() if n else (0, 1) for k, n in ((false, links), (missed, links - false + missed))
    ]
    return [high - low for low, high in intervals]


def _summary(estimates: pd.DataFrame, truth: dict[str, float]) -> dict[str, float]:
    figures = {}
    for rate in RATES:
        low, high = estimates[f"{rate}_low"], estimates[f"{rate}_high"]
        figures[f"{rate}_estimate"] = float(estimates[rate].mean())
        figures[f"{rate}_coverage"] = float(((low <= truth[rate] + 1e-12) & (truth[rate] - 1e-12 <= high)).mean())
        figures[f"{rate}_width"] = float((high - low).mean())
    return figures
