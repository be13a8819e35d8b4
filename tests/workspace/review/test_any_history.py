"""Whatever people do, the result agrees with every answer in force, and answers that clash are in dispute."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain, combinations, cycle, product
from random import Random
from unittest.mock import patch

import pandas as pd
import pytest

from erl_core.domain.errors import ErlinkError, InputError
from erl_core.domain.settings.fields import FieldPair
from erl_core.domain.settings.sources import Mapped, Member
from erl_core.domain.tasks import UNIFY
from erl_core.model.run_files import write_run
from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.core.services.jobs import cancel_job, wait_for_job
from erl_core.workspace.projects.services.projects import create_project, open_project, update_settings
from erl_core.workspace.projects.services.sources import combine_sources
from erl_core.workspace.results.services.changes import waiting_run
from erl_core.workspace.review.services import review, team
from erl_core.workspace.review.services.labels import correct, import_labels, undo_correction
from erl_core.workspace.review.services.queueing import change_policy, queue_progress
from erl_core.workspace.runs.services.drafts import commit_draft, discard_draft
from erl_core.workspace.runs.services.repeating import NewFile, start_refresh
from erl_core.workspace.runs.services.runs import use_run
from tests.harness.scores import named, result_of, run_of, score, scored_project
from tests.harness.sources import add_table
from tests.harness.workers import jobs_here

CLERKS = ("carl", "cleo")
MISHAPS = ("fails", "is interrupted", "is discarded", "waits")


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


class Office:
    """A state machine, whose plain model is a list of what was said, and the records in the files."""

    def __init__(self, manager, kind):
        self.ws, self.manager, self.reached, self.mishaps = (
            manager.ws,
            manager,
            Counter(),
            cycle([MISHAPS[::2], MISHAPS[1::2]]),
        )
        self.many, self.one_file = kind == "many sources", kind in ("one file", "many sources")
        self.resolve = "one-to-one" if kind == "one to one" else "best"
        clustered = ["p|a", "p|b", "p|c", "q|d", "q|e"] if self.many else list("abcde")
        self.a_ids, self.b_ids = (clustered, clustered) if self.one_file else (list("abc"), list("xyz"))
        self.pairs = list(combinations(self.a_ids, 2) if self.one_file else product(self.a_ids, self.b_ids))
        self.said, self.aside, self.time, self.files_since = [], set(), 1, 0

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

    def link(self, dice):
        if self.many:
            self.id = create_project(self.manager, "Many", UNIFY).id
            for name, ids in (("p", "abc"), ("q", "de")):
                add_table(self.manager, self.id, name, named(ids))
            columns = (Mapped(name="name", of=("name",)),)
            members = tuple(Member(name=name, columns=columns) for name in "pq")
            update_settings(self.manager, self.id, sources=members, fields=(FieldPair(a="name", b="name"),))
            combine_sources(self.manager, self.id, keep_fields=True)
            score(self.manager, self.id, self.scores(dice), self.a_ids)
        else:
            files = named(self.a_ids), None if self.one_file else named(self.b_ids)
            self.id = scored_project(self.manager, *files, self.scores(dice), self.a_ids, resolve=self.resolve)
        change_policy(self.manager, self.id, second_share=1)
        self.files, self.runs = (0, {*self.a_ids, *self.b_ids}), {}
        self.relink(dice)

    def answer(self, dice):
        for name in dice.sample(CLERKS * 2, 3):
            if name not in self.aside:
                self.fill_in(self.clerk(name), "review", dice)

    def undo(self, dice):
        name = dice.choice(CLERKS)
        last = name not in self.aside and review.last_answer(self.clerk(name), self.id)
        if last and not any(one.case == last.a_id and not one.clerk for one in self.said):
            review.undo(self.clerk(name), self.id, last.id)
            self.said = [one for one in self.said if one.id != last.id]

    def reopen(self, dice):
        """A clerk opens their last answer again. In a cluster they leave it as it is, and else they may change it."""
        actor = self.clerk(name := (self.said and self.said[-1].clerk) or dice.choice(CLERKS))
        last = name not in self.aside and review.last_answer(actor, self.id)
        said = next((one for one in self.said if last and one.id == last.id), None)
        if not said or said.time < self.files_since or any(one.overrules > said.time for one in self.said):
            return
        review.revisit(actor, self.id, last.id)
        card = review.next_card(actor, self.id)
        chosen = last.chosen if self.one_file else [b_id for b_id in card.shown if dice.random() < 0.4]
        review.answer(actor, self.id, card.lease.id, chosen, take=True)
        self.said.remove(said)
        claims = said.claims if self.one_file else [(said.case, b_id, b_id in chosen) for b_id in card.shown]
        self.note(card.lease.id, name, said.case, claims, said.overrules)
        self.reached["reopened"] += 1

    def settle(self, dice):
        if self.clashes(self.standing()):
            self.fill_in(self.manager, "disputes", dice)
            self.reached["settled"] += 1

    def rule_on_pairs(self, dice):
        how = dice.choice(["correct", "correct and undo", "import"])
        pairs = dice.sample([pair for pair in self.pairs if set(pair) <= self.files[1]], 2)
        table = pd.DataFrame([(*pair, dice.random() < 0.5) for pair in pairs], columns=["a_id", "b_id", "match"])
        if how == "import" and not self.many:
            import_labels(
                self.manager, self.id, "l.csv", table.rename(columns={"match": "label"}).to_csv(index=False).encode()
            )
        else:
            batch = correct(self.manager, self.id, table)
        if how == "correct and undo":
            undo_correction(self.manager, self.id, batch)
        for a_id, b_id, match in table.itertuples(index=False) if how != "correct and undo" else ():
            self.note("", "", a_id, [(a_id, b_id, match)], self.time)

    def set_aside_or_restore(self, dice):
        if not (clerks := [one.clerk for one in self.said if one.clerk]):
            return
        name = min(self.aside, default=dice.choice(clerks))
        self.aside ^= {name}
        team.set_aside(self.manager, self.id, name, aside=name in self.aside)

    def relink(self, dice):
        self.runs[score(self.manager, self.id, self.scores(dice), self.a_ids).id] = self.files

    def refresh(self, dice):
        """A record leaves the file, or all are back, and another is renamed. Only a commit changes anything."""
        name, ids = ("p", "abc") if self.many else ("a", "abcde") if self.one_file else ("b", "xyz")
        gone, renamed = dice.choice([*ids, "", ""]), dice.choice(ids)
        table = named(ids.replace(gone, ""), **{renamed: f"Another {self.time} {len(self.runs)}"}).assign(
            batch=str(self.reached.total())
        )
        before, scores = open_project(self.manager, self.id), self.scores(dice)
        for ending in (*next(self.mishaps), "is committed"):
            run = self.draft({name: NewFile("next.csv", table.to_csv(index=False).encode())}, scores, ending)
            assert open_project(self.manager, self.id) == before
            self.reached[ending] += 1
        commit_draft(self.manager, self.id, run.id)
        present = {*self.a_ids, *self.b_ids} - {f"p|{gone}" if self.many else gone}
        self.files, self.files_since = (len(self.runs), present), self.time
        self.runs[run.id] = self.files

    def draft(self, files, scores, ending):
        def work(task, progress):
            a, b = task.records()
            write_run(run_of(task.settings, a.ids, b.ids, scores, self.a_ids, clusters=a is b), task.folder / "run")
            if ending == "fails":
                raise InputError("Out of luck.")

        stopped = ending == "is interrupted"
        outcome = pytest.raises(ErlinkError, match=r"luck|Cancelled") if stopped or ending == "fails" else nullcontext()
        with jobs_here(lambda _: stopped), patch("erl_core.workspace.runs.jobs.refresh.work", work), outcome:
            start_refresh(self.manager, self.id, files, preview=True)
            if stopped:
                cancel_job(self.manager, self.id)
            wait_for_job(self.manager, self.id)
        run = waiting_run(self.manager, self.id)
        if ending == "is discarded":
            discard_draft(self.manager, self.id, run.id)
        return run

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

    def the_result_agrees_with_the_answers(self):
        claims, result = self.standing(), result_of(self.manager, self.id, all_partners=True)
        if self.many:
            result = result.set_axis(result.index + "|" + result["id"]).rename(columns={"entity_id": "cluster_id"})
        if self.one_file:
            linked = {(x, y) for x, y in combinations(result.index, 2) if len(set(result["cluster_id"][[x, y]])) == 1}
        else:
            linked = {pair for pair in result["b_id"].items() if pair[1]}
        assert (queue_progress(self.manager, self.id).disputes > 0) == self.clashes(claims)
        self.reached["disputed"] += self.clashes(claims)
        assert not self.clashes({(*pair, True) for pair in linked})
        waiting = set(result.index[result["status"] == "awaiting review"]) if self.clashes(claims) else set()
        assert [claim for claim in claims if (claim[:2] in linked) != claim[2] and claim[0] not in waiting] == []


@pytest.mark.parametrize(
    "kind", ["one file", pytest.param("two files", marks=pytest.mark.slow), "one to one", "many sources"]
)
def test_the_result_agrees_with_every_answer_in_force(actor, kind):
    """Each round takes every step once, in a random order. Drawn freely, so few steps would leave most untried."""
    office, dice = Office(actor, kind), Random(kind)
    office.link(dice)
    deck = [[office.answer, office.reopen], [office.answer, office.undo], [office.answer, office.settle]]
    deck += [[step] for step in (office.rule_on_pairs, office.relink, office.roll_back, office.refresh)]
    deck += [[office.set_aside_or_restore, office.set_aside_or_restore]]
    for step in chain(deck[0], *dice.sample(deck, len(deck)), *dice.sample(deck, len(deck))):
        step(dice)
        office.the_result_agrees_with_the_answers()
    assert {"disputed", "settled", "reopened", *MISHAPS} <= set(+office.reached), office.reached
