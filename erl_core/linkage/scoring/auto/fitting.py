"""Fitting without labels, on a sample that does not depend on the order of the rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from erl_core.domain.odds import expit
from erl_core.domain.records import Inputs
from erl_core.domain.settings.fields import Kind
from erl_core.domain.stages import Compared, Floats, Mask, Pairs, Rows
from erl_core.domain.threads import both, chunks, in_threads
from erl_core.linkage.blocking.default import index, is_structured, query
from erl_core.linkage.blocking.keys import entropy
from erl_core.linkage.blocks import place_in_group
from erl_core.linkage.comparison.default import CLASH, LEVEL, FieldComparer, column
from erl_core.linkage.comparison.levels import Level
from erl_core.linkage.comparison.outcomes import Outcomes
from erl_core.linkage.scoring.auto import mixture, self_taught
from erl_core.linkage.scoring.auto.column_weights import ColumnWeights
from erl_core.linkage.scoring.auto.columns import Columns
from erl_core.linkage.scoring.auto.competition import Beliefs, Sizes, compete, stand_alone
from erl_core.linkage.scoring.auto.measures import Measures, profiles
from erl_core.linkage.scoring.auto.model import AT_ONCE, COLUMNS, LOOK, MIXTURE, TAUGHT, Fit, first_round
from erl_core.linkage.scoring.auto.network import Prior
from erl_core.linkage.scoring.auto.optional_words import OptionalWords
from erl_core.linkage.scoring.auto.overlap import compete_checked
from erl_core.linkage.scoring.auto.rivals import Contest
from erl_core.linkage.subsets import one_side
from erl_core.linkage.terms.values import field_values

SAMPLED_CASES = 10_000
MOST_CLAIMS = 20
"""Of the cases with the same nearest candidate, so many are sampled."""
RANDOM_PAIRS = 30_000
RELATIVE = -1.5
"""Values that clash name different things, such as relatives, if the pair's look is below this."""


@dataclass(frozen=True, eq=False)
class Sample:
    """All that fitting reads. Records are distinct ones."""

    pairs: Pairs
    """The candidates of some cases, numbered from 0."""
    outcomes: pd.DataFrame
    sizes: Sizes
    """With all the pairs of those cases and B."""
    records: float
    columns: Columns
    structured: bool
    within_files: mixture.NearPairs | None

    @classmethod
    def of(
        cls,
        inputs: Inputs,
        sampled: Compared,
        share: float,
        records: tuple[int, int],
        comparer: FieldComparer,
        seed: int,
    ) -> Self:
        """`inputs` begin with the first `sample_size` records of each file, and `sampled` is a `share` of the cases."""
        rng, most = np.random.default_rng(seed), sample_size(max(records))
        first = [np.arange(min(size, most)) for size in records]
        levels_only = replace(comparer, text_measures=False)
        is_nearest = place_in_group(sampled.pairs.a) == 0
        random = levels_only.compare(
            inputs, _random_pairs(first[0], first[1], sampled.pairs[is_nearest], inputs.one_file, rng)
        )
        fields = {f.name: (f.kind, entropy(f, inputs.census)) for f in field_values(inputs)}
        columns = Columns.of(fields, random, sampled.outcomes[is_nearest], records[1])
        structured, within_files = is_structured(inputs, sum(records)), None
        if structured and not inputs.one_file:
            parts = [one_side(inputs, side, rows) for side, rows in zip("ab", first, strict=True)]
            near = pd.concat(in_threads(lambda part: levels_only.compare(part, query(index(part), part, 3)), parts))
            within_files = mixture.NearPairs(columns.patterns(near), [len(rows) for rows in first])
        cases, size = max(share * records[0], 1), max(records[1], 1)
        sizes = Sizes(cases, max(share * size, 1), cases * size, inputs.one_file, share)
        pairs = Pairs(*(pd.factorize(rows)[0] for rows in (sampled.pairs.a, sampled.pairs.b)))
        return cls(pairs, sampled.outcomes, sizes, records[0], columns, structured, within_files)


def sample_size(records: float) -> int:
    """A sample holds a number of related pairs that goes with its size squared over the size of the file."""
    return int(max(6_000, 25 * np.sqrt(records)))


def sampled_pairs(pairs: Pairs) -> tuple[Rows, float]:
    """The places of the pairs of a sample of the cases, and its share of them all. Blocks have their nearest first.

    Cases are taken in the order of their nearest candidates, so that the rivals for a record come together.
    """
    starts = np.flatnonzero(np.diff(pairs.a, prepend=-1) != 0)
    order = np.argsort(Pairs(pairs.b, pairs.a)[starts].keys)
    order = order[place_in_group(pairs.b[starts[order]]) < MOST_CLAIMS][:SAMPLED_CASES]
    which = np.repeat(np.arange(len(order)), np.diff(starts, append=len(pairs))[order])
    return starts[order][which] + place_in_group(which), (len(order) + 1e-9) / (len(starts) + 1e-9)


