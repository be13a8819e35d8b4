"""The parts of screens that are plain JavaScript."""

from functools import cache
from importlib.resources import files

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer


def component(name: str, *assets: str) -> ComponentRenderer:
    """Made of these files of this package. Those of one kind are joined in order."""
    html, css, js = ("\n".join(_asset(one) for one in assets if one.endswith(kind)) for kind in ("html", "css", "js"))
    return st.components.v2.component(name, html=html or None, css=css, js=js)


@cache
def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
