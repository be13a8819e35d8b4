"""In one sentence, why a pair is linked or is not. The causes are tried in the order in which they beat each other."""

from dataclasses import dataclass

import pandas as pd

from erl_core.domain.labels import Labels


@dataclass(frozen=True)
class PairFacts:
    linked: bool
    one_file: bool
    threshold: float
    label: bool | None = None
    """What a person said of this very pair."""
    answered: bool = False
    """A person listed all the partners of the A record, or chose the one that it has."""
    probability: float | None = None
    """None when the pair was not among the candidates."""
    rule: str = ""
    partner: str = ""
    """The id of the record that the A record is linked to."""
    rival: str = ""
    """The id of the A record that holds the B record, when each may be linked only once."""


def pair_facts(
    a_id: str,
    b_id: str,
    linked: bool,
    one_file: bool,
    threshold: float,
    labels: Labels,
    candidates: pd.DataFrame,
    partner: str,
    rival: str,
) -> PairFacts:
    """With what the labels and the A record's `candidates` say of the pair."""
    pairs, scored = labels.pairs, candidates[candidates["b_id"] == b_id]
    said = (pairs["a_id"] == a_id) & (pairs["b_id"] == b_id)
    if one_file:
        said |= (pairs["a_id"] == b_id) & (pairs["b_id"] == a_id)
    chose = not one_file and bool((pairs["match"] & (pairs["a_id"] == a_id) & (pairs["b_id"] == partner)).any())
    return PairFacts(
        linked,
        one_file,
        threshold,
        label=next(map(bool, pairs["match"][said]), None),
        answered=chose or a_id in labels.complete,
        probability=next(map(float, scored["probability"]), None),
        rule=next(iter(scored["rule"]), ""),
        partner=partner,
        rival=rival,
    )


def why(facts: PairFacts) -> str:
    score = f"Its probability, {_shown(facts.probability, facts.threshold)}," if facts.probability is not None else ""
    reaches = facts.probability is not None and facts.probability >= facts.threshold
    if facts.label == facts.linked:
        return f"A person said that these are {'the same' if facts.linked else 'different'}, which beats the model."
    if facts.linked:
        if facts.rule == "always":
            return "A rule says always to link such a pair."
        if reaches:
            return f"{score} reaches the threshold of {facts.threshold:.2f}."
        return "Other records join the two in one cluster, although this pair alone would not be linked."
    if facts.answered:
        return (
            f"A person linked the record to {facts.partner}."
            if facts.partner
            else "A person said that the record has no partner."
        )
    if facts.probability is None:
        return "The pair was lost in blocking: it was not among the record's candidates, so it was never scored."
    if facts.rule == "never":
        return "A rule says never to link such a pair."
    if not reaches and facts.rule != "always":
        return f"{score} is below the threshold of {facts.threshold:.2f}."
    if facts.one_file:
        return f"{score} reaches the threshold, but the rest of their clusters are too unlike, or known to differ."
    if facts.rival:
        return f"{score} reaches the threshold, but links are one-to-one and {facts.rival} has this partner."
    return f"{score} reaches the threshold, but {facts.partner or 'another record'} is the better partner."


def _shown(probability: float, threshold: float) -> str:
    """Enough digits that a probability never looks certain, impossible, or equal to a threshold that it misses."""
    if not 0.001 <= probability <= 0.999:
        return "under 0.001" if probability < 0.001 else "over 0.999"
    return f"{probability:.{6 if abs(probability - threshold) < 0.001 else 3}f}"
