import hashlib
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from erl_core.domain.errors import Forbidden, InputError
from erl_core.domain.settings import Settings
from erl_core.evaluation.rates import among_pairs
from erl_core.intake.example import duplicates, people
from erl_core.intake.inputs import make_inputs
from erl_core.intake.records import load_records
from erl_core.workflows.auditing import audit_cards
from erl_core.workflows.linking import link_records
from erl_core.workspace.core.services.access import Actor, Role
from erl_core.workspace.core.store.runs import run_in_force
from erl_core.workspace.projects.services.projects import update_settings
from erl_core.workspace.quality.services import audits, quality, reports, signoffs
from erl_core.workspace.quality.services.truth import load_truth, quartile_table, truth_status
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.review.services.labels import correct, labels_of
from tests.harness.auditing import answer_audit, draw_audit
from tests.harness.projects import add_file, link_here, make_project

FILES = people(60, noise=0.35)


@pytest.fixture
def project(actor):
    """So high a threshold leaves matches to be missed."""
    return make_project(actor, FILES.a, FILES.b, threshold=0.999).id


def rates(actor, project_id, source, result="final"):
    return quality.overview(actor, project_id).rates.set_index(["result", "source"]).loc[(result, source)]


def exported(actor, project_id):
    return pd.concat(result_tables(actor, project_id))


def every_section(actor, project_id):
    sections = (quality.by_quartile, quality.by_source, quality.review_gains, quality.calibration)
    found = {section.__name__: section(actor, project_id) for section in sections}
    found["by_column"] = quality.by_column(actor, project_id, "date_of_birth")
    return {name: figures and figures.source for name, figures in found.items()}


def test_the_search_offers_the_partners_that_blocking_lost():
    files = people(300, noise=0.3)
    a, b = load_records(files.a), load_records(files.b)
    run = link_records(a, b, Settings(k=1))
    run = replace(run, cases=run.cases.assign(b_id=""), listing=run.candidates[:0])
    cards = audit_cards(make_inputs(a, b, run.settings), run, np.arange(300))
    assert among_pairs(files.truth, cards).mean() > 0.97
    assert cards.groupby("a_id").size().max() == 9


def test_without_truth_or_audit_labels_are_never_passed_off_as_an_error_rate(actor, project):
    correct(actor, project, FILES.truth[:20].assign(match=True))
    quality.set_targets(actor, project, 0.5, None)
    overview = quality.overview(actor, project)
    assert overview.headline.startswith("Nobody has measured")
    assert (set(overview.rates["source"]), overview.verdicts) == ({"model"}, {"flr": "cannot tell yet"})
    assert set(every_section(actor, project).values()) == {"model", None}
    assert quartile_table(actor, project) is None


def test_the_truth_leaves_out_what_a_run_learned_from_and_expires_with_its_files(actor, project):
    load_truth(actor, project, FILES.truth)
    links = exported(actor, project).query("b_id != ''")
    assert rates(actor, project, "truth")["mmr"] == pytest.approx(1 - among_pairs(links, FILES.truth).sum() / 48)
    assert set(every_section(actor, project).values()) == {"truth"}

    correct(actor, project, FILES.truth[:20].assign(match=True))
    link_here(actor, project, labels_of(actor, project))
    assert quartile_table(actor, project)["checked"].sum() == 40
    assert quality.trend(actor, project)["links"].max() <= 40

    add_file(actor, project, "b", FILES.b[5:])
    link_here(actor, project)
    assert not truth_status(actor, project)[1]
    assert quality.trend(actor, project)["source"].tolist() == ["truth", "truth", "model"]


