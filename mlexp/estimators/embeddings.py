"""Sentence embeddings from a pretrained model, run by ONNX Runtime."""

import json
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn.preprocessing import normalize

from mlexp.errors import UserError
from mlexp.estimators.measured import Piecewise
from mlexp.estimators.pretrained.hub import Pretrained, asking_hub, folder_revision
from mlexp.estimators.text import Positive
from mlexp.estimators.tokens import strings_of

NETWORKS = ("onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
FILES = (TOKENIZER, POOLING, *NETWORKS, *(f"{network}_data" for network in NETWORKS))
TOKENS_IN_A_BATCH = 2048
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda states: states.mean(axis=1),
    "cls": lambda states: states[:, 0].copy(),
    "max": lambda states: states.max(axis=1),
    "lasttoken": lambda states: states[:, -1].copy(),
}
"""How the vectors of a text's tokens become one vector."""


def locate(model: str, revision: str | None = None) -> tuple[Path, str]:
    """The folder of a model, and its revision: a commit on Hugging Face, or a hash of the files."""
    if (folder := Path(model)).is_dir():
        files = [folder / name for name in FILES if (folder / name).is_file()]
        found = folder_revision(model, files, revision)
    else:
        folder = _download(model, revision)
        found = folder.name
    if not (folder / TOKENIZER).is_file() or not any((folder / name).is_file() for name in NETWORKS):
        raise UserError(
            f"the model {model!r} needs {TOKENIZER} and either {' or '.join(NETWORKS)}. "
            'Name an ONNX export of it, or run the model itself with the extra `deep`: pip install ".[deep]"'
        )
    return folder, found


@cache
def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    with asking_hub(name):
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(FILES)))


@dataclass(kw_only=True, eq=False, repr=False)
class Embeddings(Pretrained, Piecewise):
    """One vector for each text. Nothing is learned, and the network is open only during `measure`."""

    model: str = "Xenova/all-MiniLM-L6-v2"
    revision: str | None = None
    max_length: Positive = 256
    pooling: Literal["auto", "mean", "cls", "max", "lasttoken"] = "auto"
    prefix: str = ""
    norm: Literal["l2"] | None = "l2"

    bytes_to_download = 0  # `locate` has fetched it already

    def inputs(self, frame: pd.DataFrame) -> tuple[np.ndarray, list[Any]]:
        rows, texts = pd.factorize(pd.Series(strings_of(frame.iloc[:, 0])))
        return rows, list(texts)

    def measure_each(self, inputs: list[Any]) -> Iterator[tuple[int, np.ndarray]]:
        folder, _ = locate(self.model, self.revision)
        tokens = _tokenize(folder, [self.prefix + text for text in inputs], self.max_length)
        return _embed(folder, tokens, self._pooling(folder))

    def measure_key(self) -> Hashable:
        return self.model, self.revision, self.max_length, self.pooling, self.prefix, self._pools_as_released

    def learn(self, measurements: np.ndarray, y: Any = None) -> np.ndarray:
        self.dimensions_ = measurements.shape[1]
        self.reads_every_mode_ = True
        return self.apply(measurements)

    def apply(self, measurements: np.ndarray) -> np.ndarray:
        vectors = measurements.astype(np.float64)
        return normalize(vectors, copy=False) if self.norm else vectors

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([f"embedding {number + 1}" for number in range(self.dimensions_)], dtype=object)

    @property
    def _pools_as_released(self) -> bool:
        return hasattr(self, "dimensions_") and not hasattr(self, "reads_every_mode_")

    def _pooling(self, folder: Path) -> str:
        if self.pooling != "auto":
            return self.pooling
        settings = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).is_file() else {}
        if self._pools_as_released:
            # A model that an earlier release saved must go on seeing the vectors that it was trained on.
            return "cls" if settings.get("pooling_mode_cls_token") else "mean"
        mode = _pooling_mode(settings)
        if mode not in POOLINGS:
            raise UserError(
                f"the model {self.model!r} asks for {mode} pooling, which mlexp does not have. "
                f"Set `pooling` to one of {', '.join(POOLINGS)}."
            )
        return mode


def _pooling_mode(settings: dict[str, Any]) -> str:
    """The mode in a Sentence Transformers config: named by `pooling_mode`, or by a flag for each mode."""
    modes = settings.get("pooling_mode") or [
        key.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
        for key, is_on in settings.items()
        if key.startswith("pooling_mode_") and is_on
    ]
    return modes if isinstance(modes, str) else " and ".join(modes) or "mean"


def _tokenize(folder: Path, texts: list[str], max_length: int) -> list[np.ndarray]:
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
    if not hasattr(tokenizer, "compile"):  # before version 1, which is what the extra `deep` brings
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_length)
        return [np.array(tokenizer.encode(text).ids) for text in texts]
    tokenizer, truncation = tokenizer.compile(), tokenizers.Truncation(max_length)
    return [np.array(tokenizer.encode(text, padding=None, truncation=truncation).ids) for text in texts]


def _embed(folder: Path, tokens: list[np.ndarray], pooling: str) -> Iterator[tuple[int, np.ndarray]]:
    from onnxruntime import InferenceSession, SessionOptions

    # Left alone, it takes every core of the machine, allowed or not, and keeps them busy while it waits.
    options = SessionOptions()
    options.intra_op_num_threads = cpu_count()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    network = next(folder / name for name in NETWORKS if (folder / name).is_file())
    session = InferenceSession(network, options, providers=["CPUExecutionProvider"])
    wanted = [argument.name for argument in session.get_inputs()]
    for batch in _batches_of_one_length(tokens):
        ids = np.array([tokens[text] for text in batch], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = session.run(None, {name: given[name] for name in wanted})[0]
        if states.ndim == 3:
            states = POOLINGS[pooling](states)
        yield from zip(batch, states[:, None], strict=True)


def _batches_of_one_length(tokens: list[np.ndarray]) -> Iterator[list[int]]:
    """So no time goes on padding, and no text's vector depends on the others."""
    lengths = np.array([len(ids) for ids in tokens])
    for length in np.unique(lengths):
        texts = np.flatnonzero(lengths == length).tolist()
        size = max(TOKENS_IN_A_BATCH // max(length, 1), 1)
        yield from (texts[first : first + size] for first in range(0, len(texts), size))
