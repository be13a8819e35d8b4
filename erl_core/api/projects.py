"""To the app and back. A server that holds the workspace does the work, for whoever may read its folder."""

import tempfile
from pathlib import Path

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.workflows.handover import write_handover
from erl_core.workflows.linked import Linked


def labels(project: str, workspace: Path | str = "workspace") -> pd.DataFrame:
    """Return the answers in force in a project, as a DataFrame for `labels=` or `Result.refit`.

    `project` is its name or id, and `workspace` the folder that erlink serves. A server need not be running.
    The columns are `a_id`, `b_id` and `label`. A row without a `b_id` says that the record has no further partner.
    """
    from erl_core.workspace.control import run_command
    from erl_core.workspace.core.store.workspace import DATABASE

    if not Path(workspace, DATABASE).is_file():
        raise InputError(f"{workspace} is not a workspace. Give the folder that erlink serves.")
    columns = run_command(Path(workspace), "labels", project=project)
    return pd.DataFrame(columns).astype({"a_id": "str", "b_id": "str", "label": "int64"})


def make_project(linked: Linked, name: str, workspace: Path) -> None:
    from erl_core.workspace.control import run_command

    if not isinstance(name, str):
        raise InputError("A project's name is text. Give the name first, and then the workspace.")
    with tempfile.TemporaryDirectory(prefix="erlink-") as folder:  # Only this user can read it.
        write_handover(linked, Path(folder))
        run_command(workspace, "hand-over", folder=folder, name=name)
