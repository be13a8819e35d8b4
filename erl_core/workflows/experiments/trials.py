"""Runs trials through the ordinary pipeline, and keeps each result so that no trial is run twice."""

import hashlib
import json
import shutil
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from erl_core.domain.errors import InputError
from erl_core.domain.experiments import Trial
from erl_core.domain.labels import Labels
from erl_core.domain.records import Records
from erl_core.domain.results import Model, Run
from erl_core.domain.settings import Settings
from erl_core.domain.stages import Compared, Encoders, Method, Pairs, Progress, silent, within
from erl_core.engines import local
from erl_core.evaluation.rates import among
from erl_core.intake.inputs import make_inputs
from erl_core.linkage import pipeline
from erl_core.linkage.methods import METHODS
from erl_core.linkage.tuning import published
from erl_core.model.saving import load_model, save_model
from erl_core.neural.encoders import load_encoders
from erl_core.workflows.experiments import measures
from erl_core.workflows.experiments.splits import labelled_sample, split
from erl_core.workflows.experiments.stopwatch import Stopwatch
from erl_core.workflows.linking import link_records

Result = dict[str, pd.DataFrame]
"""A trial's rows, by the name of what they measure."""


class Bench:
    """Two files, or one file twice, with their labelled records and a folder for results.

    `own` are the labels that a project's runs learn from.
    """

    def __init__(
        self,
        a: Records,
        b: Records,
        labels: Labels,
        settings: Settings,
        folder: Path,
        cache_dir: Path | None = None,
        own: Labels | None = None,
    ) -> None:
        self.inputs = make_inputs(a, b, settings)
        self.sample = labelled_sample(self.inputs, labels)
        self.settings = settings.but(fields=tuple(field.pair for field in self.inputs.fields))
        self._folder, self._cache_dir, self._stopwatch = folder, cache_dir, Stopwatch()
        self._pretrained = load_encoders(settings.neural, cache_dir)
        contents = (a.values, a.ids, b.values, b.ids, self.sample.matches, self.sample.complete)
        self._fingerprint = version("erlink") + _digest(*contents)
        self._own = own or Labels.of()

    def saved(self, trial: Trial) -> Result | None:
        if not (path := self._path(trial)).exists():
            return None
        return {name: pd.DataFrame(rows) for name, rows in json.loads(path.read_bytes()).items()}

    def run(self, trial: Trial, progress: Progress = silent) -> Result:
        """The trial's result. One that its labels or fields do not allow has a "failure" with the reason."""
        if (result := self.saved(trial)) is not None:
            return result
        try:
            result = self._measure(trial, progress)
        except InputError as error:
            return {"failure": pd.DataFrame({"problem": [str(error)]})}
        rows = {
            name: json.loads(table.to_json(orient="records", double_precision=15)) for name, table in result.items()
        }
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self._path(trial).with_suffix(".draft")
        draft.write_text(json.dumps(rows), encoding="utf-8")
        draft.replace(self._path(trial))
        return {name: pd.DataFrame(table) for name, table in rows.items()}

    def forget_tuned_models(self) -> None:
        shutil.rmtree(self._folder / "tuned", ignore_errors=True)

    def _measure(self, trial: Trial, progress: Progress) -> Result:
        inputs, settings = self.inputs, trial.applied_to(self.settings)
        self._stopwatch.restart()
        if trial.kind == "floor":
            method = self._method(trial, Labels.of(), progress)
            return {"floors": measures.floors(inputs, settings, method, self.sample, progress)}
        if trial.kind == "as-run":
            training, test = self._own, self.sample
        else:
            training, test = split(inputs, self.sample, trial.fraction, trial.seed)
        if trial.kind == "routing":
            return self._route(trial, training, test, progress)
        tuning = 0.8 * (trial.tuned and trial.traits.tuning == "published")
        method = self._method(trial, training, within(progress, 0, tuning))
        if trial.traits.reads_pairs:
            run = self._read(trial, method, training, test, within(progress, tuning, 1))
        elif trial.tuned and trial.traits.tuning == "gated":
            b = None if inputs.one_file else inputs.b
            run = link_records(inputs.a, b, settings, training, models_dir=self._cache_dir, progress=progress)
        else:
            run = local.link(inputs, settings, method, training, progress=within(progress, tuning, 1))
        seconds = self._stopwatch.seconds
        if trial.kind == "as-run":
            test = test.only(test.complete[~among(test.complete, run.learned_from)])
        result = {"rates": measures.error_rates(run, test, len(inputs.b)).assign(seconds=seconds)}
        if trial.traits.routable:
            result["quartiles"] = measures.quartiles(run, test, {"scorer": run})
        if trial.traits.comparison:
            result["densities"] = measures.densities(inputs, method.comparer, run, test)
        if "fellegi_sunter" in run.figures:
            result["fellegi-sunter"] = pd.DataFrame(run.figures["fellegi_sunter"]["parameters"])
        return result

    def _route(self, trial: Trial, training: Labels, test: Labels, progress: Progress) -> Result:
        """The scorer and the cross-encoder on the same blocks, which are the pretrained ones even after fine-tuning."""
        blocker = self._method(trial.but(tuned=False), training, silent).blocker
        method = replace(self._method(trial, training, within(progress, 0, 0.1)), blocker=blocker)
        run = local.link(self.inputs, trial.applied_to(self.settings), method, training)
        blocks = run.candidates[run.candidates["block_rank"] > 0]
        best = blocks.groupby("a_id")["probability"].transform("max")
        near = blocks[blocks["probability"] >= self.settings.routing.near_best * best]
        rival = trial.but(method="cross-encoder")
        cross = self._method(rival, training, within(progress, 0.1, 0.3))
        readings = {
            "all": self._read(rival, cross, training, test, within(progress, 0.3, 1), blocks),
            "near the best": self._read(rival, cross, training, test, silent, near),
        }
        return {
            "quartiles": measures.quartiles(run, test, {"scorer": run, "cross-encoder": readings["all"]}),
            "routing": measures.routing(run, training, test, readings),
        }

    def _read(
        self,
        trial: Trial,
        method: Method,
        training: Labels,
        test: Labels,
        progress: Progress,
        candidates: pd.DataFrame | None = None,
    ) -> Run:
        """The cross-encoder's run on its own candidates or on these. It is slow, so it reads only the test cases."""
        inputs, settings = self.inputs, trial.applied_to(self.settings)
        blocks = pipeline.find_candidates(inputs, settings, method, within(progress, 0, 0.05))
        state = method.scorer.fit(inputs, Compared(blocks, pd.DataFrame()), training, within(progress, 0.05, 0.2))
        pairs = blocks if candidates is None else Pairs.of(candidates, inputs.a.ids, inputs.b.ids)
        pairs = pairs[among(inputs.a.ids, test.complete)[pairs.a]]
        compared = Compared(pairs, method.comparer.compare(inputs, pairs, within(progress, 0.2, 1)))
        return local.link(inputs, settings, method, training, state=state, compared=compared)

    def _method(self, trial: Trial, training: Labels, progress: Progress) -> Method:
        tuned = trial.tuned and trial.traits.tuning == "published"
        encoders = self._tuned(trial, training, progress) if tuned else self._stopwatch.watching(self._pretrained)
        return METHODS[trial.method](trial.applied_to(self.settings), encoders)

    def _tuned(self, trial: Trial, training: Labels, progress: Progress) -> Encoders:
        """All the methods on a bi-encoder share one fine-tuning for each split."""
        cross = trial.traits.reads_pairs
        name = self._path(trial.but(kind="split", method="cross-encoder" if cross else "cosine-mec")).stem
        folder, settings = self._folder / "tuned" / name, trial.applied_to(self.settings)
        if folder.exists():
            state: dict[str, Any] = load_model(folder).state
            self._stopwatch.charge(state["seconds"])
        else:
            pretrained = self._stopwatch.watching(self._pretrained)
            state = published.fine_tune(self.inputs, settings, training, pretrained, progress)
            save_model(Model(settings, state | {"seconds": self._stopwatch.seconds}), folder.with_suffix(".draft"))
            folder.with_suffix(".draft").replace(folder)
        tuned = load_encoders(settings.neural, folder).tuned(state)
        if cross:
            return self._stopwatch.watching(replace(self._pretrained, cross=tuned.cross), cross_model=name)
        return self._stopwatch.watching(replace(self._pretrained, bi=tuned.bi), bi_model=name)

    def _path(self, trial: Trial) -> Path:
        """Named after everything that decides the result. A subsample of one half is the same work as a split."""
        kind = "split" if trial.kind == "subsample" else trial.kind
        settings = trial.applied_to(self.settings).model_dump_json(exclude_defaults=True)
        near_best = self.settings.routing.near_best if kind == "routing" else ""
        training = trial.fraction or _digest(self._own.pairs, self._own.complete)
        digest = hashlib.sha256(f"{self._fingerprint} {settings} {training} {near_best}".encode()).hexdigest()
        return self._folder / f"{kind}-{trial.method}-{digest[:20]}.json"


def _digest(*tables: pd.DataFrame | pd.Index) -> str:
    hashes = b"".join(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes() for part in tables)
    return hashlib.sha256(hashes).hexdigest()
