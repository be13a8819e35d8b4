"""Loading what Results, Train and Quality need of a large run, while the user is still on another screen."""

import threading
from contextlib import suppress

from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.versions import get_version
from erl_core.workspace.quality.services import audits, quality
from erl_core.workspace.results.services.results import final_result, find_links
from erl_core.workspace.results.store.results import LinkFilter, count_links, load_texts
from erl_core.workspace.runs.services import history

LARGE = 50_000
"""With fewer records, every screen is quick without help."""

_reading = threading.Lock()
_read: set[str] = set()


@allow(Role.ANALYST)
def read_ahead(actor: Actor, project_id: str) -> None:
    """Returns at once. Each run is read once, and one at a time."""
    project = get_project(actor.ws, project_id)
    if not project.run_id or project.run_id in _read:
        return
    if get_version(actor.ws, project_id, project.a_version).size >= LARGE and _reading.acquire(blocking=False):
        _read.add(project.run_id)
        threading.Thread(target=_load, args=(actor, project_id)).start()


def _load(actor: Actor, project_id: str) -> None:
    # The project may be deleted meanwhile. Any other fault shows on the screen that needs the figure.
    with suppress(Exception):
        final = final_result(actor, project_id)
        count_links(actor.ws, final)
        find_links(actor, project_id, LinkFilter())
        load_texts(actor.ws, final)
        quality.overview(actor, project_id)
        if actor.may(Role.MANAGER):
            audits.plan_audit(actor, project_id)
        for figures in (quality.by_quartile, quality.trend, quality.review_gains, quality.by_k):
            figures(actor, project_id)
        if (newest := history.run_history(actor, project_id)[0]).before:
            history.run_changes(actor, project_id, newest.before.id, newest.run.id)
    _reading.release()
