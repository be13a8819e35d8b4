"""Finds a model's files, downloading them once."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from erl_core.domain.errors import ModelUnavailable
from erl_core.domain.failures import is_disk_full

PATIENCE = 30.0
"""The seconds for which the hub may be silent."""

# Weights as safetensors, settings and vocabularies. Pickled weights and code are never fetched.
_WANTED = ["*.safetensors", "*.json", "*.txt", "*.model"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


def locate(name: str) -> Path:
    """The folder of a model that is given by its folder or by its name on the Hugging Face hub."""
    # The libraries read these when they are first imported.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    folder = Path(name) if Path(name).is_dir() else _download(name)
    pickled = [path for path in folder.rglob("pytorch_model.bin") if not any(path.parent.glob("*.safetensors"))]
    if pickled or not any(folder.glob("*.safetensors")):
        raise ModelUnavailable(
            f"The model {name} has no weights in the safetensors format, and other formats can run code when loaded. "
            "Choose another model, or convert this one."
        )
    return folder


def version(folder: Path) -> str:
    """A hash of the weights, which stays the same wherever the model is copied."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*.safetensors")):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def settings_version(folder: Path) -> str:
    """A hash of the settings, such as the prompt and the pooling, with which the same weights give other vectors."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.rglob("*config*.json")))).hexdigest()[:8]


def _download(name: str) -> Path:
    from huggingface_hub import errors, snapshot_download

    def snapshot(offline: bool) -> Path:
        return Path(
            snapshot_download(name, allow_patterns=_WANTED, ignore_patterns=_OTHER_RUNTIMES, local_files_only=offline)
        )

    try:
        try:
            # The copy on this machine comes first, so that a run repeats exactly even after the hub's model changes.
            return snapshot(offline=True)
        except errors.LocalEntryNotFoundError:
            with _impatient():
                return snapshot(offline=False)
    except (OSError, ValueError, errors.HTTPError) as error:
        if is_disk_full(error):
            raise
        raise ModelUnavailable(
            f"The model {name} is not a folder on this machine and could not be downloaded: {_reason(error)}, give "
            "the folder of a copy, or link without embeddings and fine-tuning."
        ) from error


@contextmanager
def _impatient() -> Iterator[None]:
    """The hub's client would wait for ever for a model's list of files."""
    from huggingface_hub import get_session

    def limit(request: Any) -> None:
        request.extensions["timeout"] = dict.fromkeys(("connect", "read", "write", "pool"), PATIENCE)

    hooks = get_session().event_hooks["request"]
    hooks.append(limit)
    try:
        yield
    finally:
        hooks.remove(limit)


def _reason(error: BaseException) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error
    match error:
        case errors.GatedRepoError():
            return "the hub gives it only to those who accept its terms. Accept them there and set HF_TOKEN"
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            return "the hub has no public model of that name. Check the name"
        case errors.OfflineModeIsEnabled():
            return "HF_HUB_OFFLINE is set. Unset it"
        case errors.HfHubHTTPError():
            return f"the hub answered with error {error.response.status_code}. Try again later"
    if "Timeout" in type(error).__name__:
        return f"the hub did not answer in {PATIENCE:g} seconds. Try again later"
    return "the hub cannot be reached. Check the connection"
