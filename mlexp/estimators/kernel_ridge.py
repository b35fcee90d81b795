"""Kernel ridge regression that learns how much each feature matters, and chooses its own penalty."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from annotated_types import Ge, Gt
from scipy import linalg, special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlexp.estimators.outliers import Tails
from mlexp.estimators.temperature import best_temperature

PENALTIES = np.logspace(-4, 2, 13)
ROWS_FOR_RELEVANCE = 600
ROWS_FOR_PENALTY = 4000
ROWS_AT_ONCE = 2000


def distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The Euclidean distance from each row of A to each row of B."""
    squares = A @ (-2 * B.T)
    squares += np.square(A).sum(axis=1)[:, None]
    squares += np.square(B).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def matern(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The Matérn kernel with smoothness 3/2."""
    between = distances(A, B)
    kernel = np.exp(-between)
    between += 1
    kernel *= between
    return kernel


@dataclass(frozen=True)
class Solution:
    """A ridge regression at its best penalty."""

    coefficients: np.ndarray
    left_out: np.ndarray
    """The prediction for each row by the model that was fitted without it."""
    error: float


def _exact(X: np.ndarray, targets: np.ndarray) -> Solution:
    """The coefficients of each row's kernel function."""
    values, vectors = linalg.eigh(matern(X, X), driver="evd")
    projected, squares = vectors.T @ targets, np.square(vectors)
    solutions = []
    for penalty in PENALTIES:
        shrinkage = 1 / (np.maximum(values, 0) + penalty)
        coefficients = vectors @ (shrinkage[:, None] * projected)
        residuals = coefficients / (squares @ shrinkage)[:, None]
        solutions.append(Solution(coefficients, targets - residuals, np.square(residuals).mean()))
    return min(solutions, key=lambda solution: solution.error)


def _on_landmarks(X: np.ndarray, targets: np.ndarray, landmarks: np.ndarray) -> Solution:
    """Nyström's method: only the landmarks have a kernel function. `left_out` is for the first rows."""
    products = np.zeros((len(landmarks), len(landmarks)))
    moments = np.zeros((len(landmarks), targets.shape[1]))
    for start in range(0, len(X), ROWS_AT_ONCE):
        kernel = matern(X[start : start + ROWS_AT_ONCE], landmarks)
        products += kernel.T @ kernel
        moments += kernel.T @ targets[start : start + ROWS_AT_ONCE]
    # Landmarks that are copies of each other would make their kernel matrix singular.
    values, vectors = linalg.eigh(products, matern(landmarks, landmarks) + 1e-6 * np.eye(len(landmarks)))
    features, observed = matern(X[:ROWS_FOR_PENALTY], landmarks) @ vectors, targets[:ROWS_FOR_PENALTY]
    projected, squares = vectors.T @ moments, np.square(features)
    solutions = []
    for penalty in PENALTIES:
        shrinkage = 1 / (np.maximum(values, 0) + penalty)
        weights = shrinkage[:, None] * projected
        residuals = (observed - features @ weights) / np.maximum(1 - squares @ shrinkage, 1e-6)[:, None]
        solutions.append(Solution(vectors @ weights, observed - residuals, np.square(residuals).mean()))
    return min(solutions, key=lambda solution: solution.error)


def _slopes(X: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """The root mean square of the fitted function's derivative along each feature."""
    decay = np.exp(-distances(X, X))
    if coefficients.shape[1] > 4:  # the strongest mixtures of many classes stand for them all
        left, strengths, _ = linalg.svd(coefficients, full_matrices=False)
        coefficients = (left * strengths)[:, :12]
    squares = np.zeros(X.shape[1])
    for column in coefficients.T:
        squares += np.square(decay @ (column[:, None] * X) - (decay @ column)[:, None] * X).mean(axis=0)
    return np.sqrt(squares)


class KernelRidge(BaseEstimator):
    """Least squares on a Matérn kernel, with the penalty that has the least leave-one-out error.

    On a sample of the rows, features are stretched in proportion to the fitted function's slope along them,
    for as long as that helps. This is the diagonal recursive feature machine of Radhakrishnan and others.
    With more rows than `landmarks`, Nyström's method keeps the cost in proportion to the rows.
    """

    def __init__(
        self,
        landmarks: Annotated[int, Ge(1)] = 800,
        length_scale: Annotated[float, Gt(0)] = 1.0,
        relevance_rounds: Annotated[int, Ge(0)] = 2,
        random_state: int | None = None,
    ) -> None:
        self.landmarks = landmarks
        self.length_scale = length_scale
        self.relevance_rounds = relevance_rounds
        self.random_state = random_state

    def fit_targets(self, X: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fit a column of numbers for each output. Returns some rows, and their leave-one-out predictions."""
        order = np.random.default_rng(self.random_state).permutation(len(X))
        self.tails_, self.means_ = Tails(X), targets.mean(axis=0)
        features, targets = self.tails_.clipped(X)[order], targets[order] - self.means_
        self.stretch_ = self._stretch(features[:ROWS_FOR_RELEVANCE], targets[:ROWS_FOR_RELEVANCE])
        features *= self.stretch_
        self.landmarks_ = features[: self.landmarks].copy()
        if len(X) <= self.landmarks:
            solution = _exact(features, targets)
        else:
            solution = _on_landmarks(features, targets, self.landmarks_)
        self.coefficients_ = solution.coefficients
        return order[: len(solution.left_out)], solution.left_out + self.means_

    def _stretch(self, X: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The factor for each feature."""
        stretch, best, least = np.ones(X.shape[1]), np.ones(X.shape[1]), math.inf
        for _ in range(self.relevance_rounds + 1):
            spread = math.sqrt((X * stretch).var(axis=0).sum())
            if not spread:
                break
            stretch = stretch / (spread * self.length_scale)
            solution = _exact(X * stretch, targets)
            if solution.error >= least:
                break
            best, least = stretch, solution.error
            stretch = stretch * _slopes(X * stretch, solution.coefficients)
        return best

    def outputs(self, X: Any) -> np.ndarray:
        """The fitted functions at these rows."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        pieces = np.array_split(self.tails_.clipped(X) * self.stretch_, math.ceil(len(X) / ROWS_AT_ONCE))
        return self.means_ + np.vstack(
            [matern(piece, self.landmarks_) @ self.coefficients_ for piece in pieces]
        )


class KernelRidgeClassifier(ClassifierMixin, KernelRidge):
    """It fits an indicator for each class, and calibrates them on the leave-one-out predictions."""

    predicts_the_likeliest = True

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        rows, left_out = self.fit_targets(X, (codes[:, None] == np.arange(len(self.classes_))).astype(float))
        self.temperature_ = best_temperature(left_out, codes[rows], np.ones(len(rows)))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return special.softmax(self.outputs(X) / self.temperature_, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        outputs = self.outputs(X)
        return self.classes_[outputs.argmax(axis=1)]


class KernelRidgeRegressor(RegressorMixin, KernelRidge):
    """Kernel ridge regression for a number."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        self.fit_targets(X, y[:, None].astype(float))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.outputs(X)[:, 0]
