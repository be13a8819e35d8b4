"""Sign-offs, whose files change only when a record is erased, and the targets that a result is held to."""

import hashlib
import zipfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from erl_core.evaluation.verdicts import Targets
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.workspace import Workspace, new_id

CONTENTS = "contents.sha256"


@dataclass(frozen=True)
class Signoff:
    id: str
    project_id: str
    name: str
    run_number: int
    summary: str
    """The sentence on its errors, as it stood."""
    sha256: str
    created_by: str
    created_at: datetime
    file: Path
    result: str | None
    """Stands for the run and the answers that were signed, what they were judged by, and the report's columns."""
    withdrawn_by: str | None
    withdrawn_at: datetime | None
    withdrawn_because: str | None
    redacted_at: datetime | None


@dataclass(frozen=True)
class Effort:
    """What people did outside audits."""

    cases_reviewed: int
    answers: int
    unsure: int
    cases_settled: int
    cases_corrected: int
    clerks: int
    minutes: float
    records_imported: int


def pack(files: dict[str, Path], target: Path) -> None:
    """Write an archive of these files, with their hashes."""
    sums = ""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, file in files.items():
            archive.write(file, name)
            with file.open("rb") as stream:
                sums += f"{hashlib.file_digest(stream, 'sha256').hexdigest()}  {name}\n"
        archive.writestr(CONTENTS, sums)


def add_signoff(
    ws: Workspace, run: StoredRun, name: str, summary: str, archive: Path, user: str, result: str
) -> Signoff:
    signoff_id = new_id()
    with archive.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    ws.place(archive, _file(ws, run.project_id, signoff_id))
    facts = {"name": name, "run_number": run.number, "summary": summary, "sha256": digest, "user": user}
    ws.run("signoffs.add", id=signoff_id, project_id=run.project_id, result=result, **facts)
    return next(signoff for signoff in all_signoffs(ws, run.project_id) if signoff.id == signoff_id)


def all_signoffs(ws: Workspace, project_id: str) -> list[Signoff]:
    """Newest first."""
    rows = ws.rows("signoffs.all", project_id=project_id)
    return [Signoff(**row, file=_file(ws, project_id, row["id"])) for row in rows]


def mark_withdrawn(ws: Workspace, project_id: str, signoff_id: str, reason: str, user: str) -> None:
    ws.run("signoffs.withdraw", id=signoff_id, project_id=project_id, reason=reason, user=user)


def get_targets(ws: Workspace, project_id: str) -> Targets:
    return Targets(**ws.one("signoffs.targets", project_id=project_id) or {})


def put_targets(ws: Workspace, project_id: str, targets: Targets) -> None:
    ws.run("signoffs.set_targets", project_id=project_id, flr=targets.flr, mmr=targets.mmr)


def review_effort(ws: Workspace, project_id: str) -> Effort:
    return Effort(**ws.rows("signoffs.effort", project_id=project_id)[0])


def _file(ws: Workspace, project_id: str, signoff_id: str) -> Path:
    return ws.folder(project_id) / "signoffs" / f"{signoff_id}.zip"
