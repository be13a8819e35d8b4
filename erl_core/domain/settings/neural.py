"""The transformer models, and which cases go to them or to clerks."""

from erl_core.domain.settings.base import Frozen


class Neural(Frozen):
    bi_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    cross_encoder: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    fine_tune: bool = False


class Routing(Frozen):
    pass
