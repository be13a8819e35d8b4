"""The steady relation between two columns' amounts in matching records: a sign, a factor, a shift, a lag or an age.

Each kind of relation leaves a residual. The range of residuals in which matches lie most often, beyond what other
pairs do, is found by a scan statistic (Kulldorff, 1997), which false matches do not mislead.
"""

import datetime as dt
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from erl_core.domain.odds import divergence
from erl_core.domain.settings.fields import Kind, Relation, Side
from erl_core.domain.stages import Floats, Mask
from erl_core.intake.values.quantities import ages, converted

FEWEST = 10
_CONVINCING = 15.0
"""In nats. The best of some thousand ranges is taken, so it is more than a single test would need."""
_EQUAL = 0.6
_YEAR = 365.25
_LARGEST_SHIFT = 1e9

Residual = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True, eq=False)
class Window:
    low: float
    high: float
    inside: Mask
    """The matches whose residual lies in it."""
    chance: float
    nats: float

    @property
    def centre(self) -> float:
        return (self.low + self.high) / 2

    @property
    def radius(self) -> float:
        return (self.high - self.low) / 2

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    @property
    def is_steady(self) -> bool:
        """Among a firm's many invoices most matches may be false, so a relation that is sharp need hold in few."""
        found = float(self.inside.mean())
        often = (found >= 0.3 and self.chance <= 0.45 * found) or (found >= 0.05 and self.chance <= found / 15)
        return often and self.nats >= _CONVINCING and self.inside.sum() >= FEWEST


@dataclass(frozen=True, eq=False)
class Found:
    kind: Kind
    relation: Relation | None
    """None when the amounts are simply equal."""
    window: Window


def relation_between(x: Floats, y: Floats, x_kind: Kind, y_kind: Kind) -> Found | None:
    """From the amounts of A and of B in each match. None if they are unrelated, or merely near."""
    if np.isfinite(x + y).sum() < FEWEST:
        return None
    if x_kind is y_kind and np.sum(x == y) >= _EQUAL * np.isfinite(x + y).sum():
        window = _scan(x, y, lambda x, y: np.asarray(x != y, float))
        return Found(x_kind, None, window) if window.is_steady else None
    match x_kind, y_kind:
        case Kind.NUMBER, Kind.NUMBER:
            found = _between_numbers(x, y)
        case (Kind.DATE, Kind.DATE) | (Kind.TIME, Kind.TIME):
            found = _lag(x, y, x_kind)
        case Kind.DATE, Kind.NUMBER:
            found = _age(x, y, "a")
        case Kind.NUMBER, Kind.DATE:
            found = _age(y, x, "b")
        case _:
            found = None
    return found if found and found.window.is_steady else None


def _scan(x: Floats, y: Floats, residual: Residual) -> Window:
    both = np.isfinite(x + y)
    turns = np.unique(np.linspace(0, both.sum(), 18, dtype=int)[1:-1].clip(1))
    others = np.concatenate([np.roll(y[both], turn) for turn in turns])
    with np.errstate(all="ignore"):
        own, apart = residual(x, y).round(8), np.sort(residual(np.tile(x[both], len(turns)), others).round(8))
    matched = np.sort(own[np.isfinite(own)])
    if not len(matched):
        return Window(0, 0, np.zeros(len(x), bool), 1, 0)
    ends = np.unique(matched[np.linspace(0, len(matched) - 1, 120).astype(int)])

    def shares(residuals: Floats, least: float) -> Floats:
        counts = residuals.searchsorted(ends, "right")[None, :] - residuals.searchsorted(ends, "left")[:, None]
        return np.asarray((counts.clip(0) + least) / (len(residuals) + 2 * least))

    found, chance = shares(matched, 0), shares(apart, 1)
    nats = len(matched) * divergence(found, chance) * (found > chance)
    low, high = np.unravel_index(nats.argmax(), nats.shape)
    inside = (own >= ends[low]) & (own <= ends[high])
    return Window(float(ends[low]), float(ends[high]), inside, float(chance[low, high]), float(nats[low, high]))


def _lag(x: Floats, y: Floats, kind: Kind) -> Found | None:
    """Times that lie around zero are near, which their own levels of agreement tell."""
    window = _scan(x, y, lambda x, y: y - x)
    if window.holds(0) and (kind is Kind.TIME or np.mean(x[window.inside] == y[window.inside]) >= 0.7):
        return None
    if abs(shift := round(window.centre)) >= _LARGEST_SHIFT:
        return None
    within = float(np.ceil(max(window.high - shift, shift - window.low)))
    return Found(kind, _loosely(Relation(shift=shift), window, within=within), window)


