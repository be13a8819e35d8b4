"""Leases: who has which case in front of them."""

from erl_core.domain.review import Desk, Lease
from erl_core.store.workspace import Workspace


def get_lease(ws: Workspace, project_id: str, clerk: str, desk: Desk) -> tuple[Lease | None, bool]:
    """The user's lease, and whether it has run out and its case has gone to somebody else."""
    row = ws.one("leases.get", project_id=project_id, clerk=clerk, desk=desk)
    return (Lease.model_validate_json(row["lease"]), row["lost"]) if row else (None, False)


def hold(ws: Workspace, project_id: str, clerk: str, desk: Desk, lease: Lease, minutes: int) -> None:
    """Give the user this lease in place of any that they hold."""
    with ws.transaction():
        release(ws, project_id, clerk, desk)
        seat = {"project_id": project_id, "clerk": clerk, "desk": desk}
        ws.run("leases.add", id=lease.id, **seat, **lease.case.key, lease=lease.model_dump_json(), minutes=minutes)


def release(ws: Workspace, project_id: str, clerk: str, desk: Desk) -> None:
    ws.run("leases.release", project_id=project_id, clerk=clerk, desk=desk)
