"""What a column's name says, and the message for a name that is not there."""

import difflib
import re
from collections.abc import Iterable, Sequence

import numpy as np

from erl_core.domain.errors import InputError
from erl_core.domain.stages import Floats

_SYNONYMS = (
    "firstname givenname forename given first fname christianname",
    "lastname surname familyname last lname",
    "dateofbirth birthdate dob born birthday",
    "postcode postalcode zip zipcode",
    "phone telephone tel phonenumber",
    "email emailaddress mail",
    "city town",
    "sex gender",
    "brand manufacturer make",
)
_STANDS_FOR = {name: group.split()[0] for group in _SYNONYMS for name in group.split()}
_MEANINGLESS = re.compile(r"(?:[a-z]|col|column|field|var|unnamed)?\d+")


def words(header: str) -> list[str]:
    """The words of a name, so that idAbt, rec_id and "Customer ID" all hold "id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", header)
    return re.findall(r"[^\W_\d]+|\d+", spaced.casefold())


def name_likeness(a: Sequence[str], b: Sequence[str]) -> Floats:
    """1 for names that mean the same, else the share of their words in common. NaN for a name such as c1."""

    def meaning(header: str) -> set[str]:
        whole = "".join(words(header))
        if _MEANINGLESS.fullmatch(whole):
            return set()
        return {_STANDS_FOR[whole]} if whole in _STANDS_FOR else set(words(header))

    left, right = [*map(meaning, a)], [*map(meaning, b)]
    return np.array([[len(x & y) / len(x | y) if x and y else np.nan for y in right] for x in left])


def repeats_id(column: str, id_columns: Sequence[str]) -> bool:
    """Whether an input column would only repeat the id column of a result."""
    return [column, *id_columns] == ["id", "id"]


def beside(ours: Iterable[str], theirs: Sequence[str]) -> list[str]:
    """Input columns keep their names in a result, unless one of ours has it. SQL takes no notice of letter case."""
    own = {name.casefold() for name in ours}
    taken, names = own | {name.casefold() for name in theirs}, []
    for name in theirs:
        if name.casefold() in own:
            while name.casefold() in taken:
                name += "_original"
            taken.add(name.casefold())
        names.append(name)
    return names


def require_columns(file: str, present: Iterable[str], wanted: Iterable[str], purpose: str) -> None:
    columns = list(present)
    for column in wanted:
        if column not in columns:
            lowered = {name.casefold(): name for name in columns}
            close = difflib.get_close_matches(column.casefold(), lowered, n=1)
            listed = ", ".join(columns[:20]) + ", …" * (len(columns) > 20)
            cure = f"Did you mean “{lowered[close[0]]}”?" if close else f"Choose one of: {listed}."
            cure = cure if columns else "It has no columns at all, so check how it is read."
            raise InputError(f"{file} has no column “{column}” {purpose}. {cure}")
