"""A model as a folder: settings.toml, model.json and arrays.npz. Nothing in it is pickled."""

import json
import os
import tempfile
import zipfile
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from erl_core.domain.errors import InputError
from erl_core.domain.results import Model
from erl_core.domain.settings import Settings
from erl_core.domain.stages import UNSAMPLED, State

FORMAT = 3
"""Formats 1 and 2 have the same files, with the states of the linkers of releases 0.1.0 and 0.2.0."""
COMPARISONS = 2
"""Raise this when a value's standard form or an outcome comes to mean something else, and keep the old in a reader."""
_FITTED_ON = "comparisons"
MODEL_FILES = ("arrays.npz", "settings.toml", "model.json")
_COMMITTED = ".erlink-saved"
"""Holds the files of a whole new model until they have replaced those of the old one."""
_ALWAYS_SAVED = {"method", "seed", "resolve", "a", "b", "fields", "blocking", "rules", "classical", "neural", "routing"}


def comparisons_of(state: State) -> int:
    """The version of the comparisons that a state was fitted on. One that was read from a file keeps an older one."""
    return state.get(_FITTED_ON, COMPARISONS)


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
    """Wherever this is cut short, the folder holds either the model that it held, or this one."""
    arrays: dict[str, Any] = {}

    def set_aside(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays[name := f"array_{len(arrays)}"] = value
        return {"$array": name}

    header = {"format": FORMAT, "method": model.settings.method, "task": model.task}
    header[_FITTED_ON] = comparisons_of(model.state)
    text = json.dumps(header | {"state": model.state}, default=set_aside, indent=1)
    folder.mkdir(parents=True, exist_ok=True)
    _move_in(folder)
    with tempfile.TemporaryDirectory(prefix=".erlink-", dir=folder) as scratch:
        (draft := Path(scratch, "model")).mkdir()
        np.savez(draft / "arrays.npz", allow_pickle=False, **arrays)
        (draft / "settings.toml").write_text(model.settings.to_toml(), encoding="utf-8")
        (draft / "model.json").write_text(text, encoding="utf-8")
        for name in MODEL_FILES:  # Some disks only say now that they are full.
            with (draft / name).open("r+b") as file:
                os.fsync(file)
        draft.replace(folder / _COMMITTED)
    _move_in(folder)


def load_model(folder: Path) -> Model:
    files = {name: folder / name for name in MODEL_FILES} | _committed(folder)
    try:
        with np.load(files["arrays.npz"], allow_pickle=False) as arrays:
            text = files["model.json"].read_text(encoding="utf-8")
            saved = json.loads(text, object_hook=lambda item: arrays[item["$array"]] if "$array" in item else item)
        version, state = saved["format"], saved["state"]
        if _FITTED_ON not in saved:
            _mark_as_released(state, version)
        comparisons = saved.get(_FITTED_ON, comparisons_of(state))
        toml = files["settings.toml"].read_text(encoding="utf-8")
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{folder} holds no whole saved model. Give a folder that --save-model wrote.") from None
    if version not in range(1, FORMAT + 1) or comparisons not in range(1, COMPARISONS + 1):
        raise InputError(f"{folder} was saved by a newer erlink. Upgrade erlink to use it.")
    settings = Settings.from_toml(toml, name := str(folder / "settings.toml"))
    if lacking := sorted(_ALWAYS_SAVED - settings.model_fields_set):
        raise InputError(f"{name} is incomplete: it lacks {', '.join(lacking)}. Restore it, or save the model again.")
    if (method := saved.get("method", settings.method)) != settings.method:
        raise InputError(f"{name} names the method {settings.method}, but the model is of {method}. Restore the file.")
    one_file = saved["task"] == "dedupe" if saved.get("task") else _one_file_without_header(settings, state)
    return Model(settings, state if comparisons == COMPARISONS else state | {_FITTED_ON: comparisons}, one_file)


def _mark_as_released(state: State, version: int) -> None:
    """Put in the state what 0.1.0 and 0.2.0 left unsaid, so that it lasts when the model is saved again."""
    # 0.2.0 wrote its own format also for a default scorer that it had from 0.1.0.
    state[_FITTED_ON] = 1 if version == 1 or "mixture" in state or "text" in state else 2
    state[UNSAMPLED] = True
    for linkage in state.get("linkages", ()):
        _mark_as_released(linkage["state"], version)


def _one_file_without_header(settings: Settings, state: State) -> bool | None:
    """The default scorer of 0.2.0 noted it. Otherwise only columns that differ between A and B give it away."""
    if (noted := state.get("linker", {}).get("one_file")) is not None:
        return bool(noted)
    in_a, in_b = ({name for pair in settings.fields for name in getattr(pair, side)} for side in "ab")
    return None if in_a == in_b else False


def _committed(folder: Path) -> dict[str, Path]:
    return {name: path for name in MODEL_FILES if (path := folder / _COMMITTED / name).exists()}


def _move_in(folder: Path) -> None:
    for name, path in _committed(folder).items():
        path.replace(folder / name)
    if (folder / _COMMITTED).exists():
        (folder / _COMMITTED).rmdir()
