"""Rating prediction from who rated what."""

from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from annotated_types import Ge, Gt
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

KEYS_PER_BLOCK = 1024
LEAST_NOISE = 1e-4


class MatrixFactorization(RegressorMixin, BaseEstimator):
    """rating = mean + user's offset + item's offset + user's factors · item's factors, within the scale.

    It is fitted by the variational form of alternating least squares, in which each side is solved against
    the other's uncertainty as well as its mean. The same equations estimate the penalty on each factor, so
    the defaults suit any scale and any amount of data. `alpha` fixes that penalty instead.

    An unseen or missing user or item has no offset and no factors. `user` and `item` default to the first
    two columns.
    """

    def __init__(
        self,
        user: str | None = None,
        item: str | None = None,
        n_components: Annotated[int, Ge(0)] = 10,
        alpha: Annotated[float, Gt(0)] | None = None,
        max_iter: Annotated[int, Ge(1)] = 15,
        random_state: int | None = None,
    ) -> None:
        self.user = user
        self.item = item
        self.n_components = n_components
        self.alpha = alpha
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        ratings = np.asarray(y, dtype=float)
        weights = np.ones(len(ratings)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        self.columns_ = [self.user or X.columns[0], self.item or X.columns[1]]
        self.scale_ = ratings[weights > 0].min(), ratings[weights > 0].max()
        self.mean_ = np.average(ratings, weights=weights)
        self.spread_ = np.sqrt(np.average((ratings - self.mean_) ** 2, weights=weights)) or 1.0

        keys = [spelled(X[column]) for column in self.columns_]
        usable = (keys[0].codes >= 0) & (keys[1].codes >= 0) & (weights > 0)
        if not usable.any():
            raise ValueError(f"no training row has both {self.columns_[0]!r} and {self.columns_[1]!r}")
        users, items = (key[usable].remove_unused_categories() for key in keys)
        self.users_, self.items_ = users.categories, items.categories
        standard = (ratings[usable] - self.mean_) / self.spread_
        self._alternate(users.codes, items.codes, standard, weights[usable] / weights[usable].mean())
        return self

    def _alternate(self, users: np.ndarray, items: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        generator = np.random.default_rng(self.random_state)
        counts = sparse.csr_array((weights, (users, items)))
        totals = sparse.csr_array((weights * y, (users, items)))
        by_user = _Side(counts, totals, self.n_components, generator)
        by_item = _Side(counts.T.tocsr(), totals.T.tocsr(), self.n_components, generator)
        squares, noise = weights @ y**2, 0.5
        for _ in range(self.max_iter):
            for side, other in (by_user, by_item), (by_item, by_user):
                error = side.solve(other, noise, self.alpha)
            noise = max((squares + error) / len(y), LEAST_NOISE)
        self.user_vectors_, self.item_vectors_ = by_user.means, by_item.means

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        users = _vectors_of(X[self.columns_[0]], self.users_, self.user_vectors_)
        items = _vectors_of(X[self.columns_[1]], self.items_, self.item_vectors_)
        standard = users[:, 0] + items[:, 0] + np.einsum("ij,ij->i", users[:, 1:], items[:, 1:])
        return np.clip(self.mean_ + self.spread_ * standard, *self.scale_)


class _Side:
    """The users, or the items: for each, a Gaussian belief about its offset (column 0) and its factors."""

    def __init__(
        self, counts: sparse.csr_array, totals: sparse.csr_array, factors: int, generator: np.random.Generator
    ) -> None:
        self.counts, self.totals = counts, totals
        self.prior_variances = np.full(factors + 1, 0.1)
        self.means = generator.normal(scale=0.3, size=(counts.shape[0], factors + 1))
        self.means[:, 0] = 0
        # `moments` has E[z zᵀ] for z = (1, offset, factors), packed as a triangle to halve the work.
        rows, columns = np.triu_indices(factors + 2)
        self.unpack = np.zeros((factors + 2, factors + 2), dtype=np.intp)
        self.unpack[rows, columns] = self.unpack[columns, rows] = range(len(rows))
        padded = np.insert(self.means, 0, 1, axis=1)
        self.moments = padded.take(rows, axis=1) * padded.take(columns, axis=1)

    def solve(self, other: Self, noise: float, alpha: float | None) -> float:
        """Update every belief, given the other side's. Returns the expected squared error, less Σ y²."""
        size = len(self.prior_variances)
        penalties = noise / self.prior_variances
        if alpha is not None:
            penalties[1:] = alpha
        # The regressors are 1 and the other side's factors; its offsets move over to the target.
        regressors = np.delete(self.unpack, 1, axis=1)
        design = other.moments.take(regressors[0], axis=1)  # in row order, or each block would copy it
        upper = np.triu_indices(size)
        error = -2 * (self.totals @ other.means[:, 0]).sum()
        for start in range(0, len(self.means), KEYS_PER_BLOCK):
            block = slice(start, start + KEYS_PER_BLOCK)
            # From here the keys lie along the last axis, so that each operation runs over all of them.
            sums = np.ascontiguousarray((self.counts[block] @ other.moments).T)
            gram = sums[np.delete(regressors, 1, axis=0)]
            target = (self.totals[block] @ design).T - sums[regressors[1]]
            inverse = _inverted(gram + np.diag(penalties)[:, :, None])
            means = np.einsum("ijn,jn->in", inverse, target)
            products = noise * inverse + means[:, None] * means
            self.means[block] = self.moments[block, 1 : size + 1] = means.T
            self.moments[block, size + 1 :] = products[upper].T
            error += np.vdot(gram, products) - 2 * np.vdot(means, target) + sums[self.unpack[1, 1]].sum()
        self.prior_variances = self.moments[:, self.unpack.diagonal()[1:]].mean(axis=0)
        return error


def _inverted(matrices: np.ndarray) -> np.ndarray:
    """Gauss-Jordan in place on positive definite matrices. At this size LAPACK is mostly overhead."""
    for k in range(len(matrices)):
        column = matrices[:, k].copy()
        matrices[:, k], matrices[k, k] = 0, 1
        row = matrices[k] / column[k]
        matrices -= column[:, None] * row
        matrices[k] = row
    return matrices


def spelled(column: pd.Series) -> pd.Categorical:
    """Keys as text, so that 7, 7.0 and "7" are one user however the file was read."""
    codes, keys = pd.factorize(column)
    spellings = [f"{key:.0f}" if isinstance(key, float) and key.is_integer() else str(key) for key in keys]
    return pd.Categorical(spellings).take(codes, allow_fill=True)


def _vectors_of(column: pd.Series, known: pd.Index, vectors: np.ndarray) -> np.ndarray:
    positions = spelled(column).set_categories(known).codes
    return np.where(positions[:, None] >= 0, vectors[positions], 0)
