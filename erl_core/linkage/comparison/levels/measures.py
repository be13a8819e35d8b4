"""Numbers, dates, times and places, which are a distance apart."""

from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.settings.fields import Relation
from erl_core.domain.stages import Floats, Mask, Rows
from erl_core.intake.values import places, times
from erl_core.intake.values.words import substituted
from erl_core.linkage.comparison.levels.two import Level, Tests, Two
from erl_core.linkage.terms import cutting
from erl_core.linkage.terms.cutting import Hashes
from erl_core.linkage.terms.values import Vocabulary

EARTH = 6_371_000
"""Its mean radius in metres."""
METRES = {Level.ONE_EDIT: 15, Level.VARIANT: 50, Level.CLOSE: 150, Level.PARTIAL: 500, Level.SIMILAR: 2000}
SECONDS = {Level.ONE_EDIT: 2, Level.VARIANT: 10, Level.CLOSE: 60, Level.PARTIAL: 600, Level.SIMILAR: 3600}
_CELL_METRES, _CELL_SECONDS = (150, 1500), (20, 600, 4 * 3600)


def numbers(two: Two) -> Tests:
    """Amounts are near by their ratio. Years and ages are near by their difference, and their digits say little."""
    a, b = two.both(two.vocabulary.derived(as_numbers))
    low, high, apart = np.minimum(a, b), np.maximum(a, b), np.abs(a - b)
    whole = (a % 1 == 0) & (b % 1 == 0)
    year = whole & (high >= 1500) & (high <= 2100)
    years, ages = year & (low >= 1500), whole & (low >= 0) & (high <= 120)
    share = np.where(years, np.inf, apart / np.maximum(np.maximum(np.abs(a), np.abs(b)), 1e-300))
    return {
        Level.ONE_EDIT: np.where(years | ages, apart == 1, two.edits == 1),
        Level.CLOSE: (share <= 0.1) | ((years | ages) & (apart == 2)),
        Level.PARTIAL: year & (low == high % 100),
        Level.SIMILAR: (share <= 0.35) | (years & (apart <= 5)),
    }


def dates(two: Two) -> Tests:
    same_year = two.common_start >= 4
    year_alone = np.logical_or(*two.both(two.vocabulary.derived(_first_of_january)))
    years_apart = np.abs(np.subtract(*two.both(two.vocabulary.derived(_years))))
    slips = np.where(two.shorter == 4, np.where(same_year, np.inf, years_apart), two.edits)
    return {
        Level.VARIANT: two.same(day_and_month_in_any_order),
        Level.ONE_EDIT: slips == 1,
        Level.PARTIAL: same_year & (year_alone | (two.common_start >= two.shorter)),
        Level.CLOSE: slips == 2,
        Level.SIMILAR: same_year,
    }


def moments(two: Two) -> Tests:
    apart = seconds_apart(two.vocabulary, two.codes.a, two.codes.b)
    tests = {level: apart <= most for level, most in SECONDS.items()}
    # A clock whose zone is not written is whole hours out, and a date alone may be any time of its day.
    other_zone = (apart < 14.5 * 3600) & (np.abs((apart + 1800) % 3600 - 1800) <= SECONDS[Level.VARIANT])
    tests[Level.SIMILAR] |= other_zone | (np.isnan(apart) & (two.common_start >= two.shorter))
    return tests


def points(two: Two) -> Tests:
    apart = metres_apart(two.vocabulary, two.codes.a, two.codes.b)
    return {level: apart <= most for level, most in METRES.items()}


def numbers_apart(vocabulary: Vocabulary, a: Rows, b: Rows) -> Floats:
    return _apart(vocabulary.derived(as_numbers), a, b)


def allowed_apart(relation: Relation, vocabulary: Vocabulary, a: Rows, b: Rows) -> Floats:
    sizes = np.abs(vocabulary.derived(as_numbers)) if relation.within_share else np.zeros(len(vocabulary))
    return relation.allowed(np.maximum(sizes[a], sizes[b]))


