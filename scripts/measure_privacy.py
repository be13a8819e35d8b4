"""What an erasure costs beside a Link, and how large a workspace is after a year of refreshes.

python -m scripts.measure_privacy erase 100000
python -m scripts.measure_privacy year 2000
"""

import sys
import tempfile
import time
from pathlib import Path

from erl_core.intake.example import people
from erl_core.workspace.core.services.access import Actor, local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.privacy.services.erasing import erase_records, plan_erasure
from erl_core.workspace.privacy.services.keeping import remove_items, space_used
from erl_core.workspace.privacy.store.space import size_of
from erl_core.workspace.quality.services.signoffs import sign_off
from tests.harness.projects import link_here, make_project, refresh_here


def erase(actor: Actor, size: int) -> None:
    """CPU seconds, with `size` records in each of two files, and one sign-off."""
    files = people(size)
    project_id, record_id = make_project(actor, files.a, files.b, link=False).id, files.truth.iloc[0, 0]
    steps = {
        "Link": lambda: link_here(actor, project_id),
        "Sign off": lambda: sign_off(actor, project_id, "Signed"),
        "Show what will go": lambda: plan_erasure(actor, project_id, record_id, "a"),
        "Erase": lambda: erase_records(actor, project_id, [("a", record_id)]),
    }
    for title, step in steps.items():
        start = time.process_time()
        step()
        print(f"{title}: {time.process_time() - start:.1f} s", flush=True)


def year(actor: Actor, size: int) -> None:
    """Both files change each month. Nobody answers, since an answer would keep its versions."""
    files, ws = people(size), actor.ws
    project_id = make_project(actor, files.a[:-12], files.b[:-12]).id
    for month in range(13):
        if month:
            a, b = (table[month : size - 12 + month] for table in (files.a, files.b))
            refresh_here(actor, project_id, ws.path.parent, a=a, b=b)
            remove_items(actor, project_id, [item.id for item in space_used(actor, project_id).items])
        ws.checkpoint()
        whole, own = size_of(ws.path) / 1e6, size_of(ws.folder(project_id)) / 1e6
        print(f"Month {month}: {whole:.2f} MB, of which the project's files are {own:.2f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder, "workspace")) as workspace:
        {"erase": erase, "year": year}[sys.argv[1]](local_actor(workspace), int(sys.argv[2]))