def fit(sample: Sample, prior: Prior) -> Fit:
    """Each kind of evidence starts from what the prior believes of the pairs."""
    pairs, columns, sizes = sample.pairs, sample.columns, sample.sizes
    patterns, among_candidates = columns.patterns(sample.outcomes), replace(sizes, pairs=max(len(pairs), 1))
    against_chance = stand_alone if sizes.one_file else compete
    measures = Measures.of(columns, Outcomes(sample.outcomes), patterns)
    first, parts = prior.first.for_fields(profiles(columns, sizes.one_file)), chunks(len(pairs), AT_ONCE)
    look, seen = both(
        lambda: np.concatenate([*in_threads(lambda rows: first_round(first, measures[rows]), parts)]),
        lambda: sample.within_files.decoys(columns.kinds) if sample.within_files else None,
    )
    by_look = compete(pairs, look, among_candidates, as_odds=True)
    belief, believed = by_look.probability, list[Floats]()

    def contest(evidence: Floats, beliefs: Beliefs) -> Contest:
        believed.append(beliefs.probability)
        return Contest.of(pairs.a, sizes.a, evidence, beliefs, by_look.probability)

    contests = {LOOK: contest(look, by_look)}
    weights = ColumnWeights.of(patterns, belief)
    weights = ColumnWeights.of(
        patterns, (belief + against_chance(pairs, weights.evidence(patterns), sizes).probability) / 2
    )
    evidence = weights.evidence(patterns)
    contests[COLUMNS] = contest(evidence, against_chance(pairs, evidence, sizes))
    classes = taught = None
    if sample.structured and len(columns.names) > 1:
        relatives = _clashing(sample, look) & (evidence + contests[COLUMNS].prior > 0)
        classes = mixture.fit(patterns, pairs.a, relatives, sizes.a, columns.records, seen, columns.kinds)
        evidence = classes.evidence(patterns)
        contests[MIXTURE] = contest(evidence, against_chance(pairs, evidence, sizes))
    # Within one file a record's rivals may all be its duplicates, so self-training has no ranking to learn from.
    if columns.wording and not sizes.one_file:
        taught = self_taught.fit(pairs, sample.outcomes, look, among_candidates)
    if taught:
        evidence = taught.evidence(sample.outcomes)
        contests[TAUGHT] = contest(evidence, compete_checked(pairs, evidence, among_candidates))
    groups = _groups(look, dict(zip(contests, believed, strict=True)), sizes.a)
    counts = {f"log {name}": float(np.log(group.sum() / sizes.a + 0.002)) for name, group in groups.items()}
    return Fit(
        one_file=sizes.one_file,
        records=sample.records,
        prior=prior,
        columns=columns,
        weights=weights,
        mixture=classes,
        taught=taught,
        contests=contests,
        near=ColumnWeights.of(patterns, groups["near misses"]),
        optional={name: OptionalWords.of(sample.outcomes, name, expit(look / 2)) for name in columns.wording},
        means=[means | counts for means in measures.means(groups)],
    )


def _groups(look: Floats, believed: dict[str, Floats], cases: float) -> dict[str, Floats]:
    """Each pair's weight in the groups whose mean measures set the second round's coefficients."""
    clearest = np.zeros(len(look))
    clearest[np.argsort(-look, kind="stable")[: int(np.sqrt(cases))]] = 1
    fitted = believed.get(MIXTURE, believed.get(TAUGHT, believed[LOOK]))
    rest = 1 - (believed[LOOK] + fitted) / 2
    groups = {"matches": believed[LOOK], "fitted matches": fitted, "clearest": clearest}
    return groups | {"near misses": rest * expit(look / 2), "the rest": rest}


def _clashing(sample: Sample, look: Floats) -> Mask:
    """Pairs that are two things. Another given name may be a slip only if a date agrees."""
    fields = list(zip(sample.columns.names, sample.columns.kinds, strict=True))

    def measured(measure: str, kind: Kind) -> Rows:
        return sample.outcomes[[column(name, measure) for name, own in fields if own is kind]].to_numpy(np.int8)

    differs, clashes = measured(LEVEL, Kind.NAME) == Level.DIFFERENT, measured(CLASH, Kind.NAME) > 0
    # Only known given names clash. A column in which many do holds given names, known or not.
    are_given = (differs & clashes).sum(axis=0) > 0.2 * differs.sum(axis=0)
    no_slip = (clashes | (differs & are_given)).any(axis=1) & ~(measured(LEVEL, Kind.DATE) >= Level.CLOSE).any(axis=1)
    any_clash = sample.outcomes.filter(like=column("", CLASH)).to_numpy(bool).any(axis=1)
    return (any_clash & (look < RELATIVE)) | (no_slip & (look < -RELATIVE))


def _random_pairs(a: Rows, b: Rows, nearest: Pairs, one_file: bool, rng: np.random.Generator) -> Pairs:
    """Without each record's nearest candidate: in small files, matches are a good part of all that agrees by chance."""
    count = min(RANDOM_PAIRS, 2 * len(a) * len(b))
    pairs = Pairs(rng.choice(a, count), rng.choice(b, count))
    return pairs[~np.isin(pairs.keys, nearest.keys) & ~(one_file & (pairs.a == pairs.b))]
