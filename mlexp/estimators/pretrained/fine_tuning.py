"""A pretrained network that is trained further, with a new last layer, on texts or pairs of texts."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from annotated_types import Ge, Gt, Len
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from mlexp.estimators.pretrained.hub import Pretrained
from mlexp.estimators.pretrained.loading import (
    batches_by_length,
    cpu_has_bfloat16,
    device,
    has_bfloat16,
    loading,
)
from mlexp.estimators.pretrained.words import padded, passages_of, sentences_of, word_tokenizer
from mlexp.estimators.text import Positive
from mlexp.estimators.tokens import strings_of

WARM_UP = 0.1
"""The share of the steps in which the learning rate rises. It then falls to 0."""
MOST_BATCHES_SORTED_TOGETHER = 32
FEWEST_SORTED_PARTS = 8
"""Batches of like length need little padding, but sorting all rows would give each epoch the same ones."""
TOKENS_PREDICTED_AT_ONCE = 2048
WIDEST_SMALL_NETWORK = 512
OPERATIONS_PER_SECOND = 4e10
OPERATIONS_PER_SECOND_IN_BFLOAT16 = 1e11
"""Of one core, for the estimate of the time."""
CHARACTERS_IN_A_TOKEN = 4
WIDTH_KEYS = ("hidden_size", "dim", "n_embd", "d_model")
DEPTH_KEYS = ("num_hidden_layers", "n_layers", "n_layer")
"""Each family of networks has its own names for these in config.json."""


@dataclass(frozen=True)
class Example:
    """What the network reads at once, and the rows that it answers for."""

    inputs: dict[str, list[int]]
    rows: list[int]
    positions: Sequence[int] = ()
    """In tagging, the token at which each row's word starts."""

    def __len__(self) -> int:
        return len(self.inputs["input_ids"])


