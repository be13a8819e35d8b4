"""The homes of a one-file project's records, and one merged row for each."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.workflows.households import Households, address_columns, find_households, merge_households, with_household
from erl_core.workspace.core.services.access import Actor, Role, allow, guarded
from erl_core.workspace.core.services.downloads import Download, Format
from erl_core.workspace.results.services.merging import Merge, merge, merge_rules
from erl_core.workspace.results.store.merging import household_address, set_household_address

chosen_address = guarded(Role.ANALYST, household_address)


@allow(Role.ANALYST)
def set_households(actor: Actor, project_id: str, columns: Sequence[str] | None) -> None:
    """The columns of the address. With none they are suggested, and None turns households off."""
    if columns:
        address_columns(merge(actor, project_id).records, columns)
    set_household_address(actor.ws, project_id, columns)


@allow(Role.ANALYST)
def households(actor: Actor, project_id: str) -> Households:
    if (columns := household_address(actor.ws, project_id)) is None:
        raise InputError("This project has no households. Tick the box under Households, on the Results screen.")
    return _households(merge(actor, project_id), columns)


@allow(Role.ANALYST)
def export_households(actor: Actor, project_id: str, fmt: Format = "csv") -> Download:
    found, done = households(actor, project_id), merge(actor, project_id)
    rows = merge_households(done.merged, done.cluster_ids, found, merge_rules(actor, project_id))
    return Download(f"merged-households.{fmt}", rows)


@allow(Role.ANALYST)
def with_households(actor: Actor, project_id: str, batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The clusters, with household_id if the project has households."""
    if chosen_address(actor, project_id) is None:
        return batches
    found, ids = households(actor, project_id), merge(actor, project_id).records.ids
    return (with_household(batch, found.ids[ids.get_indexer(batch["id"])]) for batch in batches)


@lru_cache(maxsize=1)
def _households(done: Merge, columns: tuple[str, ...]) -> Households:
    return find_households(done.records, done.cluster_ids, columns)
