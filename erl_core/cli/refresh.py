"""`erlink refresh`: a project's next files, for a scheduled job."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from erl_core.cli import options
from erl_core.cli.terminal import tell
from erl_core.cli.workspace import DEFAULT_WORKSPACE, WorkspaceOption, existing
from erl_core.domain.consent import MOST_CHANGE
from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import address_of
from erl_core.intake.outputs import check_outputs


def refresh(
    project: Annotated[str, typer.Argument(help="The project's name or id.")],
    a: Annotated[
        str | None, Option("--a", metavar="FILE", help="A new version of file A, or of the only file.")
    ] = None,
    b: Annotated[str | None, Option("--b", metavar="FILE", help="A new version of file B.")] = None,
    source: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="A new version of one of many sources. Repeatable.")
    ] = None,
    append: Annotated[bool, Option("--append", help="Add the rows to the project's file, not replace it.")] = False,
    out: Annotated[str | None, Option(metavar="FILE", help="Write all the links or clusters here.")] = None,
    changes: Annotated[
        str | None, Option(metavar="FILE", help="Write the links that are new, changed or withdrawn here.")
    ] = None,
    drop_answers: Annotated[
        bool, Option("--drop-answers", help="Go on without the answers if no id says which record is which.")
    ] = False,
    replace: options.Replace = False,
    max_drop: Annotated[
        float,
        Option(metavar="SHARE", min=0, max=1, help="Refuse a larger fall in links or rows, such as 0.1 for a tenth."),
    ] = MOST_CHANGE,
    carry: Annotated[bool, Option("--carry", help="Also write the original columns of the records.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the counts, notes and warnings as JSON.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Link new files with a project's settings, model and answers, even while it is served.

    A file that was taken from one of the app's databases is read from there again, unless another is given.
    """
    from erl_core.workspace.control import run_command

    sources = {name: file for name, _, file in (one.partition("=") for one in source or ())}
    if not all(sources.values()) or len(sources) < len(source or ()):
        raise InputError("Give --source once for each source, as its name and its file: --source deaths=new.csv")
    check_outputs([out, changes], [a, b, *sources.values(), workspace / "projects", workspace / "erlink.duckdb"])
    paths = {name: path and _anywhere(path) for name, path in {"a": a, "b": b, "out": out, "changes": changes}.items()}
    report = run_command(
        existing(workspace),
        "refresh",
        project=project,
        append=append,
        drop_answers=drop_answers,
        replace=replace,
        max_drop=max_drop,
        carry=carry,
        sources={name: _anywhere(file) for name, file in sources.items()},
        **paths,
    )
    summary = (
        "Run {run} links {linked:,} of {records:,} records. Links: {new:,} new, {changed:,} changed, "
        "{withdrawn:,} withdrawn. Awaiting review: {awaiting_review:,}."
    )
    tell(*report["notes"], *(f"Warning: {text}" for text in report["warnings"]), summary.format_map(report))
    if as_json:
        typer.echo(json.dumps(report))


def _anywhere(given: str) -> str:
    """The server may be in another folder."""
    return address.anywhere() if (address := address_of(given)) else str(Path(given).resolve())
