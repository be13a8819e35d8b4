"""The codes that a run reads as one, such as "M" and "1"."""

from collections.abc import Iterable
from functools import lru_cache

from erl_core.domain.settings.fields import FieldPair, Kind
from erl_core.domain.tasks import UNIFY
from erl_core.workflows.unifying import models_of
from erl_core.workspace.core.store.runs import StoredRun

Synonyms = dict[frozenset[str], dict[str, dict[str, str]]]
"""By the sources of a linkage, which are none outside many sources, and by column: what each code is read as."""


@lru_cache(maxsize=8)
def synonyms_of(run: StoredRun) -> Synonyms:
    """Among many sources, each linkage has learned its own."""
    if run.task is UNIFY and any(pair.kind is Kind.CATEGORY for pair in run.settings.fields):
        return {frozenset(two): _codes(one.settings.fields) for two, one in models_of(run.load_model()).items()}
    return {frozenset(): _codes(run.settings.fields)}


def _codes(fields: Iterable[FieldPair]) -> dict[str, dict[str, str]]:
    return {name: dict(pair.synonyms or ()) for pair in fields if pair.kind is Kind.CATEGORY for name in pair.a}
