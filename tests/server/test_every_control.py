"""Every screen, tab, dialog and control, in each kind of project and at each stage of its life.

All screens are opened in all fifteen. ERLINK_PRESS_ALL=1 also uses every control in each, which takes many minutes.
Otherwise `occasions` says how often a control is used, and it is used in the first project that shows it.
"""

import os
import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

from erl_core.domain.experiments import Plan
from erl_core.domain.settings.neural import Route, Routing
from erl_core.intake.example import duplicates, people
from erl_core.workspace.accounts.services.accounts import add_account, set_membership
from erl_core.workspace.core.services.access import local_actor
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.workspace import Workspace
from erl_core.workspace.projects.services.projects import update_settings
from erl_core.workspace.quality.services import audits, signoffs
from erl_core.workspace.quality.services.truth import load_truth
from erl_core.workspace.results.screens import reasons
from erl_core.workspace.results.services.correcting import accept_links
from erl_core.workspace.results.services.results import find_links
from erl_core.workspace.results.store.results import LinkFilter
from erl_core.workspace.review.services import review
from erl_core.workspace.review.services.labels import import_labels
from erl_core.workspace.review.services.queueing import queue_progress
from erl_core.workspace.runs.services.experiments import start_experiment
from erl_core.workspace.runs.services.repeating import NewFile, start_refresh
from tests.harness.auditing import answer_audit
from tests.harness.projects import link_here, make_project
from tests.harness.review import PASSWORD, signed_in
from tests.harness.sources import make_registry, registry
from tests.harness.walking import Walker
from tests.harness.workers import jobs_here

STAGES = ("new", "answered", "disputed", "audited", "draft waiting")
TYPED = {"password": PASSWORD, "column names": "", "column widths": "", "list": ""}
"""By words of a box's label. All others get two letters that many records hold."""
REFUSALS = {
    "Cases in all": "Choose from",
    "Another file": "holds the same records as",
    "Start the new project": "holds the same records as",
    "Add a column of A": "is compared already",
    "Add a column of B": "is compared already",
    "Show what will go": "No version holds a record",
    "Join them": "that source has no duplicates",
    "Add them to the audit": "more from this group",
    "Sum": "cannot be summed",
    "Fine-tune the cross-encoder": "no labelled pairs",
    "Fine-tune the bi-encoder": "no labelled pairs",
}
"""By a label or a choice, the message with which a control rightly turns down what the walker typed or chose."""


def csv(table):
    return table.to_csv(index=False).encode()


def begin(kind, actor):
    """A project with its run, its true pairs, its truth file, and one source's name and table."""
    routing = Routing(clerks=Route(by="budget", value=6))
    if kind == "many sources":
        project, (tables, truth) = make_registry(actor, link=False, size=30), registry(30)
        update_settings(actor, project.id, routing=routing)
        records = truth.assign(key=truth["source"] + "|" + truth["id"])
        pairs = records.merge(records, on="entity").query("key_x < key_y")[["key_x", "key_y"]]
        return link_here(actor, project.id), pairs, truth, ("patients", tables["patients"])
    files = people(40) if kind == "two files" else duplicates(90)
    project = make_project(actor, files.a, files.b if kind == "two files" else None, routing=routing)
    return project, files.truth, files.truth, ("a", files.a)


