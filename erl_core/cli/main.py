"""The `erlink` command. Each command imports what it needs when it runs, so that `--help` answers at once."""

import sys
from typing import Annotated

import typer

from erl_core.cli import inspect, workspace
from erl_core.domain.errors import ErlinkError

app = typer.Typer(
    help="Link the records of two files, or find the duplicates in one.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # A rich traceback could print record values.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(workspace.serve)
app.command()(workspace.demo)
app.command()(inspect.inspect)
app.command()(workspace.backup)
app.command()(workspace.restore)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"erlink {version('erlink')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app(prog_name="erlink")
    except ErlinkError as error:
        # A message may quote a file, whose control characters must not reach the terminal.
        message = "".join(c if c.isprintable() or c == "\n" else " " for c in str(error))
        typer.echo(f"Error: {message}", err=True)
        sys.exit(2)
    except MemoryError:
        typer.echo("Error: out of memory. Close other programs, compare fewer fields or lower -k.", err=True)
        sys.exit(1)
