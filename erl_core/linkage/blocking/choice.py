"""The blocker that the settings ask for."""

from erl_core.domain.settings.blocking import Blocking
from erl_core.domain.stages import Blocker, Encoders
from erl_core.linkage.blocking.default import TermBlocker, Together
from erl_core.linkage.blocking.embeddings import EmbeddingBlocker


def blocker_for(blocking: Blocking, encoders: Encoders, default: str, terms: Blocker | None = None) -> Blocker:
    terms, embeddings = terms or TermBlocker(), EmbeddingBlocker(encoders.bi, field=blocking.field)
    choices: dict[str, Blocker] = {"terms": terms, "embeddings": embeddings, "both": Together((terms, embeddings))}
    return choices[blocking.by or default]
