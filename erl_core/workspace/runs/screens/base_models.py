"""Choosing a pretrained model, on the Link screen and on the Train screen."""

from typing import Any

from erl_core.domain.settings.neural import PRESETS, Neural


def model_box(setting: str, neural: Neural) -> dict[str, Any]:
    """The arguments of a select box for `bi_encoder` or `cross_encoder`: the presets, or whatever is typed."""
    presets = {getattr(preset, setting): name for name, preset in PRESETS.items()}
    return {
        "options": list(dict.fromkeys([getattr(neural, setting), *presets])),
        "format_func": lambda name: f"{presets[name]}: {name}" if name in presets else name,
        "accept_new_options": True,
        "help": "Or type any name on the Hugging Face hub, which is downloaded once, or a folder on the server.",
    }
