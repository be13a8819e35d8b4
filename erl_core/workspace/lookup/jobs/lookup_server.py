"""The server's end of the process that answers lookups."""

import itertools
import json
import logging
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from erl_core.domain.errors import ErlinkError, InputError
from erl_core.domain.lookup import Cells, Found, KnownPartners, NotReady

_FOUND = TypeAdapter(list[Found])
_STOPPED = "The process that answers lookups was stopped, and starts again with the next one. Send the request again."


class LookupServer:
    """Any thread may ask. The process starts on first use, and again after it was killed."""

    def __init__(self) -> None:
        self._guard, self._numbers = threading.Lock(), itertools.count()
        self._process: subprocess.Popen[bytes] | None = None
        self._open: dict[int, Future[dict[str, Any]]] = {}

    def find(
        self, index: Path, run: Path, records: Sequence[Cells], n: int, said: Sequence[KnownPartners]
    ) -> list[Found]:
        request = {"id": next(self._numbers), "index": str(index), "run": str(run), "n": n}
        line = json.dumps(request | {"records": records, "said": said}, default=vars).encode() + b"\n"
        future: Future[dict[str, Any]] = Future()
        with self._guard:
            process = self._process or self._start()
            self._open[request["id"]] = future  # type: ignore[index]
            with suppress(OSError):  # Its listener tells all who wait.
                process.stdin.write(line)  # type: ignore[union-attr]
                process.stdin.flush()  # type: ignore[union-attr]
        reply = future.result()
        if failure := reply.get("failure"):
            if failure["trace"]:
                logging.getLogger("erlink").error("A lookup failed: %s", failure["trace"])
            raise (InputError if failure["input"] else ErlinkError)(failure["message"])
        return _FOUND.validate_python(reply["found"])

    def stop(self) -> None:
        if process := self._process:
            process.kill()
            process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        command, pipe = [sys.executable, "-P", "-m", "erl_core.workspace.lookup.jobs.lookup_worker"], subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        threading.Thread(target=self._listen, args=(self._process,), daemon=True).start()
        return self._process

    def _listen(self, process: subprocess.Popen[bytes]) -> None:
        for reply in (json.loads(line) for line in process.stdout or () if line.endswith(b"\n")):
            self._open.pop(reply["id"]).set_result(reply)
        with self._guard, suppress(OSError), process:
            self._process = None
            while self._open:
                self._open.popitem()[1].set_exception(NotReady(_STOPPED))
