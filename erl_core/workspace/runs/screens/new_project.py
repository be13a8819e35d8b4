"""Starting a project: from dropped files or pasted lists with one press, empty, or as the example."""

from pathlib import PurePath

import pandas as pd
import streamlit as st

from erl_core.domain.errors import InputError
from erl_core.domain.settings.files import Source
from erl_core.domain.tasks import DEDUPE, LINK, UNIFY
from erl_core.server.shell import go, turn_to
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.uploads import release_uploads
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.projects.screens.sources import take_sources
from erl_core.workspace.projects.screens.upload import read_upload
from erl_core.workspace.projects.services.fields import project_fields
from erl_core.workspace.projects.services.files import keep_upload
from erl_core.workspace.projects.services.projects import NAME_LENGTH, create_project
from erl_core.workspace.runs.services.example import create_example
from erl_core.workspace.runs.services.linking import start_link

Given = tuple[str, bytes, Source]
STANDARDISE = "Standardise a column"
TASKS = {"Link two files": LINK, "Find duplicates in one file": DEDUPE, "Unify many files": UNIFY, STANDARDISE: DEDUPE}


def new_project(actor: Actor) -> None:
    _quick_start(actor)
    with st.form("new-project", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
            name = st.text_input("Name of a new project", max_chars=NAME_LENGTH, placeholder="Or start an empty one")
            task = st.radio("Task", TASKS, horizontal=True, width="content")
            create = st.form_submit_button("Create project")
            example = st.form_submit_button("Try the example")
        with problems():
            if create:
                name = name.strip() or "Untitled project"
                go("standardise" if task == STANDARDISE else "data", create_project(actor, name, TASKS[task]).id)
            if example:
                go("link", create_example(actor).id)


def _quick_start(actor: Actor) -> None:
    with st.form("quick-start"):
        files, first, second = st.columns([2, 1, 1])
        label = "Drop two or more files to link them, or one to find its duplicates"
        dropped = files.file_uploader(label, accept_multiple_files=True, key="dropped")
        hint = "One entry on each line, or cells from a spreadsheet with their headings"
        lists = [first.text_area("Or paste a list", placeholder=hint), second.text_area("And a second list")]
        if files.form_submit_button("Find the matches", type="primary"):
            with problems(), st.spinner("Reading"):
                pasted = [_pasted(side, text) for side, text in zip("AB", lists, strict=True) if text.strip()]
                _start(actor, [(file.name, file.getvalue(), Source()) for file in dropped] + pasted)


def _pasted(side: str, text: str) -> Given:
    """Cells copied from a spreadsheet come with tabs. Any other line is one entry, commas and all."""
    lines = [line for line in text.splitlines() if line.strip()]
    if "\t" in lines[0].strip():
        return f"List {side}.tsv", text.encode(), Source()
    table = pd.DataFrame({"line": range(1, len(lines) + 1), "entry": [line.strip() for line in lines]})
    return f"List {side}.csv", table.to_csv(index=False).encode(), Source(id=("line",))


def _start(actor: Actor, given: list[Given]) -> None:
    if not given:
        raise InputError("Drop a file or paste a list first.")
    many = len(given) > 2
    name = " and ".join(PurePath(name).stem for name, _, _ in given)[:NAME_LENGTH]
    project = create_project(actor, name, UNIFY if many else LINK if given[1:] else DEDUPE)
    release_uploads("dropped")
    turn_to(project.id)
    if many:  # Which sources may hold duplicates is for the analyst to confirm.
        take_sources(actor, project, [(name, data) for name, data, _ in given])
        go("data")
    versions = [
        read_upload(actor, project, source.name, keep_upload(actor, project.id, name, data), reading)
        for source, (name, data, reading) in zip(project.sources, given, strict=True)
    ]
    if not all(versions):
        go("data")
    try:
        project_fields(actor, project.id)
    except InputError:
        go("data")
    start_link(actor, project.id)
    go("results")
