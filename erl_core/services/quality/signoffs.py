"""Freezing a result under a name."""

import hashlib
import zipfile
from pathlib import Path

from erl_core.domain.errors import InputError
from erl_core.intake.formats.writing import write_table
from erl_core.services.access import Actor, Role, allow
from erl_core.services.downloads import Download
from erl_core.services.quality.reports import as_html, as_json, build_report
from erl_core.services.results.exports import result_tables
from erl_core.store.assessments import known_of
from erl_core.store.runs import run_in_force
from erl_core.store.signoffs import Signoff, add_signoff, all_signoffs

LONGEST_NAME = 80


@allow(Role.MANAGER)
def sign_off(actor: Actor, project_id: str, name: str, by: tuple[str, ...] = ()) -> Signoff:
    """Write the result, its report, the settings and the hashes into one archive that never changes."""
    ws, name = actor.ws, " ".join(name.split())
    _check_name(actor, project_id, name)
    run = run_in_force(ws, project_id)
    known = known_of(ws, run)
    report = build_report(actor, project_id, by)
    report["signed_off"] = {"name": name, "by": actor.name}
    with ws.scratch() as scratch:
        (folder := scratch / "files").mkdir()
        write_table(result_tables(actor, project_id), folder / ("clusters.csv" if run.one_file else "links.csv"))
        (folder / "report.html").write_bytes(as_html(report))
        (folder / "report.json").write_bytes(as_json(report))
        inputs = "".join(f"{file['sha256']}  {' '.join(file['name'].splitlines())}\n" for file in report["inputs"])
        (folder / "inputs.sha256").write_bytes(inputs.encode())
        files = {file.name: file for file in sorted(folder.iterdir())}
        files["settings.toml"] = run.model_folder / "settings.toml"
        _pack(files, scratch / "archive.zip")
        with ws.transaction():
            # Clerks were not held up meanwhile, so the report and the links could be of different moments.
            if run_in_force(ws, project_id).id != run.id or known_of(ws, run) != known:
                raise InputError("An answer or a run arrived while the result was being frozen. Sign off again.")
            _check_name(actor, project_id, name)
            return add_signoff(ws, run, name, report["summary"], scratch / "archive.zip", actor.name)


@allow(Role.ANALYST)
def list_signoffs(actor: Actor, project_id: str) -> list[Signoff]:
    """Newest first."""
    return all_signoffs(actor.ws, project_id)


@allow(Role.ANALYST)
def export_signoff(actor: Actor, project_id: str, id: str) -> Download:
    for signoff in all_signoffs(actor.ws, project_id):
        if signoff.id == id:
            return Download(f"{signoff.name}.zip", signoff.file)
    raise InputError("The project has no such sign-off. Choose one on the Quality screen.")


def _check_name(actor: Actor, project_id: str, name: str) -> None:
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"Give the sign-off a name of at most {LONGEST_NAME} characters.")
    if any(signoff.name.casefold() == name.casefold() for signoff in all_signoffs(actor.ws, project_id)):
        raise InputError(f"There is already a sign-off named “{name}”, and it never changes. Choose another name.")


def _pack(files: dict[str, Path], target: Path) -> None:
    sums = ""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, file in files.items():
            archive.write(file, name)
            with file.open("rb") as stream:
                sums += f"{hashlib.file_digest(stream, 'sha256').hexdigest()}  {name}\n"
        archive.writestr("contents.sha256", sums)
