"""Finds a model's files, downloading them once. This is the only use of the network."""

import hashlib
import os
from pathlib import Path

from erl_core.domain.errors import ModelUnavailable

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
            return snapshot(offline=False)
    except (OSError, ValueError, errors.HTTPError) as error:
        raise ModelUnavailable(
            f"The model {name} is not a folder on this machine and could not be downloaded. Check its name and the "
            "connection, give the folder of a copy, or link without embeddings and fine-tuning."
        ) from error
