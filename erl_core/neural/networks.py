"""Loads the sentence-transformers models and runs them. Importing this module imports torch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.util import batch_to_device, get_device_name

from erl_core.domain.errors import ModelUnavailable
from erl_core.domain.stages import Floats, Progress, Rows, silent

Network: TypeAlias = SentenceTransformer | CrossEncoder
Columns = Sequence[Sequence[str]]
"""One column of texts for a bi-encoder, two for a cross-encoder."""
CPU_BATCH_TOKENS = 1024
FIRST_TOKEN_CLASSIFIERS = {f"{family}ForSequenceClassification" for family in ("Bert", "Roberta", "XLMRoberta")}


def on_cpu() -> bool:
    return get_device_name() == "cpu"


@contextmanager
def gpu_memory() -> Iterator[None]:
    """CUDA and Apple's GPUs run out of memory with errors of several classes, but in the same words."""
    try:
        yield
    except RuntimeError as error:
        if "out of memory" not in str(error):
            raise
        raise ModelUnavailable(
            "The GPU ran out of memory. Close other programs that use it, or choose a smaller model. "
            "To use the processor instead of an NVIDIA GPU, set CUDA_VISIBLE_DEVICES=-1."
        ) from error


def load(name: str, folder: Path, *, cross: bool, max_tokens: int | None) -> Network:
    """The model on the fastest device there is."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options: dict[str, Any] = {
        "local_files_only": True,
        "trust_remote_code": False,
        "model_kwargs": {"use_safetensors": True, "dtype": torch.float32},
    }
    # A plain text encoder gets a new, random head as a cross-encoder. It must be the same one at every load.
    torch.manual_seed(0)
    try:
        with gpu_memory():
            if cross:
                network = CrossEncoder(str(folder), num_labels=1, activation_fn=torch.nn.Identity(), **options)
            else:
                network = SentenceTransformer(str(folder), **options)
    except (OSError, ValueError, KeyError, RuntimeError, ImportError, SafetensorError) as error:
        role = "cross-encoder" if cross else "bi-encoder"
        raise ModelUnavailable(
            f"The model {name} cannot be loaded as a {role}: its files are incomplete, it is another kind of model, or "
            "it needs code of its own. Choose a model that sentence-transformers supports."
        ) from error
    if network.transformers_model is None:
        raise ModelUnavailable(f"The model {name} is not a transformer. Choose one that is.")
    network.max_seq_length = min(max_tokens or network.max_seq_length, network.max_seq_length)
    if cross:
        finish_first_token_only(network.transformers_model)
    return network.eval()


def finish_first_token_only(model: Any) -> None:
    """These score a pair by its first token. After the last attention, work on the others would be thrown away."""
    if type(model).__name__ in FIRST_TOKEN_CLASSIFIERS:
        last = model.base_model.encoder.layer[-1].attention.output
        last.register_forward_pre_hook(lambda _, inputs: tuple(states[:, :1] for states in inputs))


def for_inference(network: Network) -> Network:
    """On x86, send the linear layers through oneDNN. The numbers stay the same, and AMD's cores run far faster."""
    if network.device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        for layer in network.modules():
            if type(layer) is torch.nn.Linear and hasattr(torch.ops.mkldnn, "_reorder_linear_weight"):
                layer.forward = _packed(layer)
    return network


def _packed(layer: torch.nn.Linear) -> Callable[[torch.Tensor], torch.Tensor]:
    """The operators that torch.compile would choose: the weights are laid out once, and no input is copied."""
    weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), CPU_BATCH_TOKENS)
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, weight, layer.bias, "none", [], "")


def token_counts(network: Network, columns: Columns) -> Rows:
    tokens = network.tokenizer(*map(list, columns), truncation=True, max_length=network.max_seq_length)
    return np.array([len(ids) for ids in tokens["input_ids"]])


def forward(network: Network, columns: Columns, stage: str = "", progress: Progress = silent) -> torch.Tensor:
    """A unit vector for each text, or a row of one raw score for each pair of texts."""
    counts = token_counts(network, columns)
    order, outputs, done = np.argsort(-counts, kind="stable"), [], 0
    # A CPU is fastest when a batch's activations fit its cache; a GPU wants large batches.
    tokens = 32_768 if network.device.type != "cpu" else 512 if network.training else CPU_BATCH_TOKENS
    prompt = network.prompts.get(network.default_prompt_name or "")
    for rows in _batches(order, counts, tokens):
        texts = [[column[row] for row in rows] for column in columns]
        inputs = texts[0] if len(texts) == 1 else list(zip(*texts, strict=True))
        output = network(batch_to_device(network.preprocess(inputs, prompt=prompt), network.device))
        if len(columns) == 1:
            outputs.append(torch.nn.functional.normalize(output["sentence_embedding"].float()))
        else:
            outputs.append(output["scores"].float().view(-1, 1))
        done += counts[rows].sum()
        progress(stage, float(done / counts.sum()))
    return torch.cat(outputs)[np.argsort(order)]


@gpu_memory()
@torch.inference_mode()
def infer(network: Network, columns: Columns, stage: str, progress: Progress) -> Floats:
    """Always in single precision. In half, a text's output would depend on its batch, and so on what was cached."""
    return forward(network, columns, stage, progress).cpu().numpy()


def _batches(longest_first: Rows, counts: Rows, tokens: int) -> Iterator[Rows]:
    """Texts of nearly equal token count, so that almost no work goes into padding."""
    start = 0
    while start < len(longest_first):
        size = max(1, tokens // int(counts[longest_first[start]]))
        yield longest_first[start : start + size]
        start += size
