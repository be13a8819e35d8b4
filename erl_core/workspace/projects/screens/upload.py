"""One file's card: the place to upload it, what came of it, and the way out when it cannot be used."""

from dataclasses import dataclass

import streamlit as st

from erl_core.domain.errors import InputError
from erl_core.domain.records import Doubt
from erl_core.domain.settings.files import Filter, Source
from erl_core.domain.wording import count
from erl_core.intake.ids import BlankIds
from erl_core.intake.values.profiles import Profile, reading_in_words
from erl_core.server.shell import link_to
from erl_core.server.widgets.problems import problems
from erl_core.server.widgets.text import plain
from erl_core.server.widgets.uploads import release_uploads, upload_key
from erl_core.workspace.core.services.access import Actor
from erl_core.workspace.core.store.projects import Project
from erl_core.workspace.core.store.versions import Version
from erl_core.workspace.projects.screens.databases import choose_table
from erl_core.workspace.projects.screens.reading import ENCODINGS, read_again, reading_form
from erl_core.workspace.projects.services.databases import keep_from_database
from erl_core.workspace.projects.services.files import (
    Upload,
    count_added,
    discard_upload,
    folder_files,
    keep_from_folder,
    keep_upload,
    peek,
    use_upload,
)

_ROLES = {
    "File A": "Each record gets a partner in B, or none.",
    "File B": "Partners are looked for here.",
    "File": "The file in which duplicates are looked for.",
}


@dataclass(frozen=True)
class _Refused:
    """An upload that waits for the analyst to say how it should be read."""

    upload: Upload
    source: Source
    problem: str
    leave_out: Filter | None
    """The step that leaves out the rows for which it was refused."""
    columns: tuple[str, ...]
    sheets: tuple[str, ...]


def file_card(actor: Actor, project: Project, name: str, version: Version | None, role: bool = True) -> None:
    """With `role`, it says what linking will do with the file."""
    title = project.task.title(name)
    with st.container(border=True, height="stretch"):
        if version is None:
            _take_file(actor, project, name, version, title)
            st.caption(f"{_ROLES[title] if role and project.task.sources else ''} CSV, Excel, Parquet or JSON Lines.")
        else:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{title}:** {plain(version.name)}", width="stretch")
                # Each upload closes it, since it would cover the reason for a refusal.
                key = f"replace-{version.id}-{upload_key(f'upload-{name}-')}"
                with st.popover("Replace", type="tertiary", key=key):
                    if project.run_id:
                        st.caption("For a newer version of the same file, Repeat on Results also shows what changed.")
                        link_to("results", "Go to Results")
                    _take_file(actor, project, name, version, f"Another {title[0].lower()}{title[1:]}")
            _summary(actor, project, version)
        if refused := st.session_state.get(f"refused-{name}"):
            _correct(actor, project, name, refused)


def _summary(actor: Actor, project: Project, version: Version) -> None:
    layout = version.layout
    known_by = f"id: {' + '.join(layout.id_columns)}" if layout.id_columns else "ids: row numbers"
    st.text(f"{count(version.size, 'record')} · {count(len(layout.columns), 'column')} · {known_by}")
    st.caption(plain(f"Read as {reading_in_words(layout.format, layout.read, layout.sheets)}."))
    if added := count_added(actor, project.id, version.id):
        st.caption(f"Lookups added {added:,} of these records. They stay until an upload has their ids.")
    for number, doubt in enumerate(layout.doubts):
        _point_out(actor, version, doubt, f"doubt-{version.id}-{number}")
    for column in {column.kind: column for column in reversed(layout.profiles) if column.question}.values():
        _ask(actor, version, column)


def _point_out(actor: Actor, version: Version, doubt: Doubt, key: str) -> None:
    (st.caption if doubt.answered else st.warning)(plain(doubt.text))
    if doubt.leave_out:
        if st.button("Leave this row out", key=key, help="This adds a step under Prepare, where you can remove it."):
            read_again(actor, version, prepare=(*version.source.prepare, doubt.leave_out))
    elif doubt.header:
        for row, label in enumerate(("It is a record", "It is the header")):
            if st.button(label, key=f"{key}-{row}"):
                read_again(actor, version, read=version.source.read.but(header_row=row))
    elif encoding := st.selectbox("If they look wrong, read it as", ENCODINGS, None, ENCODINGS.__getitem__, key):
        read_again(actor, version, read=version.source.read.but(encoding=encoding))


