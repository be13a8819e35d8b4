"""A simulated clerk, who knows a partner on sight but sees only the card and its search."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from rapidfuzz import fuzz, process

from corpora.tasks import Task
from erl_core.domain.labels import Labels
from erl_core.domain.results import Run
from erl_core.workspace.review.services.grouping import OTHER, OWN
from erl_core.workspace.review.services.searching import PAGE, RANKED
from erl_core.workspace.review.store.rows import Policy

SEARCHES = 3
"""Where no partner is on the card, the clerk searches for so many of the record's rarest words, one at a time."""


@dataclass(frozen=True, eq=False)
class Clerk:
    task: Task
    first: Run

    def answers(self, run: Run, ids: pd.Index, earlier: Labels, slips: float, rng: np.random.Generator) -> Labels:
        """The earlier labels and those of these cases. A slip is "no match", or the first wrong candidate."""
        on_card = run.candidates[run.candidates["a_id"].isin(ids) & (run.candidates["rank"] <= Policy().candidates)]
        cards, rows = on_card.groupby("a_id")["b_id"].agg(list).to_dict(), []
        if run.one_file:
            cards = _with_cluster_mates(cards, run)
        for a_id in ids:
            shown, partners = cards.get(a_id, []), self._partners.get(a_id, set())
            chosen = partners.intersection(shown)
            if partners and not chosen:
                chosen = self._found(a_id, partners)
            if rng.random() < slips:
                wrong = [b_id for b_id in shown if b_id not in partners][:1]
                chosen = set() if chosen and rng.random() < 0.5 else set(wrong)
            rows += [(a_id, b_id, b_id in chosen) for b_id in dict.fromkeys([*shown, *sorted(chosen)])]
        return Labels(pd.concat([earlier.pairs, Labels.of(rows, origin="queue").pairs]), earlier.complete)

    def _found(self, a_id: str, partners: set[str]) -> set[str]:
        a, b = self._texts
        words = [word for word in sorted(set(a[a_id].split())) if word in self._holders]
        for word in sorted(words, key=lambda word: len(self._holders[word]))[:SEARCHES]:
            hits = b.iloc[self._holders[word][:RANKED]].to_dict()
            best = process.extract(a[a_id], hits, scorer=fuzz.token_set_ratio, limit=PAGE)
            if found := partners.intersection(b_id for *_, b_id in best):
                return found
        return set()

    @cached_property
    def _partners(self) -> dict[str, set[str]]:
        matches = self.task.matches
        if self.task.b is None:
            matches = pd.concat([matches, matches.rename(columns={"a_id": "b_id", "b_id": "a_id"})])
        partners: dict[str, set[str]] = {}
        for a_id, b_id in zip(matches["a_id"].tolist(), matches["b_id"].tolist(), strict=True):
            partners.setdefault(a_id, set()).add(b_id)
        return partners

    @cached_property
    def _texts(self) -> list[pd.Series]:
        texts = []
        for side, table in (("a", self.task.a), ("b", self.task.a if self.task.b is None else self.task.b)):
            first, *others = (table[name] for field in self.first.settings.fields for name in getattr(field, side))
            text = first.str.cat(others, sep=" ") if others else first
            texts.append(text.str.lower().str.replace(r"[!-/:-@]", " ", regex=True).set_axis(table["id"]))
        return texts

    @cached_property
    def _holders(self) -> dict[str, np.ndarray]:
        words = self._texts[1].reset_index(drop=True).str.split().explode().dropna()
        rows = words.index.to_numpy()
        return {str(word): rows[places] for word, places in words.groupby(words.to_numpy()).indices.items()}


def _with_cluster_mates(cards: dict[str, list[str]], run: Run) -> dict[str, list[str]]:
    """In one file a card shows some records of each candidate's cluster, and of the record's own."""
    cluster = dict(zip(run.cases["a_id"].tolist(), run.cases["cluster_id"].tolist(), strict=True))
    members = run.cases.groupby("cluster_id")["a_id"]

    def shown(a_id: str, asked: list[str]) -> Iterator[str]:
        for group in dict.fromkeys(cluster[one] for one in (a_id, *asked)):
            records = dict.fromkeys([*(one for one in asked if cluster[one] == group), *members.get_group(group)])
            yield from [one for one in records if one != a_id][: OWN if group == cluster[a_id] else OTHER]

    return {a_id: list(shown(a_id, asked)) for a_id, asked in cards.items()}
