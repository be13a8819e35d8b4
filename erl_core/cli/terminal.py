"""Text that is safe to print. A message may quote a file, whose control characters must not reach the terminal."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from erl_core.domain.settings import Settings


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def tell(*lines: str) -> None:
    """On standard error, which leaves standard output to results."""
    for line in lines:
        typer.echo(printable(line), err=True)


def compared(settings: "Settings") -> str:
    fields = ", ".join(f"{pair.name} ({pair.kind})" for pair in settings.fields)
    return f"Compared {fields}."
