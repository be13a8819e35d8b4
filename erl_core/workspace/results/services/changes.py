"""What new files have changed in the links, or what a draft would change."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.intake.headers import require_columns
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.downloads import Download, Format
from erl_core.workspace.core.store.drafts import get_draft
from erl_core.workspace.core.store.runs import StoredRun, get_run
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.results.services.following import report_on
from erl_core.workspace.results.services.results import final_result
from erl_core.workspace.results.store.final import Final, final_of
from erl_core.workspace.results.store.repeats import changes_between, changes_since, original_values, repeat_of
from erl_core.workspace.review.store.disputes import disputed_records
from erl_core.workspace.review.store.queue import run_cases


@dataclass(frozen=True, eq=False)
class Changes:
    before: Final
    after: Final
    since: datetime | None
    """When the new files came into force. None for a draft."""
    notes: list[str]
    warnings: list[str]
    links: pd.DataFrame
    """Those that are new, changed or withdrawn, with the answers given since, each with its status."""
    reopened: pd.DataFrame | None = None
    """While a draft waits, the cases that they would reopen: a_id and reason."""

    @property
    def counts(self) -> dict[str, int]:
        return {change: int((self.links["change"] == change).sum()) for change in ("new", "changed", "withdrawn")}

    def named(self, table: pd.DataFrame, a: Sequence[str] = (), b: Sequence[str] = ()) -> pd.DataFrame:
        """A table of ids with these original columns beside them. A record that has left gives its last values."""
        for end, side, columns in (("a", "a", a), ("b", "b", b), ("previous_b", "b", b)):
            versions = getattr(self.after, side), getattr(self.before, side)
            require_columns(versions[0].name, versions[0].layout.original_columns, columns, "to export")
            if columns and f"{end}_id" in table:
                values = original_values(
                    versions[::-1] if end == "previous_b" else versions, table[f"{end}_id"], columns
                )
                table = table.join(values.add_suffix(f"_{end}").set_axis(table.index))
        return table


@allow(Role.ANALYST)
def waiting_run(actor: Actor, project_id: str) -> StoredRun | None:
    """That of the project's draft."""
    return draft.run if (draft := get_draft(actor.ws, project_id)) else None


@allow(Role.ANALYST)
def latest_changes(actor: Actor, project_id: str) -> Changes | None:
    """Those of the draft, or else of the files in force. None while these are the project's first."""
    ws, final = actor.ws, final_result(actor, project_id)
    if waiting := waiting_run(actor, project_id):
        return _preview(ws, final, waiting.id)
    if not (repeat := repeat_of(ws, final.run)):
        return None
    before = final_of(ws, get_run(ws, project_id, repeat.previous_run_id))
    return Changes(before, final, repeat.created_at, repeat.notes, repeat.warnings, changes_since(ws, final, repeat))


@allow(Role.ANALYST)
def changes_to_export(actor: Actor, project_id: str) -> Changes:
    if not (changes := latest_changes(actor, project_id)):
        raise InputError("Nothing has changed, since these are the project's first files. Download the whole result.")
    return changes


@allow(Role.ANALYST)
def export_changes(
    actor: Actor, project_id: str, fmt: Format = "csv", a: tuple[str, ...] = (), b: tuple[str, ...] = ()
) -> Download:
    changes = changes_to_export(actor, project_id)
    return Download(f"changes.{fmt}", changes.named(changes.links, a, b))


@lru_cache(maxsize=2)
def _preview(ws: Workspace, before: Final, run_id: str) -> Changes:
    run = get_run(ws, before.run.project_id, run_id)
    report, answered = report_on(ws, before.run, run), final_of(ws, run).overlay.query("answered")["a_id"]
    routed = run_cases(ws, run, everything=False)["a_id"]
    disputed = disputed_records(ws, run.project_id)
    after = final_of(ws, run, dict.fromkeys([*report.reopened["a_id"], *disputed, *routed[~routed.isin(answered)]]))
    return Changes(
        before, after, None, report.notes, report.warnings, changes_between(ws, before, after), report.reopened
    )
