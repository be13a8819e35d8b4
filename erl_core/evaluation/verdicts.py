"""What the figures amount to, in plain words."""

import math
from dataclasses import dataclass
from enum import StrEnum

from erl_core.domain.tasks import Task
from erl_core.evaluation.audit.estimator import Estimate, Interval
from erl_core.evaluation.evidence import Source


@dataclass(frozen=True)
class Targets:
    """The highest rates that are acceptable."""

    flr: float | None = None
    mmr: float | None = None


class TargetVerdict(StrEnum):
    MET = "met"
    NOT_MET = "not met"
    CANNOT_TELL = "cannot tell yet"


def verdict(rate: Interval, target: float, source: Source) -> TargetVerdict:
    """Met or not only when the whole interval lies on one side. The model's word settles nothing."""
    if source != Source.MODEL and rate.high <= target + 1e-12:
        return TargetVerdict.MET
    if source != Source.MODEL and rate.low > target:
        return TargetVerdict.NOT_MET
    return TargetVerdict.CANNOT_TELL


def percent(share: float, target: float | None = None) -> str:
    """A share with the digits that it deserves: 0.04%, 1.9%, 27.3%. Only none is 0%, and only all is 100%.

    Beside a target it has as many more as show which side it is on: 22.64% against 22.6%.
    """
    if math.isnan(share):
        return "–"
    nearest = min(share, 1 - share)
    if nearest <= 0:
        return f"{share:.0%}"
    digits = min(4, max(1, -math.floor(math.log10(100 * nearest))))
    while (
        target is not None and digits < 6 and (round(share, digits + 2) > round(target, 10)) != (share > target + 1e-12)
    ):
        digits += 1
    return f"{share:.{digits}%}"


def described(rate: Interval, target: float | None = None) -> str:
    """Such as "0.9% (0.4% to 1.9%)"."""
    bounds = f" ({percent(rate.low, target)} to {percent(rate.high, target)})" if rate.high > rate.low else ""
    return percent(rate.value, target) + bounds


def headline(rates: Estimate, source: Source, task: Task, targets: Targets | None = None) -> str:
    """One sentence on the errors of a result."""
    targets = targets or Targets()
    count = rates.links // task.ends
    links = f"{count:,} {task.link}{'s' * (count != 1)}"
    if source == Source.MODEL:
        return f"Nobody has measured yet how many of the {links} are false." if count else "Nothing is linked."
    false = f"{_about(rates.flr, targets.flr)} of the {links} are false" if count else "nothing is linked"
    missed = f", and {_about(rates.mmr, targets.mmr)} of the true {task.matches} are missed"
    sentence = false + ("" if math.isnan(rates.mmr.value) else missed)
    return f"{sentence[0].upper()}{sentence[1:]}."


def contradictions(audit: Estimate, model: Estimate, task: Task) -> list[str]:
    """One warning, if the model puts a rate outside the audit's interval."""
    parts = []
    for key, name in task.rates.items():
        found, claimed = getattr(audit, key), getattr(model, key).value
        if claimed < found.low or claimed > found.high:
            tone = "too hopeful" if claimed < found.low else "too gloomy"
            parts.append(f"{name}: its {percent(claimed)} is {tone}.")
    return [f"Go by the audit, which contradicts the model. {' '.join(parts)}"] if parts else []


def _about(rate: Interval, target: float | None) -> str:
    if math.isnan(rate.value):
        return "an unknown share"
    if rate.high == rate.low:
        return percent(rate.value, target) if rate.value else "none"
    return f"between {percent(rate.low, target)} and {percent(rate.high, target)}"
