"""A result in memory, as a folder from which a workspace makes a project."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from erl_core.domain.records import Records
from erl_core.domain.results import Run
from erl_core.domain.settings.files import Source
from erl_core.intake.formats.record_files import read_records, write_records
from erl_core.linkage.routing.routes import send_to_clerks
from erl_core.model.run_files import read_run, read_surveys, write_run
from erl_core.workflows.linked import Linked

Files = dict[str, tuple[Records, Source]]
"""By source, its records and how they were read."""


@dataclass(frozen=True, eq=False)
class Handover:
    files: Files
    run: Run
    run_folder: Path
    """It also holds the run's comparisons, if there are any."""
    labels: Path | None
    known_as: pd.Series | None
    """Each record's cluster, if an earlier result named them."""


def write_handover(linked: Linked, folder: Path) -> None:
    settings = linked.run.settings
    files = linked.sources or {side: (getattr(linked, side), getattr(settings, side)) for side in linked.task.sides}
    for number, (records, _) in enumerate(files.values()):
        write_records(records, folder / str(number))
    sources = {name: reading.model_dump(mode="json") for name, (_, reading) in files.items()}
    (folder / "sources.json").write_text(json.dumps(sources), encoding="utf-8")
    write_run(send_to_clerks(linked.run, linked.labels) if linked.sources else linked.run, folder / "run")
    if len(linked.labels):
        linked.labels.as_table().to_parquet(folder / "labels.parquet")
    if linked.previous is not None:
        linked.final[["id", "cluster_id"]].to_parquet(folder / "clusters.parquet")


def read_handover(folder: Path) -> Handover:
    sources = json.loads((folder / "sources.json").read_text(encoding="utf-8"))
    files = {
        name: (read_records(folder / str(number)), Source.model_validate(reading))
        for number, (name, reading) in enumerate(sources.items())
    }
    labels, clusters = folder / "labels.parquet", folder / "clusters.parquet"
    known_as = pd.read_parquet(clusters).set_index("id")["cluster_id"] if clusters.exists() else None
    run = replace(read_run(folder / "run"), surveys=read_surveys(folder / "run"))
    return Handover(files, run, folder / "run", labels if labels.exists() else None, known_as)
