"""Points on the map, as latitude and longitude in decimal degrees."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from erl_core.domain.records import Records
from erl_core.domain.stages import Floats
from erl_core.intake.headers import words

_DECIMAL = r"[-+]?\d{1,3}(?:[.,]\d+)?"
_PAIR = rf"^[(\[]?(?P<north>{_DECIMAL})°?(?: ?[,;/|] ?| )(?P<east>{_DECIMAL})°?[)\]]?$"
_WELL_KNOWN_TEXT = rf"^point ?\( ?({_DECIMAL}) ({_DECIMAL}) ?\)$"
_ANGLE = r"(\d{1,3}(?:[.,]\d+)?)(?:[°o: ]+(\d\d?(?:[.,]\d+)?)(?:['′: ]+(\d\d?(?:[.,]\d+)?))?)?[°'′\" ]*"
_BY_COMPASS = re.compile(rf"{_ANGLE}([ns])[,; ]*{_ANGLE}([ew])")
_CALLED_LATITUDE = {
    "lat",
    "latitude",
    "latitud",
    "latitudine",
    "breite",
    "breitengrad",
    "breedtegraad",
    "широта",
    "纬度",
}
_CALLED_LONGITUDE = {"lon", "lng", "long", "longitude", "longitud", "longitudine", "lange", "laenge", "langengrad"}
_CALLED_LONGITUDE |= {"lengtegraad", "долгота", "经度"}


def to_degrees(values: pa.Array) -> pa.Array:
    """As in "51.5 -0.12". What is no point is blank, and so is 0 0, where failed geocoding lands."""
    values = pc.replace_substring_regex(pc.replace_substring(values, "−", "-"), _WELL_KNOWN_TEXT, r"\2 \1")
    by_compass = pc.match_substring_regex(values, r"\d.*[ns].*\d.*[ew]$")
    signed = [_signed(value) for value in values.filter(by_compass).to_pylist()]
    north, east = np.round(degrees(pc.replace_with_mask(values, by_compass, pa.array(signed, values.type))), 6)
    east = np.round(np.where(east > 180, east - 360, east), 6)
    valid = (np.abs(north) <= 90) & (np.abs(east) <= 180) & ((north != 0) | (east != 0))
    texts = (pa.array(angle + 0.0).cast(values.type) for angle in (north, east))
    return pc.if_else(valid, pc.binary_join_element_wise(*texts, pa.scalar(" ", values.type)), "")


def degrees(values: pa.Array) -> Floats:
    """Two rows, of latitudes and of longitudes. NaN where a value is no pair of numbers."""
    # "51,5" is one number with a decimal comma, whose other half is missing.
    values = pc.if_else(pc.match_substring_regex(values, rf"^{_DECIMAL}$"), "", values)
    parts = (pc.replace_substring(part, ",", ".") for part in pc.extract_regex(values, _PAIR).flatten())
    return np.array([pc.utf8_ltrim(part, "+").cast(pa.float64()).to_numpy(zero_copy_only=False) for part in parts])


def coordinate_columns(records: Records) -> tuple[str, str] | None:
    """The columns of latitude and of longitude, known by their titles or else by holding finely divided degrees."""
    names = [name for name in records.values.columns if name not in records.id_columns]
    titles = {name: set(words(name)) for name in names}
    for north_words, east_words, decimals in ((_CALLED_LATITUDE, _CALLED_LONGITUDE, 1), ({"y"}, {"x"}, 3)):
        norths = [n for n in names if titles[n] & north_words and _holds_degrees(records.values[n], 90, decimals)]
        easts = [n for n in names if titles[n] & east_words and _holds_degrees(records.values[n], 360, decimals)]
        for north in norths:
            # Of pickup_lat and dropoff_lat, each goes with its own longitude.
            if others := [east for east in easts if east != north]:
                return north, max(others, key=lambda east: len(titles[east] & titles[north]))
    # One title is enough, where the column beside it holds the other half.
    for north, east in [*pairwise(names), *pairwise(names[::-1])]:
        titled = titles[north] & _CALLED_LATITUDE or titles[east] & _CALLED_LONGITUDE - {"long", "lange", "laenge"}
        if titled and _holds_degrees(records.values[north], 90, 3) and _holds_degrees(records.values[east], 360, 3):
            return north, east
    # Measurements have many decimals too, but come in greater numbers or lie around zero.
    fine = [name for name in names if _holds_degrees(records.values[name], 180, 4)] if len(names) <= 50 else []
    if len(fine) == 2 and tuple(fine) in pairwise(names):
        for north, east in (fine, fine[::-1]):
            if _holds_degrees(records.values[north], 90, 4) and not _holds_degrees(records.values[north], 5, 4):
                return north, east
    return None


def _holds_degrees(column: pd.Series, most: int, decimals: int) -> bool:
    """Whether the cells that begin with a number are angles, and most have so many decimals."""
    cells = pa.array(column.iloc[:: len(column) // 2000 + 1], pa.large_string())
    found = pc.extract_regex(cells, r"^ ?[-+−]?(?P<whole>\d{1,9})(?:[.,](?P<fraction>\d+))?(?P<rest>.*)").drop_null()
    whole = pc.struct_field(found, "whole").cast(pa.int64()).to_numpy()
    fraction = pc.utf8_rtrim(pc.struct_field(found, "fraction"), "0")
    places = pc.binary_length(fraction).to_numpy()
    in_minutes = np.asarray(pc.match_substring_regex(pc.struct_field(found, "rest"), "^[°º].*[NSEWnsew]"))
    filled = (whole > 0) | (places > 0)
    fine = (places >= decimals) | in_minutes
    return bool(filled.any() and np.mean(whole[filled] <= most) >= 0.95 and np.mean(fine[filled]) >= 0.6)


def _signed(value: str) -> str:
    """51°30'26"N 0°7'39"W as decimal degrees."""
    if not (found := _BY_COMPASS.fullmatch(value)):
        return ""
    angles = []
    for *parts, side in (found.groups("0")[:4], found.groups("0")[4:]):
        angle = sum(float(part.replace(",", ".")) / 60**place for place, part in enumerate(parts))
        angles.append(f"{-angle if side in 'sw' else angle:.6f}")
    return " ".join(angles)
