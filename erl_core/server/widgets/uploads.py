"""Streamlit holds an upload's bytes until its session ends, even once the widget is gone."""

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import UploadedFile


def upload_key(prefix: str) -> str:
    """It changes with each `release_uploads`, which empties the uploader."""
    return f"{prefix}{st.session_state.get(f'released-{prefix}', 0)}"


def release_uploads(prefix: str) -> None:
    """Free the files of the uploaders whose keys start so."""
    st.session_state[f"released-{prefix}"] = st.session_state.get(f"released-{prefix}", 0) + 1
    context = get_script_run_ctx()
    assert context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager)
    for key in st.session_state:
        held = st.session_state[key] if str(key).startswith(prefix) else None
        for file in held if isinstance(held, list) else [held]:
            if isinstance(file, UploadedFile):
                context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
