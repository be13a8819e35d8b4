"""What the server hands to a worker: a folder of its own, and the way to the project's files."""

from pathlib import Path
from typing import Any, Self, TypeVar

import pandas as pd

from erl_core.domain.changes import Change
from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.settings import Settings
from erl_core.domain.settings.base import Frozen
from erl_core.intake.formats.record_files import read_records

Options = TypeVar("Options", bound=Frozen)


class Task(Frozen):
    folder: Path
    """For the worker's results. It is deleted when the job ends, so the commit moves out what should stay."""
    project_folder: Path
    settings: Settings
    a_version: str
    b_version: str
    options: dict[str, Any]
    """Whatever else this kind of job needs, as JSON. Read it with `given`."""
    change: Change | None = None
    """For a job that makes a run. The worker has no use for it."""
    matchable: tuple[tuple[str, ...] | None, ...] = (None,)
    """For each index that lookups need, the columns that it matches on. None is all."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / "task.json").read_bytes())

    def given(self, kind: type[Options]) -> Options:
        return kind.model_validate(self.options)

    def run_folder(self, run_id: str) -> Path:
        return self.project_folder / "runs" / run_id

    def table(self, name: str) -> pd.DataFrame:
        """One that the worker wrote."""
        return pd.read_parquet(self.folder / f"{name}.parquet")

    def write(self, labels: dict[str, Labels]) -> None:
        self.folder.mkdir()
        (self.folder / "task.json").write_text(self.model_dump_json(), encoding="utf-8")
        for name, known in labels.items():
            known.pairs.to_parquet(self.folder / f"{name}.pairs.parquet")
            known.complete.to_frame(index=False, name="a_id").to_parquet(self.folder / f"{name}.complete.parquet")

    def labels(self, name: str = "labels") -> Labels:
        complete = pd.read_parquet(self.folder / f"{name}.complete.parquet")["a_id"]
        return Labels(pd.read_parquet(self.folder / f"{name}.pairs.parquet"), pd.Index(complete).rename(None))

    def records(self) -> tuple[Records, Records]:
        """A and B. With one file they are the same object."""
        versions = self.project_folder / "versions"
        a = read_records(versions / self.a_version)
        return a, a if self.b_version == self.a_version else read_records(versions / self.b_version)
