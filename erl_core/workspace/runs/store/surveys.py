"""The surveys from which a project's questions are chosen."""

from functools import lru_cache

from erl_core.domain.questions import Survey
from erl_core.model.run_files import has_surveys, read_surveys
from erl_core.workspace.core.store.runs import StoredRun, all_runs
from erl_core.workspace.core.store.workspace import Workspace


def surveyed_run(ws: Workspace, run: StoredRun) -> StoredRun | None:
    """The run or, if it only applied another's model, the latest that was fitted in the same way on its files."""
    fitted_as = run.versions, run.settings.method, run.settings.fields
    earlier = (one for one in all_runs(ws, run.project_id) if one.number <= run.number)
    alike = (one for one in earlier if (one.versions, one.settings.method, one.settings.fields) == fitted_as)
    return next((one for one in alike if has_surveys(one.folder)), None)


@lru_cache(maxsize=2)
def surveys_of(run: StoredRun) -> tuple[Survey, ...]:
    return read_surveys(run.folder)
