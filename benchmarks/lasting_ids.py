"""What a project keeps of its ids and answers when it gets one more source."""

import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from erl_core.domain.tasks import UNIFY
from erl_core.intake.entity_files import read_entities
from erl_core.workspace.core.services.access import Actor, local_actor
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services import sources
from erl_core.workspace.projects.services.projects import create_project
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.results.services.merging import export_retired
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.labels import labels_of
from erl_core.workspace.runs.services.linking import start_link

CARDS = 100


def kept_after_adding(last: Path, files: list[Path], unique: Collection[str], truth: Path) -> dict[str, Any]:
    """Link the other files, let a simulated clerk answer from the truth, add the last file, and link again."""
    true = read_entities(truth)
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as ws:
        actor = local_actor(ws)
        project = actor, create_project(actor, "Sources", UNIFY).id
        _link(*project, [file for file in files if file != last], unique)
        cards = 0
        while cards < CARDS and (card := review.next_card(*project)):
            review.answer(*project, card.lease.id, [one for one in card.shown if true[one] == true[card.a_id]])
            cards += 1
        before, answers = _ids(*project), labels_of(*project).pairs
        _link(*project, [last], unique)
        after, retired = _ids(*project), export_retired(*project).content
        still = labels_of(*project).pairs.merge(answers)
    assert isinstance(retired, pd.DataFrame)
    lost = {*before} - {*after}
    merged = retired[retired["retired_id"].isin(lost) & (retired["entity_id"] != "")]
    return {
        "added": last.stem,
        "ids": before.nunique(),
        "ids_kept": 1 - len(lost) / before.nunique(),
        "records_with_their_id": (after[before.index] == before).mean(),
        "ids_retired": len(lost),
        "mapped": len(merged),
        "rightly_merged": int((merged["retired_id"].map(true) == merged["entity_id"].map(true)).sum()),
        "cards": cards,
        "pairs_answered": len(answers),
        "kept_and_obeyed": int(((still["a_id"].map(after) == still["b_id"].map(after)) == still["match"]).sum()),
    }


def _link(actor: Actor, project_id: str, files: list[Path], unique: Collection[str]) -> None:
    for file in files:
        sources.upload_source(actor, project_id, file.name, file.read_bytes())
        sources.set_unique(actor, project_id, file.stem, file.stem in unique)
    sources.combine_sources(actor, project_id)
    start_link(actor, project_id)
    wait_for_job(actor, project_id)


def _ids(actor: Actor, project_id: str) -> pd.Series:
    return read_entities(pd.concat(result_tables(actor, project_id), ignore_index=True)[["source", "id", "entity_id"]])
