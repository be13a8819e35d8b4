"""How candidates are found."""

from typing import Literal

from erl_core.domain.settings.base import Frozen


class Constraint(Frozen):
    """A column of A and one of B that must be equal, such as the state. A blank satisfies it."""

    a: str
    b: str


class Blocking(Frozen):
    by: Literal["terms", "embeddings", "both"] | None = None
    """None leaves the choice to the method: terms for auto, embeddings for the reference methods."""
    field: str | None = None
    """The field to embed, by its name or its column in A. None is the first text field."""
    same: tuple[Constraint, ...] = ()
    skip_placeholders: bool = True
    """A much repeated record whose values are unlike all others is a placeholder, and gets no candidates."""
    scheme: Literal["I", "II"] = "II"
    """Scheme I puts a true partner into each training block."""
