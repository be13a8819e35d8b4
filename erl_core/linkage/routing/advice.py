"""When to refit, and when more review has stopped paying."""

from dataclasses import dataclass

from erl_core.domain.stages import Mask, State

ROUND = 25
"""The fewest new labels that are worth a refit."""
WINDOW = 50
GAIN = 0.02
"""A model is still learning if doubling its labels puts this share of the held-out cases right."""


@dataclass(frozen=True)
class Advice:
    refit: bool
    review: bool
    message: str


def advise(corrected: Mask, from_queue: Mask, learned: int, errors_ahead: float) -> Advice:
    """`corrected` says of each label that is new to the model, riskiest case first, whether the model was wrong.

    `errors_ahead` is the number that the model expects in its next WINDOW cases. What clerks have just found in the
    queue counts for more than that, since a model can be sure and wrong. Other labels say little about hard cases.
    """
    new, latest = len(corrected), int(corrected[from_queue][-WINDOW:].sum())
    refit = new >= max(ROUND, learned // 10) and bool(corrected.any() or not learned)
    if from_queue.sum() >= WINDOW:
        review = latest > 0
        evidence = f"The least risky {WINDOW} of the new answers corrected {latest or 'none'} of the model's decisions."
    else:
        review = errors_ahead >= 1 or latest > 0
        expected = f"about {errors_ahead:.0f}" if errors_ahead >= 1 else "less than one"
        evidence = f"The model expects {expected} of its {WINDOW} riskiest open cases to be wrong."
    if refit:
        found = f"{corrected.sum():,}" if corrected.any() else "none"
        step = f"Refit now: {new:,} labels are new, and they corrected {found} of the model's decisions."
        return Advice(refit, review, step if review else f"{step} More review has stopped paying.")
    if review:
        return Advice(refit, review, f"More review will pay. {evidence}")
    return Advice(
        refit, review, f"More review is unlikely to pay. {evidence} An audit on the Quality screen can check."
    )


def curve_advice(curve: list[State]) -> str:
    """Whether to go on labelling for the model's sake, by what the second half of the labels taught it."""
    first, half, last = curve[0], curve[-2], curve[-1]
    facts = f"It gets {last['wrong']:,} of {last['cases']:,} held-out cases wrong; without labels, {first['wrong']:,}."
    if half["wrong"] - last["wrong"] >= max(2, GAIN * last["cases"]):
        return f"**The model is still learning.** {facts}"
    if last["cases"] < 2 * WINDOW:
        return f"**It is too early to say whether the model has learnt all it can.** {facts}"
    return f"**You can stop labelling for the model's sake:** the last half of the labels taught it little. {facts}"
