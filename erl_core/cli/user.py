"""`erlink user`: makes the first manager, and lets the operator back in. The Team screen does the rest."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from erl_core.cli.workspace import DEFAULT_WORKSPACE, WorkspaceOption, existing

app = typer.Typer(help="Manage accounts, even while the workspace is served.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The name to sign in with. With OIDC, the person's email address.")]
FromStdin = Annotated[bool, typer.Option("--password-stdin", help="Read the password from standard input.")]


class RoleName(StrEnum):
    """The services' roles again, since importing those would slow `--help` down."""

    CLERK = "clerk"
    ANALYST = "analyst"
    MANAGER = "manager"


@app.command()
def add(
    name: Name,
    role: Annotated[RoleName, typer.Option(help="What the account may do.")] = RoleName.MANAGER,
    password_stdin: FromStdin = False,
    no_password: Annotated[bool, typer.Option("--no-password", help="Allow sign-in through OIDC only.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Add an account. Once there is one, everybody has to sign in."""
    from erl_core.workspace.control import run_command

    secret = None if no_password else _ask_password(password_stdin)
    name = run_command(workspace, "user-add", name=name, role=role, password=secret)
    typer.echo(f"Added the {role} {name} to {workspace}.", err=True)


@app.command()
def password(name: Name, password_stdin: FromStdin = False, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Set an account's password, and end its sessions."""
    from erl_core.workspace.control import run_command

    run_command(existing(workspace), "user-change", name=name, password=_ask_password(password_stdin))
    typer.echo(f"Changed the password of {name}.", err=True)


@app.command("list")
def list_(workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """List the accounts."""
    from erl_core.workspace.control import run_command

    for account in run_command(existing(workspace), "user-list"):
        typer.echo(f"{account['name']}\t{account['role']}\t{'enabled' if account['enabled'] else 'disabled'}")


def _ask_password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
