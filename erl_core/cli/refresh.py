"""`erlink refresh`: a project's next files, for a scheduled job."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from erl_core.cli.outputs import check_outputs
from erl_core.cli.terminal import printable
from erl_core.cli.workspace import DEFAULT_WORKSPACE, WorkspaceOption, existing


def refresh(
    project: Annotated[str, typer.Argument(help="The project's name or id.")],
    a: Annotated[
        Path | None, Option("--a", metavar="FILE", help="A new version of file A, or of the only file.")
    ] = None,
    b: Annotated[Path | None, Option("--b", metavar="FILE", help="A new version of file B.")] = None,
    append: Annotated[bool, Option("--append", help="Add the rows to the project's file, not replace it.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write all the links or clusters here.")] = None,
    changes: Annotated[
        Path | None, Option(metavar="FILE", help="Write the links that are new, changed or withdrawn here.")
    ] = None,
    drop_answers: Annotated[
        bool, Option("--drop-answers", help="Go on without the answers if there is no id for them to follow.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print the counts, notes and warnings as JSON.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Link new files with a project's settings, model and answers, even while it is served."""
    from erl_core.services.control import run_command

    check_outputs([out, changes], [a, b, workspace / "projects"])
    paths = {name: path and path.resolve() for name, path in {"a": a, "b": b, "out": out, "changes": changes}.items()}
    report = run_command(
        existing(workspace), "refresh", project=project, append=append, drop_answers=drop_answers, **paths
    )
    summary = (
        "Run {run} links {linked:,} of {records:,} records. Links: {new:,} new, {changed:,} changed, "
        "{withdrawn:,} withdrawn. Awaiting review: {awaiting_review:,}."
    )
    for line in [*report["notes"], *(f"Warning: {text}" for text in report["warnings"]), summary.format_map(report)]:
        typer.echo(printable(line), err=True)
    if as_json:
        typer.echo(json.dumps(report))
