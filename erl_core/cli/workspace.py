"""The commands that serve a workspace, add a Spark result to it, back it up and restore it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from erl_core.domain.errors import InputError

if TYPE_CHECKING:
    from erl_core.workspace.core.store.workspace import Workspace

DEFAULT_WORKSPACE = Path("workspace")
WorkspaceOption = Annotated[
    Path, typer.Option("--workspace", metavar="DIR", envvar="ERLINK_WORKSPACE", help="The folder with the projects.")
]
Port = Annotated[int, typer.Option(metavar="N", min=1, max=65535, help="The port to listen on.")]
Host = Annotated[str, typer.Option("--host", metavar="HOST", help="The address to listen on. Others need accounts.")]


def serve(workspace: WorkspaceOption = DEFAULT_WORKSPACE, host: Host = "127.0.0.1", port: Port = 8501) -> None:
    """Serve the app."""
    from erl_core.server import serving

    serving.serve(workspace, host, port, _greet)


def demo(workspace: WorkspaceOption = DEFAULT_WORKSPACE, port: Port = 8501) -> None:
    """Serve the app, with an example project of made-up people."""
    from erl_core.server import serving
    from erl_core.workspace.core.services.access import local_actor
    from erl_core.workspace.runs.services.example import ensure_example

    def prepare(ws: "Workspace", url: str) -> None:
        typer.echo("Preparing the example...", err=True)
        ensure_example(local_actor(ws))
        _greet(ws, url)

    serving.serve(workspace, "127.0.0.1", port, prepare)


def open_extract(
    folder: Annotated[Path, typer.Argument(help="The folder with the hard cases that --engine spark wrote.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="The project's name.")] = None,
) -> None:
    """Open a Spark result as a project, to review and audit it."""
    from erl_core.workspace.control import run_command

    name = run_command(workspace, "open", folder=folder.resolve(), name=name)
    typer.echo(f"Made the project “{name}” in {workspace}.", err=True)


def backup(
    file: Annotated[Path, typer.Argument(help="The zip file to write.")], workspace: WorkspaceOption = DEFAULT_WORKSPACE
) -> None:
    """Copy a workspace into one file, even while it is served."""
    from erl_core.workspace.control import run_command

    size = run_command(existing(workspace), "backup", target=file.resolve())
    typer.echo(f"Backed up {workspace} to {file} ({size / 1e6:,.1f} MB).", err=True)


def restore(
    file: Annotated[Path, typer.Argument(help="A file that backup wrote.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Make a new workspace from a backup."""
    from erl_core.workspace.core.store.backups import restore_backup

    restore_backup(file, workspace.resolve())
    typer.echo(f"Restored {file} to {workspace}.", err=True)


def existing(workspace: Path) -> Path:
    """For commands that would do nothing useful in a new workspace."""
    from erl_core.workspace.core.store.workspace import DATABASE

    if not (workspace / DATABASE).is_file():
        raise InputError(f"{workspace} is not a workspace. Give the folder that erlink serves, with --workspace.")
    return workspace


def _greet(ws: "Workspace", url: str) -> None:
    typer.echo(f"Open {url} in a browser. The work is kept in {ws.path}. Ctrl+C stops the server.", err=True)