@dataclass(kw_only=True, eq=False, repr=False)
class FineTuned(Pretrained, BaseEstimator):
    """The training that classes, numbers and tags share.

    `files_` holds the fitted network as Hugging Face saves it, with its weights as safetensors. A pickle
    therefore has no PyTorch object in it, and predicts without the original network.
    """

    model: str
    columns: Annotated[list[str], Len(1, 2)]
    revision: str | None = None
    epochs: Annotated[float, Gt(0)] = 3
    learning_rate: Annotated[float, Gt(0)] | None = None
    batch_size: Positive = 16
    max_length: Annotated[int, Ge(8)] = 128
    weight_decay: Annotated[float, Ge(0)] = 0.01
    threads: Positive = 1
    random_state: int | None = None

    auto_class = "AutoModelForSequenceClassification"

    def seconds_per_row(self, frame: pd.DataFrame) -> float:
        """A rough cost of training on a CPU, going by the network's size and the length of the texts."""
        config = json.loads((self.network.fetch(only="config.json") / "config.json").read_bytes())
        width = next((config[key] for key in WIDTH_KEYS if config.get(key)), 768)
        depth = next((config[key] for key in DEPTH_KEYS if config.get(key)), 12)
        weights = 12 * depth * width**2
        # Each weight takes six operations for a token: two forwards and four backwards.
        operations = 6 * weights * self._tokens_per_row(frame) * self.epochs
        speed = OPERATIONS_PER_SECOND_IN_BFLOAT16 if cpu_has_bfloat16() else OPERATIONS_PER_SECOND
        return operations / speed / self.threads

    def _tokens_per_row(self, frame: pd.DataFrame) -> float:
        characters = sum(frame[name].astype("str").str.len().fillna(0) for name in self.columns)
        return float(np.minimum(characters / CHARACTERS_IN_A_TOKEN + 4, self.max_length).mean())

    def _tokenizer(self, folder: Path) -> Any:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(folder)

    def _examples(self, X: pd.DataFrame, tokenizer: Any) -> list[Example]:
        texts = [list(strings_of(X[name])) for name in self.columns]
        encoded = tokenizer(
            *texts, truncation=True, max_length=min(self.max_length, tokenizer.model_max_length)
        )
        examples = []
        for row in range(len(X)):
            inputs = {name: values[row] for name, values in encoded.items()}
            if not inputs["input_ids"]:  # an empty text, for a network without special tokens
                inputs = {"input_ids": [tokenizer.pad_token_id], "attention_mask": [1]}
            examples.append(Example(inputs, [row]))
        return examples

    def _losses(self, outputs: Any, targets: Any) -> Any:
        import torch

        return torch.nn.functional.cross_entropy(outputs, targets, reduction="none")

    def _train(self, X: pd.DataFrame, targets: np.ndarray, weights: Any, output_names: list[str]) -> None:
        weights = np.ones(len(X)) if weights is None else np.asarray(weights) / np.mean(weights)
        folder = self.network.fetch()
        with _seeded(self.random_state, self.threads):
            network, tokenizer = self._open(
                folder,
                id2label=dict(enumerate(output_names)),
                label2id={name: code for code, name in enumerate(output_names)},
                ignore_mismatched_sizes=True,
            )
            batches = self._shuffled_batches(self._examples(X, tokenizer))
            self._descend(network, tokenizer, batches, targets, weights.astype(np.float32))
        with TemporaryDirectory() as scratch, loading(self.model, "to be saved"):
            network.save_pretrained(scratch)
            tokenizer.save_pretrained(scratch)
            self.files_ = {file.name: file.read_bytes() for file in Path(scratch).iterdir() if file.is_file()}
        self._opened: Any = network.eval(), tokenizer
        self._latest: Any = None

    def _shuffled_batches(self, examples: list[Example]) -> list[list[Example]]:
        """The batches of all the epochs."""
        random, batches = np.random.default_rng(self.random_state), []
        size = self.batch_size
        batches_in_a_part = len(examples) // size // FEWEST_SORTED_PARTS
        part = size * min(max(batches_in_a_part, 1), MOST_BATCHES_SORTED_TOGETHER)
        for _ in range(math.ceil(self.epochs)):
            shuffled = [examples[position] for position in random.permutation(len(examples))]
            epoch = []
            for start in range(0, len(shuffled), part):
                alike = sorted(shuffled[start : start + part], key=len)
                epoch += [alike[first : first + size] for first in range(0, len(alike), size)]
            batches += [epoch[position] for position in random.permutation(len(epoch))]
        return batches[: math.ceil(len(batches) * self.epochs / math.ceil(self.epochs))]

    def _descend(
        self,
        network: Any,
        tokenizer: Any,
        batches: list[list[Example]],
        targets: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        import torch

        # The vectors of the vocabulary stay, so that words outside the training rows still fit with the rest.
        network.get_input_embeddings().requires_grad_(False)
        parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        rate = self.learning_rate or _usual_learning_rate(network)
        optimizer = torch.optim.AdamW(parameters, lr=rate, weight_decay=self.weight_decay, fused=True)
        # Each row counts the same, in a batch of short sentences as in one of long ones.
        rows_in_a_batch = np.mean([sum(len(example.rows) for example in batch) for batch in batches])
        # Only the products take 16 bits. The weights and their updates keep 32.
        mixed_precision = torch.autocast(device().type, torch.bfloat16) if has_bfloat16() else nullcontext()
        network.train()
        for step, batch in enumerate(batches):
            progress = (step + 0.5) / len(batches)
            optimizer.param_groups[0]["lr"] = rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
            with mixed_precision:
                rows, outputs = _forward(network, tokenizer, batch)
            losses = self._losses(outputs.float(), torch.as_tensor(targets[rows], device=device()))
            loss = losses @ torch.as_tensor(weights[rows], device=device()) / rows_in_a_batch
            if not loss.isfinite():
                raise ValueError("the training diverged. Lower `learning_rate`")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            optimizer.zero_grad()

    def _open(self, folder: Path, **options: Any) -> tuple[Any, Any]:
        with loading(self.model, "for fine-tuning on text"):
            import transformers

            network = getattr(transformers, self.auto_class).from_pretrained(
                folder, dtype="float32", **options
            )
            tokenizer = self._tokenizer(folder)
            if tokenizer.pad_token_id is None:  # as with GPT-2
                tokenizer.pad_token = tokenizer.eos_token
                network.config.pad_token_id = tokenizer.pad_token_id
        return network.to(device()), tokenizer

    def _outputs(self, X: pd.DataFrame) -> np.ndarray:
        """The last layer's values for each row. They are kept, as labels and scores are asked for in turn."""
        if self._latest is not None and self._latest[0].equals(X):
            return self._latest[1]
        if self._opened is None:
            with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                for name, content in self.files_.items():
                    Path(scratch, name).write_bytes(content)
                self._opened = self._open(Path(scratch))
        import torch

        network, tokenizer = self._opened
        examples = self._examples(X, tokenizer)
        outputs = np.empty((len(X), network.config.num_labels))
        with torch.inference_mode():
            for positions in batches_by_length(list(map(len, examples)), TOKENS_PREDICTED_AT_ONCE):
                rows, values = _forward(network, tokenizer, [examples[position] for position in positions])
                outputs[rows] = values.cpu().numpy()
        self._latest = X.copy(), outputs
        return outputs

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_opened": None, "_latest": None}


@dataclass(kw_only=True, eq=False, repr=False)
class TransformerClassifier(ClassifierMixin, FineTuned):
    """One class for each text, or pair of texts. `class_names` spell the codes in the saved network."""

    class_names: tuple[str, ...] = ()

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        names = list(map(str, self.classes_))
        if self.class_names and set(self.classes_.tolist()) <= set(range(len(self.class_names))):
            names = [self.class_names[code] for code in self.classes_]
        self._train(X, codes, sample_weight, names)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.classes_[self._outputs(X).argmax(axis=1)]

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return softmax(self._outputs(X), axis=1)


@dataclass(kw_only=True, eq=False, repr=False)
class TransformerRegressor(RegressorMixin, FineTuned):
    """One number for each text, or pair of texts. The network learns the standardised target."""

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        self.mean_, self.spread_ = np.mean(y), np.std(y) or 1.0
        targets = (np.asarray(y) - self.mean_) / self.spread_
        self._train(X, targets.astype(np.float32), sample_weight, ["standardised target"])
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self._outputs(X)[:, 0] * self.spread_ + self.mean_

    def _losses(self, outputs: Any, targets: Any) -> Any:
        return (outputs[:, 0] - targets) ** 2


@dataclass(kw_only=True, eq=False, repr=False)
class TransformerTagger(TransformerClassifier):
    """One tag for each word, read at its first token. A long sentence is read in several passages."""

    columns: Annotated[list[str], Len(1, 1)]
    sequence: str

    auto_class = "AutoModelForTokenClassification"

    def _tokens_per_row(self, frame: pd.DataFrame) -> float:
        return 1.6

    def _tokenizer(self, folder: Path) -> Any:
        return word_tokenizer(folder)

    def _examples(self, X: pd.DataFrame, tokenizer: Any) -> list[Example]:
        sentences, rows_by_sentence = sentences_of(X[self.columns[0]], X[self.sequence])
        examples = []
        for passages, rows in zip(
            passages_of(sentences, tokenizer, self.max_length), rows_by_sentence, strict=True
        ):
            remaining = iter(rows.tolist())
            for passage in passages:
                inputs = {"input_ids": passage.token_ids, "attention_mask": [1] * len(passage.token_ids)}
                starts = [start for start, _ in passage.spans]
                examples.append(Example(inputs, [next(remaining) for _ in starts], starts))
        return examples


def _usual_learning_rate(network: Any) -> float:
    width = network.get_input_embeddings().weight.shape[1]
    return 2e-4 if width <= WIDEST_SMALL_NETWORK else 4e-5


def _forward(network: Any, tokenizer: Any, batch: list[Example]) -> tuple[list[int], Any]:
    """The rows that a batch answers for, and the last layer's values for each."""
    tensors = {}
    for name in batch[0].inputs:
        filler = tokenizer.pad_token_id if name == "input_ids" else 0
        tensors[name] = padded([example.inputs[name] for example in batch], filler).to(device())
    outputs = network(**tensors).logits
    if batch[0].positions:
        passages = [number for number, example in enumerate(batch) for _ in example.positions]
        tokens = [position for example in batch for position in example.positions]
        outputs = outputs[passages, tokens]
    return [row for example in batch for row in example.rows], outputs


@contextmanager
def _seeded(seed: int | None, threads: int) -> Iterator[None]:
    """The same seed and number of threads give the same weights. The caller's own settings come back."""
    import torch

    usual_threads = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]):
            if seed is not None:
                torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(usual_threads)
