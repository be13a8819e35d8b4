"""A model as a folder: settings.toml, model.json and arrays.npz. Nothing in it is pickled."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from erl_core.domain.errors import InputError
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings

FORMAT = 1


def save_model(model: Model, folder: Path) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays[name := f"array_{len(arrays)}"] = value
        return {"$array": name}

    text = json.dumps({"format": FORMAT, "state": model.state}, default=set_aside, indent=1)
    folder.mkdir(parents=True, exist_ok=True)
    # The JSON goes first and comes back last, so a save that is cut short never passes for a model.
    (folder / "model.json").unlink(missing_ok=True)
    (folder / "settings.toml").write_text(model.settings.to_toml(), encoding="utf-8")
    np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)
    (folder / "model.json").write_text(text, encoding="utf-8")


def load_model(folder: Path) -> Model:
    try:
        with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
            text = (folder / "model.json").read_text(encoding="utf-8")
            saved = json.loads(text, object_hook=lambda item: arrays[item["$array"]] if "$array" in item else item)
        version, state = saved["format"], saved["state"]
        toml = (folder / "settings.toml").read_text(encoding="utf-8")
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{folder} holds no whole saved model. Give a folder that --save-model wrote.") from None
    if version != FORMAT:
        raise InputError(f"{folder} was saved by a newer erlink. Upgrade erlink to use it.")
    return Model(Settings.from_toml(toml, str(folder / "settings.toml")), state)
