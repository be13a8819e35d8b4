"""From one or two files to more. Links and entities differ in kind, so the work goes on in a new project."""

from erl_core.domain.errors import InputError
from erl_core.domain.labels import Labels
from erl_core.domain.sources import key_of
from erl_core.domain.tasks import UNIFY
from erl_core.intake.pairing.sharing import seems_unique
from erl_core.workspace.core.services.access import Actor, Role, allow
from erl_core.workspace.core.store.additions import added_ids
from erl_core.workspace.core.store.projects import Project, get_project
from erl_core.workspace.core.store.runs import get_run
from erl_core.workspace.core.store.sources import mark_unique
from erl_core.workspace.core.store.versions import save_upload, store_version, use_version
from erl_core.workspace.projects.services.files import linked_files
from erl_core.workspace.projects.services.projects import NAME_LENGTH, create_project
from erl_core.workspace.projects.services.sources import combine_sources, name_source, source_name, upload_source
from erl_core.workspace.projects.store.deleting import remove_project
from erl_core.workspace.review.store.labels import add_import, project_labels


@allow(Role.ANALYST)
def widen_project(actor: Actor, project_id: str, file_name: str, data: bytes) -> Project:
    """A project for entities, with this one's files as they were read, its labels, and one more file.

    This project stays as it is. A refused file leaves no new one.
    """
    ws, old, files = actor.ws, get_project(actor.ws, project_id), linked_files(actor, project_id)
    if old.stack:
        raise InputError("This project takes any number of files. Add the file on its Data screen.")
    if old.run_id and not get_run(ws, project_id, old.run_id).is_on_files_of(old):
        raise InputError("The files have changed since the last run. Link them first, so that the answers fit them.")
    names = [source_name(file.name) for file in files]
    if len({*names}) < len(names):
        names = [f"{name[: NAME_LENGTH - 2]} {side}" for name, side in zip(names, "AB", strict=True)]
    new = create_project(actor, f"{old.name} and {source_name(file_name)}"[:NAME_LENGTH], UNIFY).id
    try:
        for source, name, file in zip(old.sources, names, files, strict=True):
            name_source(actor, new, name)
            upload, records = save_upload(ws, new, file.upload.name, file.upload), file.load()
            version = store_version(ws, new, name, upload, records, file.source, actor.name, added_ids(ws, file))
            use_version(ws, new, version.id)
            mark_unique(ws, new, name, source.unique and seems_unique(records))
        upload_source(actor, new, file_name, data)
        combine_sources(actor, new)
        if len(pairs := project_labels(ws, project_id).pairs):
            a_ids, b_ids = (
                [key_of(name, one) for one in pairs[end]] for name, end in ((names[0], "a_id"), (names[-1], "b_id"))
            )
            labels = Labels(pairs.assign(a_id=a_ids, b_id=b_ids), Labels.of().complete)
            add_import(ws, new, f"Answers in {old.name}", labels, actor.name)
    except Exception:
        remove_project(ws, new)
        raise
    return get_project(ws, new)
