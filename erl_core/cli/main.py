"""The `erlink` command. Each command imports what it needs when it runs, so that `--help` answers at once."""

import io
import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from erl_core.cli import (
    dedupe,
    erase,
    evaluate,
    experiment,
    inspect,
    link,
    refresh,
    standardise,
    unify,
    user,
    workspace,
)
from erl_core.cli.terminal import tell
from erl_core.domain.errors import ErlinkError
from erl_core.domain.failures import DISK_FULL, is_disk_full
from erl_core.domain.memory import share_one_heap
from erl_core.intake.databases.addresses import holds_password


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """The parser's complaints quote an argument that is out of place."""
        try:
            return super().invoke(ctx)
        except Exception as error:
            if hasattr(error, "message"):
                error.message = _without_passwords(str(error.message))
            raise


def _without_passwords(message: str) -> str:
    for given in filter(holds_password, (re.sub(r"^--[\w-]+=", "", argument) for argument in sys.argv)):
        message = message.replace(given, "<URL>").replace(str(Path(given)), "<URL>")
    return message


app = typer.Typer(
    cls=_Commands,
    help="Link the records of two files or of many, or find the duplicates in one.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # A rich traceback could print record values.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(workspace.serve)
app.command()(workspace.demo)
app.command()(link.link)
app.command()(dedupe.dedupe)
app.command()(unify.unify)
app.command()(standardise.standardise)
app.command()(evaluate.evaluate)
app.command()(inspect.inspect)
app.command()(experiment.experiment)
app.command("open")(workspace.open_extract)
app.add_typer(user.app, name="user")
app.command()(refresh.refresh)
app.command()(erase.erase)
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
    # Redirected output on Windows is in a code page that lacks most letters. Standard error already escapes them.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Looking for them reads a file of each installed package, and one that logs would see what is validated.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # After each product, OpenBLAS's threads would spin for 2**28 cycles on the cores that ours need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    share_one_heap()
    try:
        app(prog_name="erlink")
    except ErlinkError as error:
        tell(f"Error: {_without_passwords(str(error))}")
        sys.exit(2)
    except MemoryError:
        tell("Error: out of memory. Close other programs, compare fewer fields or lower -k.")
        sys.exit(1)
    except OSError as error:
        if not is_disk_full(error):
            raise
        tell(f"Error: {DISK_FULL}")
        sys.exit(1)
