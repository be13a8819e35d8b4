"""Everything that decides a run, as one frozen object that reads from and writes to TOML."""

import tomllib
from collections.abc import Mapping
from typing import Any, Literal, Self

import tomli_w
from pydantic import Field, ValidationError

from erl_core.domain.catalogue import DEFAULT, Traits, traits_of
from erl_core.domain.errors import InputError
from erl_core.domain.settings.base import Frozen
from erl_core.domain.settings.blocking import Blocking
from erl_core.domain.settings.classical import Classical
from erl_core.domain.settings.fields import FieldPair, Side
from erl_core.domain.settings.files import Source
from erl_core.domain.settings.merge import MergeRule
from erl_core.domain.settings.neural import Neural, Routing
from erl_core.domain.settings.rules import Rule
from erl_core.domain.settings.sources import Member

WIDE_K = 50
"""The k that a run takes where the usual one proves too small."""
_ALWAYS_EXPORTED = {"format", "method", "seed", "kind", "do"}


class Settings(Frozen):
    format: Literal[1] = 1
    method: str = DEFAULT
    k: int | None = Field(default=None, ge=1, le=10_000)
    """Candidates for each A record. None leaves the choice to the method."""
    seed: int = Field(default=42, ge=0, lt=2**32)
    resolve: Literal["best", "one-to-one", "all-partners"] = "best"
    threshold: float | None = Field(default=None, ge=0, le=1)
    """The least probability of a link. None leaves the choice to the scorer."""
    nicknames: tuple[tuple[str, ...], ...] | None = None
    """Groups of given names that stand for one another. None is the built-in list."""
    a: Source = Source()
    b: Source = Source()
    sources: tuple[Member, ...] | None = None
    """None with one or two files."""
    fields: tuple[FieldPair, ...] = ()
    """Left empty, the fields are suggested from the columns' names and contents."""
    ignore: tuple[str, ...] = ()
    """Columns of either file that are never compared."""
    blocking: Blocking = Blocking()
    rules: tuple[Rule, ...] = ()
    classical: Classical = Classical()
    neural: Neural = Neural()
    routing: Routing = Routing()
    merge: tuple[MergeRule, ...] = ()
    """How duplicates become one record. A column that is left out gets a suggested rule."""
    newest_by: str | None = None
    """The date column that suggested merge rules go by. Blank is none, and None leaves it to the columns' names."""

    @property
    def traits(self) -> Traits:
        return traits_of(self.method)

    def tested_columns(self, side: Side) -> list[str]:
        """The columns of a file that constraints and rules test."""
        in_rules = (name for rule in self.rules for condition in rule.when for name in condition.columns(side))
        return [*(getattr(constraint, side) for constraint in self.blocking.same), *in_rules]

    def completed_by(self, used: "Settings") -> Self:
        """With what these leave to the files as a run found it: fields, what they learnt, k, and ways to read."""

        def completed(own: Source, other: Source) -> Source:
            ways = {way: getattr(own.read, way) or getattr(other.read, way) for way in ("date_order", "decimal")}
            return own.but(read=own.read.but(**ways))

        fields = tuple(next(filter(pair.is_completed_by, used.fields), pair) for pair in self.fields) or used.fields
        k = WIDE_K if self.k is None and used.k == WIDE_K and self.traits.widens else self.k
        return self.but(k=k, fields=fields, a=completed(self.a, used.a), b=completed(self.b, used.b))

    @classmethod
    def from_toml(cls, text: str, name: str = "settings", over: "Settings | None" = None) -> Self:
        """What the text leaves out is as in `over`, or else the default."""
        try:
            return cls.from_dict(tomllib.loads(text), name, over)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{name} is not valid TOML: {error}. Correct it, or export the settings again.") from None

    @classmethod
    def from_dict(cls, given: Mapping[str, Any], name: str, over: "Settings | None" = None) -> Self:
        try:
            return cls.model_validate(_overlaid(over.model_dump() if over else {}, dict(given)))
        except ValidationError as error:
            raise InputError(f"{name}: {first_problem(error)}") from None

    def to_toml(self) -> str:
        """In full, so that what is stored does not change with a default."""
        return tomli_w.dumps(self.model_dump(mode="json", exclude_none=True))

    def exported(self) -> str:
        """The TOML for a person to read and edit: only what was set or inferred."""
        return tomli_w.dumps(_without_defaults(self, self.model_dump(mode="json", exclude_none=True)))


def _without_defaults(value: Any, dumped: Any) -> Any:
    if isinstance(value, Frozen) and isinstance(dumped, dict):
        fields = type(value).model_fields
        return {
            key: _without_defaults(getattr(value, key), part)
            for key, part in dumped.items()
            if key in _ALWAYS_EXPORTED or getattr(value, key) != fields[key].get_default(call_default_factory=True)
        }
    if isinstance(value, tuple) and isinstance(dumped, list):
        return [*map(_without_defaults, value, dumped)]
    return dumped


def _overlaid(under: Any, over: Any) -> Any:
    """Tables are joined key by key. Any other value, a list included, is replaced whole."""
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _overlaid(under.get(key), value) for key, value in over.items()}
    return over


def first_problem(error: ValidationError) -> str:
    """One sentence on the first setting that failed validation."""
    problem = error.errors()[0]
    return f"the setting {'.'.join(map(str, problem['loc']))} cannot be used. {problem['msg']}."
