"""What a server does for lookups between requests: it opens the indexes, and appends the records that wait."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from erl_core.workspace.core.store.additions import projects_with_waiting
from erl_core.workspace.core.store.tokens import live_tokens
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.lookup.services.additions import append_waiting
from erl_core.workspace.lookup.services.indexes import stop_indexing
from erl_core.workspace.lookup.services.lookups import LOOKUP_SERVER, warm_up

GATHERING = 5
"""Seconds between two looks for waiting records. Those that arrive meanwhile share one refresh."""


@contextmanager
def serving_lookups(ws: Workspace) -> Iterator[None]:
    ended = threading.Event()

    def each(work: Callable[[Workspace, str], object], projects: Callable[[], list[str]]) -> None:
        for project_id in projects():
            try:
                if not ended.is_set():
                    work(ws, project_id)
            except Exception as error:
                if not ended.is_set():
                    logging.getLogger("erlink").warning("Work for lookups in %s failed", project_id, exc_info=error)

    def append() -> None:
        while not ended.wait(GATHERING):
            each(append_waiting, lambda: projects_with_waiting(ws))

    with_tokens = list({token.project_id for token in live_tokens(ws)})
    threading.Thread(target=each, args=(warm_up, lambda: with_tokens), daemon=True).start()
    (appending := threading.Thread(target=append, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        appending.join()
        stop_indexing(ws.path)
        LOOKUP_SERVER.stop()
