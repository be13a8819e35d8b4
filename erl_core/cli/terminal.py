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


def compared(settings: "Settings", asked: "Settings | None" = None) -> list[str]:
    """What a run used, and what it learnt beyond the settings that were `asked` for."""
    from erl_core.intake.pairing.wording import how_compared

    fields = ", ".join(f"{pair.name} ({pair.kind})" for pair in settings.fields)
    learnt = [f"In {pair.name}, {how}." for pair in settings.fields if (how := how_compared(pair))]
    if asked and asked.k != settings.k:
        learnt.append(f"Partners often stood last among the candidates, so k was raised to {settings.k}.")
    return [f"Compared {fields}.", *learnt]