def test_an_audit_grows_from_unfinished_to_a_census_that_equals_the_truth(actor, project):
    correct(actor, project, FILES.truth[:5].assign(match=False))
    draw_audit(actor, project, 30)
    assert quality.overview(actor, project).source == "model"
    cards = answer_audit(actor, project, FILES.truth, most=20)
    overview = quality.overview(actor, project)
    assert overview.headline.startswith("Between")
    assert "the first 20 of 30 cases" in overview.notes[0]
    assert set(every_section(actor, project).values()) == {"audit"}
    assert quality.by_threshold(actor, project).source == "audit"
    assert audits.plan_audit(actor, project).margins(60) == pytest.approx((0, 0))

    draw_audit(actor, project, 60)
    cards += answer_audit(actor, project, FILES.truth)
    audits.ask_second_answers(actor, project)
    answer_audit(actor, project, FILES.truth)
    assert sorted({card.a_id for card in cards}) == sorted(FILES.a["id"])
    assert set(audits.audit_status(actor, project).strata["inclusion"]) == {1}
    load_truth(actor, project, FILES.truth)
    for result in ("automatic", "final"):
        assert rates(actor, project, "audit", result).tolist() == pytest.approx(
            rates(actor, project, "truth", result).tolist()
        )
    assert rates(actor, project, "audit", "final")["mmr"] > rates(actor, project, "audit", "automatic")["mmr"]
    with pytest.raises(InputError, match="as large as it can be"):
        audits.start_audit(actor, project, 61)


def test_flipping_every_audit_label_changes_no_model_threshold_or_link(actor):
    outcomes = []
    for flip in (False, True):
        project = make_project(actor, FILES.a, FILES.b).id
        correct(actor, project, FILES.truth[:10].assign(match=True))
        draw_audit(actor, project, 30)
        answer_audit(actor, project, FILES.truth, flip=flip, most=30)
        before = exported(actor, project)
        link_here(actor, project, labels_of(actor, project))
        run = run_in_force(actor.ws, project)
        arrays = dict(np.load(run.folder / "model" / "arrays.npz"))
        model = (run.folder / "model" / "model.json").read_text(), {key: one.tobytes() for key, one in arrays.items()}
        links = before.to_csv(), exported(actor, project).to_csv()
        outcomes.append(
            ((model, run.threshold, links, len(labels_of(actor, project))), quality.overview(actor, project))
        )
    (honest, measured), (flipped, mismeasured) = outcomes
    assert honest == flipped
    assert "too hopeful" in mismeasured.warnings[0]
    assert mismeasured.rates["flr"][0] > 0.8 > 0.2 > measured.rates["flr"][0]


def test_a_later_link_needs_one_more_look_and_a_release_retires_the_audit(actor, project):
    draw_audit(actor, project, 25)
    first, *_ = answer_audit(actor, project, FILES.truth)
    update_settings(actor, project, threshold=0.5)
    link_here(actor, project)
    assert quality.trend(actor, project)["source"].tolist() == ["audit", "audit"]
    assert "needs fresh cases" in quality.overview(actor, project).warnings[0]
    assert audits.ask_missing_looks(actor, project) == 0

    stranger = next(b_id for b_id in FILES.b["id"] if b_id not in first.shown)
    correct(actor, project, pd.DataFrame({"a_id": [first.a_id], "b_id": [stranger], "match": [True]}))
    assert audits.audit_status(actor, project).unseen == 1
    doubtful = rates(actor, project, "audit")
    assert [audits.ask_missing_looks(actor, project) for _ in range(2)] == [1, 0]
    [again] = answer_audit(actor, project, FILES.truth, most=1)
    assert (again.a_id, stranger in again.shown, len(again.shown)) == (first.a_id, True, 9)
    assert rates(actor, project, "audit")["flr"] > doubtful["flr"]

    audits.release_audit(actor, project)
    assert len(labels_of(actor, project).complete) == 25
    assert (quality.overview(actor, project).source, audits.audit_status(actor, project).state) == ("model", "released")


