"""What the review stores: a project's policy, the case in front of a clerk, and the answer to it."""

from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple

from pydantic import ConfigDict, Field

from erl_core.domain.settings.base import Frozen
from erl_core.domain.tasks import Task

MOST_CANDIDATES = 9
"""One digit key for each."""
NOTE_LENGTH = 1000

Desk = Literal["review", "disputes"]
"""Where a card is shown. A user holds one case at each desk."""


class Purpose(StrEnum):
    """Why a judgement was made."""

    REVIEW = "review"
    KNOWN = "known"
    """The right answer was known. This one measures the clerk and gives no label."""
    SETTLEMENT = "settlement"


class Policy(Frozen):
    """What clerks see, and how their work is checked."""

    instructions: str = Field(default="", max_length=10_000)
    a_columns: tuple[str, ...] | None = None
    b_columns: tuple[str, ...] | None = None
    """The columns that clerks may see and search. None is the compared ones."""
    candidates: int = Field(default=5, ge=1, le=MOST_CANDIDATES)
    show_scores: bool = False
    second_share: float = Field(default=0.1, ge=0, le=1)
    known_share: float = Field(default=0.05, ge=0, le=0.5)
    lease_minutes: int = Field(default=10, ge=1, le=24 * 60)
    learn: bool = True
    """Whether the model is refitted in the background as the answers come."""


class CaseKey(NamedTuple):
    audit_id: str
    """Empty outside audits."""
    look: int
    """0 outside audits, which may look at a record more than once."""
    a_id: str


class Claim(Frozen):
    a_id: str
    b_id: str
    match: bool


class Candidate(Frozen):
    model_config = ConfigDict(extra="ignore")  # Cards that 0.1.0 queued have more keys.

    id: str
    row: int
    probability: float | None = None
    group: int | None = None
    """On a card of groups, the number of its cluster. The record's own is 0."""
    hidden: tuple[str, ...] = ()
    """The records of its group for which the card has no room. They go where this one goes."""


class Case(Frozen):
    """An A record and the candidates on its card."""

    audit_id: str
    look: int
    a_id: str
    origin: str
    reason: str = ""
    """Why it is asked again."""
    a_version: str
    b_version: str
    a_row: int
    candidates: tuple[Candidate, ...]

    @property
    def key(self) -> CaseKey:
        return CaseKey(self.audit_id, self.look, self.a_id)

    def is_grouped(self, task: Task) -> bool:
        """Whether its card shows clusters. An audit's gives no sign of them."""
        return task.clusters and not self.audit_id


class Lease(Frozen):
    """One showing of a case to one user. Its id becomes the judgement's, so an answer sent twice is stored once."""

    id: str
    case: Case
    purpose: Purpose
    fields: tuple[str, ...] = ()
    scores_shown: bool = False
    shown_at: datetime
    replaces: str | None = None
    """The earlier answer that the clerk is changing."""
    chosen: tuple[str, ...] | None = None
    note: str = ""
    """What that answer said."""
    agreed: tuple[str, ...] = ()
    """In a dispute, the partners that are not in question."""
    undone: bool = False
    """The clerk has just taken back their answer to this case."""


class Judgement(Frozen):
    id: str
    project_id: str
    audit_id: str
    look: int
    a_id: str
    clerk: str
    purpose: str
    verdict: Literal["answered", "unsure", "undone"]
    replaces: str | None = None
    origin: str
    shown: tuple[str, ...] = ()
    chosen: tuple[str, ...] = ()
    further: tuple[Claim, ...] = ()
    """What it says of pairs that its own record is no part of."""
    fields: tuple[str, ...] = ()
    scores_shown: bool = False
    note: str = ""
    seconds: float | None = None
    a_version: str
    b_version: str
    created_at: datetime | None = None

    @property
    def key(self) -> CaseKey:
        return CaseKey(self.audit_id, self.look, self.a_id)
