"""A small neural network for tables, which needs no tuning and trains in seconds on one core."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from annotated_types import Ge, Gt
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlexp.estimators.folds import early_stopping_folds
from mlexp.estimators.outliers import Tails
from mlexp.estimators.row_weights import row_weights

type Count = Annotated[int, Ge(1)]

MOST_RAMPS = 160
"""Each number is also given as a few ramps over its quantiles, which make sharp changes easy to learn."""
CHECKS = 20
"""How often, in a full training, the loss on the stopping rows is looked at."""
PATIENCE = 6
FEWEST_STEPS, MOST_STEPS = 300, 20_000
WARM_UP = 0.05
MOMENTUM, VARIANCE_MOMENTUM = 0.9, 0.98
AVERAGED_SHARE = 0.03
"""The model is a running average of the weights, over about this share of the steps."""
ROWS_AT_ONCE = 4096


class Layers:
    """The weights and biases of a network with ReLU units, as views of one vector."""

    def __init__(self, sizes: list[int]) -> None:
        self.sizes = sizes
        self.vector = np.zeros(sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes)), np.float32)

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        start = 0
        for inputs, outputs in pairwise(self.sizes):
            block = self.vector[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            start += block.size
            yield block[:-1], block[-1]

    def activations(self, X: np.ndarray) -> list[np.ndarray]:
        """The input, and then what each layer makes of it."""
        values = [X]
        for weights, biases in self:
            if len(values) > 1:
                np.maximum(values[-1], 0, out=values[-1])
            values.append(values[-1] @ weights + biases)
        return values

    def backpropagate(self, values: list[np.ndarray], errors: np.ndarray, gradient: Layers) -> None:
        """Fill `gradient`, given the activations and the loss's derivative at the output."""
        layers = zip(values, self, gradient, strict=False)
        for inputs, (weights, _), (weight_gradient, bias_gradient) in reversed(list(layers)):
            np.matmul(inputs.T, errors, out=weight_gradient)
            errors.sum(axis=0, out=bias_gradient)
            if inputs is not values[0]:
                errors = errors @ weights.T
                errors *= inputs > 0


