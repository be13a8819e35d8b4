"""What `erl_core` offers to Python programs."""

from erl_core.api.functions import dedupe, evaluate, link, unify
from erl_core.api.index import Index
from erl_core.api.result import Explanation, Result

__all__ = ["Explanation", "Index", "Result", "dedupe", "evaluate", "link", "unify"]
