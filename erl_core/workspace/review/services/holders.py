"""Who already has a B record, in a project whose links are one to one."""

from collections.abc import Sequence
from dataclasses import dataclass

from erl_core.domain.errors import InputError
from erl_core.linkage.deciding.claims import ClaimStatus, weigh
from erl_core.workspace.core.store.runs import StoredRun
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.store.decisions import run_holders
from erl_core.workspace.review.store.labels import absent_ids, claims_on


class Taken(InputError):
    """A chosen partner belongs to another record. The user may choose it all the same, once they know."""


@dataclass(frozen=True)
class Holder:
    a_id: str
    b_id: str
    person: str
    """Who made the link. Blank for the model's."""


def holders(ws: Workspace, run: StoredRun, pairs: Sequence[tuple[str, str]]) -> list[Holder]:
    """The other A records that these pairs would take a partner from. A person's link counts even while in dispute."""
    if not (run.one_to_one and pairs):
        return []
    b_ids = [b_id for _, b_id in pairs]
    automatic = run_holders(ws, run, b_ids)
    weighed = weigh(claims_on(ws, run, [*b_ids, *automatic["a_id"]]), one_file=False, one_to_one=True)
    claims, labels = weighed.claims, weighed.labels
    claims = claims[claims["b_id"].isin(b_ids) & (claims["standing"] != ClaimStatus.OVERRULED)]
    given = claims[claims["match"]].drop_duplicates(["a_id", "b_id"])
    given = given[~given["a_id"].isin(absent_ids(ws, run.project_id, run.a_version, given["a_id"]))]
    judged, answered = (
        set(zip(claims["a_id"], claims["b_id"], strict=True)),
        {*labels.matches["a_id"], *labels.complete},
    )
    found = [Holder(*row) for row in given[["a_id", "b_id", "clerk"]].itertuples(index=False)]
    found += [
        Holder(a_id, b_id, "")
        for a_id, b_id in automatic.itertuples(index=False)
        if (a_id, b_id) not in judged and a_id not in answered and b_id not in given["b_id"].array
    ]
    return [one for one in found if (one.a_id, one.b_id) not in pairs]