class Network(BaseEstimator):
    """Trained by AdamW on a cosine schedule, in single precision.

    A tenth of the rows is set aside, and the weights are kept from when the loss on those was least.
    """

    def __init__(
        self,
        hidden_layer_sizes: tuple[Count, ...] = (128, 64),
        epochs: Count = 50,
        learning_rate: Annotated[float, Gt(0)] = 0.01,
        weight_decay: Annotated[float, Ge(0)] = 0.3,
        ramps: Annotated[int, Ge(0)] = 16,
        random_state: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.ramps = ramps
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=float)
        targets = self.targets(y).astype(np.float32)
        weights = row_weights(sample_weight, len(y))
        weights = (weights / weights.mean()).astype(np.float32)[:, None]
        self.tails_ = Tails(X)
        inputs = self._inputs(X)
        random = np.random.default_rng(self.random_state)
        train, stopping = self._divide(y)

        layers = Layers([inputs.shape[1], *self.hidden_layer_sizes, targets.shape[1]])
        for matrix, _ in list(layers)[:-1]:
            matrix[:] = random.normal(size=matrix.shape) / math.sqrt(len(matrix))
        least, waited = math.inf, 0
        self.layers_ = Layers(layers.sizes)
        for averaged in self._descend(layers, inputs[train], targets[train], weights[train], random):
            outputs = averaged.activations(inputs[stopping])[-1]
            loss = float((weights[stopping] * self.losses(outputs, targets[stopping])).sum())
            waited += 1
            if loss <= least:
                least, waited = loss, 0
                self.layers_.vector[:] = averaged.vector
            if waited == PATIENCE and loss > 1.1 * least:
                break
        return self

    def _divide(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows to learn from, and those to stop by."""
        folds = early_stopping_folds(y, is_classifier(self), self.random_state, parts=10)
        return folds[0] if folds else (np.arange(len(y)), np.arange(0))

    def _descend(
        self, layers: Layers, X: np.ndarray, targets: np.ndarray, weights: np.ndarray, random: Any
    ) -> Iterator[Layers]:
        """Train the layers, and now and then yield their running average."""
        batch_size = int(np.clip(len(X) // 24, 32, 256))
        steps = int(np.clip(self.epochs * len(X) / batch_size, FEWEST_STEPS, MOST_STEPS))
        gradient, averaged = Layers(layers.sizes), Layers(layers.sizes)
        averaged.vector[:] = layers.vector
        mean, variance = np.zeros_like(layers.vector), np.zeros_like(layers.vector)
        for step, batch in zip(range(1, steps + 1), _batches(len(X), batch_size, random), strict=False):
            values = layers.activations(X[batch])
            errors = (self.link(values[-1]) - targets[batch]) * (weights[batch] / len(batch))
            layers.backpropagate(values, errors, gradient)
            # Without this, the moments of unused weights become denormal numbers, which are very slow.
            gradient.vector += 1e-12
            mean += (1 - MOMENTUM) * (gradient.vector - mean)
            variance += (1 - VARIANCE_MOMENTUM) * (np.square(gradient.vector) - variance)
            progress = step / steps
            rate = self.learning_rate * min(progress / WARM_UP, (1 + math.cos(math.pi * progress)) / 2)
            unbiased = math.sqrt(1 - VARIANCE_MOMENTUM**step) / (1 - MOMENTUM**step)
            layers.vector *= 1 - rate * self.weight_decay
            layers.vector -= rate * unbiased * mean / (np.sqrt(variance) + 1e-8)
            averaged.vector += (layers.vector - averaged.vector) / min(step, AVERAGED_SHARE * steps)
            if (steps - step) % (steps // CHECKS) == 0:
                yield averaged

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        ranks = self.tails_.ranks(X).astype(np.float32)
        count = min(self.ramps, MOST_RAMPS // max(1, ranks.shape[1]))
        ramps = [np.clip(ranks * count - start, 0, 1) - 0.5 for start in range(count)]
        return np.hstack([self.tails_.clipped(X), *ramps], dtype=np.float32)

    def outputs(self, X: Any) -> np.ndarray:
        """The values of the last layer."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        pieces = np.array_split(X, math.ceil(len(X) / ROWS_AT_ONCE))
        # In double precision, a row's answer does not depend on which rows it is predicted with.
        return np.vstack(
            [self.layers_.activations(self._inputs(piece).astype(float))[-1] for piece in pieces]
        )

    def targets(self, y: np.ndarray) -> np.ndarray:
        """What the outputs should become after `link`."""
        raise NotImplementedError

    def link(self, outputs: np.ndarray) -> np.ndarray:
        """Outputs on the scale of the targets."""
        raise NotImplementedError

    def losses(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The loss of each output."""
        raise NotImplementedError


def _batches(rows: int, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from np.array_split(random.permutation(rows), max(1, rows // size))


class NetworkClassifier(ClassifierMixin, Network):
    """The network for classes."""

    predicts_the_likeliest = True

    def targets(self, y: np.ndarray) -> np.ndarray:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return codes[:, None] == np.arange(len(self.classes_))

    def link(self, outputs: np.ndarray) -> np.ndarray:
        odds = np.exp(np.maximum(outputs - outputs.max(axis=1, keepdims=True), -25))
        return odds / odds.sum(axis=1, keepdims=True)

    def losses(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return -targets * special.log_softmax(outputs, axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.link(self.outputs(X))

    def predict(self, X: Any) -> np.ndarray:
        outputs = self.outputs(X)
        return self.classes_[outputs.argmax(axis=1)]


class NetworkRegressor(RegressorMixin, Network):
    """The network for a number."""

    def targets(self, y: np.ndarray) -> np.ndarray:
        y = y.astype(float)
        self.offset_, self.scale_ = y.mean(), y.std() or 1.0
        return (y[:, None] - self.offset_) / self.scale_

    def link(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def losses(self, outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.square(outputs - targets)

    def predict(self, X: Any) -> np.ndarray:
        return self.outputs(X)[:, 0] * self.scale_ + self.offset_