def _age(born: Floats, age: Floats, side: Side) -> Found | None:
    age = np.where((age >= 0) & (age <= 125) & (age % 1 == 0), age, np.nan)
    window = _scan(born, age, lambda born, age: born + (age + 0.5) * _YEAR)
    if not window.is_steady or window.radius > 6 * _YEAR or abs(window.centre) > 900 * _YEAR:
        return None
    born, age = born[window.inside], age[window.inside]
    days = [dt.date(1970, 1, 1) + dt.timedelta(round(window.centre) + step) for step in range(-30, 31)]
    right = np.array([np.mean(ages(born, day) == age) for day in days])
    best = np.flatnonzero(right == right.max())
    within = 0 if right.max() >= 0.95 else np.ceil(max(window.radius / _YEAR - 0.5, 1))
    return Found(
        Kind.NUMBER, _loosely(Relation(of=side, age_on=days[best[len(best) // 2]]), window, within=within), window
    )


def _between_numbers(x: Floats, y: Floats) -> Found | None:
    """The plainest relation that is nearly as convincing as the best."""
    plain = _scan(x, y, lambda x, y: y - x)
    tried = [
        (Relation(), plain, False),
        *((way, _scan(x, y, residual), scaled) for way, residual, scaled in _ways(x, y)),
    ]
    best = max(window.nats for _, window, _ in tried)
    way, window, scaled = next(one for one in tried if one[1].nats >= 0.9 * best)
    if not window.is_steady or (way == Relation() and window.holds(scaled)) or abs(window.centre) >= _LARGEST_SHIFT:
        return None
    x, y = x[window.inside], y[window.inside]
    relation = _scaled(x, y, window) if scaled else _shifted(x, y, way, window)
    return Found(Kind.NUMBER, relation, window) if relation else None


def _ways(x: Floats, y: Floats) -> Iterator[tuple[Relation, Residual, bool]]:
    """What is known beforehand, the residual, and whether that is a factor rather than a shift."""
    yield Relation(factor=-1), lambda x, y: y + x, False
    yield Relation(), lambda x, y: y / x, True
    if (x < 0).any() and not (y < 0).any():
        yield Relation(unsigned=True), lambda x, y: y - np.abs(x), False
    if (y < 0).any() and not (x < 0).any():
        yield Relation(unsigned=True, of="b"), lambda x, y: x - np.abs(y), False
    if slope := _slope(x, y):
        yield Relation(factor=slope), lambda x, y: y - slope * x, False


def _slope(x: Floats, y: Floats) -> float:
    """Theil and Sen's, to four digits."""
    across, up = (np.subtract.outer(side[:150], side[:150]) for side in (x, y))
    usable = (across > 0) & np.isfinite(up)
    return _to_digits(float(np.median(up[usable] / across[usable])), 4) if usable.any() else 0


def _shifted(x: Floats, y: Floats, way: Relation, window: Window) -> Relation | None:
    """Any two measures of size rise together, so a slope with a shift must fit closely."""
    if abs(way.factor) != 1 and window.chance > 0.1 * window.inside.mean():
        return None
    decimals = _decimals(y if way.of == "a" else x)
    shift = round(window.centre, decimals)
    relation = way.but(shift=shift, decimals=None if abs(way.factor) == 1 else decimals)
    apart = np.abs(converted(x, relation) - y) if way.of == "a" else np.abs(converted(y, relation) - x)
    return _loosely(relation, window, within=round(float(apart.max()), decimals))


def _scaled(x: Floats, y: Floats, window: Window) -> Relation | None:
    """The shortest factor that gives the one file's amounts from the other's, rounding and all, if there is one."""
    if window.holds(0) or window.radius > 0.2 * abs(window.centre):
        return None
    tried = []
    for digits in range(1, 9):
        for side, source, target in (("a", x, y), ("b", y, x)):
            factor = _to_digits(float(source @ target / (source @ source)), digits)
            relation = Relation(factor=factor, decimals=_decimals(target)).but(of=side)
            tried.append((float(np.mean(converted(source, relation) == target)), relation))
    right, relation = max(tried, key=lambda one: one[0])
    if right >= 0.9:
        return relation
    relation = Relation(factor=_to_digits(window.centre, 4), decimals=_decimals(y))
    share = _to_digits(1.1 * max(abs(end / relation.factor - 1) for end in (window.low, window.high)), 2)
    return _loosely(relation, window, within=10.0 ** -_decimals(y), within_share=share)


def _loosely(relation: Relation, window: Window, **tolerance: float) -> Relation:
    return relation.but(**tolerance, chance=_to_digits(window.chance, 2)) if any(tolerance.values()) else relation


def _decimals(amounts: Floats) -> int:
    return next((places for places in range(9) if np.mean(amounts.round(places) == amounts) >= 0.98), 9)


def _to_digits(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")
