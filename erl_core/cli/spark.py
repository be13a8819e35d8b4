"""`--engine spark` of `link`, `dedupe` and `unify`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from erl_core.cli.options import settings_from
from erl_core.cli.progress import progress_bar
from erl_core.cli.terminal import compared, tell
from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import address_of
from erl_core.intake.outputs import check_outputs

if TYPE_CHECKING:
    from erl_core.domain.settings import Settings
    from erl_core.workflows.unifying import Link


def run_on_spark(a: str, b: str | None, out: str, given: Mapping[str, Any]) -> None:
    _refuse(given, "report", "carry", "merged", "households", "previous", "model", "save_model", "fine_tune")
    if any(map(address_of, (a, b, out))):
        raise InputError("A database's table needs the local engine. Leave out --engine spark, or give Parquet.")
    if Path(out).suffix != ".parquet":
        raise InputError(f"Spark writes a Parquet folder, so {out} must end with .parquet.")
    name = f"{Path(out).stem}-review"
    extract = Path(out).with_name(name) if Path(out).parent.is_dir() else Path(name)
    check_outputs([out, extract], [a, b, given["labels"], given["config"]])
    _require_pyspark()
    from erl_core.engines.spark.files import matching_urls, whole_url
    from erl_core.engines.spark.linking import check_settings, link_on_spark
    from erl_core.engines.spark.session import session

    check_settings(settings := settings_from(given))
    with session() as spark, progress_bar() as progress:
        # Only Spark knows which file system a bare path is on, and which files a pattern stands for.
        check_outputs([whole_url(spark, out)], [url for path in (a, b) if path for url in matching_urls(spark, path)])
        summary = link_on_spark(spark, a, b, out, extract, settings, given["labels"], progress)
    found = f"Found a partner for {summary.linked:,} of {summary.records:,} records. Wrote {out}."
    tell(*compared(summary.settings, settings), *summary.left_out, *summary.notes)
    tell(found, f"To review and audit it: erlink open {extract}")


@contextmanager
def spark_linkages(settings: "Settings", given: Mapping[str, Any]) -> Iterator["Link"]:
    _refuse(given, "model", "save_model")
    _require_pyspark()
    from erl_core.engines.spark.linking import check_settings
    from erl_core.engines.spark.session import session
    from erl_core.engines.spark.sources import linkages_on

    check_settings(settings)
    beside = Path() if address_of(given["out"]) else Path(given["out"]).parent
    with session() as spark, linkages_on(spark, beside) as link:
        yield link


def _refuse(given: Mapping[str, Any], *options: str) -> None:
    if option := next(filter(given.get, options), None):
        raise InputError(f"--{option.replace('_', '-')} needs the local engine. Leave out either it or --engine spark.")


def _require_pyspark() -> None:
    if find_spec("pyspark") is None:
        raise InputError("--engine spark needs PySpark. Install erlink with its extra, as in: pip install '.[spark]'")
