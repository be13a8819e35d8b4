"""A project in long use, with one of each thing that a workspace keeps beside its files, runs and answers."""

import pandas as pd

from erl_core.intake.example import duplicates
from erl_core.workspace.core.services.jobs import wait_for_job
from erl_core.workspace.core.store.additions import Addition, add_addition
from erl_core.workspace.core.store.drafts import get_draft
from erl_core.workspace.lookup.services.additions import append_waiting, list_additions
from erl_core.workspace.lookup.services.tokens import list_tokens, make_token
from erl_core.workspace.privacy.services.access_log import export_accesses
from erl_core.workspace.privacy.services.erasing import erase_records
from erl_core.workspace.privacy.services.keeping import MOST_DAYS, set_retention, space_used
from erl_core.workspace.projects.services.outputs import choose_columns
from erl_core.workspace.projects.services.projects import open_project
from erl_core.workspace.projects.store.outputs import left_out_columns
from erl_core.workspace.results.services.changes import export_changes
from erl_core.workspace.results.services.exports import result_tables
from erl_core.workspace.results.services.households import chosen_address, set_households
from erl_core.workspace.review.services.labels import labels_of
from erl_core.workspace.runs.services.linking import start_link
from erl_core.workspace.runs.services.questions import answer_question, asking_state, next_question
from erl_core.workspace.runs.services.repeating import NewFile, start_refresh
from erl_core.workspace.standardising.services import standards
from tests.harness.auditing import true_pairs
from tests.harness.projects import make_project
from tests.harness.workers import jobs_here

NAME, ERASED = "members", "gone"


def make_used_project(actor, size):
    """Its draft, in which some records leave, still waits."""
    example = duplicates(size)
    table = pd.concat([example.a, pd.DataFrame([{"id": ERASED, "first_name": "Zebedee", "surname": "Quirke"}])])
    project_id, pairs = make_project(actor, table, name=NAME).id, true_pairs(example.truth)
    with jobs_here():
        added = Addition("key", "new", {"id": "new", "surname": "Quist"}, doubts=(table["id"].iloc[0],))
        add_addition(actor.ws, project_id, added, "Front desk")
        append_waiting(actor.ws, project_id)
        wait_for_job(actor, project_id)
        make_token(actor, project_id, "Front desk", ["surname"], also_matches=["town"])
        erase_records(actor, project_id, [("a", ERASED)])
        start_link(actor, project_id)
        wait_for_job(actor, project_id)
        asked = next_question(actor, project_id).question
        answer_question(actor, project_id, asked.a_id, asked.b_id, (asked.a_id, asked.b_id) in pairs)
        wait_for_job(actor, project_id)
        standards.start_proposing(actor, project_id, open_project(actor, project_id).a_version, "town")
        wait_for_job(actor, project_id)
        standards.set_standard(actor, project_id, "town", [table["town"].iloc[0]], "Elsewhere")
        set_households(actor, project_id, ["street", "postcode"])
        choose_columns(actor, project_id, "a", table.columns, table.columns.drop("postcode"))
        set_retention(actor, project_id, MOST_DAYS)
        shorter = NewFile("next.csv", example.a[10:].to_csv(index=False).encode())
        start_refresh(actor, project_id, {"a": shorter}, preview=True)
        wait_for_job(actor, project_id)
    return project_id


def kept_state(actor, project_id):
    """What the services say of those things, as JSON holds it."""
    version, log = open_project(actor, project_id).a_version, export_accesses(actor, project_id).content
    return {
        "clusters": _rows(pd.concat(result_tables(actor, project_id)), "id", "cluster_id"),
        "labels": _rows(labels_of(actor, project_id).pairs, "a_id", "b_id", "match"),
        "answered questions": asking_state(actor, project_id).answers,
        "draft": get_draft(actor.ws, project_id).run.id,
        "its changes": _rows(export_changes(actor, project_id).content, "change", "a_id", "b_id"),
        "standards": _rows(standards.export_mapping(actor, project_id, version, "town").content, "value", "standard"),
        "address": list(chosen_address(actor, project_id)),
        "left out": sorted(left_out_columns(actor.ws, project_id, "a")),
        "tokens": [[token.columns, token.also_matches] for token in list_tokens(actor, project_id)],
        "added": [[one.a_id, *one.doubts] for one in list_additions(actor, project_id)],
        "age": space_used(actor, project_id).days,
        "accesses": _rows(log[log["action"] != "downloaded"], "time", "who", "action"),  # A backup adds a line.
    }


def _rows(table, *columns):
    return sorted(table[list(columns)].to_numpy().tolist())
