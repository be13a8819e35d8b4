"""From the trials' results to the tables of `domain.experiments.TABLES`."""

from collections.abc import Mapping

import pandas as pd

from erl_core.domain.catalogue import traits_of
from erl_core.domain.experiments import SUBSAMPLE_CAVEAT, TUNED, Trial
from erl_core.domain.settings import Settings
from erl_core.domain.wording import count
from erl_core.evaluation.replications import over_splits

RATES = ("flr", "mmr")


def summarise(results: Mapping[Trial, Mapping[str, pd.DataFrame]], settings: Settings) -> dict[str, pd.DataFrame]:
    """The tables that have any rows."""

    def rows(name: str, *kinds: str) -> pd.DataFrame:
        parts = [
            pd.DataFrame(_described(trial) | dict(result[name]))
            for trial, result in results.items()
            if trial.kind in kinds and len(result.get(name, ()))
        ]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()

    everything = ("split", "subsample", "routing", "floor", "as-run")
    makers = {
        "methods": (lambda table: _methods(table, rows("rates", "as-run")), rows("rates", "split")),
        "trials": (pd.DataFrame, pd.concat([rows("rates", *everything), rows("failure", *everything)])),
        "floors": (lambda table: _floors(table, settings), rows("floors", "floor")),
        "densities": (_densities, rows("densities", "split")),
        "quartiles": (_quartiles, rows("quartiles", "split", "routing")),
        "routing": (_routing, rows("routing", "routing")),
        "subsamples": (_subsamples, rows("rates", "subsample")),
        "fellegi-sunter": (_parameters, rows("fellegi-sunter", "split")),
    }
    return {name: make(table).reset_index(drop=True) for name, (make, table) in makers.items() if len(table)}


def failures(trials: pd.DataFrame) -> list[str]:
    """One sentence for each method and k that could not be run on some split."""
    failed = trials.dropna(subset="problem") if "problem" in trials else trials[:0].assign(problem="")
    failed = failed[failed["kind"] != "as-run"]
    groups = failed.groupby(["method", "k"], sort=False)["problem"].agg(["size", "first"])
    return [
        f"{method} at k = {k} failed in {count(size, 'trial')}. {problem}"
        for (method, k), size, problem in groups.itertuples()
    ]


def _described(trial: Trial) -> dict[str, object]:
    return {"kind": trial.kind, "method": trial.name, "k": trial.k, "seed": trial.seed, "fraction": trial.fraction}


def _methods(rows: pd.DataFrame, as_run: pd.DataFrame) -> pd.DataFrame:
    """A split without links has no share of false ones."""
    by, others = ["method", "k"], ["floor_mmr", "mec_flr", "mec_mmr", "seconds"]
    table = over_splits(_without_empty_rates(rows), by, [*RATES, "f1", "fnr", "fpr", "fdr"], others)
    if as_run.empty:
        return table
    as_run = _without_empty_rates(as_run).set_index(by)[[*RATES, "fdr", "fnr", "floor_mmr"]]
    return table.join(as_run.add_suffix("_as_run"), on=by)


def _without_empty_rates(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{rate: rows[rate].where(rows["links"] > 0) for rate in ("flr", "fdr")})


def _floors(rows: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    blocking = rows["method"].map(lambda method: settings.blocking.by or traits_of(method).blocking)
    table = rows.assign(blocking=blocking)[["blocking", "k", "floor_mmr"]].drop_duplicates()
    zero = table["k"].where(table["floor_mmr"] == 0).groupby(table["blocking"]).transform("min")
    return table.assign(zero_floor_k=zero.astype("Int64"))


def _densities(rows: pd.DataFrame) -> pd.DataFrame:
    comparison = rows["method"].str.removesuffix(TUNED).map(lambda method: traits_of(method).comparison)
    encoder = rows["method"].str.endswith(TUNED).map({False: "pretrained", True: "fine-tuned"})
    rows = _at_largest_k(rows.assign(comparison=comparison, encoder=encoder))
    return (
        rows.groupby(["comparison", "encoder", "k", "field", "pairs", "outcome"], sort=False)["density"]
        .mean()
        .reset_index()
    )


def _quartiles(rows: pd.DataFrame) -> pd.DataFrame:
    # A routing trial has the scorer too, on the blocks that it shares with the cross-encoder.
    rows = _at_largest_k(
        rows[(rows["kind"] == "routing") | ~rows["method"].isin(rows["method"][rows["kind"] == "routing"])]
    )
    return over_splits(rows, ["method", "k", "decided_by", "quartile"], RATES, ["cases", "gap_from", "gap_to"])


def _routing(rows: pd.DataFrame) -> pd.DataFrame:
    by = ["method", "k", "order", "candidates", "training_share"]
    return over_splits(rows, by, RATES, ["cases_sent", "pairs_sent"])


def _subsamples(rows: pd.DataFrame) -> pd.DataFrame:
    table = over_splits(rows.sort_values("fraction", kind="stable"), ["method", "k", "fraction"], RATES)
    relative = {f"{rate}_relative_mcse": table[f"{rate}_mcse"] / table[rate] for rate in RATES}
    return table.assign(**relative, caveat=SUBSAMPLE_CAVEAT)


def _parameters(rows: pd.DataFrame) -> pd.DataFrame:
    return _at_largest_k(rows).groupby(["k", "field", "level"], sort=False)[["m", "u"]].mean().reset_index()


def _at_largest_k(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["k"] == rows.groupby("method")["k"].transform("max")]
