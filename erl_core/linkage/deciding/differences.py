"""How far apart two values are, for rules."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.settings.fields import Kind
from erl_core.domain.settings.rules import UNITS, Condition
from erl_core.domain.stages import Floats, Pairs
from erl_core.intake.values import places, times
from erl_core.intake.values.standard import Coded
from erl_core.linkage.comparison.levels.measures import EARTH, as_numbers

_DATE = r"^(?P<year>\d{4})(?:-(?P<month>\d\d))?(?:-(?P<day>\d\d))?$"


def apart(a: Coded, b: Coded, condition: Condition, pairs: Pairs) -> Floats:
    """In the condition's unit. NaN where either value is blank or cannot be read."""
    kind = condition.measures
    read = {Kind.DATE: _calendar, Kind.TIME: times.seconds, Kind.PLACE: places.degrees}.get(kind, as_numbers)
    x, y = read(a.values)[..., a.codes[pairs.a]], read(b.values)[..., b.codes[pairs.b]]
    if kind is Kind.DATE:
        difference = _days(x, y, by_calendar=condition.unit in ("years", "months"))
    else:
        difference = _metres(*np.radians(x), *np.radians(y)) if kind is Kind.PLACE else x - y
    # Rounded, so that 0.3 and 0.1 are exactly 0.2 apart.
    return np.round(np.abs(difference) / (UNITS[kind][condition.unit] if condition.unit else 1), 6)


def _calendar(dates: pa.Array) -> Floats:
    """Rows of years, months, days of the month, and days since 1970. NaN for what a date does not say."""
    parts = (as_numbers(part.fill_null("")) for part in pc.extract_regex(dates, _DATE).flatten())
    whole = pd.to_datetime(dates.to_numpy(zero_copy_only=False), format="%Y-%m-%d", errors="coerce")
    return np.array([*parts, whole.to_julian_date().where(whole.notna())])


def _days(x: Floats, y: Floats, by_calendar: bool) -> Floats:
    """Dates are compared on the parts that both have. By the calendar, every year and month has its mean length."""
    years, months, days, exact = x - y
    mean = UNITS[Kind.DATE]
    rough = years * mean["years"] + np.nan_to_num(months) * mean["months"] + np.nan_to_num(days) * 0.98
    return rough if by_calendar else np.where(np.isnan(exact), rough, exact)


def _metres(north_a: Floats, east_a: Floats, north_b: Floats, east_b: Floats) -> Floats:
    """By the haversine formula."""
    across = np.cos(north_a) * np.cos(north_b) * np.sin((east_a - east_b) / 2) ** 2
    return 2 * EARTH * np.arcsin(np.sqrt(np.minimum(np.sin((north_a - north_b) / 2) ** 2 + across, 1)))
