"""scikit-learn's steps that are asked for a number of features, and give as many as there can be.

How many features reach a step depends on the levels and words in a split's training rows, so nobody can
know it beforehand. The classes keep scikit-learn's names, from which their features are named.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn import decomposition, feature_selection


@contextmanager
def _components_within(step: Any, X: Any) -> Iterator[None]:
    """A count is lowered for the length of a fit. Shares and words stand."""
    asked, most = step.n_components, min(np.shape(X), default=np.inf)
    if isinstance(asked, int) and asked > most:
        warnings.warn(f"n_components is {asked}, but the training rows allow only {most}", stacklevel=1)
        step.n_components = most
    try:
        yield
    finally:
        step.n_components = asked


class PCA(decomposition.PCA):
    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        with _components_within(self, X):
            return super().fit_transform(X)


class TruncatedSVD(decomposition.TruncatedSVD):
    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        with _components_within(self, X):
            if np.shape(X)[1:] != (1,):
                return super().fit_transform(X)
        self.n_features_in_, self.components_ = 1, np.ones((1, 1))
        return self.transform(X)


class RFE(feature_selection.RFE):
    def fit(self, X: Any, y: Any, **parameters: Any) -> Self:
        return _select(self, super().fit, X, y, **parameters)


class SequentialFeatureSelector(feature_selection.SequentialFeatureSelector):
    def fit(self, X: Any, y: Any = None, **parameters: Any) -> Self:
        return _select(self, super().fit, X, y, **parameters)


def _select(selector: Any, fit: Any, X: Any, y: Any, **parameters: Any) -> Any:
    """At least one feature is kept, and all of them where there are no more than were asked for."""
    if X is None:  # a fit without data only checks the parameters
        return fit(X, y)
    asked, features = selector.n_features_to_select, X.shape[1]
    count = max(1, int(asked * features)) if isinstance(asked, float) else asked
    if features == 1 or (isinstance(count, int) and count >= features):
        selector.n_features_in_, selector.support_ = features, np.ones(features, dtype=bool)
        return selector
    selector.n_features_to_select = count
    try:
        return fit(X, y, **parameters)
    finally:
        selector.n_features_to_select = asked