def live(kind, ws):
    """Take a project through the stages, and stop at each."""
    for name, role in (("maria", "manager"), ("carl", "clerk")):
        add_account(local_actor(ws), name, role, PASSWORD)
    maria, carl = signed_in(ws, "maria"), signed_in(ws, "carl")
    project, pairs, truth, (source, table) = begin(kind, maria)
    set_membership(maria, project.id, ["maria", "carl"])
    labels = pairs.set_axis(["a_id", "b_id"], axis=1).assign(label=1)
    yield SimpleNamespace(id=project.id, session=maria.session, table=table, truth=truth, labels=labels)

    card = review.next_card(carl, project.id)
    review.answer(carl, project.id, card.lease.id, card.shown[:1], note="A note")
    first = find_links(maria, project.id, LinkFilter()).table.iloc[0]
    accept_links(maria, project.id, [(first["a_id"], first["other_id"])])
    yield

    import_labels(maria, project.id, "both.csv", csv(pd.concat([labels[-1:], labels[-1:].assign(label=0)])))
    assert queue_progress(maria, project.id).disputes
    yield

    audits.start_audit(maria, project.id, 20, seed=1)
    wait_for_job(maria, project.id)
    answer_audit(carl, project.id, pairs)
    signoffs.sign_off(maria, project.id, "March")
    yield

    load_truth(maria, project.id, truth)
    if kind != "many sources":
        start_experiment(maria, project.id, Plan.of(methods=["fellegi-sunter"], ks=[2, 3], seeds=[1]), "truth")
        wait_for_job(maria, project.id)
    start_refresh(maria, project.id, {source: NewFile("next.csv", csv(table[: len(table) // 2]))}, preview=True)
    wait_for_job(maria, project.id)
    yield


@pytest.fixture(scope="module", params=["many sources", "one file", "two files"])
def life(request, tmp_path_factory):
    """A copy of the workspace at each stage."""
    folder, story = tmp_path_factory.mktemp("life"), None
    with Workspace(folder / "workspace") as ws, jobs_here():
        for stage, told in zip(STAGES, live(request.param, ws), strict=True):
            story = story or told
            shutil.copytree(ws.path, folder / stage, ignore=shutil.ignore_patterns("erlink.*"))
            ws.copy_database(folder / stage / "erlink.duckdb")
    return SimpleNamespace(**vars(story), folder=folder, kind=request.param)


@pytest.fixture(scope="module")
def so_far():
    return SimpleNamespace(done=set(), openers=set())


def occasions(use, kind, stage, openers):
    """A use is due while any of these has not come up before."""
    if os.environ.get("ERLINK_PRESS_ALL") or use.kind == "event":
        return {(use, kind, stage)}
    if use.only_shows:
        return {(use, kind), (use, stage)}
    if use.choice and use.options:  # Many controls share a list.
        return {(use.options, use.choice)}
    differs_by_kind = use.place[0] in ("results", "quality") and (use.kind.endswith("button") or use in openers)
    return {(use, kind if differs_by_kind else None)}


def walker_of(life, stage, folder):
    def typed(label):
        return next((text for words, text in TYPED.items() if words in label.lower()), "an")

    def uploaded(label):
        if "mapping" in label:
            return "given.csv", b"value,standard\nBob,Robert\n"
        table = life.truth if "Truth" in label else life.labels if "labels" in label else life.table[1:]
        return "given.csv", csv(table)

    def is_refusal(use, message):
        return any(REFUSALS[words] in message for words in (use.label, use.choice) if words in REFUSALS)

    return Walker(life.folder / stage, folder, life.id, life.session, typed, uploaded, is_refusal)


@pytest.mark.timeout(1800)  # The first uses nearly every control.
@pytest.mark.parametrize("stage", STAGES[::-1])
def test_no_control_leads_to_an_error(so_far, life, stage, tmp_path):
    def is_wanted(use):
        due = occasions(use, life.kind, stage, so_far.openers) - so_far.done
        so_far.done |= due
        return due and not (use.choice and set(use.options) & set(life.table))  # One column is as good as another.

    walker = walker_of(life, stage, tmp_path / "workspace")
    with jobs_here(held=lambda module: "index" not in module):
        walker.walk(is_wanted)
    so_far.openers |= walker.openers
    assert not walker.faults, "\n".join(walker.faults)
    assert ("results", "Why?") in walker.places
    assert any(use.label == "Households" for use in walker.used) == (life.kind == "one file")


@pytest.mark.parametrize("life", ["two files"], indirect=True)
def test_a_fault_that_needs_an_answer_and_a_dialog_is_found(life, tmp_path, monkeypatch):
    history = reasons.case_history
    monkeypatch.setattr(reasons, "case_history", lambda *given: history(*given).rename(columns={"answer": "verdict"}))
    for stage, fails in (("new", False), ("answered", True)):
        walker = walker_of(life, stage, tmp_path / stage)
        walker.walk(lambda use: use.kind == "event", ["results"])
        assert bool(walker.faults) == fails
