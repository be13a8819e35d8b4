"""Moments as ISO text in UTC. A time without a zone is left as it stands."""

import datetime as dt
import re
import zoneinfo
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.stages import Floats

EPOCH = r"^1\d{9}(?:\d{3}|\.\d+)?$"
"""Seconds or milliseconds since 1970."""

_MOMENT = (
    r"^(?:(?P<day>.*?)(?:t|,? |,| at ))??(?P<hour>[01]?\d|2[0-4])[:h](?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])\.?m\b\.?)? ?(?P<zone>[-−+\[(a-z].*)?$"
)
_OFFSET = re.compile(r"(?:utc|gmt)? ?([-−+])(0?\d|1[0-4]):?([0-5]\d)?\b")
_NO_OFFSET = re.compile(r"(?:z|ut|utc|gmt)\b(?! ?[-−+])|(?:h|hs|hrs?|hours|uhr|uur|o'clock|local(?: time)?)?\.?$")
_LIKE_A_ZONE = re.compile(r"[a-z]{1,4}t$|[a-z_]+/[a-z]|.* time$")
# These need no search of the tz database, which lacks some and has a rare second sense for others.
_HOURS = {"wet": 0, "west": 1, "bst": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2, "sast": 2, "eest": 3}
_HOURS |= {"msk": 3, "hkt": 8, "sgt": 8, "awst": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13}
_HOURS |= {"brt": -3, "edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8, "hst": -10}


def to_utc(values: pa.Array, to_dates: Callable[[pa.Array], pa.Array]) -> tuple[pa.Array, list[str]]:
    """YYYY-MM-DDThh:mm:ss with any milliseconds, or hh:mm:ss without a day. A date alone stays a date.

    Also the zones whose offset is not known, and which were read as none.
    """
    parts = pc.extract_regex(values, _MOMENT)
    day, hour, minute, second, half, zone = (part.fill_null("") for part in parts.flatten())
    timed, counted = np.asarray(parts.is_valid()), pc.match_substring_regex(values, EPOCH)
    days = pc.dictionary_encode(pc.if_else(pc.or_(timed, counted), day, values))
    dates = to_dates(days.dictionary).take(days.indices)
    midnight = _parsed(dates, "%Y-%m-%d")
    hours = np.where(pc.equal(half, ""), _number(hour), _number(hour) % 12 + 12 * np.asarray(pc.equal(half, "p")))
    no_day = timed & np.asarray(pc.equal(day, ""))
    local = np.where(no_day, 0, midnight) + 3600 * hours + 60 * _number(minute) + _number(second)
    epoch = _number(pc.if_else(counted, values, ""))
    offsets, unknown = _offsets(zone, local, no_day)
    moment = np.where(counted, np.where(epoch > 1e11, epoch / 1000, epoch), local - offsets)
    known = (timed | np.asarray(counted)) & ~np.isnan(moment)
    text = _written(np.where(known, moment, 0), no_day).cast(values.type)
    unread = no_day | (timed & np.asarray(pc.not_equal(dates, "")))
    return pc.if_else(known, text, pc.if_else(unread, values, dates)), unknown


def zones(values: pa.Array) -> list[str]:
    """The distinct zones as they are written, with "" for a time that has none."""
    return list(pc.unique(pc.struct_field(pc.extract_regex(values, _MOMENT), "zone")).drop_null().to_pylist())


def seconds(standard: pa.Array) -> Floats:
    """Since 1970, or since midnight for a time without a day. NaN for anything but a time."""
    dated = pc.replace_substring_regex(standard, r"^\d\d:", r"1970-01-01T\0")
    fraction = pc.utf8_slice_codeunits(dated, 19)
    fraction = pc.if_else(pc.match_substring_regex(fraction, r"^\.\d+$"), fraction, "")
    return _parsed(pc.utf8_slice_codeunits(dated, 0, 19), "%Y-%m-%dT%H:%M:%S") + _number(fraction)


def shifted(standard: pa.Array, by: float) -> pa.Array:
    """So many seconds later. Anything but a time stays as it is."""
    moment, no_day = seconds(standard) + by, np.asarray(pc.match_substring_regex(standard, r"^\d\d:"))
    return pc.if_else(np.isnan(moment), standard, _written(np.nan_to_num(moment), no_day).cast(standard.type))


def _written(moment: Floats, no_day: np.ndarray) -> pa.Array:
    stamps = pa.array(np.round(moment * 1000).astype(np.int64), pa.timestamp("ms"))
    text = pc.replace_substring(pc.utf8_rtrim(pc.utf8_rtrim(stamps.cast(pa.large_string()), "0"), "."), " ", "T")
    return pc.if_else(no_day, pc.utf8_slice_codeunits(text, 11), text)


def _parsed(texts: pa.Array, layout: str) -> Floats:
    stamps = pc.strptime(texts, layout, "s", error_is_null=True)
    return stamps.cast(pa.int64()).to_numpy(zero_copy_only=False).astype(float)


def _number(digits: pa.Array) -> Floats:
    return pc.if_else(pc.equal(digits, ""), "0", pc.replace_substring(digits, ",", ".")).cast(pa.float64()).to_numpy()


def _offsets(written: pa.Array, local: Floats, no_day: np.ndarray) -> tuple[Floats, list[str]]:
    """The seconds by which each clock is ahead of UTC, and the unknown zones. NaN where other words follow a time."""
    coded = pc.dictionary_encode(written)
    codes, names = coded.indices.to_numpy(), [zone.strip("[]() ") for zone in coded.dictionary.to_pylist()]
    fixed = np.array([_fixed_offset(name) for name in names], float)
    result, unknown = fixed[codes], []
    for code in np.flatnonzero(np.isnan(fixed)):
        name = names[code]
        if zone := _named_zones().get(name):
            rows = np.flatnonzero((codes == code) & ~np.isnan(local) & ~no_day)
            clock = pd.DatetimeIndex(local[rows].astype("datetime64[s]"))
            zoned = clock.tz_localize(zone, np.ones(len(rows), bool), "shift_forward")
            result[rows] = (clock - zoned.tz_convert(None)).total_seconds()
            rows, offsets = np.flatnonzero((codes == code) & no_day), {offset for _, offset in _seasons(zone)}
        elif name in _abbreviations() or _LIKE_A_ZONE.match(name):
            rows, offsets = np.flatnonzero(codes == code), _abbreviations().get(name, set())
        else:
            continue
        result[rows] = min(offsets) if len(offsets) == 1 else 0
        if len(rows) and len(offsets) != 1:
            unknown.append(name)
    return result, unknown


def _fixed_offset(zone: str) -> float:
    if found := _OFFSET.match(zone):
        return (1 if found[1] == "+" else -1) * (3600 * int(found[2]) + 60 * int(found[3] or 0))
    return 0 if _NO_OFFSET.match(zone) else 3600 * _HOURS.get(zone, np.nan)


def _seasons(zone: str) -> list[tuple[str, float]]:
    """A zone's abbreviation and offset, in winter and in summer."""
    days = (dt.datetime(2025, month, 15, tzinfo=zoneinfo.ZoneInfo(zone)) for month in (1, 7))
    return [(str(day.tzname()).lower(), (day.utcoffset() or dt.timedelta()).total_seconds()) for day in days]


@cache
def _abbreviations() -> dict[str, set[float]]:
    """With every offset that each stands for: CST is used in Chicago, Havana and Shanghai."""
    offsets: dict[str, set[float]] = {}
    for zone in _named_zones().values():
        for abbreviation, offset in _seasons(zone):
            if abbreviation.isalpha():
                offsets.setdefault(abbreviation, set()).add(offset)
    return offsets


@cache
def _named_zones() -> dict[str, str]:
    return {name.lower(): name for name in zoneinfo.available_timezones() - {"localtime", "Factory"}}
