"""What labels say about the stages before the scorer."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from erl_core.domain.labels import Labels
from erl_core.domain.lessons import DistinctOffer, Offer
from erl_core.domain.records import Inputs, Records
from erl_core.domain.results import Run
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.stages import Pairs, Progress, State, silent, within
from erl_core.intake.inputs import make_inputs
from erl_core.intake.pairing.taught import taught_pairs, with_taught_synonyms
from erl_core.linkage.blocks import place_in_group
from erl_core.linkage.known import known_truth
from erl_core.linkage.pipeline import block_size, find_candidates
from erl_core.linkage.scoring.auto.scorer import blocks_of, targets
from erl_core.linkage.scoring.auto.supervised.learning_curve import CURVE, learning_curve
from erl_core.linkage.subsets import subset
from erl_core.workflows.linker import Linker, transformers
from erl_core.workflows.linking import link_records
from erl_core.workflows.questions import distinct_notes, distinct_offers

WIDEST = 4
"""The most by which the number of candidates is multiplied."""
MOST_PAIRS = 20_000_000
FEWEST_FOUND, SHARE_FOUND = 2, 0.03
"""A wider search must find so many more of the labelled records' partners, and this share of them all."""


def link_taught(a: Records, b: Records | None, settings: Settings, labels: Labels, progress: Progress = silent) -> Run:
    """Link, and again if the labels speak for other fields or more candidates where the settings leave those open."""
    if not len(labels.matches) or settings.traits.tuning != "gated":
        return link_records(a, b, settings, labels, progress=progress)
    plain, share = settings.but(neural=settings.neural.but(fine_tune=False)), 0.1 if settings.neural.fine_tune else 0.9
    run = link_records(a, b, plain, labels, progress=within(progress, 0, share))
    offer = offer_for(_linker_of(a, b or a, run, None), run, labels, fields=not settings.fields, k=not settings.k)
    if not offer.changes and not settings.neural.fine_tune:
        return replace(run, notes=(*run.notes, *distinct_notes(a, b or a, run, labels)))
    settings, compared = (
        run.settings.but(neural=settings.neural, **offer.changes),
        None if offer.changes else run.compared,
    )
    run = link_records(a, b, settings, labels, compared=compared, progress=within(progress, share, 1))
    notes = [f"The labels changed the settings. {' '.join(offer.reasons)}"] * bool(offer.changes)
    return replace(run, notes=(*run.notes, *notes, *distinct_notes(a, b or a, run, labels)))


def studied(a: Records, b: Records, run: Run, labels: Labels, models_dir: Path | None) -> State:
    """Figures for a run that has learnt from labels: the `distinct` columns, the `offer`, and the learning curve."""
    offers = distinct_offers(a, b, run, labels).items()
    figures = {"distinct": [DistinctOffer(rule=rule, because=why).model_dump(mode="json") for rule, why in offers]}
    if run.settings.traits.tuning != "gated" or run.compared is None:
        return figures
    linker, compared = _linker_of(a, b, run, models_dir), run.compared
    blocks = blocks_of(run.model.state, linker.inputs, compared)
    curve = learning_curve(blocks, targets(linker.inputs, compared.pairs, labels), run.one_file, run.settings.seed)
    return figures | {"offer": offer_for(linker, run, labels).model_dump(mode="json"), CURVE: curve}


def offer_for(linker: Linker, run: Run, labels: Labels, *, fields: bool = True, k: bool = True) -> Offer:
    """Better settings for a run, from its labelled matches. `fields` and `k` say which may change."""
    inputs, settings = linker.inputs, run.settings
    matches = Pairs.of(labels.matches, inputs.a.ids, inputs.b.ids)
    matches = matches[(matches.a >= 0) & (matches.b >= 0)]
    matches = matches[np.unique(matches.a, return_index=True)[1]]
    if not len(matches):
        return Offer()
    offer = _other_fields(inputs, settings, matches) if fields else Offer()
    # Other fields find other candidates, so the search is judged only once the fields stand.
    settled = all(_has(settings.fields, pair) for pair in offer.fields or ())
    wider, found = _wider_search(linker, run, labels, len(matches)) if k and settled else (None, 0)
    reason = f"Take {wider} candidates for each record, which finds {found} more of the confirmed partners."
    return offer.but(k=wider, reasons=(*offer.reasons, reason)) if wider else offer


def _linker_of(a: Records, b: Records, run: Run, models_dir: Path | None) -> Linker:
    return Linker.of(make_inputs(a, b, run.settings), run.settings, transformers(run.model), models_dir)


def _other_fields(inputs: Inputs, settings: Settings, matches: Pairs) -> Offer:
    added, dropped = taught_pairs(inputs.a, inputs.b, settings.fields, settings.ignore, matches)
    kept = [pair for pair in settings.fields if pair not in dropped]
    respelt = with_taught_synonyms(inputs.a, inputs.b, kept, matches)
    new = [
        f"“{word}” as “{by}”"
        for before, after in zip(kept, respelt, strict=True)
        for word, by in (after.synonyms or ())[len(before.synonyms or ()) :]
    ]
    reasons = [f"Compare {_listed(added)}, as the confirmed matches bear out."] * bool(added)
    reasons += [f"Stop comparing {_listed(dropped)}."] * bool(dropped)
    reasons += [f"Read {', '.join(new[:5])}{', and more' * (len(new) > 5)}."] * bool(new)
    return Offer(fields=(*respelt, *added) if reasons else None, reasons=tuple(reasons))


def _wider_search(linker: Linker, run: Run, labels: Labels, matched: int) -> tuple[int | None, int]:
    """The least larger k that finds most of what the largest does, and the records whose partners it then finds."""
    inputs, offered = linker.inputs, run.candidates[run.candidates["a_id"].isin(labels.a_ids)]
    found = offered["a_id"][known_truth(offered, labels, run.one_file) == 1]
    lost = np.flatnonzero(inputs.a.ids.isin(pd.Index(labels.matches["a_id"]).difference(found)))
    k, needed = block_size(run.settings, linker.method.k, run.one_file), max(FEWEST_FOUND, SHARE_FOUND * matched)
    widest = min(WIDEST * k, MOST_PAIRS // len(inputs.a), 10_000)
    if len(lost) < needed or widest < 2 * k:
        return None, 0
    part = _with_all_of_b(inputs, lost)
    pairs = find_candidates(part, run.settings.but(k=widest), linker.method)
    named = pd.DataFrame({"a_id": part.a.ids[pairs.a], "b_id": part.b.ids[pairs.b], "place": place_in_group(pairs.a)})
    true = (known_truth(named, labels, run.one_file) == 1) & (named["a_id"] != named["b_id"])
    places = named[true].groupby("a_id")["place"].min()
    if len(places) < needed:
        return None, 0
    wider = 2 * k if (places < 2 * k).mean() >= 0.75 else widest
    return wider, int((places < wider).sum())


def _with_all_of_b(inputs: Inputs, rows: np.ndarray) -> Inputs:
    return replace(subset(inputs, rows, np.arange(len(inputs.b))), ignored=inputs.ignored)


def _has(fields: Sequence[FieldPair], pair: FieldPair) -> bool:
    return any(one.name == pair.name for one in fields)


def _listed(fields: Sequence[FieldPair]) -> str:
    return ", ".join(f"“{pair.name}”" for pair in fields)
