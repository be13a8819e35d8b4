"""The analyst's regular expressions. Arrow's own would take "é" and "Ж" for no letters, in \\w and in \\b."""

import re
import time
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc
import regex

from erl_core.domain.errors import InputError

SECONDS = 2.0
"""The processor time that a pattern may take over any one value, and over every 1,000 values."""


def replace(cells: pa.Array, pattern: str, by: str) -> pa.Array:
    r"""In `by`, \0 is the match, \1 to \9 are its groups, and \\ is a backslash."""
    compiled = _compile(pattern)
    template = re.sub(r"\\(\d)|\\\\", lambda found: rf"\g<{found[1]}>" if found[1] else found[0], by)
    return _each(cells, lambda value: compiled.sub(template, value, timeout=SECONDS))


def extract(cells: pa.Array, pattern: str) -> pa.Array:
    """The first group of the first match, or else all of that match."""
    compiled = _compile(pattern)

    def part(value: str) -> str:
        found = compiled.search(value, timeout=SECONDS)
        return (found and found[min(compiled.groups, 1)]) or ""

    return _each(cells, part)


def _compile(pattern: str) -> regex.Pattern:
    def respelt(found: re.Match[str]) -> str:
        r"""Settings may hold \x{e9}, \z and \Q...\E, as other dialects write them."""
        if found[0] == r"\z":
            return r"\Z"
        return rf"\U{found[1]:0>8}" if found[1] else regex.escape(found[2]) if found[2] else found[0]

    try:
        return regex.compile(re.sub(r"\\x\{(\w+)\}|\\Q(.+?)(?:\\E|$)|\\.", respelt, pattern))
    except regex.error as error:
        raise InputError(f"“{pattern}” is no regular expression: {error}. Correct the pattern.") from None


def _each(cells: pa.Array, change: Callable[[str], str]) -> pa.Array:
    distinct, changed, start = pc.unique(cells), [], time.thread_time()
    try:
        for number, value in enumerate(distinct.to_pylist()):
            changed.append(change(value))
            if number % 16 == 0 and time.thread_time() - start > SECONDS * (1 + number / 1000):
                raise TimeoutError
    except TimeoutError:
        raise InputError("the pattern takes too long. Correct the pattern: avoid repeats within repeats.") from None
    except (regex.error, IndexError) as error:
        raise InputError(f"the replacement cannot be used: {error}. Correct the pattern or its replacement.") from None
    return pa.array(changed, cells.type).take(pc.index_in(cells, distinct))