def _ask(actor: Actor, version: Version, column: Profile) -> None:
    example = plain(column.common[0][0])
    if column.kind.is_dated:
        st.warning(f"In “{plain(column.name)}”, day and month cannot be told apart, as in {example}. Which is first?")
        option, answers = "date_order", {"Day first": "day-first", "Month first": "month-first"}
    else:
        st.warning(f"In “{plain(column.name)}”, a number such as 1,234 or 1.234 could be read in two ways.")
        option, answers = "decimal", {"Decimal point": ".", "Decimal comma": ","}
    buttons = st.container(horizontal=True)
    for label, answer in answers.items():
        if buttons.button(label, key=f"{version.id}-{answer}"):
            read_again(actor, version, read=version.source.read.but(**{option: answer}))


def _take_file(actor: Actor, project: Project, name: str, version: Version | None, label: str) -> None:
    given = st.file_uploader(label, key=(key := upload_key(f"upload-{name}-")))
    listed = None
    if (names := folder_files(actor)) is not None:
        where = f"Or take {label[0].lower()}{label[1:]} from the server's folder"
        listed = st.selectbox(where, names, None, key=f"folder-{key}", placeholder="For very large files")
    table = choose_table(actor, f"{label[0].lower()}{label[1:]}", key)
    if given or listed or table:
        with problems(), st.spinner("Reading the file"):
            if given:
                upload = keep_upload(actor, project.id, given.name, given.getvalue())
            elif table:
                upload = keep_from_database(actor, project.id, *table)
            else:
                upload = keep_from_folder(actor, project.id, str(listed))
            release_uploads(f"upload-{name}-")
            _try(actor, project, name, upload, version.source if version else Source())


def _try(actor: Actor, project: Project, name: str, upload: Upload, source: Source) -> None:
    read_upload(actor, project, name, upload, source)
    st.rerun()


def read_upload(actor: Actor, project: Project, name: str, upload: Upload, source: Source) -> Version | None:
    """None if it cannot be used. Its card on the Data screen then says why, and offers the ways out."""
    try:
        version = use_upload(actor, project.id, name, upload, source)
    except InputError as error:
        seen = peek(actor, project.id, upload, source)
        problem, step = (error.without_advice, error.leave_out) if isinstance(error, BlankIds) else (str(error), None)
        forget_refused(actor, project, name, but=upload)
        st.session_state[f"refused-{name}"] = _Refused(upload, source, problem, step, *seen)
        return None
    forget_refused(actor, project, name)
    return version


def forget_refused(actor: Actor, project: Project, name: str, but: Upload | None = None) -> None:
    """Give up the upload that waits on a file's card, and its bytes."""
    refused = st.session_state.pop(f"refused-{name}", None)
    if refused and not (but and but.stored_as == refused.upload.stored_as):
        discard_upload(actor, project.id, refused.upload)


def _correct(actor: Actor, project: Project, name: str, refused: _Refused) -> None:
    st.error(plain(refused.problem))
    if refused.leave_out and st.button("Leave out the rows without an id", key=f"leave-out-{name}"):
        steps = (*refused.source.prepare, refused.leave_out)
        with problems():
            _try(actor, project, name, refused.upload, refused.source.but(prepare=steps))
    with st.expander("Read it in another way"), problems():
        key = f"correct-{name}-{refused.upload.stored_as}"
        if source := reading_form(key, refused.source, refused.columns, refused.sheets, across=2):
            _try(actor, project, name, refused.upload, source)
        if refused.source.prepare and st.button("Read it without the preparation steps", key=f"{key}-plain"):
            _try(actor, project, name, refused.upload, refused.source.but(prepare=()))
    if st.button("Discard this upload", key=f"discard-{name}", type="tertiary"):
        forget_refused(actor, project, name)
        st.rerun()
