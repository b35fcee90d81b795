"""A linear SVM's dual solver sees only inner products of rows, which far fewer features can give."""

from typing import Any

import numpy as np

from mlexp.registry.shortcuts import Matrices, Served, Shortcut

FEW_ROWS = 300
"""With more, their inner products take longer than the fits that they shorten."""
LEAST_SAVING = 0.1
"""The share of the stored values that merging must remove to repay its time."""

Narrowed = tuple[Any, Any] | None
"""The training rows and the asked rows, if there is anything to gain."""


def in_the_span_of_rows(train: Any, asked: Any) -> Narrowed:
    """A few long rows need no more features than there are rows."""
    from sklearn.utils.extmath import safe_sparse_dot

    rows = train.shape[0]
    if rows > FEW_ROWS or 4 * rows**2 > train.size:
        return None
    among_train, with_asked = (safe_sparse_dot(part, train.T, dense_output=True) for part in (train, asked))
    # Rows that have nothing in common can tie exactly, and a rotation's rounding would break the tie.
    if not with_asked[np.ix_(with_asked.any(axis=1), among_train.any(axis=1))].all():
        return None
    values, vectors = np.linalg.eigh(among_train)
    # Where one column dwarfs the others, the inner products have rounded those away.
    if not values[-1] < 1e6 * np.median(values):
        return None
    kept = values > rows * np.finfo(float).eps * values[-1]
    lengths, vectors = np.sqrt(values[kept]), vectors[:, kept]
    return vectors * lengths, with_asked @ vectors / lengths


def with_lone_columns_merged(train: Any, asked: Any) -> Narrowed:
    """Most n-grams occur in one text only, and all those of a text are worth one feature."""
    from scipy import sparse

    if getattr(train, "format", None) != "csr" or not train.has_canonical_format:
        return None
    rows, columns = train.shape
    frequencies = np.bincount(train.indices, minlength=columns)
    lone = np.flatnonzero((frequencies == 1)[train.indices] & (train.data != 0))
    if len(lone) - rows < LEAST_SAVING * train.nnz:
        return None
    owners, values = np.searchsorted(train.indptr, lone, side="right") - 1, train.data[lone]
    shared = np.flatnonzero(frequencies > 1)
    places, weights = np.zeros(columns, train.indices.dtype), np.zeros(columns)
    places[shared], weights[shared] = np.arange(len(shared)), 1
    places[train.indices[lone]] = len(shared) + owners
    weights[train.indices[lone]] = values / np.sqrt(np.bincount(owners, values**2))[owners]
    merger = sparse.csr_matrix((weights, places, np.arange(columns + 1)), (columns, len(shared) + rows))
    return train @ merger, asked @ merger


def needs_only_inner_products(model: Any, train: Any) -> bool:
    """The primal solver does too, but it magnifies rounding. SGD's stopping rule looks at the features."""
    is_dual = train.shape[0] < train.shape[1] if model.dual == "auto" else model.dual
    return is_dual and getattr(model, "penalty", "l2") == "l2" and getattr(train, "dtype", None) == np.float64


def serve(models: list[Any], matrices: Matrices) -> Served:
    from sklearn.base import clone

    given = matrices.train, matrices.asked
    if not needs_only_inner_products(models[0], matrices.train):
        return
    if (narrowed := in_the_span_of_rows(*given) or with_lone_columns_merged(*given)) is None:
        return
    train, asked = narrowed
    for position, model in enumerate(models):
        fitted = clone(model).set_params(dual=True).fit(train, matrices.y, **matrices.weighting)
        yield position, fitted, asked


NARROWED = Shortcut(frozenset({"C", "epsilon", "class_weight"}), serve, divisible_by=())
