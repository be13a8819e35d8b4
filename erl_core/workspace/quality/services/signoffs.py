"""Freezing a result under a name."""

import hashlib
import zipfile
from pathlib import Path

from erl_core.domain.errors import InputError
from erl_core.intake.formats.writing import write_table
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.downloads import Download
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.quality.services.reports import as_html, as_json, build_report
from erl_core.workspace.quality.store.assessments import known_of
from erl_core.workspace.quality.store.signoffs import Signoff, add_signoff, all_signoffs, mark_withdrawn
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.results.services.results import overview
from erl_core.workspace.review.store.labels import labels_stamp
from erl_core.workspace.review.store.rows import NOTE_LENGTH

LONGEST_NAME = 80
CHANGED = "The result has changed since you saw it, by a new run or new answers. Look it over, and sign off again."


@allow(Role.ANALYST)
def result_stamp(actor: Actor, project_id: str, run_id: str | None = None) -> str:
    """Stands for a run, by default the one in force, and the answers on it. `sign_off` takes the one that was seen."""
    return f"{run_id or run_in_force(actor.ws, project_id).id}-{labels_stamp(actor.ws, project_id)}"


@allow(Role.MANAGER)
def sign_off(actor: Actor, project_id: str, name: str, by: tuple[str, ...] = (), seen: str | None = None) -> Signoff:
    """Write the result, its report, the settings and the hashes into one archive that never changes.

    Signing the same result under the same name again gives the sign-off that there is.
    """
    ws, name, seen = actor.ws, " ".join(name.split()), seen or result_stamp(actor, project_id)
    if signed := _signed_already(actor, project_id, name, seen):
        return signed
    run = run_in_force(ws, project_id)
    known = known_of(ws, run)
    report = build_report(actor, project_id, by)
    report["signed_off"] = {"name": name, "by": actor.name}
    with ws.scratch() as scratch:
        (folder := scratch / "files").mkdir()
        write_table(result_tables(actor, project_id), folder / ("clusters.csv" if run.task.clusters else "links.csv"))
        if (
            not run.task.clusters
            and run.settings.resolve != "all-partners"
            and overview(actor, project_id).counts.several
        ):
            write_table(result_tables(actor, project_id, all_partners=True), folder / "all-partners.csv")
        (folder / "report.html").write_bytes(as_html(report))
        (folder / "report.json").write_bytes(as_json(report))
        inputs = "".join(f"{file['sha256']}  {' '.join(file['name'].splitlines())}\n" for file in report["inputs"])
        (folder / "inputs.sha256").write_bytes(inputs.encode())
        files = {file.name: file for file in sorted(folder.iterdir())}
        files["settings.toml"] = run.model_folder / "settings.toml"
        _pack(files, scratch / "archive.zip")
        with ws.transaction():
            # Clerks were not held up meanwhile, so the report and the links could be of different moments.
            if signed := _signed_already(actor, project_id, name, seen):
                return signed
            if known_of(ws, run) != known:
                raise InputError(CHANGED)
            return add_signoff(ws, run, name, report["summary"], scratch / "archive.zip", actor.name, seen)


@allow(Role.MANAGER)
def withdraw_signoff(actor: Actor, project_id: str, signoff_id: str, reason: str) -> None:
    """Mark a sign-off as no longer to be used. Its download stays as it was."""
    if not (reason := " ".join(reason.split())[:NOTE_LENGTH]):
        raise InputError("Say why the sign-off is withdrawn.")
    mark_withdrawn(actor.ws, project_id, signoff_id, reason, actor.name)


@allow(Role.ANALYST)
def list_signoffs(actor: Actor, project_id: str) -> list[Signoff]:
    """Newest first."""
    return all_signoffs(actor.ws, project_id)


@allow(Role.ANALYST)
def export_signoff(actor: Actor, project_id: str, id: str) -> Download:
    for signoff in all_signoffs(actor.ws, project_id):
        if signoff.id == id:
            return Download(f"{signoff.name}{' (withdrawn)' * bool(signoff.withdrawn_at)}.zip", signoff.file)
    raise InputError("The project has no such sign-off. Choose one on the Quality screen.")


def _signed_already(actor: Actor, project_id: str, name: str, seen: str) -> Signoff | None:
    """The sign-off that this very request has made, or None if it may still make one."""
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"Give the sign-off a name of at most {LONGEST_NAME} characters.")
    for signoff in all_signoffs(actor.ws, project_id):
        if (signoff.name, signoff.result, signoff.created_by, signoff.withdrawn_at) == (name, seen, actor.name, None):
            return signoff
        if signoff.name.casefold() == name.casefold():
            raise InputError(f"There is already a sign-off named “{name}”, and it never changes. Choose another name.")
    if result_stamp(actor, project_id) != seen:
        raise InputError(CHANGED)
    return None


def _pack(files: dict[str, Path], target: Path) -> None:
    sums = ""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, file in files.items():
            archive.write(file, name)
            with file.open("rb") as stream:
                sums += f"{hashlib.file_digest(stream, 'sha256').hexdigest()}  {name}\n"
        archive.writestr("contents.sha256", sums)
