"""What the Link screen says before a run starts."""

from dataclasses import dataclass
from functools import lru_cache

from erl_core.domain.errors import InputError
from erl_core.domain.memory import usable_megabytes
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.linkage.estimate import Estimate, Shape, estimate, sampled_rows
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.cells import cells_at
from erl_core.workspace.core.store.projects import get_project
from erl_core.workspace.core.store.runs import get_run
from erl_core.workspace.core.store.sources import is_stacked
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.services.fields import project_fields
from erl_core.workspace.projects.services.files import linked_files
from erl_core.workspace.review.store.labels import project_labels


@dataclass(frozen=True)
class Plan:
    """What the next run would work on, and roughly what it would take."""

    files: tuple[Version, ...]
    fields: tuple[FieldPair, ...]
    estimate: Estimate
    free_megabytes: float
    labelled: int
    up_to_date: bool
    """Whether the run in force was made with these files and settings."""


@allow(Role.ANALYST)
def plan_link(actor: Actor, project_id: str) -> Plan:
    ws, project = actor.ws, get_project(actor.ws, project_id)
    if not is_stacked(ws, project):
        raise InputError("The sources have changed, and cannot be linked as they are. The Data screen says why.")
    files = tuple(linked_files(actor, project_id))
    run = get_run(ws, project_id, project.run_id) if project.run_id else None
    up_to_date = run is not None and run.is_on_files_of(project) and _same_settings(run.settings, project.settings)
    fields = project_fields(actor, project_id)
    b = None if project.task.clusters else _shape(files[-1])
    cost = estimate(_shape(files[0]), b, project.settings.but(fields=fields))
    return Plan(files, fields, cost, usable_megabytes(), len(project_labels(ws, project_id)), up_to_date)


@lru_cache(maxsize=32)
def _shape(version: Version) -> Shape:
    return Shape.of_sample(version.size, cells_at(version, sampled_rows(version.size)))


def _same_settings(used: Settings, wanted: Settings) -> bool:
    """Merging comes after a run, and training has a screen of its own."""
    return used == wanted.completed_by(used).but(merge=used.merge, newest_by=used.newest_by, neural=used.neural)
