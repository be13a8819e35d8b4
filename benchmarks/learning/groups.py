"""How well a column's spellings and a file's households are grouped, by pairwise F1."""

import time

import pandas as pd

import erl_core
from benchmarks.corpus import of_clusters
from benchmarks.outcome import Outcome
from corpora.catalogue import CASES
from corpora.tasks import Task

MANY_ROWS = 1_000_000


def spellings_and_homes() -> Outcome:
    employers, donors = Task.read(CASES / "employers"), Task.read(CASES / "charity-crm")
    values = employers.a["employer"]
    standard = erl_core.standardise(employers.a, "employer").table.set_index("value")["standard"]
    many = values.sample(MANY_ROWS, replace=True, random_state=42, ignore_index=True).to_frame()
    start, cpu = time.perf_counter(), time.process_time()
    erl_core.standardise(many, "employer")
    figures = {"million_seconds": time.perf_counter() - start, "million_cpu_seconds": time.process_time() - cpu}
    figures["standardise_f1"] = of_clusters(employers.a.assign(cluster_id=values.map(standard)), employers)["f1"]

    homes = pd.read_csv(CASES / "charity-crm" / "households.csv", dtype=str).set_index("id")["household"]
    found, people = (erl_core.dedupe(donors.a, households=asked).table for asked in (True, False))
    by_home = Task.of_entities(donors.a, None, homes)
    figures["households_f1"] = of_clusters(found.assign(cluster_id=found["household_id"]), by_home)["f1"]
    figures["clusters_changed"] = int((found["cluster_id"] != people["cluster_id"]).sum())
    return Outcome([pd.DataFrame([figures])], figures)
