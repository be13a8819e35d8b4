"""The access log, for managers."""

import pandas as pd

from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.services.downloads import Download, Format
from erl_core.workspace.core.store.accesses import accesses

MOST_SHOWN = 1000


@allow(Role.MANAGER)
def recent_accesses(actor: Actor, project_id: str) -> pd.DataFrame:
    return accesses(actor.ws, project_id, MOST_SHOWN)


@allow(Role.MANAGER)
def export_accesses(actor: Actor, project_id: str, fmt: Format = "csv") -> Download:
    table = accesses(actor.ws, project_id)
    return Download(
        f"access-log.{fmt}", table.assign(time=table["time"].dt.strftime("%Y-%m-%dT%H:%M:%SZ").astype("str"))
    )
