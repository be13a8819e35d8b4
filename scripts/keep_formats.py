"""Keep a small workspace, backup, models, index and settings of this version, which every later one must open."""

import argparse
import json
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

import pandas as pd

import erl_core
from erl_core.domain.settings import Settings
from erl_core.intake.example import Example, duplicates, people, products
from erl_core.workspace.accounts.services import accounts
from erl_core.workspace.control import open_workspace
from erl_core.workspace.core.services.access import Actor, local_actor
from erl_core.workspace.core.services.backups import back_up
from erl_core.workspace.lookup.services.tokens import make_token
from erl_core.workspace.quality.services import signoffs
from erl_core.workspace.quality.services.truth import load_truth
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.review.services import review
from tests.harness.auditing import answer_audit, draw_audit, true_pairs
from tests.harness.ledgers import payments_and_bills
from tests.harness.projects import make_project
from tests.harness.review import PASSWORD
from tests.harness.sources import UNIQUE, make_registry, registry
from tests.harness.spellings import watch_list
from tests.harness.upkeep import NAME, kept_state, make_used_project

CHECKOUT = Path(__file__).parents[1]
SIZE = 80

# The kinds of setting that a default run leaves out.
SETTINGS = {
    "k": 8,
    "resolve": "one-to-one",
    "nicknames": [["robert", "bob"]],
    "a": {"id": ["id"], "read": {"date_order": "day-first"}, "prepare": [{"do": "missing", "values": ["refused"]}]},
    "fields": [
        {"a": ["first_name", "surname"], "b": ["first_name", "surname"], "kind": "name"},
        {"a": "date_of_birth", "b": "date_of_birth", "kind": "date"},
        {"a": "street", "b": "street", "kind": "address"},
        {"a": "postcode", "b": "postcode", "kind": "code"},
    ],
    "blocking": {"skip_placeholders": False},
    "rules": [{"action": "review", "when": [{"a": "town", "op": "!=", "b": "town"}]}],
    "merge": [{"column": "street", "keep": "fullest"}, {"column": "town", "keep": "any", "value": "Leeds"}],
    "newest_by": "",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.keep_formats", description=__doc__)
    version = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    parser.add_argument("--out", type=Path, default=CHECKOUT / "tests" / "fixtures" / version)
    out = parser.parse_args().out.resolve()
    if out.exists():
        sys.exit(f"{out} exists. The fixtures of a released version must never change: raise the version first.")
    out.mkdir(parents=True)
    examples = {"people": people(SIZE), "products": products(SIZE), "duplicates": duplicates(SIZE)}
    for name, example in examples.items():
        _keep_model(_files(example), out / name, example.truth[:40])
    # These learn a spelling and aliases, and relations between amounts and between dates.
    for name, (a, b, *_) in {"spellings": watch_list(), "relations": payments_and_bills()}.items():
        _keep_model({"a": a, "b": b}, out / name)
    _keep_index(out / "people")
    _keep_entity_model(out / "registry")
    (out / "settings.toml").write_text(Settings.model_validate(SETTINGS).to_toml(), encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        with open_workspace(Path(folder)) as ws:
            actor = local_actor(ws)
            for name, example in examples.items():
                _keep_project(actor, name, example, out / name)
            _keep_entities(actor, out / "registry")
            state = kept_state(actor, make_used_project(actor, SIZE))
            (out / f"{NAME}.json").write_text(json.dumps(state), encoding="utf-8")
            accounts.add_account(actor, "ada", "manager", PASSWORD)
            back_up(actor, out / "backup.zip")
        shutil.make_archive(str(out / "workspace"), "zip", folder)


def _files(example: Example) -> dict[str, pd.DataFrame]:
    return {"a": example.a} if example.b is example.a else {"a": example.a, "b": example.b}


def _keep_model(files: dict[str, pd.DataFrame], out: Path, labels: pd.DataFrame | None = None) -> None:
    out.mkdir()
    for side, table in files.items():
        table.to_csv(out / f"{side}.csv", index=False)
    run, paths = erl_core.link if "b" in files else erl_core.dedupe, sorted(out.iterdir())
    run(*paths, labels=labels).save_model(out / "model")
    run(*paths, model=out / "model").write(out / "applied.csv")


def _keep_index(out: Path) -> None:
    (index := erl_core.Index(out / "b.csv", model=out / "model")).save(out / "index")
    found = index.lookup(pd.read_csv(out / "a.csv", dtype=str), n=1)
    found[["query", "b_id", "verdict"]].to_csv(out / "found.csv", index=False)


def _keep_entity_model(out: Path) -> None:
    (out / "sources").mkdir(parents=True)
    for name, table in registry()[0].items():
        table.to_csv(out / "sources" / f"{name}.csv", index=False)
    files = sorted((out / "sources").iterdir())
    erl_core.unify(files, unique=UNIQUE).save_model(out / "model")
    erl_core.unify(files, model=out / "model").write(out / "applied.csv")


def _keep_entities(actor: Actor, out: Path) -> None:
    """A project of many sources, with an answer and a token."""
    project_id = make_registry(actor).id
    review.answer(actor, project_id, review.next_card(actor, project_id).lease.id, [])
    make_token(actor, project_id, "Front desk", [])
    pd.concat(result_tables(actor, project_id)).to_csv(out / "exported.csv", index=False)


def _keep_project(actor: Actor, name: str, example: Example, out: Path) -> None:
    """With answers, an audit and a signed-off result."""
    project, pairs = make_project(actor, *_files(example).values(), name=name), true_pairs(example.truth)
    for _ in range(3):
        card = review.next_card(actor, project.id)
        review.answer(actor, project.id, card.lease.id, [b_id for b_id in card.shown if (card.a_id, b_id) in pairs])
    if name == "people":
        draw_audit(actor, project.id, 20)
        answer_audit(actor, project.id, example.truth)
        signoffs.sign_off(actor, project.id, "First release")
    else:
        load_truth(actor, project.id, example.truth)
    pd.concat(result_tables(actor, project.id)).to_csv(out / "exported.csv", index=False)


if __name__ == "__main__":
    main()
