"""A model as a folder: settings.toml, model.json and arrays.npz. Nothing in it is pickled."""

import json
import os
import zipfile
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from erl_core.domain.errors import InputError
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings

FORMAT = 2
"""Format 1 has the same files, with the state of the linker of release 0.1.0."""
MODEL_FILES = ("arrays.npz", "settings.toml", "model.json")
_ALWAYS_SAVED = {"method", "seed", "resolve", "a", "b", "fields", "blocking", "rules", "classical", "neural", "routing"}


def check_model_folder(folder: Path) -> None:
    """Refuse a folder that cannot be written, or in which a file that is no model's would be replaced."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"The model cannot be saved in {folder}. Name a folder that you may write to.")
    # A save writes the files in this order, so even one that was cut short has left no gap.
    for earlier, name in pairwise(MODEL_FILES):
        if (folder / name).exists() and not (folder / earlier).exists():
            raise InputError(f"Saving the model would overwrite {folder / name}. Name a new folder for it.")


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
    np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)
    (folder / "settings.toml").write_text(model.settings.to_toml(), encoding="utf-8")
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
    if version not in range(1, FORMAT + 1):
        raise InputError(f"{folder} was saved by a newer erlink. Upgrade erlink to use it.")
    settings = Settings.from_toml(toml, name := str(folder / "settings.toml"))
    if lacking := sorted(_ALWAYS_SAVED - settings.model_fields_set):
        raise InputError(f"{name} is incomplete: it lacks {', '.join(lacking)}. Restore it, or save the model again.")
    return Model(settings, state)
