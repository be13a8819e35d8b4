"""The columns of a very wide file that are worth a closer look, chosen without reading any of them closely."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.records import Records
from erl_core.intake.ids import mere_ids
from erl_core.intake.pairing import titles

MOST_COLUMNS = 48


def screened(a: Records, b: Records, without: Collection[str]) -> tuple[list[str], list[str]]:
    """For each file, its columns other than mere ids and those to go `without`, or the most promising of them."""
    left, right = (r.values.columns.difference([*without, *mere_ids(r, a is b)], sort=False).tolist() for r in (a, b))
    if max(len(left), len(right)) <= MOST_COLUMNS:
        return left, right
    # A title that both files have is judged once, so that they keep the same columns.
    promise = {name: _promise(b, name) for name in {*right} - {*left}} | {name: _promise(a, name) for name in left}
    shared = {*left} & {*right}

    def best(names: list[str]) -> list[str]:
        kept = set(
            sorted(names, key=lambda name: (promise[name][0], name in shared, promise[name][1], name))[-MOST_COLUMNS:]
        )
        return [name for name in names if name in kept]

    return best(left), best(right)


def _promise(records: Records, name: str) -> tuple[int, int]:
    """Titles that name an identifier come first, then words, dates and long codes. Varied columns beat their likes."""
    if titles.is_called(name, titles.BOOKKEEPING, titles.MONEY):
        return -1, 0
    values = pc.unique(pa.array(records.values[name]))
    some = values.take(pc.bottom_k_unstable(values, 50))
    amounts = (
        pc.match_substring_regex(some, r"^\W{0,2}(?:\d{0,6}|[\d,.]*[.,]\d+(?:e-?\d+)?)$").true_count > len(some) / 2
    )
    titled = titles.is_called(name, titles.NAMING, titles.NUMBERING, titles.BIRTH, titles.VARYING)
    return titled + (not amounts and len(values) > 20), len(values)
