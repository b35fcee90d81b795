"""Steps that keep some of the features."""

import warnings
from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Ge, Gt, Le
from scipy import sparse
from sklearn import feature_selection
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin, chi2, f_classif, f_regression
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from mlexp.estimators.information import information_gain
from mlexp.estimators.matrices import dense, shifted, shifts_to_zero

BINS = 10
CELLS_PER_BLOCK = 4_000_000


class Selector(SelectorMixin, BaseEstimator):
    """A step that keeps the features for which `support_` is true."""

    support_: np.ndarray

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class SelectBest(Selector):
    """Keeps the `k` features that best predict the target, each taken alone; all, if there are fewer.

    `information_gain` and `chi2` compare classes, so they cut a `numeric_target` into deciles. With several
    targets, a feature's score is its mean over them.
    """

    def __init__(
        self,
        k: Annotated[int, Ge(1)] | Literal["all"] = 10,
        score: Literal["information_gain", "chi2", "f"] = "f",
        numeric_target: bool = False,
    ) -> None:
        self.k = k
        self.score = score
        self.numeric_target = numeric_target

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, multi_output=True)
        targets = y.reshape(len(y), -1)
        targets = targets[:, _varies(targets)]
        varies = _varies(X)
        self.scores_ = np.full(X.shape[1], np.nan)
        if varies.any() and targets.size:
            # A feature that separates the classes perfectly has an infinite F, which is a fine score.
            with np.errstate(divide="ignore", invalid="ignore"):
                varying = X[:, varies]
                self.scores_[varies] = np.mean([self._scores(varying, one) for one in targets.T], axis=0)
        worst_first = np.argsort(np.nan_to_num(self.scores_, nan=-np.inf), kind="stable")
        self.support_ = np.zeros(X.shape[1], dtype=bool)
        kept = worst_first if self.k == "all" else worst_first[-self.k :]
        self.support_[kept] = True
        return self

    def _scores(self, X: Any, y: np.ndarray) -> np.ndarray:
        if self.score == "f":
            # Rounding can leave a perfect feature with a variance, and so an F, just below zero.
            f_test = f_regression if self.numeric_target else f_classif
            return np.abs(f_test(X, y)[0])
        if self.numeric_target:
            y = _deciles(y)
        _, classes = np.unique(y, return_inverse=True)
        if self.score == "chi2":
            return chi2(shifted(X, shifts_to_zero(X)), classes)[0]  # it needs amounts
        return _presence_gains(X, classes) if sparse.issparse(X) else _gains(X, classes)


class DropCorrelated(Selector):
    """Drops each feature whose absolute correlation with one kept before it exceeds `threshold`."""

    def __init__(self, threshold: Annotated[float, Gt(0), Le(1)] = 0.95) -> None:
        self.threshold = threshold

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, accept_sparse="csc", dtype=np.float64)
        X = sparse.csc_array(X) if sparse.issparse(X) else X - X.mean(axis=0)
        means = X.mean(axis=0)
        spreads = np.sqrt(np.maximum((X * X).mean(axis=0) - means**2, 0))
        undecided = np.flatnonzero(_varies(X) & (spreads > 0))
        scales = np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > 0)
        X, means = X @ sparse.diags_array(scales), means * scales
        self.support_ = np.ones(X.shape[1], dtype=bool)
        while len(undecided):
            block = undecided[: max(1, CELLS_PER_BLOCK // len(undecided))]
            correlations = dense(X[:, block].T @ X[:, undecided] / X.shape[0])
            correlations -= np.outer(means[block], means[undecided])
            # A threshold of 1 still drops exact copies, whatever the rounding.
            alike = np.triu(np.abs(correlations) > min(self.threshold, 1 - 1e-9), k=1)
            for column, others in zip(block, alike, strict=True):
                if self.support_[column]:
                    self.support_[undecided[others]] = False
            undecided = undecided[len(block) :]
            undecided = undecided[self.support_[undecided]]
        return self


class VarianceThreshold(feature_selection.VarianceThreshold):
    """scikit-learn's step, which keeps the feature that varies most if none is above `threshold`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        try:
            return super().fit(X)
        except ValueError as error:
            if "meets the variance threshold" not in str(error):
                raise
        warnings.warn(
            f"no feature's variance is above {self.threshold}, so the highest is kept", stacklevel=1
        )
        return self

    def _get_support_mask(self) -> np.ndarray:
        support = super()._get_support_mask()
        support[np.nan_to_num(self.variances_).argmax()] = True
        return support


def _varies(X: Any) -> np.ndarray:
    return dense(X.max(axis=0)).ravel() > dense(X.min(axis=0)).ravel()


def _deciles(values: np.ndarray) -> np.ndarray:
    """Codes of ten bins of equal count, or of the values themselves if they are no more than that."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= BINS:
        return codes
    cuts = np.quantile(values, np.arange(1, BINS) / BINS)
    # A value that is itself a cut may be very common, such as 0, and gets a bin of its own.
    common = cuts[1:][cuts[1:] == cuts[:-1]]
    return np.digitize(values, np.unique([*cuts, *np.nextafter(common, np.inf)]))


def _gains(X: np.ndarray, classes: np.ndarray) -> np.ndarray:
    tables = np.zeros((X.shape[1], 2 * BINS, classes.max() + 1))
    for table, column in zip(tables, X.T, strict=True):
        np.add.at(table, (_deciles(column), classes), 1)
    return information_gain(tables)


def _presence_gains(X: Any, classes: np.ndarray) -> np.ndarray:
    """The gain from whether a term is there. Columns that are mostly filled are measurements, and binned."""
    present = sparse.csr_array(X != 0, dtype=float)
    membership = sparse.csr_array((np.ones(len(classes)), (np.arange(len(classes)), classes)))
    with_term = (present.T @ membership).toarray()
    gains = information_gain(np.stack([with_term, np.bincount(classes) - with_term], axis=1))
    filled = with_term.sum(axis=1) > len(classes) / 2
    gains[filled] = _gains(X[:, filled].toarray(), classes)
    return gains
