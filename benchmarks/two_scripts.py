"""Names in English against the same in another script, with and without the multilingual transformers.

The names are those of countries and of the cities of time zones, from the Unicode CLDR as Babel ships it.
"""

import argparse

import numpy as np
import pandas as pd
from babel import Locale

from benchmarks import priors
from benchmarks.learning.arms import HALVES, Trial
from benchmarks.outcome import Outcome
from corpora.tasks import Task
from erl_core.domain.settings import Settings
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.neural import PRESETS

SHARE_KEPT = 0.8
"""Of B, so that some records have no partner."""


def run(arguments: list[str]) -> Outcome:
    parser = argparse.ArgumentParser("python -m benchmarks two-scripts", description=__doc__)
    parser.add_argument("--languages", nargs="+", default=["ru", "zh"])
    parser.add_argument("--seed", type=int, default=42)
    options, rows = parser.parse_args(arguments), {}
    plain = Settings(fields=(FieldPair(a="name", b="name", kind="text"),), neural=PRESETS["Multilingual"])
    embedding = plain.but(fields=(plain.fields[0].but(embed=True),), blocking=plain.blocking.but(by="both"))
    for language in options.languages:
        task = _task(language, np.random.default_rng(options.seed))
        with priors.without("two scripts"):
            default = dict(Trial(task, options.seed, plain).scores([]))["none"]
            arms = {"default": default} | dict(Trial(task, options.seed, embedding).scores(HALVES))
        rows[language] = {arm: round(f1, 3) for arm, f1 in arms.items()}
    return Outcome([pd.DataFrame(rows).T.rename_axis("language").reset_index()], rows)


def _task(language: str, rng: np.random.Generator) -> Task:
    english, other = Locale("en"), Locale(language)
    names = {english.territories[code]: name for code, name in other.territories.items() if code in english.territories}
    cities = {zone: about["city"] for zone, about in other.time_zones.items() if "city" in about}
    names |= {zone.split("/")[-1].replace("_", " "): city for zone, city in cities.items()}
    a, b = (pd.DataFrame({"id": [f"{side}{n}" for n in rng.permutation(len(names))]}) for side in "ab")
    task = Task(a.assign(name=list(names)), b, pd.DataFrame({"a_id": a["id"], "b_id": b["id"]}))
    return task.among(task.a, b.assign(name=list(names.values())).sample(frac=SHARE_KEPT, random_state=rng))
