"""What `link`, `dedupe` and `unify` share: check the targets, run on the chosen engine, and write."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from erl_core.cli.merging import retired_path
from erl_core.cli.options import settings_from
from erl_core.cli.progress import progress_bar
from erl_core.cli.spark import run_on_spark
from erl_core.cli.terminal import compared, tell
from erl_core.intake.outputs import check_outputs

if TYPE_CHECKING:
    from erl_core.domain.results import Model
    from erl_core.domain.settings import Settings
    from erl_core.workflows.linked import Linked


def run_linkage(a: str, b: str | None, out: str, given: Mapping[str, Any], more: Sequence[str] = ()) -> "Linked | None":
    """Run with a command's options. Spark keeps its result out of this process, so it gives None.

    The paths are text, since for Spark they may be URLs. `more` are the other files that the command will write.
    """
    if given["engine"] == "spark":
        run_on_spark(a, b, out, given)
        return None

    with importing():
        from erl_core.intake.formats.writing import write_table
        from erl_core.intake.values.profiles import how_read
        from erl_core.model.saving import save_model
        from erl_core.workflows.file_linking import link_files

    previous, address = given.get("previous"), (given["address"] or ()) if given.get("households") else None
    check_targets([out, *more, *([retired_path(out)] if previous else [])], [a, b, previous], given)
    model, settings = model_and_settings(given)
    with progress_bar() as progress:
        linked = link_files(
            a, b, settings, given["labels"], model, progress, carry=given["carry"], previous=previous, address=address
        )
        progress("Writing", 0.98)
        write_table(linked.table, out, replace=given["replace"])
        if previous:
            write_table(linked.retired, retired_path(out), replace=given["replace"])
        if given["save_model"]:
            save_model(linked.run.model, given["save_model"])
    report_on(linked, given)
    tell(*map(how_read, dict.fromkeys((linked.a, linked.b))), *compared(linked.run.settings, settings))
    tell(*linked.left_out, *linked.notes)
    return linked


def check_targets(tables: Sequence[str], inputs: Sequence[str | None], given: Mapping[str, Any]) -> None:
    """Refuse the tables, or the model, that could not be written, before the work that would fill them."""
    from erl_core.intake.formats.writing import check_target
    from erl_core.model.saving import MODEL_FILES, check_model_folder

    model_files = [given["save_model"] / name for name in MODEL_FILES] if given["save_model"] else []
    check_outputs([*tables, *model_files, given.get("report")], [*inputs, given["labels"], given["config"]])
    for target in tables:
        check_target(target, replace=given["replace"])
    if given["save_model"]:
        check_model_folder(given["save_model"])
    if given.get("report"):
        from erl_core.charts.report import check_report_path

        check_report_path(given["report"])


def report_on(linked: "Linked", given: Mapping[str, Any]) -> None:
    if given.get("report"):
        from erl_core.charts.report import write_report
        from erl_core.workflows.reporting import report_of

        write_report(report_of(linked), given["report"])


def model_and_settings(given: Mapping[str, Any]) -> tuple["Model | None", "Settings"]:
    from erl_core.model.saving import load_model

    model = load_model(given["model"]) if given["model"] else None
    return model, settings_from(given, model.settings if model else None)


@contextmanager
def importing() -> Iterator[None]:
    """Modules last until the end, so the garbage collector need not look through them again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(100_000)  # Nor through the millions of small objects of a large clustering.
        gc.enable()
