"""Work for a real worker process, which behaves as the job's options say."""

import threading

import numpy as np

from erl_core.domain.errors import InputError


def work(task, progress):
    print("Libraries print things.")
    progress("Halfway", 0.5, loss=0.25)
    match task.options["do"]:
        case "wait":
            threading.Event().wait()
        case "refuse":
            raise InputError("a.csv, row 3: mend it.")
        case "crash":
            int(task.records()[0].values["surname"][0])
        case "allocate":
            np.empty(2**60, dtype=np.uint8)
    (task.folder / "result").write_text(f"{len(task.records()[0])} records, {len(task.labels())} labelled")
