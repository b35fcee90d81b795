"""One matrix of inner products or distances, from BLAS, for every kernel; one kernel for every C."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlexp.registry.shortcuts import MEMORY_BUDGET, Matrices, Served, Shortcut


def gamma_of(model: Any, X: Any) -> float:
    if model.gamma == "auto":
        return 1 / X.shape[1]
    if model.gamma != "scale":
        return model.gamma
    variance = X.var() if isinstance(X, np.ndarray) else X.multiply(X).mean() - X.mean() ** 2
    return 1 / (X.shape[1] * variance) if variance else 1.0


def base_matrix(kernel: str, rows: Any, train: Any) -> np.ndarray:
    from sklearn.metrics.pairwise import euclidean_distances, linear_kernel

    if kernel != "rbf":
        return linear_kernel(rows, train)
    if isinstance(train, np.ndarray):
        # Distances from inner products lose precision far from the origin.
        centre = train.mean(axis=0)
        rows, train = rows - centre, train - centre
    return euclidean_distances(rows, train, squared=True)


def kernel_of(model: Any, gamma: float, base: np.ndarray, out: np.ndarray) -> np.ndarray:
    if model.kernel == "linear":
        return base
    if model.kernel == "rbf":
        return np.exp(np.multiply(base, -gamma, out=out), out=out)
    np.add(np.multiply(base, gamma, out=out), model.coef0, out=out)
    return np.tanh(out, out=out) if model.kernel == "sigmoid" else np.power(out, model.degree, out=out)


def kernel_maker(kernel: str, rows: Any, train: Any, keep_base: bool) -> Callable[[Any, float], np.ndarray]:
    """Makes each kernel in one buffer, a band of rows at a time, so that no second matrix is needed."""
    out = np.empty((rows.shape[0], train.shape[0]))
    bands = [slice(start, start + 256) for start in range(0, len(out), 256)]
    kept = [base_matrix(kernel, rows[band], train) for band in bands] if keep_base else None

    def make(model: Any, gamma: float) -> np.ndarray:
        for number, band in enumerate(bands):
            base = kept[number] if kept else base_matrix(kernel, rows[band], train)
            out[band] = kernel_of(model, gamma, base, out[band])
        return out

    return make


def serve(models: list[Any], matrices: Matrices) -> Served:
    from sklearn.base import clone

    train, asked = matrices.train.astype(float), matrices.asked.astype(float)
    size = 8 * train.shape[0] * (train.shape[0] + asked.shape[0])
    if size > MEMORY_BUDGET or models[0].kernel == "precomputed":
        return
    by_kernel: dict[tuple[float, float, int], list[int]] = {}
    for position, model in enumerate(models):
        by_kernel.setdefault((gamma_of(model, train), model.coef0, model.degree), []).append(position)
    keep_base = len(by_kernel) > 1 and 4 * size <= MEMORY_BUDGET
    makers = [kernel_maker(models[0].kernel, rows, train, keep_base) for rows in (train, asked)]
    for (gamma, _, _), positions in by_kernel.items():
        among_train, with_asked = (make(models[positions[0]], gamma) for make in makers)
        for position in positions:
            model = clone(models[position]).set_params(kernel="precomputed")
            yield position, model.fit(among_train, matrices.y, **matrices.weighting), with_asked


SHARED_KERNELS = Shortcut(frozenset({"C", "epsilon", "gamma", "coef0", "degree", "class_weight"}), serve)
