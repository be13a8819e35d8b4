"""Freezing a result under a name."""

import hashlib
import json

from erl_core.domain.errors import InputError
from erl_core.intake.formats.writing import write_table
from erl_core.workspace.core.services.access import Actor, Role, allow, guarded
from erl_core.workspace.core.services.downloads import Download
from erl_core.workspace.core.store.erasures import erasure_ids
from erl_core.workspace.core.store.runs import get_run, run_in_force
from erl_core.workspace.quality.services.reports import as_html, as_json, build_report
from erl_core.workspace.quality.store.assessments import known_of
from erl_core.workspace.quality.store.signoffs import (
    Signoff,
    add_signoff,
    all_signoffs,
    get_targets,
    mark_withdrawn,
    pack,
)
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.results.services.results import overview
from erl_core.workspace.review.store.rows import NOTE_LENGTH

LONGEST_NAME = 80
CHANGED = (
    "The result has changed since you saw it, or its targets, truth or audit have. Look it over, and sign off again."
)


list_signoffs = guarded(Role.ANALYST, all_signoffs)


@allow(Role.ANALYST)
def result_stamp(actor: Actor, project_id: str, run_id: str | None = None) -> str:
    """Stands for a run, by default the one in force, with its answers, and after a space for what it is judged by.

    `sign_off` takes the one that was seen.
    """
    run = get_run(actor.ws, project_id, run_id) if run_id else run_in_force(actor.ws, project_id)
    known, targets = known_of(actor.ws, run), get_targets(actor.ws, project_id)
    truth, audit = known.truth and (known.truth.id, known.truth.covers), known.audit and known.audit.id
    return f"{run.id}-{known.labels} {_digest(truth, audit, known.answers, targets.flr, targets.mmr)}"


def since_signing(signoff: Signoff, stamp: str) -> str:
    """What is no longer as it was signed, or "". Those of earlier releases know their result at most."""
    changes = (
        "The result is no longer this one: another run is in force, or there are new answers.",
        "The targets, the truth or the audit have changed since, so its report is not today's.",
    )
    parts = zip((signoff.result or "").split(), stamp.split(), changes, strict=False)
    return next((change for then, now, change in parts if then != now), "")


@allow(Role.MANAGER)
def sign_off(actor: Actor, project_id: str, name: str, by: tuple[str, ...] = (), seen: str | None = None) -> Signoff:
    """Write the result, its report, the settings and the hashes into one archive that never changes.

    Asking for the very same again gives the sign-off that there is.
    """
    ws, name, seen = actor.ws, " ".join(name.split()), seen or result_stamp(actor, project_id)
    if signed := _signed_already(actor, project_id, name, seen, by):
        return signed
    run, erasures = run_in_force(ws, project_id), erasure_ids(ws, project_id)
    report = build_report(actor, project_id, by)
    report["signed_off"] = {"name": name, "by": actor.name}
    with ws.scratch() as scratch:
        (folder := scratch / "files").mkdir()
        write_table(result_tables(actor, project_id), folder / ("clusters.csv" if run.task.clusters else "links.csv"))
        if run.settings.resolve != "all-partners" and overview(actor, project_id).counts.several:
            write_table(result_tables(actor, project_id, all_partners=True), folder / "all-partners.csv")
        (folder / "report.html").write_bytes(as_html(report))
        (folder / "report.json").write_bytes(as_json(report))
        inputs = "".join(f"{file['sha256']}  {' '.join(file['name'].splitlines())}\n" for file in report["inputs"])
        (folder / "inputs.sha256").write_bytes(inputs.encode())
        files = {file.name: file for file in sorted(folder.iterdir())}
        files["settings.toml"] = run.model_folder / "settings.toml"
        pack(files, scratch / "archive.zip")
        with ws.transaction():
            # Clerks were not held up meanwhile, so the report and the links could be of different moments.
            if signed := _signed_already(actor, project_id, name, seen, by):
                return signed
            if erasure_ids(ws, project_id) != erasures:
                raise InputError(CHANGED)
            return add_signoff(
                ws, run, name, report["summary"], scratch / "archive.zip", actor.name, f"{seen} {_digest(*by)}"
            )


@allow(Role.MANAGER)
def withdraw_signoff(actor: Actor, project_id: str, signoff_id: str, reason: str) -> None:
    """Mark a sign-off as no longer to be used. Its download stays as it was."""
    if not (reason := " ".join(reason.split())[:NOTE_LENGTH]):
        raise InputError("Say why the sign-off is withdrawn.")
    mark_withdrawn(actor.ws, project_id, signoff_id, reason, actor.name)


@allow(Role.ANALYST)
def export_signoff(actor: Actor, project_id: str, id: str) -> Download:
    for signoff in all_signoffs(actor.ws, project_id):
        if signoff.id == id:
            return Download(f"{signoff.name}{' (withdrawn)' * bool(signoff.withdrawn_at)}.zip", signoff.file)
    raise InputError("The project has no such sign-off. Choose one on the Quality screen.")


def _signed_already(actor: Actor, project_id: str, name: str, seen: str, by: tuple[str, ...]) -> Signoff | None:
    """The sign-off that this very request has made, or None if it may still make one."""
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"Give the sign-off a name of at most {LONGEST_NAME} characters.")
    request = (name, f"{seen} {_digest(*by)}", actor.name, None)
    for signoff in all_signoffs(actor.ws, project_id):
        if (signoff.name, signoff.result, signoff.created_by, signoff.withdrawn_at) == request:
            return signoff
        if signoff.name.casefold() == name.casefold():
            raise InputError(f"There is already a sign-off named “{name}”, and it never changes. Choose another name.")
    if result_stamp(actor, project_id) != seen:
        raise InputError(CHANGED)
    return None


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
