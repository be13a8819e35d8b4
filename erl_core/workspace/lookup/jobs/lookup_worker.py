"""The process that answers lookups: a line of JSON for each request and reply.

It is apart from the server, so that clerks never wait for it and a model's transformers can load. Requests that arrive
while it works are taken together, since a few records cost little more than one.
"""

import gc
import json
import os
import queue
import shutil
import threading
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
import pyarrow as pa
from threadpoolctl import threadpool_limits

from erl_core.domain.errors import ErlinkError, InputError
from erl_core.domain.failures import message_for, trace_for_log
from erl_core.domain.lookup import KnownPartners
from erl_core.engines.lookup.finding import Finder
from erl_core.engines.lookup.indexing import Indexed
from erl_core.model.saving import load_model
from erl_core.workflows.lookup.saving import load_index
from erl_core.workflows.lookup.sources import IndexedSources, SourcesFinder

Json = dict[str, Any]
MOST_OPEN = 16


class Answering:
    def __init__(self) -> None:
        self._open: dict[tuple[str, str], Finder | SourcesFinder] = {}

    def replies(self, requests: list[Json]) -> Iterable[list[Json]]:
        """Each request has an id, the folders of an index and a run, n, records, and what labels have said of each."""
        alike = defaultdict(list)
        for request in requests:
            alike[request["index"], request["run"], request["n"]].append(request)
        return map(self._together, alike.values())

    def forget_deleted(self) -> None:
        self._open = {folders: finder for folders, finder in self._open.items() if Path(folders[0]).exists()}

    def _together(self, requests: list[Json]) -> list[Json]:
        records = [record for request in requests for record in request["records"]]
        said = [KnownPartners(**one) for request in requests for one in request["said"]]
        try:
            finder = self._finder(requests[0]["index"], requests[0]["run"])
            found = iter(finder.find(records, requests[0]["n"], said))
        except Exception as error:
            if len(requests) > 1:  # One caller's bad record must not fail the others'.
                return [reply for request in requests for reply in self._together([request])]
            trace = "" if isinstance(error, ErlinkError) else trace_for_log(error)
            failure = {"message": message_for(error), "input": isinstance(error, InputError), "trace": trace}
            return [{"id": requests[0]["id"], "failure": failure}]
        return [{"id": request["id"], "found": [next(found) for _ in request["records"]]} for request in requests]

    def _finder(self, index: str, run: str) -> Finder | SourcesFinder:
        finder = self._open.pop((index, run), None)
        if finder is None:
            shared = next((one.indexed for (folder, _), one in self._open.items() if folder == index), None)
            finder = _opened(Path(index), Path(run), shared)
        self._open = dict([*self._open.items(), ((index, run), finder)][-MOST_OPEN:])
        return finder


def _opened(index: Path, run: Path, shared: Indexed | IndexedSources | None) -> Finder | SourcesFinder:
    """`shared` is the index, if another run has it open already."""
    model, cache = load_model(run / "model"), index.parents[1]
    try:
        indexed = shared or load_index(index)
        finder = (
            SourcesFinder(indexed, model, _entities(run), cache)
            if isinstance(indexed, IndexedSources)
            else Finder(indexed, model, _entities(run) if indexed.one_file else None, cache)
        )
        finder.warm_up()
    except InputError:
        shutil.rmtree(index, ignore_errors=True)
        raise ErlinkError("The project's index was damaged, and will be built again. Send the request again.") from None
    return finder


def _entities(run: Path) -> pa.Array:
    clusters = pd.read_parquet(run / "cases.parquet", columns=["cluster_id"])["cluster_id"]
    return pa.chunked_array(pa.array(clusters)).combine_chunks()


def main() -> None:
    # Libraries get the null device for standard input and output: what they print could hold record values.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None) or max(5, process.nice()))
    threadpool_limits(1, "blas")  # On a few records its threads only spin, on cores that the server needs.
    waiting: queue.SimpleQueue[Json] = queue.SimpleQueue()

    def listen() -> None:
        try:
            for line in requests:
                waiting.put(json.loads(line))
        finally:
            os._exit(0)  # The server is gone.

    threading.Thread(target=listen, daemon=True).start()
    answering = Answering()
    gc.freeze()  # A full collection that looked through every module would hold up all who wait.
    while True:
        try:
            batch = [waiting.get(timeout=5)]
        except queue.Empty:
            batch = []
        answering.forget_deleted()
        batch += [waiting.get() for _ in range(waiting.qsize())]
        for together in answering.replies(batch):
            replies.write("".join(json.dumps(reply, default=vars) + "\n" for reply in together))
            replies.flush()


if __name__ == "__main__":
    main()
