"""The one check that a command's outputs overwrite neither its inputs nor each other."""

import re
from collections.abc import Iterable
from itertools import combinations, product
from pathlib import Path, PurePath, PurePosixPath

from erl_core.domain.errors import InputError
from erl_core.intake.databases.addresses import Address, address_of, shown

Given = Path | str | Address | None
"""A file, a folder, a URL or a database's table, or None for an option that was left out."""


def check_outputs(outputs: Iterable[Given], inputs: Iterable[Given]) -> None:
    outputs = [*filter(None, outputs)]
    kinds = {address.kind for given in outputs if (address := address_of(given))}
    written, read = (
        [(shown(given), place) for given in group if given for place in _places(given, kinds)]
        for group in (outputs, inputs)
    )
    for (out, target), (given, source) in product(written, read):
        if _is_within(target, source) and _is_within(source, target):
            kind = "tables" if target.name.startswith("#") else "files"
            raise InputError(f"{out} is one of the input {kind}, and would be overwritten. Choose another name.")
        if _is_within(target, source) or _is_within(source, target):
            raise InputError(f"Writing {out} would change {given}, which is an input. Write somewhere else.")
    for (first, one), (second, other) in combinations(written, 2):
        # Neither need exist yet, and many disks take no notice of letter case.
        one, other = (PurePath(str(place).casefold()) for place in (one, other))
        if one.is_relative_to(other) or other.is_relative_to(one):
            raise InputError(f"The outputs {first} and {second} would overwrite each other. Choose another name.")


def pinned(inputs: Iterable[object]) -> tuple[Path | Address, ...]:
    """The files and tables among the inputs, named so that a change of the working folder does not lose them."""
    named = (given for given in inputs if isinstance(given, str | Path | Address))
    return tuple((address_of(given) or Path(str(given))).absolute() for given in named)


def _places(given: Given, written_kinds: set[str]) -> list[PurePath]:
    """A table is a path below its database. Only a kind of database that is written to need be asked about it."""
    if address := address_of(given):
        from erl_core.intake.databases.locating import tables_behind

        file = address.file and address.file.resolve()
        return [
            (file or PurePosixPath(f"{address.kind}:/{database}")) / f"#{table.replace('/', '%2f')}"
            for database, table in tables_behind(address, ask=address.kind in written_kinds)
        ]
    path = re.sub(r"(?i)^file:(//[^/]*)?(/(?=[a-z]:))?", "", str(given))
    return [PurePosixPath(path) if re.match(r"[a-zA-Z][\w+.-]+:/", path) else Path(path).resolve()]


def _is_within(inner: PurePath, outer: PurePath) -> bool:
    if inner.name == outer.name and inner.name.startswith("#") and inner != outer:
        return all(_is_within(one.parent, other.parent) for one, other in [(inner, outer), (outer, inner)])
    if isinstance(inner, Path) and isinstance(outer, Path) and outer.exists():
        return any(path.exists() and path.samefile(outer) for path in (inner, *inner.parents))
    return inner.is_relative_to(outer)
