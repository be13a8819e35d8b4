"""How two files spell the same value of a field."""

from typing import Annotated

from pydantic import Field

from erl_core.domain.settings.base import Frozen

_LETTER = r"[*_.'a-z0-9][^\x00-\x7f]?"
_WEIGHT = rf"(pair|x[<>]?|y[<>+@-]?) {_LETTER} {_LETTER} -?[0-9]{{1,2}}\.[0-9]"


class Spelling(Frozen):
    """It speaks of letters and of words that many records share, and holds no record's value."""

    rewrites: tuple[
        tuple[Annotated[str, Field(pattern=r"^[^\n]+$")], Annotated[str, Field(pattern=r"^[^\n]*$")]], ...
    ] = ()
    """Letters, each with what it is read as, in order. Those of other scripts come before the transliteration."""
    edits: str = Field(default="", pattern=rf"^({_WEIGHT}(; {_WEIGHT})*)?$")
    """The weights of the edit distance."""
    turned: bool = False
    """The last word of one value may be the first of the other."""
    abbreviated: bool = False
    """Words may be cut short, or stand as their initials."""
