"""The linkages among many sources on Spark. Their edges come back to the driver, which makes the entities."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from pyspark.sql import SparkSession

from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.files import Source
from erl_core.domain.sources import ID
from erl_core.domain.stages import Progress, Scores
from erl_core.engines.spark.linking import link_on_spark
from erl_core.workflows.unifying import FAINT, Link


@contextmanager
def linkages_on(spark: SparkSession, beside: Path) -> Iterator[Link]:
    """Each source is written once, to a temporary folder `beside` the result, which the executors must reach."""
    with tempfile.TemporaryDirectory(prefix="erlink-", dir=beside) as scratch:
        folder, written = Path(scratch).resolve(), dict[str, str]()

        def file_of(records: Records) -> str:
            if records.name not in written:
                path = folder / f"source-{len(written) + 1}.parquet"
                records.values.assign(**{ID: records.ids}).to_parquet(path, index=False)
                written[records.name] = path.as_uri()
            return written[records.name]

        def link(
            a: Records, b: Records | None, settings: Settings, labels: Labels, model: Model | None, progress: Progress
        ) -> Run:
            labels_file = folder / "labels.parquet" if len(labels) else None
            if labels_file:
                pairs = labels.pairs[["a_id", "b_id"]].assign(label=labels.pairs["match"].astype(int))
                complete = pd.DataFrame({"a_id": labels.complete}).assign(b_id="", label=0)
                pd.concat([pairs, complete]).to_parquet(labels_file, index=False)
            files = file_of(a), None if b is None else file_of(b)
            settings = settings.but(a=Source(id=(ID,)), b=Source(id=(ID,)))
            found = link_on_spark(spark, *files, "", folder, settings, labels_file, progress, least=FAINT)
            edges = pd.DataFrame(found.edges).assign(rank=1, block_rank=lambda table: (~table["sampled"]).astype(int))
            return Run(
                Model(found.settings, {}), edges[:0], edges, Scores.threshold, b is None, a.ids[:0], {}, found.notes
            )

        yield link
