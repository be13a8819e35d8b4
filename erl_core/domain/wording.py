"""How counts, lists and probabilities are written for a person, on every screen and in every report."""

from collections.abc import Sequence


def count(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 link" or "1,204 links"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def probability(value: float) -> str:
    """In whole percent, with a tenth near either end. No model is exact enough for more digits.

    >>> [probability(one) for one in (0, 0.0004, 0.004, 0.5, 0.9949, 0.999992, 1)]
    ['0%', 'under 0.1%', '0.4%', '50%', '99.5%', 'over 99.9%', '100%']
    """
    margin = round(min(value, 1 - value), 9)
    if 0 < margin < 0.001:
        return "under 0.1%" if value < 0.5 else "over 99.9%"
    return f"{abs(value):.{1 if 0 < margin < 0.01 else 0}%}"
