"""Whatever people do, the result agrees with every answer in force, and answers that clash are in dispute."""

import tempfile
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as some
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from erl_core.workspace.core.services.access import Actor, Role, local_actor
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.review.services import review, team
from erl_core.workspace.review.services.labels import correct, import_labels, undo_correction
from erl_core.workspace.review.services.queueing import change_policy, queue_progress
from erl_core.workspace.runs.services.runs import use_run
from tests.harness.scores import named, result_of, score, scored_project

CLERKS = some.sampled_from(["carl", "cleo"])
DICE = some.randoms(use_true_random=True)


@dataclass
class Said:
    id: str
    clerk: str
    """Blank for a ruling."""
    case: str
    claims: set[tuple[str, str, bool]]
    time: int
    overrules: int
    """It beats what was said of its pairs before this time."""


class Office(RuleBasedStateMachine):
    """The plain model is a list of what was said, and the records in the files."""

    def __init__(self, resolve):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.ws = Workspace(Path(self.folder.name) / "workspace")
        self.manager, self.resolve, self.one_file = local_actor(self.ws), resolve, resolve is None
        self.a_ids, self.b_ids = ("abcde", "abcde") if self.one_file else ("abc", "xyz")
        self.pairs = list(combinations(self.a_ids, 2) if self.one_file else product(self.a_ids, self.b_ids))
        self.said, self.aside, self.time, self.files_since = [], set(), 1, 0

    def teardown(self):
        self.ws.close()
        self.folder.cleanup()

    def scores(self, dice):
        return [(*pair, dice.choice([0.05, 0.3, 0.7, 0.95])) for pair in self.pairs]

    def clerk(self, name):
        return Actor(self.ws, name, Role.MANAGER)

    def note(self, answer_id, clerk, case, claims, overrules):
        claims = {(*(sorted(pair) if self.one_file else pair), match) for *pair, match in claims}
        self.said.append(Said(answer_id, clerk, case, claims, self.time, overrules))
        self.time += 1

    def fill_in(self, actor, desk, dice):
        """Tick any records of the card, and note all that the outcome says."""
        if not (card := review.next_card(actor, self.id, desk)):
            return
        case, settling = card.lease.case, desk == "disputes"
        chosen = [b_id for b_id in card.shown if dice.random() < 0.4]
        review.answer(actor, self.id, card.lease.id, chosen, desk=desk, take=True)
        claims = [(case.a_id, b_id, b_id in chosen) for b_id in card.shown]
        for x, y in combinations(case.candidates, 2) if self.one_file else ():
            torn = x.group == 0 or any(one.id in chosen for one in case.candidates if one.group == x.group)
            if settling and (x.id in chosen or y.id in chosen):
                claims.append((x.id, y.id, x.id in chosen and y.id in chosen))
            elif x.group == y.group and torn and x.id not in chosen and y.id not in chosen:
                claims.append((x.id, y.id, True))
        if settling and self.resolve == "one-to-one":
            claims += [(a, b, False) for a, b, match in self.standing() if match and b in chosen and a != case.a_id]
        overrules = self.time if settling else self.files_since if case.reason else 0
        self.note(card.lease.id, "" if settling else actor.name, case.a_id, claims, overrules)

    @initialize(dice=DICE)
    def link(self, dice):
        files = named(self.a_ids), None if self.one_file else named(self.b_ids)
        self.id = scored_project(self.manager, *files, self.scores(dice), self.a_ids, resolve=self.resolve or "best")
        change_policy(self.manager, self.id, second_share=1)
        self.files, self.runs = (0, {*self.a_ids, *self.b_ids}), {}
        self.relink(dice)

    @rule(names=some.lists(CLERKS, min_size=1, max_size=3), dice=DICE)
    def answer(self, names, dice):
        for name in names:
            if name not in self.aside:
                self.fill_in(self.clerk(name), "review", dice)

    @precondition(lambda self: self.said)
    @rule(name=CLERKS)
    def undo(self, name):
        last = name not in self.aside and review.last_answer(self.clerk(name), self.id)
        if last and not any(one.case == last.a_id and not one.clerk for one in self.said):
            review.undo(self.clerk(name), self.id, last.id)
            self.said = [one for one in self.said if one.id != last.id]

    @precondition(lambda self: self.clashes(self.standing()))
    @rule(dice=DICE)
    def settle(self, dice):
        self.fill_in(self.manager, "disputes", dice)

    @rule(dice=DICE, how=some.sampled_from(["correct", "correct and undo", "import"]))
    def rule_on_pairs(self, dice, how):
        pairs = dice.sample([pair for pair in self.pairs if set(pair) <= self.files[1]], 2)
        table = pd.DataFrame([(*pair, dice.random() < 0.5) for pair in pairs], columns=["a_id", "b_id", "match"])
        if how == "import":
            import_labels(
                self.manager, self.id, "l.csv", table.rename(columns={"match": "label"}).to_csv(index=False).encode()
            )
        else:
            batch = correct(self.manager, self.id, table)
        if how == "correct and undo":
            undo_correction(self.manager, self.id, batch)
        for a_id, b_id, match in table.itertuples(index=False) if how != "correct and undo" else ():
            self.note("", "", a_id, [(a_id, b_id, match)], self.time)

    @precondition(lambda self: any(one.clerk for one in self.said))
    @rule(dice=DICE)
    def set_aside_or_restore(self, dice):
        name = dice.choice([one.clerk for one in self.said if one.clerk])
        self.aside ^= {name}
        team.set_aside(self.manager, self.id, name, aside=name in self.aside)

    @rule(dice=DICE)
    def relink(self, dice, **files):
        self.runs[score(self.manager, self.id, self.scores(dice), self.a_ids, **files).id] = self.files

    @precondition(lambda self: self.said)
    @rule(dice=DICE)
    def refresh(self, dice):
        """A record leaves the file, or all are back, and another is renamed."""
        gone, renamed = dice.choice([*self.b_ids, "", ""]), dice.choice(self.b_ids)
        table = named(self.b_ids.replace(gone, ""), **{renamed: "Quite Another"})
        self.files, self.files_since = (len(self.runs), {*self.a_ids, *self.b_ids} - {gone}), self.time
        self.relink(dice, **{"a" if self.one_file else "b": table})

    @precondition(lambda self: len(self.runs) > 1)
    @rule(dice=DICE)
    def roll_back(self, dice):
        run_id = dice.choice(list(self.runs))
        use_run(self.manager, self.id, run_id)
        if self.runs[run_id] != self.files:
            self.files, self.files_since = self.runs[run_id], self.time

    def standing(self):
        counted = [one for one in self.said if one.clerk not in self.aside]
        return {
            claim
            for one in counted
            for claim in one.claims
            if set(claim[:2]) <= self.files[1]
            and not any(later.overrules > one.time and claim[:2] in {c[:2] for c in later.claims} for later in counted)
        }

    def clashes(self, claims):
        same = {claim[:2] for claim in claims if claim[2]}
        if self.one_file:
            for via in self.a_ids:
                near = [via, *(x for x in self.a_ids if tuple(sorted((x, via))) in same)]
                same |= set(combinations(sorted(near), 2))
        shared = self.resolve == "one-to-one" and len({b_id for _, b_id in same}) < len(same)
        return shared or any((x, y) in same for x, y, match in claims if not match)

    @invariant()
    def the_result_agrees_with_the_answers(self):
        claims, result = self.standing(), result_of(self.manager, self.id, all_partners=True)
        if self.one_file:
            linked = {(x, y) for x, y in combinations(result.index, 2) if len(set(result["cluster_id"][[x, y]])) == 1}
        else:
            linked = {pair for pair in result["b_id"].items() if pair[1]}
        assert (queue_progress(self.manager, self.id).disputes > 0) == self.clashes(claims)
        assert not self.clashes({(*pair, True) for pair in linked})
        waiting = set(result.index[result["status"] == "awaiting review"]) if self.clashes(claims) else set()
        assert [claim for claim in claims if (claim[:2] in linked) != claim[2] and claim[0] not in waiting] == []


@pytest.mark.parametrize("resolve", [None, "best", "one-to-one"], ids=["one file", "two files", "one to one"])
def test_the_result_agrees_with_every_answer_in_force(resolve):
    budget = settings(
        max_examples=2,
        stateful_step_count=20,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(1)(lambda: Office(resolve)), settings=budget)
