"""What takes a project's space, which runs and versions are needed, and removing the others."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from erl_core.workspace.core.store.additions import added_ids
from erl_core.workspace.core.store.backups import CACHE
from erl_core.workspace.core.store.drafts import get_draft
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.runs import all_runs
from erl_core.workspace.core.store.sources import parts_of
from erl_core.workspace.core.store.versions import all_versions
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.privacy.store.files import remove
from erl_core.workspace.quality.store.signoffs import all_signoffs

REFERENCES = {"a_version", "b_version", "version_id", "stack_id", "run_id", "previous_run_id", "base_id"}
"""The columns that name a version or a run. A row keeps what it names, unless its table is listed below."""
FOLLOWING = {"added_records", "checked_versions", "foreign_versions", "parts", "queued_cases", "queues"}
FOLLOWING |= {"repeats"}
"""Their rows go with what they name."""
NOT_KEEPING = {*FOLLOWING, "runs", "standards"}
_CALLED = {"sources": "The next Link", "drafts": "The draft", "truths": "The truth"}
_CALLED |= {"judgements": "Answers", "imports": "Answers", "audits": "An audit", "audit_judgements": "An audit"}
_CALLED |= {"experiments": "A comparison of methods"}


def needs(ws: Workspace, project: Project) -> dict[str, str]:
    """By the id of a run or a version, what it is kept for."""
    needed = {project.run_id: "The result"} if project.run_id else {}
    for table, column, key in _references(ws):
        if table not in NOT_KEEPING:
            for row in ws.generated(f'SELECT DISTINCT "{column}" AS id FROM "{table}" WHERE {key} = ?', project.id):
                needed.setdefault(row["id"], _CALLED.get(table, table))
    signed = {one.run_number for one in all_signoffs(ws, project.id)}
    needed = {run.id: "A sign-off" for run in all_runs(ws, project.id) if run.number in signed} | needed
    draft = get_draft(ws, project.id)
    return dict.fromkeys(draft.change.versions if draft else (), "The draft") | needed


def versions_in_use(ws: Workspace, project_id: str, staying: Collection[str]) -> dict[str, str]:
    """Those that runs and stacks which stay are made of, each with one of these."""
    used = {
        one: f"Run {run.number}" for run in all_runs(ws, project_id)[::-1] if run.id in staying for one in run.versions
    }
    for version in all_versions(ws, project_id):
        if version.id in used or version.id in staying:
            for part in parts_of(ws, project_id, version.id).values():
                used.setdefault(part.id, used.get(version.id, "The table of all sources"))
    return used


def remove_rows(ws: Workspace, project_id: str, ids: Collection[str]) -> None:
    for version in all_versions(ws, project_id):  # For 0.2.0's versions, these follow from the versions before.
        if version.id not in ids and (added := added_ids(ws, version)):
            ws.run("privacy.keep_added", project_id=project_id, id=version.id, added=added)
    for table, column, key in _references(ws):
        if table in FOLLOWING:
            ws.generated(
                f'DELETE FROM "{table}" WHERE {key} = ? AND list_contains(?, "{column}")', project_id, list(ids)
            )
    ws.run("privacy.remove", project_id=project_id, ids=list(ids))


def remove_versions(ws: Workspace, project_id: str, paths: Collection[Path]) -> None:
    """These, unless a row still names them, and the caches, which hold the values of any version."""
    home, versions = ws.folder(project_id), all_versions(ws, project_id)
    for path in {*paths, home / CACHE} - {one.upload for one in versions}:
        remove(path)


def remove_unnamed_runs(ws: Workspace, project_id: str) -> None:
    """They are placed in the transaction that names them, so with no other writer none can be on its way."""
    home, repeats = ws.folder(project_id), {row["run_id"] for row in ws.rows("privacy.repeats", project_id=project_id)}
    for kind, named in (
        ("runs", [row["id"] for row in ws.rows("runs.all", project_id=project_id)]),
        ("repeats", repeats),
    ):
        for path in home.glob(f"{kind}/*"):
            if path.stem not in named:
                remove(path)


def retentions(ws: Workspace) -> dict[str, int]:
    """Days, by project."""
    return {row["project_id"]: row["days"] for row in ws.rows("privacy.retentions")}


def put_retention(ws: Workspace, project_id: str, days: int | None) -> None:
    ws.run("privacy.set_retention", project_id=project_id, days=days)


def size_of(*paths: Path) -> int:
    """In bytes. A file that several runs share counts once."""
    sizes = {}
    for file in {file for path in paths for file in (path, *path.rglob("*"))}:
        with suppress(FileNotFoundError):
            if file.is_file():
                facts = file.stat()
                sizes[facts.st_ino or file] = facts.st_size
    return sum(sizes.values())


def _references(ws: Workspace) -> Iterator[tuple[str, str, str]]:
    """A table, a column of it, and the one that names the project."""
    for row in ws.rows("privacy.text_columns"):
        for column in sorted(REFERENCES.intersection(row["columns"])):
            yield row["table_name"], column, "id" if row["table_name"] == "projects" else "project_id"
