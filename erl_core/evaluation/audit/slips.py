"""Clerks slip. Which answers are asked again, what that costs, and how many slips are left afterwards.

Errors are rare, so most slips turn a right decision into an apparent error. Every apparent error is therefore answered
twice. A random share of the other answers is too, so that being asked again tells nobody what the model said.
"""

import pandas as pd

USUAL = 0.02
"""The share of answers that are taken to be slips, until second answers have shown it."""
RECHECKED = 0.05
"""The share of the answers that agree with the link and are asked again all the same."""
BUDGET, LEAST_BUDGET = 0.35, 20
"""Second answers beyond this share of the cases, and this number, wait until a manager asks for them. Where errors are
so common, slips hardly move the rates."""


def budget(cases: float) -> int:
    return max(LEAST_BUDGET, int(BUDGET * cases))


def with_slips(findings: pd.DataFrame) -> pd.DataFrame:
    """Add the chances that a slip made a right record look wrong (false_alarm), or a wrong one right (hidden).

    The slip rate is the number of cases on which answers were `split`, over the number of `answers`. Once a finding is
    `confirmed`, a false alarm takes two slips: the first clerk's, and the second's or the manager's.
    """
    audits = findings.groupby(findings.get("domain", pd.Series(0, findings.index)))
    rate = (audits["split"].transform("sum") / audits["answers"].transform("sum").clip(lower=1)).clip(upper=0.5)
    return findings.assign(false_alarm=(2 * rate**2).where(findings["confirmed"], rate.clip(lower=USUAL)), hidden=rate)


def expected_answers(cases: float, wrong: float) -> float:
    """For so many cases, of which so many are wrongly decided: first answers, second ones, and the manager's."""
    differing = wrong + USUAL * (cases - 2 * wrong)
    again = min(differing + RECHECKED * (cases - differing), budget(cases))
    return cases + again + USUAL * (cases - wrong + again)