def days_apart(vocabulary: Vocabulary, a: Rows, b: Rows) -> Floats:
    """The least that two dates can be apart: 1984 is no distance from 1984-03-07."""
    first, last = vocabulary.derived(_days)
    return np.maximum(np.maximum(first[a] - last[b], first[b] - last[a]), 0)


def seconds_apart(vocabulary: Vocabulary, a: Rows, b: Rows) -> Floats:
    return _apart(vocabulary.derived(times.seconds), a, b)


def metres_apart(vocabulary: Vocabulary, a: Rows, b: Rows) -> Floats:
    """Along the great circle, from the chord between two points of the unit sphere."""
    chord = np.sqrt(sum(_apart(axis, a, b) ** 2 for axis in vocabulary.derived(_on_sphere)))
    return 2 * EARTH * np.arcsin(np.minimum(chord / 2, 1))


def place_cells(texts: pa.Array) -> list[Hashes]:
    """Of three grids, each shifted by a third, one has any two points within a third of a cell in the same cell."""
    north, east = np.radians(places.degrees(texts))
    result: list[Hashes] = []
    for size, shift in product(_CELL_METRES, (0, 1 / 3, 2 / 3)):
        row = np.floor(north * EARTH / size + shift)
        # Cells keep their width on the ground, by the latitude of the whole degree that they lie in.
        width = size / np.cos(np.radians(np.clip(np.round(np.degrees(row * size / EARTH)), -89, 89)))
        result.append(_cell(row * 2**20 + np.floor(east * EARTH / width + shift), len(result)))
    return result


def time_cells(texts: pa.Array) -> list[Hashes]:
    seconds, grids = times.seconds(texts), product(_CELL_SECONDS, (0, 0.5))
    return [_cell(np.floor(seconds / size + shift), grid) for grid, (size, shift) in enumerate(grids)]


def as_numbers(texts: pa.Array) -> Floats:
    plain = pc.match_substring_regex(texts, r"^-?[0-9]*\.?[0-9]+$")
    return pc.if_else(plain, texts, "nan").cast(pa.float64()).to_numpy()


def day_and_month_in_any_order(dates: pa.Array) -> Hashes:
    return cutting.hashed(dates) + cutting.hashed(substituted(dates, r"^(....)(..)(..)$", r"\1\3\2"))


def _apart(of_value: Floats, a: Rows, b: Rows) -> Floats:
    return np.abs(of_value[a] - of_value[b])


def _cell(numbers: Floats, grid: int) -> Hashes:
    keys = (np.nan_to_num(numbers).astype(np.int64) * 16 + grid + 1).view(np.uint64)
    return np.where(np.isnan(numbers), np.uint64(0), cutting.mix(keys))


def _on_sphere(texts: pa.Array) -> tuple[Floats, ...]:
    north, east = np.radians(places.degrees(texts))
    return np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)


def _years(dates: pa.Array) -> Floats:
    return as_numbers(pc.utf8_slice_codeunits(dates, 0, 4))


def _days(dates: pa.Array) -> tuple[Floats, Floats]:
    """The first and the last day that each date may be, counted from 1970."""
    dates = pc.replace_substring(dates, "-", "")
    sizes = pc.binary_length(dates).to_numpy()
    filled = pc.utf8_slice_codeunits(substituted(dates, r"^\d{4}(?:\d\d)?$", r"\0" + "0101"), 0, 8)
    first = pc.strptime(filled, "%Y%m%d", "s", error_is_null=True).cast(pa.int64()).to_numpy(zero_copy_only=False)
    year, month = sizes == 4, sizes == 6
    first = np.where(year | month | (sizes == 8), first / 86400, np.nan)
    return first, first + 365 * year + 30 * month


def _first_of_january(dates: pa.Array) -> Mask:
    return np.asarray(pc.ends_with(dates, "0101"))
