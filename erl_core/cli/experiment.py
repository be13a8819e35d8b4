"""`erlink experiment`: methods side by side on labelled records."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from erl_core.cli import options
from erl_core.cli.progress import progress_bar
from erl_core.cli.terminal import tell
from erl_core.domain.errors import InputError
from erl_core.intake.outputs import check_outputs

if TYPE_CHECKING:
    import pandas as pd

METHODS = ("auto", "all-but-one", "fellegi-sunter", "jw-mec", "jw-logistic", "cosine-mec", "cosine-logistic")
CHARTS = "charts.html"


def experiment(
    a: Annotated[str, typer.Argument(help="The file whose records each look for a partner.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the CSV tables and charts.html.")],
    b: Annotated[str | None, typer.Argument(help="Leave it out to compare methods on duplicates in A.")] = None,
    truth: Annotated[str | None, Option(metavar="FILE", help="Every true pair, as an A id and a B id.")] = None,
    labels: Annotated[
        str | None,
        Option(metavar="FILE", help="Instead of --truth: a random sample of A, each with all its partners."),
    ] = None,
    methods: Annotated[
        list[str] | None, Option("--method", metavar="NAME", help=f"Repeatable.  [default: {', '.join(METHODS)}]")
    ] = None,
    ks: Annotated[list[int] | None, Option("-k", metavar="N", help="Repeatable.  [default: 1, 5, 50]")] = None,
    seeds: Annotated[
        list[int] | None, Option("--seed", metavar="N", help="One for each split. Repeatable.  [default: 42, 43, 44]")
    ] = None,
    both_forms: Annotated[bool, Option("--fine-tune", help="Also run each method's fine-tuned form.")] = False,
    fractions: Annotated[
        list[float] | None,
        Option("--fraction", metavar="P", help="A training fraction for the subsample assessment. Repeatable."),
    ] = None,
    estimate: Annotated[bool, Option("--estimate", help="Only say how long it would take.")] = False,
    id: options.Id = None,
    id_b: options.IdB = None,
    row_numbers: options.RowNumbers = False,
    config: options.Config = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    header_row: options.HeaderRow = None,
    names: options.Names = None,
    widths: options.Widths = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
) -> None:
    """Compare methods on labelled records.

    Each method trains on half of them and is tested on the other half. The same command goes on where it stopped.
    """
    settings, known = options.settings_from(locals()), truth or labels
    if known is None or (truth and labels):
        raise InputError("Give either --truth, with every true pair, or --labels, with a random labelled sample.")
    from erl_core.domain.experiments import TABLES, Plan
    from erl_core.intake.labels import read_labels
    from erl_core.intake.records import load_records
    from erl_core.workflows.experiments.running import run_experiment, work_left
    from erl_core.workflows.experiments.trials import Bench

    plan = Plan.of(methods=methods or METHODS, ks=ks, seeds=seeds, fine_tune=both_forms, fractions=fractions)
    check_outputs([out / "trials", out / CHARTS, *(out / f"{name}.csv" for name in TABLES)], [a, b, known, config])
    left = load_records(a, settings.a)
    right = left if b is None else load_records(b, settings.b)
    tell(*dict.fromkeys(left.notes + right.notes))
    sample = read_labels(known, left.ids, right.ids, truth=truth is not None)
    cache = out / "trials" / "cache"
    bench = Bench(left, right, sample, settings, out / "trials", None if os.environ.get("ERLINK_CACHE") else cache)
    seconds = work_left(bench, plan)
    expected = f"{sum(seconds) / 60:,.1f} minutes on a CPU"
    typer.echo(f"{sum(map(bool, seconds))} of {len(seconds)} trials to run: roughly {expected}.", err=not estimate)
    if estimate:
        return
    try:
        (out / "trials").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}. Name a folder that you may write to.") from None
    with progress_bar() as progress:
        tables = run_experiment(bench, plan, progress)
    shutil.rmtree(cache, ignore_errors=True)  # Embeddings reveal much of their text, and only a resumed run needs them.
    _write(tables, out)


def _write(tables: "dict[str, pd.DataFrame]", out: Path) -> None:
    from erl_core.charts.experiments import as_html
    from erl_core.domain.experiments import SUBSAMPLE_CAVEAT, TABLES
    from erl_core.intake.formats.writing import write_table
    from erl_core.workflows.experiments.tables import failures

    for name in TABLES:
        if name in tables:
            write_table(tables[name], out / f"{name}.csv")
        else:
            (out / f"{name}.csv").unlink(missing_ok=True)
    (draft := out / "trials" / CHARTS).write_text(as_html(tables), encoding="utf-8")
    draft.replace(out / CHARTS)
    shown = tables["methods"][["method", "k", "splits", "flr", "flr_mcse", "mmr", "mmr_mcse", "floor_mmr", "seconds"]]
    typer.echo(
        shown.to_string(index=False, na_rep="", float_format="{:.4f}".format, formatters={"seconds": "{:.1f}".format})
    )
    tell(*failures(tables["trials"]), *[SUBSAMPLE_CAVEAT] * ("subsamples" in tables), f"Wrote {out}.")
