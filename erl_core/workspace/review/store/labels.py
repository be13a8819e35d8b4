"""Labels: what the judgements and imports in force add up to."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.sources import key_of
from erl_core.linkage.deciding.claims import Weighed, weigh
from erl_core.workspace.core.store.frames import JUDGED_PAIR, columns, frame, id_table
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import StoredRun, get_run
from erl_core.workspace.core.store.sameness import foreign_versions
from erl_core.workspace.core.store.versions import get_version
from erl_core.workspace.core.store.workspace import Workspace, new_id

_CLAIM = JUDGED_PAIR | columns(str="answer case_id origin a_version b_version clerk note", int="seq overrules row")


@dataclass(frozen=True)
class Import:
    id: str
    name: str
    origin: str
    records: int
    """The A records that it labels."""
    created_by: str
    created_at: datetime


def project_labels(ws: Workspace, project_id: str) -> Labels:
    """The answers in force, never an audit's. They may name records that a newer version of a file has dropped."""
    return weighed_answers(ws, project_id).labels


def answers_on_source(ws: Workspace, project_id: str, source: str) -> int:
    """The labelled pairs that name a record of one of many sources."""
    pairs, start = project_labels(ws, project_id).pairs, key_of(source, "")
    return int((pairs["a_id"].str.startswith(start) | pairs["b_id"].str.startswith(start)).sum())


def weighed_answers(ws: Workspace, project_id: str, run_id: str | None = None) -> Weighed:
    """All answers as they stand under a run, by default the one in force."""
    return _weighed(ws, project_id, run_id or get_project(ws, project_id).run_id, labels_stamp(ws, project_id))


def claims_on(ws: Workspace, run: StoredRun, around: Iterable[str] | None = None) -> pd.DataFrame:
    """The claims about a run's records: all, or only those on some records and on what is matched with them."""
    query, ids = ("labels.all_claims", []) if around is None else ("labels.claims_around", list(around))
    claims = frame(ws, _CLAIM, query, project_id=run.project_id, ids=ids)
    foreign = foreign_versions(ws, run, {*claims["a_version"].unique(), *claims["b_version"].unique()})
    return claims[~claims["a_version"].isin(foreign) & ~claims["b_version"].isin(foreign)] if foreign else claims


def absent_ids(ws: Workspace, project_id: str, version_id: str, ids: Iterable[str]) -> pd.Series:
    """Those that this version does not hold."""
    records = get_version(ws, project_id, version_id).records
    return frame(ws, {"id": "str"}, "labels.absent", records=records, ids=id_table(list(ids)))["id"]


def labels_stamp(ws: Workspace, project_id: str) -> str:
    """A key for caches. It changes whenever the labels may have."""
    return ws.value("labels.stamp", project_id=project_id)


def add_import(ws: Workspace, project_id: str, name: str, labels: Labels, user: str, origin: str = "import") -> Import:
    """The pairs may contradict each other, and may have the `row` of the file that each came from."""
    with ws.transaction():
        project = get_project(ws, project_id)
        ws.run(
            "labels.add_import",
            id=new_id(),
            project_id=project_id,
            name=name,
            origin=origin,
            records=len(labels),
            user=user,
            a_version=project.a_version,
            b_version=project.b_version,
            pairs=labels.pairs.assign(row=labels.pairs.get("row", 0)),
            complete=pd.DataFrame({"a_id": labels.complete}),
        )
        return all_imports(ws, project_id)[0]


def all_imports(ws: Workspace, project_id: str) -> list[Import]:
    """Those that were not withdrawn, newest first."""
    return [Import(**row) for row in ws.rows("labels.imports", project_id=project_id)]


def remove_import(ws: Workspace, project_id: str, import_id: str, user: str) -> None:
    ws.run("labels.withdraw_import", id=import_id, project_id=project_id, user=user)


@lru_cache(maxsize=8)
def _weighed(ws: Workspace, project_id: str, run_id: str | None, stamp: str) -> Weighed:
    if run_id is None:
        claims = frame(ws, _CLAIM, "labels.all_claims", project_id=project_id)
        return weigh(claims, one_file=get_project(ws, project_id).task.clusters, one_to_one=False)
    run = get_run(ws, project_id, run_id)
    claims, rules = claims_on(ws, run), {"one_file": run.task.clusters, "one_to_one": run.one_to_one}
    weighed = weigh(claims, **rules, dormant=None)
    if weighed.contested.empty:
        return weighed
    # Nobody can settle a conflict over a record that has left the file. Only a conflict is worth the look-up.
    gone = [
        claims[end].isin(absent_ids(ws, project_id, version_id, weighed.contested[end].unique())).to_numpy()
        for end, version_id in (("a_id", run.a_version), ("b_id", run.b_version))
    ]
    return weigh(claims, **rules, dormant=gone[0] | gone[1]) if (gone[0] | gone[1]).any() else weighed
