"""One run over many sources: a linkage for each pair of them and within each, and entities over all their edges."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.odds import expit, logit
from erl_core.domain.questions import Survey
from erl_core.domain.records import Inputs, Records
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.sources import SOURCE, Between
from erl_core.domain.stages import UNSAMPLED, Floats, Pairs, Progress, Rows, Scores, within
from erl_core.entities.across_sources import Sources
from erl_core.entities.agglomeration import Evidence
from erl_core.entities.clustering import Members
from erl_core.entities.components import components
from erl_core.entities.uniqueness import lacks_duplicates
from erl_core.intake.conditions import check_condition
from erl_core.intake.headers import require_columns
from erl_core.intake.inputs import make_inputs
from erl_core.intake.settling import chosen_fields
from erl_core.intake.stacking import taken_out
from erl_core.linkage.blocks import concatenate, equal_keys
from erl_core.linkage.deciding import rules
from erl_core.linkage.deciding.distinct import distinct_keys
from erl_core.linkage.pipeline import resolved
from erl_core.linkage.scoring.auto.supervised.surveys import unruled
from erl_core.linkage.terms.copies import fingerprints
from erl_core.workflows.source_linkages import Planned, planned

LINKAGES = "linkages"
"""The key under which the model keeps that of each linkage."""
POOL = "pool"
FAINT = 0.01
"""A candidate that is less probable than this says no more about entities than a pair that is none."""
MOST_RULED = 200
"""Rules are tested on a record's pairs with so many of those that it could be joined to."""
WHOLE_SURVEYS = 6
"""With more linkages, their surveys together are no larger than so many."""

Link = Callable[[Records, Records | None, Settings, Labels, Model | None, Progress], Run]
"""Makes one linkage. Of the run, only the model, candidates, threshold, figures, notes and surveys are read."""


@dataclass(frozen=True, eq=False)
class _Linkage:
    """What is kept of one run."""

    plan: Planned
    edges: Evidence
    saved: dict[str, Any]
    notes: list[str]
    columns: list[dict[str, Any]]
    surveys: tuple[Survey, ...]

    @classmethod
    def of(cls, plan: Planned, run: Run, edges: Evidence) -> "_Linkage":
        saved = {"between": plan.between, POOL: plan.pool, "settings": run.settings.to_toml(), "state": run.model.state}
        columns = [one | {"field": f"{plan.title}: {one['field']}"} for one in run.figures.get("columns", ())]
        return cls(plan, edges, saved, [f"{plan.title}: {note}" for note in run.notes], columns, run.surveys)


