"""Kernels from BLAS: one matrix of inner products or distances for every gamma, one kernel for every C."""

from collections.abc import Iterator
from itertools import combinations, count, pairwise
from typing import Any

import numpy as np

from mlexp.registry.shortcuts import MEMORY_BUDGET, Answers, Matrices, Served, Shortcut

ROWS_IN_A_BAND = 256


class Kernels:
    """Between some rows and the training rows, a band at a time, so that no second matrix is needed."""

    def __init__(self, kind: str, rows: Any, train: Any, keep_base: bool = False) -> None:
        self.is_symmetric = rows is train
        if kind == "rbf" and isinstance(train, np.ndarray):
            # Distances from inner products lose precision far from the origin.
            centre = train.mean(axis=0)
            rows, train = rows - centre, train - centre
        self.kind, self.rows, self.train = kind, rows, train
        self.kept = list(self._bases()) if keep_base else None

    def _bases(self) -> Iterator[np.ndarray]:
        """Among the training rows, each band ends at the diagonal."""
        from sklearn.utils.extmath import row_norms, safe_sparse_dot

        norms = row_norms(self.train, squared=True)
        for start in range(0, self.rows.shape[0], ROWS_IN_A_BAND):
            band = self.rows[start : start + ROWS_IN_A_BAND]
            end = start + ROWS_IN_A_BAND if self.is_symmetric else None
            base = safe_sparse_dot(band, self.train[:end].T, dense_output=True)
            if self.kind == "rbf":
                base *= -2
                base += norms[:end]
                base += row_norms(band, squared=True)[:, None]
            yield base

    def bands(self, gamma: float, coef0: float, degree: int) -> Iterator[np.ndarray]:
        for base in self.kept or self._bases():
            if self.kind == "rbf":
                yield np.exp(band := -gamma * base, out=band)
            elif self.kind == "poly":
                yield (gamma * base + coef0) ** degree
            else:
                yield np.tanh(gamma * base + coef0) if self.kind == "sigmoid" else base

    def fill(self, out: np.ndarray, *settings: Any) -> None:
        for start, band in zip(count(0, ROWS_IN_A_BAND), self.bands(*settings)):
            own = slice(start, start + len(band))
            out[own, : band.shape[1]] = band
            if self.is_symmetric:
                out[:start, own] = band[:, :start].T


class Votes(Answers):
    """What SVC answers, from its one-against-one decisions."""

    def __init__(self, decisions: np.ndarray, model: Any) -> None:
        self.classes_ = model.classes_
        if len(self.classes_) == 2:
            self.scores = decisions[:, 0]
            super().__init__(self.classes_[(self.scores >= 0).astype(int)])
            return
        first, second = np.eye(len(self.classes_))[np.transpose(_pairs(model))]
        margins = decisions @ (first - second)
        self.scores = (decisions >= 0) @ first + (decisions < 0) @ second + margins / (3 * (abs(margins) + 1))
        votes = self.scores if model.break_ties else (decisions > 0) @ first + (decisions <= 0) @ second
        super().__init__(self.classes_[votes.argmax(axis=1)])

    def decision_function(self, X: Any) -> np.ndarray:
        return self.scores


def _pairs(model: Any) -> list[tuple[int, int]]:
    return list(combinations(range(len(model.classes_)), 2))


def answers_of(model: Any, to_support: Iterator[np.ndarray]) -> Answers:
    """libsvm predicts row by row, and once more for the scores. This is a few matrix products."""
    duals = model.dual_coef_ if isinstance(model.dual_coef_, np.ndarray) else model.dual_coef_.toarray()
    if len(duals) == 1:
        decisions = np.vstack([band @ duals.T for band in to_support])
    else:
        # A class's support vectors have a row of coefficients against each other class.
        blocks = [slice(*ends) for ends in pairwise([0, *model.n_support_.cumsum()])]
        sums = np.hstack([[band[:, own] @ duals[:, own].T for own in blocks] for band in to_support])
        decisions = np.column_stack([sums[a, :, b - 1] + sums[b, :, a] for a, b in _pairs(model)])
    decisions += model.intercept_
    return Votes(decisions, model) if hasattr(model, "classes_") else Answers(decisions[:, 0])


def settings_of(model: Any, X: Any) -> tuple[float, float, int]:
    gamma = model.gamma
    if gamma == "scale":
        variance = X.var() if isinstance(X, np.ndarray) else X.multiply(X).mean() - X.mean() ** 2
        gamma = 1 / (X.shape[1] * variance) if variance else 1.0
    return 1 / X.shape[1] if gamma == "auto" else gamma, model.coef0, model.degree


def serve(models: list[Any], matrices: Matrices) -> Served:
    from sklearn import config_context
    from sklearn.base import clone
    from sklearn.utils import assert_all_finite

    kind, weights = models[0].kernel, matrices.weights
    # libsvm drops the rows without weight, and then misnumbers its support vectors.
    if kind == "precomputed" or (weights is not None and not weights.all()):
        return
    train, asked = matrices.train.astype(float, copy=False), matrices.asked.astype(float, copy=False)
    by_kernel: dict[tuple[float, float, int], list[int]] = {}
    for position, model in enumerate(models):
        by_kernel.setdefault(settings_of(model, train), []).append(position)
    shapes = [(rows.shape[0], train.shape[0]) for rows in (train, asked)]
    size = 8 * sum(rows * columns for rows, columns in shapes)
    if size > MEMORY_BUDGET:
        for position, model in enumerate(models):
            fitted = clone(model).fit(train, matrices.y, **matrices.weighting)
            bands = Kernels(kind, asked, train[fitted.support_]).bands(*settings_of(model, train))
            yield position, answers_of(fitted, bands), asked
        return
    keep_base = len(by_kernel) > 1 and 4 * size <= MEMORY_BUDGET
    kernels = [Kernels(kind, rows, train, keep_base) for rows in (train, asked)]
    among_train, with_asked = buffers = [np.empty(shape) for shape in shapes]
    for settings, positions in by_kernel.items():
        for kernel, buffer in zip(kernels, buffers, strict=True):
            kernel.fill(buffer, *settings)
        assert_all_finite(among_train)
        for position in positions:
            fitted = clone(models[position]).set_params(kernel="precomputed")
            with config_context(assume_finite=True):
                fitted.fit(among_train, matrices.y, **matrices.weighting)
            starts = range(0, len(with_asked), ROWS_IN_A_BAND)
            bands = (
                with_asked[start : start + ROWS_IN_A_BAND].take(fitted.support_, axis=1) for start in starts
            )
            yield position, answers_of(fitted, bands), asked


SHARED_KERNELS = Shortcut(
    frozenset({"C", "epsilon", "gamma", "coef0", "degree", "class_weight"}),
    serve,
    divisible_by=("gamma", "coef0", "degree"),
)
