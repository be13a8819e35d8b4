"""What `link` and `dedupe` share: check the targets, run on the chosen engine, and write."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from erl_core.cli.options import settings_from
from erl_core.cli.progress import progress_bar
from erl_core.cli.spark import run_on_spark
from erl_core.cli.terminal import printable
from erl_core.intake.outputs import check_outputs

if TYPE_CHECKING:
    from erl_core.domain.records import Records
    from erl_core.workflows.file_linking import Linked


def run_linkage(a: str, b: str | None, out: str, given: Mapping[str, Any], more: Sequence[str] = ()) -> "Linked | None":
    """Run with a command's options. Spark keeps its result out of this process, so it gives None.

    The paths are text, since for Spark they may be URLs. `more` are the other files that the command will write.
    """
    if given["engine"] == "spark":
        run_on_spark(a, b, out, given)
        return None

    with _importing():
        from erl_core.intake.formats.writing import check_target, write_table
        from erl_core.linkage.saving import MODEL_FILES, check_model_folder, load_model, save_model
        from erl_core.workflows.file_linking import link_files

    model_files = [given["save_model"] / name for name in MODEL_FILES] if given["save_model"] else []
    check_outputs([out, *more, *model_files], [a, b, given["labels"], given["config"]])
    for target in (out, *more):
        check_target(target, replace=given["replace"])
    if given["save_model"]:
        check_model_folder(given["save_model"])
    model = load_model(given["model"]) if given["model"] else None
    settings = settings_from(given, model.settings if model else None)
    with progress_bar() as progress:
        linked = link_files(a, b, settings, given["labels"], model, progress, carry=given["carry"])
        progress("Writing", 0.98)
        write_table(linked.table, out, replace=given["replace"])
        if given["save_model"]:
            save_model(linked.run.model, given["save_model"])
    fields = ", ".join(f"{pair.name} ({pair.kind})" for pair in linked.run.settings.fields)
    read = map(_how_read, dict.fromkeys([linked.a, linked.b]))
    for line in (*read, f"Compared {fields}.", *linked.run.notes):
        typer.echo(printable(line), err=True)
    return linked


@contextmanager
def _importing() -> Iterator[None]:
    """Modules last until the end, so the garbage collector need not look through them again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _how_read(records: "Records") -> str:
    from erl_core.intake.values.profiles import reading_in_words

    known_by = f"ids in “{' + '.join(records.id_columns)}”" if records.id_columns else "row numbers as ids"
    read_as = reading_in_words(records.format, records.read, records.sheets)
    return f"Read {len(records):,} records from {records.name}, with {known_by}: {read_as}."
