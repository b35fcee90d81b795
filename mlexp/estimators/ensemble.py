"""A weighted average of whole pipelines, as one estimator that takes raw rows."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from mlexp.estimators.wrappers import takes_weights


def as_probabilities(scores: np.ndarray, temperature: float | None) -> np.ndarray:
    """Decision scores have a `temperature`, and probabilities have none."""
    return scores if temperature is None else special.softmax(scores / temperature, axis=1)


def sharpened(probabilities: np.ndarray, power: float) -> np.ndarray:
    """An average of models is less sure than it should be. A power above 1 mends that."""
    raised = probabilities**power
    return raised / raised.sum(axis=1, keepdims=True)


class Ensemble(BaseEstimator):
    """`members` are named pipelines, each with its share in `weights` and the `columns` that it reads.

    mlexp chooses them from a comparison's held-out predictions. `fit` fits the members again, and keeps
    the weights.
    """

    def __init__(
        self,
        members: Sequence[tuple[str, Any]] = (),
        weights: Sequence[float] = (),
        columns: Sequence[list[str]] = (),
        temperatures: Sequence[float | None] = (),
        power: float = 1.0,
    ) -> None:
        self.members = members
        self.weights = weights
        self.columns = columns
        self.temperatures = temperatures
        self.power = power

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        if not self.members:
            raise ValueError("an ensemble has no members until a comparison has chosen them")
        fitted = []
        for (_, member), columns in zip(self.members, self.columns, strict=True):
            name, model = member.steps[-1]
            is_weighted = sample_weight is not None and takes_weights(model)
            weighting = {f"{name}__sample_weight": sample_weight} if is_weighted else {}
            fitted.append(clone(member).fit(X[columns], y, **weighting))
        return self.take_fitted(fitted)

    def take_fitted(self, pipelines: list[Any]) -> Self:
        """Use members that have been fitted already, in the order of `members`."""
        self.members_ = pipelines
        return self


class EnsembleRegressor(RegressorMixin, Ensemble):
    """The weighted mean of its members' predictions."""

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        parts = zip(self.members_, self.columns, self.weights, strict=True)
        return sum(weight * np.ravel(member.predict(X[columns])) for member, columns, weight in parts)


class EnsembleClassifier(ClassifierMixin, Ensemble):
    """The weighted mean of its members' probabilities, raised to `power`.

    A member that gives only decision scores has them divided by its entry in `temperatures`.
    """

    predicts_the_likeliest = True

    @property
    def classes_(self) -> np.ndarray:
        return np.unique(np.concatenate([member.classes_ for member in self.members_]))

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        classes = self.classes_
        mean = np.zeros((len(X), len(classes)))
        parts = zip(self.members_, self.columns, self.weights, self.temperatures, strict=True)
        for member, columns, weight, temperature in parts:
            probabilities = as_probabilities(_class_scores(member, X[columns]), temperature)
            mean[:, np.searchsorted(classes, member.classes_)] += weight * probabilities
        return sharpened(mean, self.power)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]


def _class_scores(member: Any, X: pd.DataFrame) -> np.ndarray:
    """Probabilities, or else decision scores, or else 1 for the predicted class."""
    if hasattr(member, "predict_proba"):
        return member.predict_proba(X)
    if not hasattr(member, "decision_function"):
        return (member.predict(X)[:, None] == member.classes_).astype(float)
    scores = member.decision_function(X)
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
