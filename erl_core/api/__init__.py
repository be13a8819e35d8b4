"""What `erl_core` offers to Python programs."""

from erl_core.api.functions import dedupe, evaluate, link, unify
from erl_core.api.index import Index
from erl_core.api.projects import labels
from erl_core.api.result import Explanation, Result
from erl_core.api.standardising import standardise

__all__ = ["Explanation", "Index", "Result", "dedupe", "evaluate", "labels", "link", "standardise", "unify"]
