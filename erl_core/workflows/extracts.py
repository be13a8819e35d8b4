"""An extract: the part of a Spark result that fits on one machine, as a folder that opens as a project."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.records import Records
from erl_core.domain.results import Run
from erl_core.intake.formats.record_files import read_records, write_records
from erl_core.model.run_files import read_run, write_run


def write_extract(folder: Path, a: Records, b: Records, run: Run, sample: pd.Index, population: int) -> None:
    """Write the hard cases and a simple random `sample` of the `population` of A records.

    `run` has a case for each record of `a`, and `b` holds all their candidates. With one file, b is a.
    """
    (folder / "run" / "run.json").unlink(missing_ok=True)  # It is written last, and so marks a whole extract.
    write_records(a, folder / "a")
    if b is not a:
        write_records(b, folder / "b")
    note = (
        f"This project holds {len(a):,} of {population:,} records: the hard cases, and a random sample of "
        f"{len(sample):,}. Audits are drawn from the sample alone. Other counts and rates describe only these records."
    )
    cases = run.cases.assign(sampled=run.cases["a_id"].isin(sample))
    notes = run.notes if len(sample) == population else (note, *run.notes)
    write_run(replace(run, cases=cases, notes=notes, compared=None), folder / "run")


def read_extract(folder: Path) -> tuple[Records, Records, Run]:
    try:
        run, a = read_run(folder / "run"), read_records(folder / "a")
        return a, a if run.one_file else read_records(folder / "b"), run
    except (OSError, ValueError, KeyError):
        raise InputError(f"{folder} holds no whole extract. Give the folder that --engine spark wrote.") from None