def unify_records(
    stacked: Records,
    settings: Settings,
    labels: Labels,
    model: Model | None,
    link: Link,
    progress: Progress,
    undecided: Collection[str] = (),
) -> Run:
    """A one-file run on the table of all records, whose clusters are the entities.

    An `undecided` source becomes unique if the linkages show that it has no duplicates.
    """
    settings = _checked(stacked, settings, model)
    members = {member.name: member for member in settings.sources or ()}
    sources = {name: taken_out(stacked, member) for name, member in members.items()}
    unique = {name for name, member in members.items() if member.unique}
    saved = {} if model is None else models_of(model)
    sizes = {name: len(rows) for name, (rows, _) in sources.items()}
    linkages, notes = planned(settings, sizes, saved if model else None)
    taught = _with_implied(labels if model is None else Labels.of())
    found = list[_Linkage]()
    fingerprint = _hashed(stacked.values[list({name: 0 for pair in settings.fields for name in pair.a + pair.b})])
    for number, plan in enumerate(linkages):
        pooled = [taken_out(stacked, *(members[name] for name in plan.pool))] * 2 if plan.pool else None
        (a_rows, a), (b_rows, b) = pooled or (sources[name] for name in plan.between)
        share = within(progress, 0.95 * number / len(linkages), 0.95 * (number + 1) / len(linkages))
        run = link(a, None if a is b else b, plan.settings, _labels_of(taught, a, b), plan.model, _titled(share, plan))
        surveys = (one.thinned(1 + len(linkages) // WHOLE_SURVEYS, taught.a_ids) for one in run.surveys)
        run = replace(run, surveys=tuple(surveys))
        edges = _edges(run, a, b)
        edges = replace(edges, pairs=Pairs(a_rows[edges.pairs.a], b_rows[edges.pairs.b]))
        found.append(_Linkage.of(plan, run, edges))
        if a is b:  # Rows are copies when the linkage saw no difference, however they are written.
            fingerprint[a_rows] = fingerprints(make_inputs(a, a, run.settings))
        del run
    del sources
    progress("Joining the records into entities", 0.95)
    source, names = pd.factorize(stacked.values[SOURCE])
    fingerprint += _hashed(names.to_frame())[source]
    is_pooled = names.isin([name for plan in linkages for name in plan.pool])[source]

    def joined() -> tuple[Sources, Evidence, pd.Categorical]:
        origins = Sources(source, names.isin(unique)[source], is_pooled)
        edges = _together([one.edges for one in found])
        return origins, *_ruled(stacked, settings, edges[~origins.keep_apart(edges.pairs)])

    origins, edges, rule = joined()
    if undecided:
        ends = Pairs.of(taught.matches, stacked.ids, stacked.ids)
        said = concatenate([ends, edges.pairs[rule == "always"]])
        doubled = {*names[source[said.a][source[said.a] == source[said.b]]]}
        sole = {one for one in {*undecided} - doubled if lacks_duplicates(names[source] == one, edges, fingerprint)}
        if sole:
            found = [one for one in found if one.plan.pool or one.plan.between not in map(Between, sole, sole)]
            unique |= sole
            origins, edges, rule = joined()
            settings = settings.but(sources=[one.but(unique=one.name in unique) for one in members.values()])
            notes.append(_found_unique(sole))
    unsampled = any(UNSAMPLED in one.state for one in saved.values())
    of_all = Inputs(stacked, stacked, ())
    records = Members(len(stacked), None if unsampled else fingerprint, origins, distinct_keys(stacked, settings.rules))
    whole = Model(settings, {LINKAGES: [one.saved for one in found]})
    run = resolved(stacked.ids, records, edges.pairs, Scores(edges.probability), rule, whole, edges.sampled)
    learned_from = labels.a_ids if model is None else labels.a_ids[:0]
    notes += [note for one in found for note in one.notes]
    figures = {"columns": [column for one in found for column in one.columns]}
    askable = (_across(survey, stacked, origins) for one in found for survey in one.surveys)
    asked_from = tuple(unruled(survey, of_all, settings.rules) for survey in askable)
    return replace(run, learned_from=learned_from, figures=figures, notes=tuple(notes), surveys=asked_from)


def _across(survey: Survey, stacked: Records, origins: Sources) -> Survey:
    """Without questions on two records of a unique source, which a pool may hold."""
    pairs = Pairs.of(survey.pairs, stacked.ids, stacked.ids)
    return replace(survey, pairs=survey.pairs.assign(askable=survey.pairs["askable"] & ~origins.keep_apart(pairs)))


def _found_unique(names: Collection[str]) -> str:
    return (
        f"The other sources show next to no duplicates within {' or within '.join(sorted(names))}, so no entity has "
        "two records of such a source. To allow that, give it unique = false under [[sources]] in a settings file."
    )


def models_of(model: Model) -> dict[Between, Model]:
    """That of a pool counts as the linkage within each of its sources."""
    models: dict[Between, Model] = {}
    for saved in model.state[LINKAGES]:
        between = [Between(name, name) for name in saved.get(POOL, ())] or [Between(*saved["between"])]
        models |= dict.fromkeys(between, Model(Settings.from_toml(saved["settings"]), saved["state"]))
    return models


def centred(probability: Floats, threshold: float) -> Floats:
    """With the odds scaled to put a linkage's threshold at a half, so that all linkages are on one scale."""
    odds, cut = (logit(np.clip(p, 1e-12, 1 - 1e-12)) for p in (probability, threshold))
    return expit(odds - cut)


def _hashed(table: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(table, index=False).to_numpy(copy=True)


def _checked(stacked: Records, settings: Settings, model: Model | None) -> Settings:
    if model is not None and LINKAGES not in model.state:
        raise InputError("The saved model is of one or two files. Use it with link or dedupe, or unify without it.")
    if settings.neural.fine_tune:
        raise InputError("Fine-tuning needs one or two files. Turn it off to link many sources.")
    named = [*settings.ignore, *(name for one in settings.blocking.same for name in (one.a, one.b))]
    require_columns(stacked.name, stacked.values.columns, named, "that the settings name")
    for condition in (condition for rule in settings.rules for condition in rule.when):
        check_condition(stacked, stacked, condition)
    return settings.but(fields=chosen_fields(stacked, stacked, settings))


def _titled(progress: Progress, plan: Planned) -> Progress:
    return lambda stage, done, **figures: progress(f"{plan.title}: {stage.lower()}", done, **figures)


def _with_implied(labels: Labels) -> Labels:
    """Each pair from both ends, with the matches that follow from others, which may lie in another linkage."""
    pairs = labels.pairs
    matches = pairs[pairs["match"]]
    codes, ids = pd.factorize(pd.concat([matches["a_id"], matches["b_id"]]))
    group = components(len(ids), Pairs(codes[: len(matches)], codes[len(matches) :]))
    mates = equal_keys(group, group, MOST_RULED)
    origin = np.tile(matches["origin"].to_numpy(), 2)[np.unique(codes, return_index=True)[1]]
    implied = pd.DataFrame({"a_id": ids[mates.a], "b_id": ids[mates.b], "match": True, "origin": origin[mates.a]})
    turned = pairs.rename(columns={"a_id": "b_id", "b_id": "a_id"})
    every = pd.concat([pairs, turned, implied[mates.a != mates.b]], ignore_index=True).astype(pairs.dtypes)
    return Labels(every.drop_duplicates(["a_id", "b_id"]), labels.complete)


def _labels_of(labels: Labels, a: Records, b: Records) -> Labels:
    if not len(labels):
        return Labels.of()
    pairs = labels.pairs
    first, second = a.ids.get_indexer(pairs["a_id"]), b.ids.get_indexer(pairs["b_id"])
    # Within a source a pair is kept as it was labelled, since only the block that it was shown in learns from it.
    turned = (a is b) & pd.Index(Pairs(*np.sort([first, second], axis=0)).keys).duplicated()
    own = pairs[(first >= 0) & (second >= 0) & ~turned].reset_index(drop=True)
    return Labels(own, labels.complete[a.ids.get_indexer(labels.complete) >= 0])


def _edges(run: Run, a: Records, b: Records) -> Evidence:
    """Each record keeps its best candidate, for a clerk to see."""
    table = run.candidates
    table = table[
        (table["probability"] >= min(FAINT, run.threshold)) | (table["rank"] == 1) | (table["block_rank"] == 0)
    ]
    pairs = Pairs.of(table, a.ids, b.ids)
    probability, sampled = table["probability"].to_numpy(float), table["block_rank"].to_numpy() == 0
    if a is b:  # A pair may be listed from both ends, and scored differently from each.
        keys, pair = np.unique(Pairs(*np.sort([pairs.a, pairs.b], axis=0)).keys, return_inverse=True)
        pairs, probability = Pairs.from_keys(keys), np.bincount(pair, probability) / np.bincount(pair)
        sampled = np.bincount(pair, sampled) > 0
    return Evidence(pairs, centred(probability, run.threshold), sampled)


def _together(parts: list[Evidence]) -> Evidence:
    probability = np.concatenate([np.zeros(0), *(part.probability for part in parts)])
    sampled = np.concatenate([np.zeros(0, bool), *(part.sampled for part in parts)])
    return Evidence(concatenate([part.pairs for part in parts]), probability, sampled)


def _ruled(stacked: Records, settings: Settings, edges: Evidence) -> tuple[Evidence, pd.Categorical]:
    """The edges that matter, each once, with the pairs that a rule decides though no linkage has them."""
    best, pairs, probability = np.zeros(len(stacked)), edges.pairs, edges.probability
    for end in (pairs.a, pairs.b):
        np.maximum.at(best, end, probability)
    edges = edges[(probability >= FAINT) | (probability >= np.minimum(best[pairs.a], best[pairs.b])) | edges.sampled]
    inputs, scored = Inputs(stacked, stacked, ()), len(edges.pairs)
    named = concatenate([*_named_by_rules(inputs, settings, edges.pairs, edges.probability)])
    edges = _together([edges, Evidence(named, np.zeros(len(named)), np.zeros(len(named), bool))])
    edges = replace(edges, pairs=Pairs(*np.sort([edges.pairs.a, edges.pairs.b], axis=0).astype(np.int32)))
    once: Rows = np.unique(edges.pairs.keys, return_index=True)[1]
    rule = rules.actions(inputs, settings.rules, edges.pairs[once])
    decided = (once < scored) | np.isin(rule, ["always", "never"])
    return edges[once[decided]], rule[decided]


def _named_by_rules(inputs: Inputs, settings: Settings, pairs: Pairs, probability: Floats) -> Iterator[Pairs]:
    """The pairs of "always" rules and, for "never" rules, all that could be joined by way of a third record."""
    always = [rules.pairs_named_by(inputs, rule, MOST_RULED) for rule in settings.rules if rule.action == "always"]
    yield from always
    if any(rule.action == "never" for rule in settings.rules):
        group = components(len(inputs.a), concatenate([pairs[probability >= FAINT], *always]))
        mates = equal_keys(group, group, MOST_RULED)
        yield mates[mates.a != mates.b]
