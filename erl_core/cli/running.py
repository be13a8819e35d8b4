"""What `link` and `dedupe` share: check the targets, run on the chosen engine, and write."""

import gc
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from erl_core.cli.options import settings_from
from erl_core.cli.progress import progress_bar
from erl_core.cli.spark import run_on_spark
from erl_core.cli.terminal import printable
from erl_core.domain.errors import InputError

if TYPE_CHECKING:
    from erl_core.domain.records import Records
    from erl_core.workflows.file_linking import Linked


def run_linkage(a: str, b: str | None, out: str, given: Mapping[str, Any]) -> "Linked | None":
    """Run with a command's options. Spark keeps its result out of this process, so it gives None.

    The paths are text, since for Spark they may be URLs.
    """
    keep_inputs(Path(out), [a, b, given["labels"]])
    if given["engine"] == "spark":
        run_on_spark(a, b, out, given)
        return None

    with _importing():
        from erl_core.intake.formats.writing import check_target, write_table
        from erl_core.linkage.saving import load_model, save_model
        from erl_core.workflows.file_linking import link_files

    check_target(out)
    if given["save_model"]:
        _check_folder(given["save_model"])
    model = load_model(given["model"]) if given["model"] else None
    settings = settings_from(given, model.settings if model else None)
    with progress_bar() as progress:
        linked = link_files(a, b, settings, given["labels"], model, progress)
        progress("Writing", 0.98)
        write_table(linked.table, out)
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


def keep_inputs(out: Path, inputs: Iterable[Path | str | None]) -> None:
    existing = [Path(path).resolve() for path in inputs if path and Path(path).exists()]
    if out.exists() and any(out.samefile(path) or (out.suffix and out.resolve() in path.parents) for path in existing):
        raise InputError(f"{out} is one of the input files, and would be overwritten. Choose another name.")


def _check_folder(folder: Path) -> None:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"The model cannot be saved in {folder}. Name a folder that you may write to.")
