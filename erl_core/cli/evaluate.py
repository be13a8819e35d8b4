"""`erlink evaluate`: the error rates of a result, given the truth."""

import json
from dataclasses import asdict
from typing import Annotated, Any

import typer

from erl_core.cli.terminal import tell

_LINES = {
    "records": "Records",
    "links": "Links",
    "correct": "Correct links",
    "matchable": "Records with a true partner",
    "flr": "False links (FLR)",
    "mmr": "Missed matches (MMR)",
    "precision": "Precision, over pairs",
    "recall": "Recall, over pairs",
    "f1": "F1",
    "fdr": "False pairs among those linked (FDR)",
    "fnr": "True pairs not linked (FNR)",
    "fpr": "Other pairs linked (FPR)",
    "bcubed_precision": "B-cubed precision",
    "bcubed_recall": "B-cubed recall",
    "bcubed_f1": "B-cubed F1",
}


def evaluate(
    result: Annotated[str, typer.Argument(help="Links, clusters or entities, as erlink writes them.")],
    truth: Annotated[
        str, typer.Option(metavar="FILE", help="Every true pair, or each record's source, id and entity.")
    ],
    b: Annotated[str | None, typer.Option("--b", metavar="FILE", help="File B, whose size the FPR needs.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score links, clusters or entities against the truth."""
    from erl_core.workflows import evaluating

    figures = asdict(evaluating.evaluate(result, truth, b, lambda text: tell(f"Warning: {text}")))
    if as_json:
        typer.echo(json.dumps(figures))
        return
    columns = [figures]
    if figures.get("labelled"):
        columns += [figures["labelled_rates"], figures["overall"]]
        typer.echo(_line("", ["Without labels", "By a label", "All"]))
    for key, title in _LINES.items():
        if key in figures:
            typer.echo(_line(title, [_shown(key, column[key]) for column in columns]))


def _line(title: str, cells: list[str]) -> str:
    return f"{title:<38}" + "".join(f"{cell:>16}" for cell in cells)


def _shown(key: str, value: Any) -> str:
    if value is None:
        return "needs --b"
    return f"{value:,}" if isinstance(value, int) else f"{value:.2e}" if key == "fpr" else f"{value:.4f}"
