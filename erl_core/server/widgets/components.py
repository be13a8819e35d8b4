"""The parts of screens that are plain JavaScript."""

from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer


def component(name: str, *assets: Path) -> ComponentRenderer:
    """Made of these files. Those of one kind are joined in order."""
    html, css, js = (
        "\n".join(_asset(one) for one in assets if one.suffix == kind) for kind in (".html", ".css", ".js")
    )
    return st.components.v2.component(name, html=html or None, css=css, js=js)


@cache
def _asset(file: Path) -> str:
    return file.read_text(encoding="utf-8")