def test_unsure_answers_are_disclosed_and_a_new_file_dates_the_audit(actor, project):
    draw_audit(actor, project, 25)
    answer_audit(actor, project, FILES.truth, most=3, unsure=True)
    answer_audit(actor, project, FILES.truth)
    assert "in doubt: 3" in quality.overview(actor, project).notes[0]
    add_file(actor, project, "a", FILES.a[::-1])
    assert "of the earlier files" in quality.overview(actor, project).warnings[0]
    with pytest.raises(InputError, match="files have changed"):
        audits.start_audit(actor, project, 30)
    link_here(actor, project)
    assert audits.audit_status(actor, project).state == "out of date"
    assert quality.overview(actor, project).source == "model"


def test_a_census_of_one_file_gives_its_pairwise_precision_and_recall(actor):
    file = duplicates(40, noise=0.25, repeats=0.5)
    project = make_project(actor, file.a, threshold=0.999).id
    draw_audit(actor, project, 40)
    answer_audit(actor, project, file.truth)
    audits.ask_second_answers(actor, project)
    answer_audit(actor, project, file.truth)
    assert set(every_section(actor, project).values()) == {"audit"}
    load_truth(actor, project, file.truth)
    assert set(every_section(actor, project).values()) == {"truth"}
    clusters = exported(actor, project).set_index("id")["cluster_id"]
    found = (file.truth["a_id"].map(clusters) == file.truth["b_id"].map(clusters)).sum()
    assert rates(actor, project, "audit")["mmr"] == pytest.approx(1 - found / len(file.truth))
    assert rates(actor, project, "audit").tolist() == pytest.approx(rates(actor, project, "truth").tolist())
    assert b"linked pairs" in reports.export_report(actor, project).content


def test_the_report_holds_record_values_only_when_asked_and_keeps_them_as_text(actor):
    a = FILES.a.assign(region=["<b>Nordland</b>", "</script>Sudland"] * 30)
    a.loc[:14, "street"] = "unknown"
    project = make_project(actor, a, FILES.b, name="<i>Census</i>").id
    load_truth(actor, project, FILES.truth)
    text = reports.export_report(actor, project, "json").content.decode()
    page = reports.export_report(actor, project).content.decode().partition("</head>")[2]
    values = set(a[["surname", "date_of_birth", "postcode"]].to_numpy().flat) | {"Nordland"}
    assert not [value for value in values if f'"{value}"' in text + page or f">{value}<" in page]
    report = json.loads(text)
    assert report["inputs"][0]["sha256"] == hashlib.sha256(a.to_csv(index=False).encode()).hexdigest()
    assert {one["column"]: one["missing"] for one in report["inputs"][0]["columns"]}["street"] == 1 / 4
    assert Settings.from_toml(report["repeat"]["settings"]) == run_in_force(actor.ws, project).settings

    page = reports.export_report(actor, project, by=("region",)).content.decode().partition("</head>")[2]
    assert "&lt;b&gt;Nordland" in page
    assert not any(markup in page for markup in ("<b>Nord", "</script>Sud", "<i>Census"))


def test_a_sign_off_never_changes(actor, project):
    signoff = signoffs.sign_off(actor, project, "March")
    links = exported(actor, project)
    correct(actor, project, FILES.truth.assign(match=False))
    link_here(actor, project)
    frozen = signoffs.export_signoff(actor, project, signoff.id).content
    assert hashlib.sha256(frozen.read_bytes()).hexdigest() == signoff.sha256
    with zipfile.ZipFile(frozen) as archive:
        kept = pd.read_csv(archive.open("links.csv"), keep_default_na=False)
        assert kept["b_id"].tolist() == links["b_id"].tolist() != exported(actor, project)["b_id"].tolist()
        assert json.load(archive.open("report.json"))["signed_off"]["name"] == "March"
        assert (
            hashlib.sha256(FILES.b.to_csv(index=False).encode()).hexdigest() in archive.read("inputs.sha256").decode()
        )
    for name, message in ((" march ", "already a sign-off"), ("  ", "Give the sign-off a name")):
        with pytest.raises(InputError, match=message):
            signoffs.sign_off(actor, project, name)
    with pytest.raises(Forbidden):
        signoffs.sign_off(Actor(actor.ws, "local", Role.ANALYST), project, "April")
