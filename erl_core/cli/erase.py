"""`erlink erase`: a record, from all that a project keeps."""

from typing import Annotated, Any

import typer
from typer import Option

from erl_core.cli.terminal import tell
from erl_core.cli.workspace import DEFAULT_WORKSPACE, WorkspaceOption, existing
from erl_core.domain.wording import count


def erase(
    project: Annotated[str, typer.Argument(help="The project's name or id.")],
    record_id: Annotated[str, typer.Argument(help="The record's id, or its row number in the file in force.")],
    source: Annotated[
        str | None, Option(metavar="NAME", help="Its source, such as a or b, if several have this id.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Erase this one record without asking.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Remove a record's values and id from a project, for good, even while it is served."""
    from erl_core.workspace.control import run_command

    plan = run_command(existing(workspace), "erase-plan", project=project, record_id=record_id, source=source)
    if not plan:
        tell("This record has been erased already.")
        return
    tell(_described(plan["record"]), "It will go from:", *(f"  {place}" for place in plan["places"]))
    records = [plan["record"]]
    for other in plan["others"]:
        tell(f"Linked to it: {_described(other)}")
        if yes:
            tell("  That one stays. Erase it with a command of its own.")
        elif typer.confirm("Erase that one too?", err=True):
            records.append(other)
    tell(plan["not_covered"])
    if not yes:
        typer.confirm("Erase for good?", abort=True, err=True)
    named = [(record["source"], record["id"]) for record in records]
    erased = run_command(workspace, "erase", project_id=plan["project_id"], records=named)
    tell(f"Erased {count(erased, 'record')}.")


def _described(record: dict[str, Any]) -> str:
    return f"{record['id']} in {record['source']}: {', '.join(filter(None, record['cells'].values()))[:200]}"
